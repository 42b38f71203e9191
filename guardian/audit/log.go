// Package audit keeps the log of decisions: one JSON line each, in a file that all sandboxes share.
package audit

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"asb/guardian/policy"
	"asb/internal/store"
)

const (
	schemaVersion = 1
	maxFile       = 8 << 20 // bytes in the current file, and in the one before it
	maxField      = 400     // bytes

	// Each sandbox may write this many lines of each action, so that a flood cannot quickly push
	// other lines out, and allowed traffic cannot crowd out denials.
	burst     = 5000
	perSecond = 20

	maxRecent = 500 // entries of each action that stay in memory
)

// A Kind is what an Entry is about.
type Kind string

// The kinds. The zero value is a connection, a lookup or a request.
const (
	Network  Kind = ""
	Command  Kind = "command"
	SSHAgent Kind = "ssh-agent"
	Request  Kind = "request" // for more, from inside
	Dropped  Kind = "dropped" // counts the lines beyond the rate limit
)

// An Entry is one decision.
type Entry struct {
	Time          time.Time     `json:"ts"`
	Sandbox       string        `json:"sandbox"`
	Command       string        `json:"command"`
	Dest          string        `json:"dest"`
	Action        policy.Action `json:"action"`
	Reason        string        `json:"reason"`
	Kind          Kind          `json:"kind,omitempty"`
	Needs         string        `json:"needs,omitempty"` // the allow rule that lifts a denial
	Error         string        `json:"error,omitempty"` // why an allowed connection failed
	Telemetry     bool          `json:"telemetry,omitempty"`
	Project       string        `json:"project,omitempty"`     // empty in the lines of older releases
	SandboxStart  time.Time     `json:"sandboxStart,omitzero"` // tells apart the sandboxes that have had one name
	SchemaVersion int           `json:"schemaVersion"`
}

// A Log writes one sandbox's entries. It is safe for concurrent use.
type Log struct {
	state            store.Dir
	sandbox, command string

	mu      sync.Mutex
	project string
	started time.Time
	file    *os.File
	budgets map[policy.Action]*budget
	err     error
}

type budget struct {
	*rate.Limiter
	dropped int
	recent  []Entry
}

// Open returns the log of one sandbox. It touches no file before the first entry.
func Open(state store.Dir, sandbox, command string) *Log {
	return &Log{state: state, sandbox: sandbox, command: command, budgets: map[policy.Action]*budget{}}
}

// In says which project the sandbox works in, and since when.
func (l *Log) In(project string, started time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.project, l.started = project, started.UTC()
}

// Recent returns this sandbox's last entries that are later than after, oldest first. It reads no file.
func (l *Log) Recent(after time.Time) (entries []Entry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, b := range l.budgets {
		entries = append(entries, b.recent...)
	}
	entries = slices.DeleteFunc(entries, func(e Entry) bool { return !e.Time.After(after) })
	slices.SortStableFunc(entries, func(x, y Entry) int { return x.Time.Compare(y.Time) })
	return entries
}

// Add writes an entry, filling in the time, the sandbox and the command. Close reports failures.
func (l *Log) Add(e Entry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	b := l.budgets[e.Action]
	if b == nil {
		b = &budget{Limiter: rate.NewLimiter(perSecond, burst)}
		l.budgets[e.Action] = b
	}
	if !b.Allow() {
		b.dropped++
		return
	}
	l.noteDropped(e.Action, b)
	l.write(e)
}

// Close releases the file, and returns the first error that lost an entry.
func (l *Log) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for action, b := range l.budgets {
		l.noteDropped(action, b)
	}
	if l.file != nil {
		l.file.Close()
		l.file = nil
	}
	return l.err
}

func (l *Log) noteDropped(action policy.Action, b *budget) {
	if b.dropped > 0 {
		l.write(
			Entry{
				Kind:   Dropped,
				Dest:   "-",
				Action: action,
				Reason: fmt.Sprintf("%d more came too fast to be logged", b.dropped),
			},
		)
		b.dropped = 0
	}
}

func (l *Log) write(e Entry) {
	e.Time, e.Sandbox, e.Command, e.SchemaVersion = time.Now().UTC(), l.sandbox, l.command, schemaVersion
	e.Project, e.SandboxStart = l.project, l.started
	for _, field := range []*string{&e.Command, &e.Dest, &e.Reason, &e.Error} {
		if len(*field) > maxField {
			*field = strings.ToValidUTF8((*field)[:maxField], "") + "…"
		}
	}
	b := l.budgets[e.Action]
	b.recent = append(b.recent[max(0, len(b.recent)+1-maxRecent):], e)
	if err := l.append(e); err != nil && l.err == nil {
		l.err = fmt.Errorf("write the audit log: %w", err)
	}
}

// append relies on O_APPEND: one write is one whole line, whoever else is writing.
func (l *Log) append(e Entry) error {
	line, err := json.Marshal(e)
	if err != nil {
		return err
	}
	if !l.current() {
		if err := l.reopen(); err != nil {
			return err
		}
	}
	_, err = l.file.Write(append(line, '\n'))
	return err
}

// current reports whether the open file is still the log, and has room.
func (l *Log) current() bool {
	info, ok := isAt(l.file, l.state.AuditLog())
	return ok && info.Size() < maxFile
}

// reopen holds a lock, or two writers that both found the file full would both move it aside.
func (l *Log) reopen() error {
	lock, err := store.Lock(l.state.AuditLock())
	if err != nil {
		return err
	}
	defer lock.Close()
	path := l.state.AuditLog()
	if info, err := os.Stat(path); err == nil && info.Size() >= maxFile {
		if err := os.Rename(path, l.state.OlderAuditLog()); err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
	}
	if l.file != nil {
		l.file.Close()
	}
	l.file, err = os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	return err
}

func isAt(f *os.File, path string) (os.FileInfo, bool) {
	open, err := f.Stat()
	if err != nil {
		return nil, false
	}
	named, err := os.Stat(path)
	return open, err == nil && os.SameFile(open, named)
}
