package launch

import (
	"fmt"
	"slices"
	"sync"

	"asb/internal/agent/known"
	"asb/internal/tool"

	"asb/internal/config"
	"asb/internal/host"
	"asb/internal/plan"
	copies "asb/internal/review/copy"
	"asb/internal/sandbox"
	"asb/internal/store"
)

// snapshotOnJoining takes the snapshots of a command that joins a running sandbox.
func (l *Launch) snapshotOnJoining(status sandbox.Status, argv []string) (finish func(status int), err error) {
	joined := New(l.User)
	joined.State, joined.Flags, joined.Name = l.State, l.Flags, status.Name
	joined.Project = host.ProjectAt(status.Project)
	if l.sandboxDecides || status.Project == host.NoProject {
		return func(int) {}, nil
	}
	c := joined.coverJoined(status, argv, l.inShell)
	if err := c.await(); err != nil {
		c.finish(0)
		return nil, err
	}
	return c.finish, nil
}

// coverJoined begins the snapshots. It plans the sandbox anew, to know what they must not keep. That
// takes longer than joining does, so for most commands it waits until something has changed.
func (l *Launch) coverJoined(status sandbox.Status, argv []string, inShell bool) *cover {
	withHides := func(loaded *config.Loaded) { // it was started with its own flags
		files := &loaded.Settings.Filesystem
		files.DenyRead = slices.Concat(files.DenyRead, status.Hides)
	}
	if loaded, err := config.Load(l.sources()); err == nil { // or describe says why not
		withHides(loaded)
		l.settings = loaded.Settings
	}
	command := tool.Recognise(argv, known.With(l.settings.Agent.Defined)).As(l.settings.Agent.Name)
	describe := sync.OnceValues(func() (plan.Plan, error) {
		defer func() { l.request.Command, l.facts.Command = argv, command }()
		l.request.Command = nil
		return l.Describe(withHides)
	})
	l.request.Command, l.facts.Command = argv, command
	c := l.newCover(inShell)
	c.joined = true
	c.hidden = l.hiddenLater()
	onlyProject := slices.Equal(status.Lent, []string{status.Project})
	switch {
	case c.care == noCare:
	case onlyProject && c.care == routine && !holdsWork(status.Project):
	case onlyProject && c.care < agent:
		c.take(l.Records(), c.care, c.lazySource(status, describe))
	default:
		if p, err := describe(); err != nil {
			c.taken = append(c.taken, &snapshot{records: l.Records(), care: c.care, err: err})
		} else {
			c.begin(p)
			c.note(status.Lent)
		}
	}
	return c
}

// hiddenLater returns a test for hidden paths that reads the host when it is first asked. It goes by the
// settings as they are now, which the command cannot change. If the host cannot be read, it hides nothing.
func (l *Launch) hiddenLater() func(rel string) bool {
	hiding := l.newRecord(nil).Hiding
	test := sync.OnceValues(func() (func(string) bool, error) { return l.Records().Runs().Hidden(hiding) })
	return func(rel string) bool {
		hidden, err := test()
		return err == nil && hidden(rel)
	}
}

// lazySource is completed only if the project has changed since the last snapshot in this sandbox.
func (c *cover) lazySource(status sandbox.Status, describe func() (plan.Plan, error)) copies.Source {
	basis := fmt.Sprint(status.Name, status.StartedAt.UnixNano(), status.Granted, c.settings.Filesystem.DenyRead)
	return copies.Source{Basis: store.Key(basis), Complete: func() (copies.Source, error) {
		p, err := describe()
		return c.inPlace(status.Project, p), err
	}}
}
