package store

import (
	"os"
	"path/filepath"
)

// This file is the one map of the state directory. A path that it returns may not exist yet.
// On macOS, s/ also holds what plan.OnDarwin names.

func (d Dir) path(elem ...string) string { return filepath.Join(string(d), filepath.Join(elem...)) }

// children returns the paths in one of the directories. One that cannot be read is empty.
func children[T ~string](dir string) (paths []T) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		paths = append(paths, T(filepath.Join(dir, entry.Name())))
	}
	return paths
}

func (d Dir) seedFile() string { return d.path("seed.json") }

// Format says for which version of asb the state is up to date.
func (d Dir) Format() string { return d.path("format.json") }

// ConfigLock makes the editors of settings take turns.
func (d Dir) ConfigLock() string { return d.path("config.lock") }

// Approval is the file that says which content of a config the user approved.
func (d Dir) Approval(config string) string { return d.path("trust", Key(config)+".json") }

// Accepted is the file that holds the content of a config that the user last stood behind.
func (d Dir) Accepted(config string) string { return d.path("trust", Key(config)+".accepted.json") }

// Survey is a cache of what was found in a directory that a sandbox had in view.
func (d Dir) Survey(key string) string { return d.path("surveys", key) }

// Journal is the file in a Sandbox from which the next asb finishes its work after a crash.
const Journal = "journal.v3"

// Lent is a marker of a directory that a sandbox could write, by its path or by its identity.
func (d Dir) Lent(root string) string { return d.path("writable", Key(root)+".v1") }

// Home is the directory that holds the private home of the repository at path.
func (d Dir) Home(path string) string { return d.path("homes", Key(path)) }

// Homes returns every repository's Home.
func (d Dir) Homes() []string { return children[string](d.path("homes")) }

// Published lists the packages that the user has published through asb.
func (d Dir) Published() string { return d.path("published.json") }

// HomesLock makes sandboxes take turns at readying their homes.
func (d Dir) HomesLock() string { return d.path("homes.turn") }

// HomesFormat is the file that says of a repository's Home that each agent has a home of its own there.
func HomesFormat(home string) string { return filepath.Join(home, "agents-apart") }

// Login is a file of an agent's login, which all projects share.
func (d Dir) Login(agent, name string) string { return d.path("logins", agent, name) }

// Sandbox is the directory of the sandbox with that name. It lasts as long as the sandbox.
func (d Dir) Sandbox(name string) string { return d.path("sandboxes", name) }

// SandboxesLock makes those who take or free a sandbox's name take turns.
func (d Dir) SandboxesLock() string { return d.path("sandboxes.lock") }

// Stage is an empty directory, on which each keeper mounts a tmpfs of its own.
func (d Dir) Stage() string { return d.path("stage") }

// Output is the log of what a long-lived sandbox printed. It outlasts the sandbox.
func (d Dir) Output(name string) string { return d.path("output", name+".log") }

// StartLock makes those who start a long-lived sandbox of that name take turns.
func (d Dir) StartLock(name string) string { return d.Output(name) + ".lock" }

// Unread holds the notices of a long-lived sandbox until the user has seen them. With no name it holds all of them.
func (d Dir) Unread(name string) string { return d.path("unread", name) }

// UnreadLock makes those who post and collect notices take turns.
func (d Dir) UnreadLock() string { return d.path("unread.lock") }

// AuditLog is the log of the guardian's decisions.
func (d Dir) AuditLog() string { return d.path("logs", "audit.jsonl") }

// OlderAuditLog is where AuditLog is set aside when it is full.
func (d Dir) OlderAuditLog() string { return d.path("logs", "audit.1.jsonl") }

// AuditLock makes sandboxes take turns at setting the log aside.
func (d Dir) AuditLock() string { return d.path("logs", "lock") }

// Kept holds what commands wrote where the host would not see it, in a directory for each.
func (d Dir) Kept() string { return d.path("kept") }

// Images is the cache of unpacked images.
func (d Dir) Images() string { return d.path("images") }

// A ProjectDir holds what asb keeps of one project.
type ProjectDir string

// Project returns the directory of the project at path.
func (d Dir) Project(path string) ProjectDir { return ProjectDir(d.path("projects", Key(path))) }

// Projects returns the directory of every project.
func (d Dir) Projects() []ProjectDir { return children[ProjectDir](d.path("projects")) }

func (p ProjectDir) path(elem ...string) string { return Dir(p).path(elem...) }

// Memory is the file of what asb has learnt of the project.
func (p ProjectDir) Memory() string { return p.path("project.json") }

// Opened lists the hidden files that commands have opened, and of which the user has been told.
func (p ProjectDir) Opened() string { return p.path("opened.json") }

// Origin is the file that says how the project began.
func (p ProjectDir) Origin() string { return p.path("origin.json") }

// Ports holds a locked file for each port at which one of the project's sandboxes answers the others.
func (p ProjectDir) Ports() string { return p.path("ports") }

// Quarantine holds the control files that were moved out of the project.
func (p ProjectDir) Quarantine() string { return p.path("quarantine") }

// Install is the directory of an install that is at work, or was cut short. With no name it holds all of them.
func (p ProjectDir) Install(name string) string { return p.path("install", name) }

// InstallLock makes the project's installs take turns.
func (p ProjectDir) InstallLock() string { return p.path("install.lock") }

// InstallHeld holds the changes of installs that wait for the user.
func (p ProjectDir) InstallHeld() string { return p.path("install-held") }

// Run is the directory of a run's record and changes. With no id it holds all of them.
func (p ProjectDir) Run(id string) string { return p.path("runs", id) }

// RunsLock makes numbering, applying and removing runs take turns.
func (p ProjectDir) RunsLock() string { return p.path("runs.lock") }

// LastRun holds the highest id that was given out.
func (p ProjectDir) LastRun() string { return p.path("runs.last") }

// Copy is the directory of a private copy of the project. With no name it holds all of them.
func (p ProjectDir) Copy(name string) string { return p.path("copies", name) }

// LastShown names the run whose diff was shown last.
func (p ProjectDir) LastShown() string { return p.path("runs.shown") }

// LastSnapshot holds the highest id that a snapshot was given. Snapshots lie beside the runs.
func (p ProjectDir) LastSnapshot() string { return p.path("snapshots.last") }

// Contents holds the content of the project's files, which its snapshots share.
func (p ProjectDir) Contents() string { return p.path("contents") }

// TooLarge is there while the project is too large for a routine snapshot, and says when that was last found.
func (p ProjectDir) TooLarge() string { return p.path("snapshots.none") }

// Identity is the file by which the project's directory is known again after a rename.
func (p ProjectDir) Identity() string { return p.path("identity.json") }

// HardLinks is where the copies of files that the project shares with another place are made.
func (p ProjectDir) HardLinks() string { return p.path("links") }

// Index is the cache of what matters in the index of a git directory.
func (p ProjectDir) Index(gitDir string) string { return p.path("index-" + Key(gitDir)) }

// HostRuns is a list of files that the host runs.
func (p ProjectDir) HostRuns(name string) string { return p.path("host-runs", name) }

// EarlierApprovals lists the contents of a repository's config that the user has approved.
func (d Dir) EarlierApprovals(repository string) string {
	return d.path("trust", Key(repository)+".earlier.json")
}

// Shims holds the scripts that start commands in asb. It is on the user's PATH.
func (d Dir) Shims() string { return d.path("shims") }
