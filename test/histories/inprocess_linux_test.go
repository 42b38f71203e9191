package histories

import (
	"errors"
	"syscall"

	"asb/internal/review"
	copies "asb/internal/review/copy"
	"asb/internal/review/runs"
	"asb/internal/review/undo"
	"asb/test/harness"
)

// inProcess calls the packages as asb's commands do. A write is cut short by a limit on the size of files.
type inProcess struct {
	*history
	servers []*runs.OpenSnapshot
}

func (d *inProcess) source() copies.Source {
	gitDir := review.Name(d.Path(".git"))
	return copies.Source{Project: review.Name(d.Project), GitDir: gitDir, CommonDirs: []review.Name{gitDir}}
}

func (d *inProcess) must(err error) {
	if d.T.Helper(); err != nil {
		d.fail("%v", err)
	}
}

func (d *inProcess) take(agent bool) *runs.OpenSnapshot {
	source := d.source()
	source.Thrifty = !agent
	open, err := d.records().TakeSnapshot(source, runs.Record{Snapshot: &runs.Snapshot{Routine: !agent}},
		&copies.Progress{})
	d.must(err)
	return open
}

func (d *inProcess) end(open *runs.OpenSnapshot) (told bool) {
	began := open.ProjectPath()
	end, err := open.End(0, hidesNothing)
	if d.must(err); end.Path != began {
		_, err := d.records().Follow(began)
		d.must(err)
	}
	return end.Kept && !open.Snapshot.Routine
}

func (d *inProcess) exec(script string, agent, killed bool, meanwhile func()) bool {
	open := d.take(agent)
	d.sh(d.Project, script)
	if meanwhile(); killed {
		open.Close()
		return false
	}
	return d.end(open)
}

func (d *inProcess) serve() { d.servers = append(d.servers, d.take(false)) }

func (d *inProcess) stop() {
	if len(d.servers) > 0 {
		d.end(d.servers[0])
		d.servers = d.servers[1:]
	}
}

func (d *inProcess) finish() {
	for len(d.servers) > 0 {
		d.stop()
	}
}

func (d *inProcess) run(script string) {
	lease, err := d.records().Acquire()
	d.must(err)
	defer lease.Close()
	_, err = lease.Copy.Sync(d.source(), &copies.Progress{})
	d.must(err)
	run, err := lease.Begin(runs.Record{})
	d.must(err)
	d.sh(lease.Copy.Tree(), script)
	run.Stop(0)
	_, err = lease.End(run, hidesNothing)
	d.must(err)
}

func (d *inProcess) follow() {
	if former := d.records().FormerPath(); former != "" {
		_, err := d.records().Follow(former)
		d.must(err)
	}
}

func (d *inProcess) find(id string) *runs.Run {
	if id == "" {
		run, _, _ := d.records().LastChange() // there may be none
		return run
	}
	run, err := d.records().Find(id)
	d.must(err)
	return run
}

func (d *inProcess) restore(id string, req runs.Undo, cutShort bool) bool {
	run := d.find(id)
	if run == nil {
		return false
	}
	if cutShort {
		var was syscall.Rlimit
		harness.Must(d.T, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &was))
		harness.Must(d.T, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 8000, Max: was.Max}))
		defer func() { harness.Must(d.T, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &was)) }()
	}
	conflicts, err := d.write(run, req)
	switch {
	case errors.Is(err, syscall.EFBIG):
		d.happened["cut short"]++
	case conflicts > 0:
		d.happened["conflict"]++
	case err != nil && req.Again && !run.IsSnapshot() && run.Commits > 0: // git has pruned what they build on
	default:
		d.must(err)
		return true
	}
	return false
}

func (d *inProcess) write(run *runs.Run, req runs.Undo) (conflicts int, err error) {
	if !req.Again || run.IsSnapshot() {
		done, err := d.undo(run, req, false)
		return len(done.Conflicts), err
	}
	set, err := run.Set()
	d.must(err)
	report, err := run.Apply(set, runs.Request{Choice: req.Choice, SkipConflicts: req.SkipConflicts})
	return len(report.Conflicts), err
}

func (d *inProcess) undo(run *runs.Run, req runs.Undo, dryRun bool) (undo.Restored, error) {
	set, err := run.Undoable()
	d.must(err)
	return run.Undo(set, req, dryRun)
}

func (d *inProcess) otherVersions(id string, req runs.Undo) []string {
	report, err := d.undo(d.find(id), req, true)
	d.must(err)
	return versionsIn(report)
}

func versionsIn(report undo.Restored) (kept []string) {
	for _, c := range report.Conflicts {
		if c.From != "" {
			kept = append(kept, string(c.From))
		}
	}
	for _, left := range report.Left {
		if left.From != "" {
			kept = append(kept, string(left.From))
		}
	}
	return kept
}
