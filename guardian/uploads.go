package guardian

import (
	"context"
	"slices"
	"sync"

	"asb/guardian/broker"
	"asb/guardian/policy"
	"asb/internal/text"
)

// joined counts the commands that run in the sandbox, by their kind. The first has joined it too.
type joined struct {
	mu      sync.Mutex
	senders map[policy.Sender]int
	all     int
}

// Join tells the guardian that a command of some kind runs in the sandbox, until leave is called.
func (g *Guardian) Join(sender policy.Sender) (leave func()) {
	count := func(n int) {
		j := &g.joined
		j.mu.Lock()
		defer j.mu.Unlock()
		if j.senders == nil {
			j.senders = map[policy.Sender]int{}
		}
		j.senders[sender] += n
		j.all += n
	}
	count(1)
	return func() { count(-1) }
}

// terms returns what the flow's requests are held to now. The guardian cannot tell which command a
// request comes from. So a joined install tightens the whole sandbox, and a typed send is let off
// the question only while no other command runs.
func (f *flow) terms() broker.Terms {
	p, j := f.g.policy.Load(), &f.g.joined
	j.mu.Lock()
	defer j.mu.Unlock()
	t := broker.Terms{
		Limit: p.Limit(f.dest), Repos: slices.Concat(p.Remotes, p.PushTo), SSH: p.SSH,
		Agent:      j.senders[policy.Agent] > 0,
		Installing: j.senders[policy.Install] > 0 && p.Uploads.Checked(),
	}
	switch {
	case !p.ByCommand || t.Uploads != policy.UploadsAsk:
	case t.Installing:
		t.Uploads = policy.UploadsDeny
	case j.all == 1 && j.senders[policy.Typed] == 1:
		t.Uploads = ""
	}
	return t
}

// askUpload returns nil only if the user has said yes to an upload that is worded as u is.
func (f *flow) askUpload(ctx context.Context, u broker.Upload) error {
	g, words := f.g, u.String()
	settled := func(p *policy.Policy) bool {
		return slices.Contains(p.Approved, words) || slices.Contains(p.PushTo, u.Repo) || !p.Limit(u.Dest).Any()
	}
	answer := Always
	if !settled(g.policy.Load()) {
		q := question{key: words, settled: settled, single: true}
		if g.config.AskUpload != nil {
			q.put = func(ctx context.Context) Answer { return g.config.AskUpload(ctx, u) }
		}
		answer = g.asker.await(ctx, g.life, q)
	}
	if answer == Once || answer == ThisRun || answer == Always || settled(g.policy.Load()) {
		g.recordContact(f.dest, policy.Verdict{Reason: "you allowed " + words}, nil)
		return nil
	}
	why := broker.Refusal{Reason: "uploads need your yes, and this one has none", Fix: policy.UploadsFix}
	if u.What != "" {
		why.Reason += ": " + u.Detail()
	}
	if u.Repo != "" {
		why.Reason += "; " + string(u.Repo) + " is not one of the project's accepted remotes"
		why.Fix = "asb exec --push-to " + text.Quote(string(u.Repo)) + " CMD"
	}
	return why
}
