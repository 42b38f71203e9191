package harness

import (
	"regexp"
	"strings"
	"testing"
)

// A Result is how a command ended. Its checks end the test when they fail.
type Result struct {
	t              testing.TB
	args           []string
	Stdout, Stderr string
	Status         int // -1 if a signal killed it
}

func (r Result) check(ok bool, format string, args ...any) Result {
	r.t.Helper()
	if !ok {
		r.t.Logf("%q: exit %d\nstdout:\n%s\nstderr:\n%s", r.args, r.Status, r.Stdout, r.Stderr)
		r.t.Fatalf(format, args...)
	}
	return r
}

// OK checks that the command succeeded.
func (r Result) OK() Result {
	r.t.Helper()
	return r.Exits(0)
}

// Exits checks the exit status.
func (r Result) Exits(status int) Result {
	r.t.Helper()
	return r.check(r.Status == status, "want exit %d", status)
}

// Fails checks that the command ran and failed, which a sandbox that did not start does not count as.
func (r Result) Fails() Result {
	r.t.Helper()
	return r.check(r.Status > 0 && r.Status != 125 && r.Status != 127, "want the command itself to fail")
}

// Prints checks the whole of stdout, apart from white space around it.
func (r Result) Prints(want string) Result {
	r.t.Helper()
	return r.check(strings.TrimSpace(r.Stdout) == want, "want stdout %q", want)
}

// Has checks that each text is in stdout or stderr.
func (r Result) Has(texts ...string) Result {
	r.t.Helper()
	for _, text := range texts {
		r.check(strings.Contains(r.Stdout+r.Stderr, text), "want %q in the output", text)
	}
	return r
}

// Lacks checks that no text is in stdout or stderr.
func (r Result) Lacks(texts ...string) Result {
	r.t.Helper()
	for _, text := range texts {
		r.check(!strings.Contains(r.Stdout+r.Stderr, text), "want no %q in the output", text)
	}
	return r
}

// slowCopy is what asb says once a copy has taken a second, which any may on a busy machine.
var slowCopy = regexp.MustCompile(`(?m)^asb: copying [a-z ]+; later [a-z ]+ what has changed\n`)

// Silent checks that stderr is empty, but for that.
func (r Result) Silent() Result {
	r.t.Helper()
	return r.check(slowCopy.ReplaceAllString(r.Stderr, "") == "", "want nothing on stderr")
}
