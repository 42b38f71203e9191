package launch

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"asb/internal/config"
	"asb/internal/hint"
	"asb/internal/host"
	"asb/internal/plan"
	"asb/internal/review"
	copies "asb/internal/review/copy"
	"asb/internal/review/runs"
	"asb/internal/sandbox"
	"asb/internal/text"
	"asb/internal/tool"
)

// snapshot keeps the project's state before work in place, if the settings ask for that. Call
// finish when the command has ended and the protections have had their last look.
func (l *Launch) snapshot(p plan.Plan) (finish func(status int), err error) {
	l.hintAtContinuing()
	when := l.settings.Review.Snapshot
	wanted := when != config.SnapshotAgents || l.facts.Command.Agent != ""
	if p.Project.ReadOnly || when == config.SnapshotNever || !wanted {
		return func(int) {}, nil
	}
	l.Records().FollowRename()
	lease, run, err := l.takeSnapshot(p)
	if err != nil {
		return l.withoutSnapshot(err)
	}
	return func(status int) {
		run.Stop(status)
		_, err := lease.End(run, l.facts.WouldHide)
		lease.Close()
		if err != nil {
			l.User.Notice(
				hint.Notice{
					Warning: true,
					Text:    err.Error(),
					Hint:    "the snapshot is whole, and asb tries again at: asb show " + run.RunID,
				},
			)
		} else if run.Applied {
			l.notef(
				"%s changed%s; review: asb diff %s; revert: asb undo",
				text.Count(run.Changes.Files(), "file"),
				run.Snapshot,
				run.RunID,
			)
		}
		if err := l.Records().Runs().PruneSnapshots(time.Now(), l.settings.Review.MaxSnapshotSize); err != nil {
			l.warnf("old snapshots were not pruned: %s", err)
		}
	}, nil
}

func (l *Launch) takeSnapshot(p plan.Plan) (_ *runs.Lease, run *runs.Run, err error) {
	project, source, record := l.Records().Runs(), l.source(p), l.newRecord(l.request.Command)
	source.InPlace, source.Relocated, source.MaxSize = true, false, l.settings.Review.MaxSnapshotSize
	source.Protected = slices.DeleteFunc(source.Protected, func(path review.Name) bool {
		return slices.Contains(p.Git.Announced, string(path)) // the command can write it, so an undo must too
	})
	lease, err := project.Acquire(runs.Snapshots)
	if err != nil {
		return nil, nil, err
	}
	alone := project.Alone()
	record.LeftOut, err = l.syncCopy(
		lease.Copy,
		source,
		Task{"taking a snapshot", "later ones copy only what has changed"},
	)
	if err == nil {
		record.Snapshot = &runs.Snapshot{Sandbox: l.Name, SharedAtStart: !alone || !project.Alone()}
		run, err = lease.Begin(record)
	}
	if err != nil {
		_ = lease.Discard() // the command may need the room
		lease.Close()
	}
	return lease, run, err
}

// withoutSnapshot lets the command go on with a warning, unless a snapshot was demanded.
func (l *Launch) withoutSnapshot(err error) (func(int), error) {
	if errors.As(err, new(copies.TooLargeError)) {
		err = hint.With(fmt.Errorf("%w, and the limit is %s", err, text.Size(l.settings.Review.MaxSnapshotSize)),
			"have git ignore what is large, or raise review.max_snapshot_size in asb's config")
	}
	err = ExplainFullDisk(fmt.Errorf("take a snapshot: %w", err))
	if l.settings.Review.Snapshot == config.SnapshotAlways {
		return nil, err
	}
	l.User.Notice(
		hint.Notice{
			Warning: true,
			Text:    "asb undo will not work: cannot " + err.Error(),
			Hint:    strings.Join(hint.Of(err), "; or "),
		},
	)
	return func(int) {}, nil
}

// snapshotOnJoining is snapshot for a command that joins a running sandbox.
func (l *Launch) snapshotOnJoining(remote sandbox.Remote, argv []string) (finish func(status int), err error) {
	status, err := remote.Status()
	if err != nil {
		return nil, err
	}
	joined := New(l.User)
	joined.State, joined.Flags, joined.Name = l.State, l.Flags, remote.Name
	joined.Project = host.ProjectAt(status.Project)
	command := joined.recognise(argv)
	if command.Kind != tool.Agent && !slices.Contains(l.Flags.Changed(), "snapshot") {
		return func(int) {}, nil
	}
	p, err := joined.Describe(func(loaded *config.Loaded) {
		files := &loaded.Settings.Filesystem
		files.DenyRead = slices.Concat(files.DenyRead, status.Hides) // it was started with its own flags
	})
	if err != nil {
		return joined.withoutSnapshot(err)
	}
	joined.request.Command, joined.facts.Command = argv, command.As(joined.settings.Agent.Name)
	return joined.snapshot(p)
}
