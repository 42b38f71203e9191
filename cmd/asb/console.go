package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"

	"asb/internal/hint"
	"asb/internal/text"
)

// A colour is an SGR parameter.
type colour string

const (
	bold  colour = "1"
	dim   colour = "2"
	red   colour = "31"
	green colour = "32"
	amber colour = "33"
	cyan  colour = "36"
)

// A stream is stdout or stderr, and whether it takes colour.
type stream struct {
	*os.File
	terminal bool
	coloured bool
}

func newStream(f *os.File) stream {
	s := stream{File: f, terminal: term.IsTerminal(int(f.Fd()))}
	switch force := os.Getenv("FORCE_COLOR"); {
	case os.Getenv("NO_COLOR") != "":
	case force != "":
		s.coloured = force != "0" && force != "false"
	default:
		s.coloured = s.terminal && os.Getenv("TERM") != "dumb"
	}
	return s
}

// paint escapes str and colours it.
func (s stream) paint(c colour, str string) string {
	if !s.coloured {
		return text.Safe(str)
	}
	return "\x1b[" + string(c) + "m" + text.Safe(str) + "\x1b[0m"
}

// linef prints one line, with control characters escaped.
func (s stream) linef(format string, args ...any) {
	fmt.Fprintln(s, text.Safe(fmt.Sprintf(format, args...)))
}

// result returns the status word for an exit status.
func (s stream) result(status int) string {
	if status == 0 {
		return s.paint(green, "ok")
	}
	return s.paint(red, fmt.Sprintf("failed (exit %d)", status))
}

// skipped returns the status word for something that was not done.
func (s stream) skipped(reason string) string { return s.paint(dim, "skipped ("+reason+")") }

// A console is where asb prints. Reports go to out; asb's own remarks go to err.
type console struct {
	out, err stream
	quiet    bool // leave out notices that are not warnings
}

func newConsole() *console {
	return &console{out: newStream(os.Stdout), err: newStream(os.Stderr)}
}

func (c *console) say(label, message string) {
	end := "\n"
	if c.err.terminal {
		end = "\r\n" // the terminal may be in raw mode
	}
	fmt.Fprint(c.err, "asb: "+label+text.Safe(message)+end)
}

func (c *console) errorf(format string, args ...any) {
	c.say(c.err.paint(red, "error:")+" ", fmt.Sprintf(format, args...))
}

func (c *console) warnf(format string, args ...any) {
	c.say(c.err.paint(amber, "warning:")+" ", fmt.Sprintf(format, args...))
}

func (c *console) hintf(format string, args ...any) {
	c.say(c.err.paint(cyan, "hint:")+" ", fmt.Sprintf(format, args...))
}

func (c *console) notef(format string, args ...any) {
	c.notice(hint.Notice{Text: fmt.Sprintf(format, args...)})
}

func (c *console) notice(n hint.Notice) {
	switch {
	case n.Warning:
		c.warnf("%s", n.Text)
	case c.quiet:
		return
	default:
		c.say("", n.Text)
	}
	if n.Hint != "" {
		c.hintf("%s", n.Hint)
	}
}

// canAsk reports whether there is a terminal to ask a question on.
func (c *console) canAsk() bool { return c.err.terminal && term.IsTerminal(int(os.Stdin.Fd())) }

// confirm asks a question whose default is no. With no terminal it asks nothing and returns false.
func (c *console) confirm(question string) bool {
	if !c.canAsk() {
		return false
	}
	fmt.Fprintf(c.err, "asb: %s [y/N] ", text.Safe(question))
	line, _ := bufio.NewReader(os.Stdin).ReadString('\n')
	answer := strings.ToLower(strings.TrimSpace(line))
	return answer == "y" || answer == "yes"
}

// printJSON writes a report to stdout.
func printJSON[T any](c *console, value T) error {
	enc := json.NewEncoder(c.out)
	enc.SetIndent("", "  ")
	enc.SetEscapeHTML(false)
	return enc.Encode(value)
}
