package main

import (
	"fmt"
	"sync"
	"time"

	"asb/internal/hint"
	"asb/internal/host"
	"asb/internal/review"
)

// syncCopy brings the copy up to date, with a progress line if that takes a while.
func syncCopy(con *console, c review.Copy, source review.Source) ([]review.Omission, error) {
	var progress review.Progress
	var shown sync.WaitGroup
	done := make(chan struct{})
	if !con.quiet {
		shown.Go(func() { showProgress(con, &progress, done) })
	}
	defer shown.Wait()
	defer close(done)
	return c.Sync(source, &progress)
}

func showProgress(con *console, progress *review.Progress, done <-chan struct{}) {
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
			con.notef("copying the project; later runs copy only what has changed")
			return
		}
		fmt.Fprint(con.err, eraseLine+"asb: copying the project")
		if total := progress.Total.Load(); total > 0 {
			fmt.Fprintf(con.err, ": %d of %d files", progress.Done.Load(), total)
		}
	}
}

func reportLeftOut(con *console, leftOut []review.Omission, limit int64) {
	byReason := map[review.Reason][]string{}
	for _, o := range leftOut {
		byReason[o.Reason] = append(byReason[o.Reason], review.QuotePath(o.Path))
	}
	for _, reason := range []review.Reason{review.TooLarge, review.Unreadable, review.Special, review.TooDeep} {
		n := hint.Notice{Text: fmt.Sprintf("left out of the copy (%s): %s", reason, host.Some(byReason[reason]))}
		if reason == review.TooLarge {
			n.Hint = fmt.Sprintf("the limit is %.6g MiB; to raise it, set review.max_ignored_size in asb's config", float64(limit)/(1<<20))
		}
		if len(byReason[reason]) > 0 {
			con.notice(n)
		}
	}
}
