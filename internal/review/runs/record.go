// Package runs keeps the records of a project's runs, and the private copies that they work on.
package runs

import (
	"cmp"
	"slices"
	"time"

	"asb/internal/review"
	copies "asb/internal/review/copy"
	"asb/internal/text"
)

const recordVersion = 1

// A Result is how a run ended.
type Result string

// The results. A run that has not ended has none.
const (
	Completed Result = "completed"
	Failed    Result = "failed"
	Blocked   Result = "blocked" // by the command policy
)

// A Record describes one run. Other tools read it, so fields are only ever added.
type Record struct {
	SchemaVersion       int            `json:"schemaVersion"`
	Tool                string         `json:"tool"`
	RunID               string         `json:"runId"`
	StartedAt           time.Time      `json:"startedAt"`
	EndedAt             *time.Time     `json:"endedAt"`
	DurationMs          int64          `json:"durationMs"`
	OriginalProjectPath review.Name    `json:"originalProjectPath"`
	SandboxPath         review.Name    `json:"sandboxPath"` // the copy, until a later run takes it
	Command             []string       `json:"command"`
	ReadOnly            bool           `json:"readOnly"`
	NoNetwork           bool           `json:"noNetwork"`
	ReadOnlyViolation   bool           `json:"readOnlyViolation"`
	ExitCode            *int           `json:"exitCode"` // null if asb was killed before the command ended
	Result              Result         `json:"result,omitempty"`
	TimedOut            bool           `json:"timedOut"`
	Interrupted         bool           `json:"interrupted"` // asb was killed
	Changes             review.Summary `json:"changes"`
	Commits             int            `json:"commits"`

	Applied          bool             `json:"applied"` // all but ignored files and what is withheld
	AppliedAt        *time.Time       `json:"appliedAt"`
	AppliedPaths     []review.Name    `json:"appliedPaths"`
	AppliedIgnored   []review.Name    `json:"appliedIgnored"` // directories, as in Changes.Ignored
	Branches         []review.Arrival `json:"branches"`
	ApplyInterrupted bool             `json:"applyInterrupted"`
	UnappliedWork    bool             `json:"unappliedWork"` // so the run is never pruned

	ExecutedCommands [][]string        `json:"executedCommands"`
	UnlistedCommands int               `json:"unlistedCommands"` // executed beyond the list's bound
	CommandsSampled  bool              `json:"commandsSampled"`  // so the list may miss short-lived programs
	BlockedActions   []BlockedAction   `json:"blockedActions"`
	HostsContacted   []string          `json:"hostsContacted"`
	Protections      []Protection      `json:"protections"`
	LeftOut          []copies.Omission `json:"leftOut"`
	Hiding           Hiding            `json:"hiding"`

	EarlierCommands [][]string    `json:"earlierCommands,omitempty"` // of a run that was continued
	ContinuedAt     *time.Time    `json:"continuedAt,omitempty"`
	ApplyStartedAt  *time.Time    `json:"applyStartedAt,omitempty"` // of the last apply
	UndoneAt        *time.Time    `json:"undoneAt,omitempty"`       // of the last undo, until an apply
	UndoInterrupted bool          `json:"undoInterrupted,omitempty"`
	Directory       *Directory    `json:"directory,omitempty"` // the one that was at the project's path
	Uncovered       []review.Name `json:"uncovered,omitempty"` // other directories that it could write in place
	Snapshot        *Snapshot     `json:"snapshot,omitempty"`
}

// A Snapshot is what the record of work in place has besides.
type Snapshot struct {
	Sandbox  string `json:"sandbox"`  // its name
	Refs     int    `json:"refs"`     // that changed
	GitFiles int    `json:"gitFiles"` // likewise
	Bytes    int64  `json:"bytes"`

	// Routine says that the user asked for no snapshot and was told of none. An undo takes it only by its name.
	Routine bool `json:"routine,omitempty"`

	// Another sandbox was running, so a control file of git's may have been one that asb was about to move out.
	SharedAtStart bool `json:"sharedAtStart"`
	SharedAtEnd   bool `json:"sharedAtEnd"`
}

// Describe counts what a snapshot's command changed, as in "3 files changed; 2 git refs changed".
func (r Record) Describe() string {
	return text.Count(r.Changes.Files(), "file") + " changed" + r.Besides()
}

// Besides returns what follows the count of the files that a snapshot's command changed.
func (r Record) Besides() (more string) {
	var changed, deleted int
	for _, p := range r.Changes.Ignored {
		changed, deleted = changed+p.Modified, deleted+p.Deleted
	}
	add := func(n int, noun, what string) {
		if n > 0 {
			more += "; " + text.Count(n, noun) + what
		}
	}
	add(deleted, "ignored file", " deleted")
	add(changed, "ignored file", " changed")
	if add(r.Snapshot.Refs, "git ref", " changed"); r.Snapshot.Refs == 0 {
		add(r.Snapshot.GitFiles, "file", " of git's changed")
	}
	return more
}

// IsSnapshot reports whether the command worked in place.
func (r Record) IsSnapshot() bool { return r.Snapshot != nil }

// A BlockedAction is a command or a connection that was refused.
type BlockedAction struct {
	Kind   string `json:"kind"` // command or network
	Target string `json:"target"`
	Reason string `json:"reason"`
}

// A Protection is one layer of the sandbox.
type Protection struct {
	Name    string `json:"name"`
	Detail  string `json:"detail,omitempty"`
	Skipped string `json:"skipped,omitempty"`
}

// Hiding is the run's patterns for hidden paths, by which it is judged if asb is killed.
type Hiding struct {
	DenyRead  []string `json:"denyRead"`
	AllowRead []string `json:"allowRead"`
}

// Ended reports whether the run's changes are frozen.
func (r Record) Ended() bool { return r.Result != "" }

// Stop notes that the command has ended.
func (r *Record) Stop(status int) {
	now := time.Now().UTC()
	r.ExitCode, r.EndedAt = &status, &now
	r.DurationMs += now.Sub(*cmp.Or(r.ContinuedAt, &r.StartedAt)).Milliseconds()
}

// conclude fills in what follows from the frozen changes.
func (r *Record) conclude(set *review.Set) {
	r.Interrupted = r.ExitCode == nil
	if r.Interrupted {
		r.Stop(0)
		r.ExitCode = nil
	}
	r.Changes, r.Commits = review.Summarize(set.Changes), 0
	for _, c := range set.Commits {
		r.Commits += c.Commits
	}
	r.UnappliedWork = len(set.Changes)+len(set.Commits) > 0 || holdsBack(set)
	if r.IsSnapshot() {
		r.Applied, r.UnappliedWork = true, false // or it would not have been kept
	}
	r.ReadOnlyViolation = r.ReadOnly && r.UnappliedWork
	switch {
	case r.Interrupted || r.ReadOnlyViolation:
		r.Result = Failed
	case *r.ExitCode == 0:
		r.Result = Completed
	case slices.ContainsFunc(r.BlockedActions, func(a BlockedAction) bool { return a.Kind == "command" }):
		r.Result = Blocked
	default:
		r.Result = Failed
	}
}

// holdsBack reports whether the run has work that no apply brings into the project.
func holdsBack(set *review.Set) bool {
	withheld := func(c review.Change) bool { return c.Withheld != "" && c.New.ID != "" }
	kept := func(l review.Leftover) bool { return (l.From != "" || l.InHome) && !l.Ignored }
	return slices.ContainsFunc(set.Changes, withheld) || slices.ContainsFunc(set.Leftovers, kept)
}

// withoutNulls makes empty lists [] in JSON.
func (r *Record) withoutNulls() {
	empty(&r.AppliedPaths)
	empty(&r.AppliedIgnored)
	empty(&r.Branches)
	empty(&r.ExecutedCommands)
	empty(&r.BlockedActions)
	empty(&r.HostsContacted)
	empty(&r.Protections)
	empty(&r.LeftOut)
	empty(&r.Hiding.DenyRead)
	empty(&r.Hiding.AllowRead)
}

func empty[T any](list *[]T) {
	if *list == nil {
		*list = []T{}
	}
}
