package main

import "asb/internal/text"

// forget is `asb clean --project`.
func (l *cleaning) forget(dir string, unappliedToo bool) error {
	gone, err := l.Forget(dir, unappliedToo)
	switch {
	case err != nil:
		return err
	case l.json:
		return printJSON(l.con, gone)
	}
	forgot, threw := "forgot", "threw away"
	if l.DryRun {
		forgot, threw = "would forget", "with --yes, would throw away"
	}
	for _, name := range gone.Unapplied {
		l.con.out.linef("%s %s", threw, name)
	}
	const what = "%s %s: its homes, approvals, snapshots and marks (%s)"
	l.con.out.linef(what, forgot, gone.Project, text.Size(gone.Bytes))
	return nil
}
