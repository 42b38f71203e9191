package main

import (
	"os"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"asb/internal/lend/held"
	"asb/internal/lend/quarantine"
)

// CanAsk is false in the background too, where a read of the terminal would stop asb.
func (l *launcher) CanAsk() bool {
	group, err := unix.IoctlGetInt(int(os.Stdin.Fd()), unix.TIOCGPGRP)
	return l.con.canAsk() && (err != nil || group == unix.Getpgrp())
}

// Offer is `asb accept` for what a command has just had held.
func (l *launcher) Offer(dir quarantine.Dir, items []*held.Item) error {
	dropTypedAhead(int(os.Stdin.Fd()))
	return acceptOptions{}.run(l.con, dir, items, false)
}

// dropTypedAhead keeps a key that was meant for the command, or a reply that it drew from the
// terminal, from answering a question that the user has not seen.
func dropTypedAhead(terminal int) {
	state, err := term.MakeRaw(terminal) // or half a line would stay
	if err != nil {
		return
	}
	defer term.Restore(terminal, state) //nolint:errcheck // it fails only if the terminal has gone
	for buf := make([]byte, 4096); ; {
		var waiting unix.FdSet
		waiting.Set(terminal)
		if ready, _ := unix.Select(terminal+1, &waiting, nil, nil, &unix.Timeval{}); ready < 1 {
			return
		}
		if n, _ := unix.Read(terminal, buf); n < 1 {
			return
		}
	}
}
