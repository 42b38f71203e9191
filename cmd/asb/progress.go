package main

import (
	"fmt"
	"sync"
	"time"

	"asb/internal/launch"
	copies "asb/internal/review/copy"
)

// Progress shows a line once the task has taken a second.
func (l *launcher) Progress(task launch.Task, progress *copies.Progress) (stop func()) {
	var shown sync.WaitGroup
	done := make(chan struct{})
	if !l.con.quiet {
		shown.Go(func() { showProgress(l.con, task, progress, done) })
	}
	return func() {
		close(done)
		shown.Wait()
	}
}

func showProgress(con *console, task launch.Task, progress *copies.Progress, done <-chan struct{}) {
	const eraseLine = "\r\x1b[K"
	for wait := time.Second; ; wait = time.Second / 10 {
		select {
		case <-done:
			if wait < time.Second {
				fmt.Fprint(con.err, eraseLine)
			}
			return
		case <-time.After(wait):
		}
		if !con.err.terminal {
			if task.Later != "" {
				con.notef("%s; %s", task.Doing, task.Later)
			}
			return
		}
		fmt.Fprint(con.err, eraseLine+"asb: "+task.Doing)
		if total := progress.Total.Load(); total > 0 {
			fmt.Fprintf(con.err, ": %d of %d files", progress.Done.Load(), total)
		}
	}
}
