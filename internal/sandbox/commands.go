package sandbox

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"asb/guardian/audit"
	"asb/guardian/policy"
	"asb/internal/plan"
	"asb/internal/rule"
	"asb/internal/text"
)

// Bounds on what is kept of the programs that were started.
const (
	maxCommands     = 2000
	maxBlocked      = 100
	maxCommandBytes = 1024
)

// Commands is what was started in a sandbox, if that was watched.
type Commands struct {
	Executed [][]string
	Dropped  int  // executed beyond the bound
	Sampled  bool // Executed has only the programs that lived long enough to be seen
	Blocked  []BlockedCommand
}

// A BlockedCommand is a program that blocked_commands kept from starting.
type BlockedCommand struct {
	Args []string `json:"args"`
	Rule string   `json:"rule"`
}

type commandWatch struct {
	policy rule.CommandPolicy
	list   bool // keep the programs that are started
	trace  bool // and log them
	log    *audit.Log
	redact func(argv []string) []string

	mu       sync.Mutex
	seen     Commands
	lastPid  int
	lastArgs []string
}

func (s *Sandbox) watchCommands() error {
	commandPolicy, err := rule.NewCommandPolicy(s.plan.Commands.Allowed, s.plan.Commands.Blocked)
	if err != nil {
		return err
	}
	s.commands = &commandWatch{
		policy: commandPolicy,
		list:   s.options.ListPrograms,
		trace:  s.plan.Commands.Trace,
		log:    s.network.log,
		redact: Redactor(s.plan),
	}
	return nil
}

// admitExec decides one execution inside the sandbox.
func (w *commandWatch) admitExec(pid int, path string, argv []string) bool {
	matched, blocked := w.policy.Blocks(argv)
	if !blocked && len(argv) > 0 { // a program can be given any name
		matched, blocked = w.policy.Blocks(append([]string{path}, argv[1:]...))
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	// A search of PATH tries the same command in each directory.
	repeated := pid == w.lastPid && slices.Equal(argv, w.lastArgs)
	w.lastPid, w.lastArgs = pid, argv
	switch {
	case repeated || path == plan.Self:
	case blocked:
		w.record(argv, policy.Deny, "blocked_commands: "+matched)
		if len(w.seen.Blocked) < maxBlocked {
			w.seen.Blocked = append(w.seen.Blocked, BlockedCommand{w.kept(argv), matched})
		}
	default:
		w.started(argv)
	}
	return !blocked
}

func (w *commandWatch) record(argv []string, action policy.Action, reason string) {
	w.log.Add(audit.Entry{Kind: audit.Command, Dest: text.Command(w.kept(argv)), Action: action, Reason: reason})
}

// started notes a program. The caller holds w.mu.
func (w *commandWatch) started(argv []string) {
	if w.trace {
		w.record(argv, policy.Allow, "--trace")
	}
	switch {
	case !w.list:
	case len(w.seen.Executed) < maxCommands:
		w.seen.Executed = append(w.seen.Executed, w.kept(argv))
	default:
		w.seen.Dropped++
	}
}

// startSampling lists programs by looking at the processes now and then, which stops none of them.
// Holding each execve would see them all, but makes it fail if a signal arrives meanwhile.
func (w *commandWatch) startSampling(command []string, running func() [][]string, stop <-chan struct{}) {
	const shortest, longest = 5 * time.Millisecond, 100 * time.Millisecond
	w.mu.Lock()
	w.seen.Sampled = true
	w.mu.Unlock()
	before := w.noteNew(nil, [][]string{command})
	go func() {
		for wait := shortest; ; {
			select {
			case <-stop:
				return
			case <-time.After(wait):
			}
			began := time.Now()
			now := w.noteNew(before, append(running(), command))
			wait = min(wait+wait/8, longest)
			if !maps.Equal(now, before) {
				wait = shortest
			}
			wait = max(wait, 50*time.Since(began)) // at most 2% of a CPU
			before = now
		}
	}()
}

// noteNew notes the command lines that were not there before, and returns those that are now. A
// process that has forked and not yet executed anything shows its parent's, and so counts once.
func (w *commandWatch) noteNew(before map[string]bool, lines [][]string) map[string]bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	now := map[string]bool{}
	for _, argv := range lines {
		key := strings.Join(shorten(argv, maxCommandBytes), "\x00")
		if !before[key] && !now[key] && key != "asb" { // that is a terminal's leader
			w.started(argv)
		}
		now[key] = true
	}
	return now
}

func (w *commandWatch) summary() Commands {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.seen
}

// kept returns what is stored of a command line. The first cut bounds the search, and lies so far
// behind the second that it leaves no half of a credential.
func (w *commandWatch) kept(argv []string) []string {
	return shorten(w.redact(shorten(argv, 8*maxCommandBytes)), maxCommandBytes)
}

func shorten(argv []string, room int) (kept []string) {
	for _, arg := range argv {
		if len(arg) >= room {
			return append(kept, strings.ToValidUTF8(arg[:room], "")+"…")
		}
		kept, room = append(kept, arg), room-len(arg)-1
	}
	return kept
}
