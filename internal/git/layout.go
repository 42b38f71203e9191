package git

import (
	"path"
	"slices"
	"strings"
)

// A Role is what a file in a git directory means to git.
type Role string

// The roles. Runs and snapshots store these words.
const (
	ObjectFile  Role = "object"  // named by its content: harmless to have, fatal to lack
	RefFile     Role = "ref"     // a loose ref, or packed-refs
	StateFile   Role = "state"   // HEAD, the index, and the progress of a merge
	MinorFile   Role = "minor"   // a log or a cache, which is not worth a conflict
	ControlFile Role = "control" // it may tell git what to run, or where to look
)

// A Form says how a control file is read, and so what a sandbox may leave in it.
type Form uint8

// The forms of control files.
const (
	Opaque        Form = iota // asb does not read it, so no change to it is harmless
	Settings                  // a config file
	CommonPointer             // the path of the directory that holds the rest of the repository
	Borrowed                  // a list of directories with further objects
	HookDir                   // a directory of hooks
	WorktreeDirs              // a directory of linked worktrees' git directories
	ModuleDirs                // a tree with submodules' git directories, at any depth
)

// A Control is a path in a git directory that git obeys unasked.
type Control struct {
	Path string
	Form Form
}

// Controls is the table of git's control files. The watcher, the review and the undo all go by it.
func Controls() []Control {
	return []Control{
		{"config", Settings},
		{"config.worktree", Settings},
		{"commondir", CommonPointer},
		{AlternatesFile, Borrowed},
		{"objects/info/http-alternates", Opaque},
		{"hooks", HookDir},
		{"worktrees", WorktreeDirs},
		{"modules", ModuleDirs},
	}
}

// AlternatesFile lists the directories from which a repository borrows objects.
const AlternatesFile = "objects/info/alternates"

// ControlAt returns the row of Controls for rel, a path in a git directory, or for the directory that
// holds it. Case is ignored, as it is by some file systems.
func ControlAt(rel string) (Control, bool) {
	rel = strings.ToLower(rel)
	for _, c := range Controls() {
		if rel == c.Path || strings.HasPrefix(rel, c.Path+"/") {
			return c, true
		}
	}
	return Control{}, false
}

// IsConfig reports whether a file of this name in a git directory holds settings.
func IsConfig(name string) bool {
	return slices.Contains(Controls(), Control{name, Settings})
}

// IsSample reports whether a file in a directory of hooks is one of git's examples, which never run.
func IsSample(name string) bool { return strings.HasSuffix(name, ".sample") }

// harmless gives the roles of what is no control file. A pattern stands for all under it too, and the
// first that matches wins.
func harmless() []roleRow {
	return []roleRow{
		{MinorFile, "objects/info objects/pack/multi-pack-index*"},
		{StateFile, "reftable/tables.list logs/refs/stash"}, // the second is the list of stashes
		{ObjectFile, "objects lfs/objects sharedindex.* reftable"},
		{RefFile, "refs packed-refs"},
		{MinorFile, "logs lfs rr-cache info/refs FETCH_HEAD ORIG_HEAD *MSG gc.* description"},
		{StateFile, "index *HEAD MERGE_* AUTO_MERGE BISECT_* shallow locked info/exclude info/sparse-checkout"},
	}
}

type roleRow struct {
	role     Role
	patterns string
}

// RoleOf returns the role of rel, a path in a git directory. What it does not know is a control file.
func RoleOf(rel string) Role {
	if c, ok := ControlAt(rel); ok {
		if c.Form == HookDir && IsSample(rel) {
			return MinorFile
		}
		return ControlFile
	}
	parts := strings.SplitN(rel, "/", 4) // no pattern has more than three
	for _, row := range harmless() {
		for pattern := range strings.FieldsSeq(row.patterns) {
			start := strings.Join(parts[:min(len(parts), strings.Count(pattern, "/")+1)], "/")
			if matches, _ := path.Match(pattern, start); matches {
				return row.role
			}
		}
	}
	return ControlFile
}

// IsGitDir is git's test for a git directory, given which names the directory has. It does not look
// into them, so it accepts every directory whose config git would obey, and a few more.
func IsGitDir(has func(name string) bool) bool {
	if !has("HEAD") {
		return false
	}
	return has("commondir") || (has("objects") && has("refs"))
}
