package audit

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"slices"

	"asb/internal/store"
)

// A Reader reads the log from its oldest entry, and keeps its place as the log grows and rotates.
type Reader struct {
	state   store.Dir
	file    *os.File
	lines   *bufio.Reader
	partial []byte
}

// NewReader returns a Reader. A log that does not exist yet is empty.
func NewReader(state store.Dir) *Reader { return &Reader{state: state} }

// Read calls visit for each entry that it has not passed on before.
func (r *Reader) Read(visit func(Entry)) error {
	if r.file == nil {
		if err := r.open(r.state.OlderAuditLog()); err != nil {
			return err
		}
	}
	// Whether the file has been moved aside is checked first, so that its last lines are not missed.
	if _, current := isAt(r.file, r.state.AuditLog()); !current {
		if err := errors.Join(r.drain(visit), r.open(r.state.AuditLog())); err != nil {
			return err
		}
	}
	return r.drain(visit)
}

// Close releases the file.
func (r *Reader) Close() {
	if r.file != nil {
		r.file.Close()
	}
}

func (r *Reader) open(path string) error {
	f, err := os.Open(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	if err == nil {
		r.Close()
		r.file, r.lines, r.partial = f, bufio.NewReader(f), nil
	}
	return err
}

func (r *Reader) drain(visit func(Entry)) error {
	for r.file != nil {
		more, err := r.lines.ReadBytes('\n')
		r.partial = append(r.partial, more...)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
		if e, ok := parseLine(r.partial); ok {
			visit(e)
		}
		r.partial = r.partial[:0]
	}
	return nil
}

// parseLine skips what a full disk left of an earlier entry at the start of the line.
func parseLine(line []byte) (e Entry, ok bool) {
	start := bytes.LastIndex(line, []byte(`{"ts":`))
	ok = start >= 0 && json.Unmarshal(line[start:], &e) == nil
	return e, ok
}

// LastRefused returns the allow rules that would lift the denials of the last sandbox in a project
// that had any, telemetry apart, with the latest last. With "" it looks at every project. Lines
// that name no project count only while no other line does.
func LastRefused(state store.Dir, project string) (rules []string, err error) {
	r := NewReader(state)
	defer r.Close()
	var last Entry
	err = r.Read(func(e Entry) {
		if e.Project != "" && last.Project == "" {
			rules, last = nil, Entry{Project: e.Project}
		}
		elsewhere := project != "" && e.Project != project && last.Project != ""
		if e.Needs == "" || e.Telemetry || elsewhere || e.SandboxStart.Before(last.SandboxStart) {
			return
		}
		if e.Sandbox != last.Sandbox || !e.SandboxStart.Equal(last.SandboxStart) {
			rules, last = nil, e
		}
		rules = append(slices.DeleteFunc(rules, func(rule string) bool { return rule == e.Needs }), e.Needs)
	})
	return rules, err
}
