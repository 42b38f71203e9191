// Package histories runs seeded random histories of one project: commands inside, the user's own edits
// and commits, other worktrees, git gc, renames, kills, undo and apply. After every step git fsck must
// pass, and all that the user wrote must be in the project or in a record that asb lists. At the end
// each missing thing is fetched back with asb's own commands.
//
// Most histories call the review packages in this process, with no sandbox, which is some twenty times
// as quick. The rest use the built binary. HISTORIES and BINARY_HISTORIES say how many of each run, and
// FIRST_SEED where the seeds begin. -run 'TestHistories/seed=7$' repeats one.
package histories
