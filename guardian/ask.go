package guardian

import (
	"context"
	"sync"
	"time"

	"asb/guardian/policy"
	"asb/internal/rule"
)

// An Answer is what the user said about a destination or an upload.
type Answer int

// The answers. Saving the rule after Always is the asker's business.
const (
	Deny Answer = iota
	Once        // the connections that are waiting, or one upload
	ThisRun
	Always

	tooMany // questions are waiting
	gone    // the client left first
)

const (
	maxQuestions = 16          // waiting their turn
	denialLasts  = time.Minute // so that a client that retries does not ask again at once
	maxDenials   = 1024        // remembered
)

// An asker holds the connections and requests that wait for an answer, and puts one question at a time.
type asker struct {
	turn chan struct{} // holds one token while a question is open

	mu       sync.Mutex
	pending  map[string]*question
	approved map[string]bool
	denied   map[string]time.Time
}

type question struct {
	key     string                       // questions with one key share an answer
	put     func(context.Context) Answer // nil if there is nobody to ask
	settled func(*policy.Policy) bool    // new rules have made it needless
	single  bool                         // Once is for the one who asked, and the others ask again

	answered chan struct{}
	answer   Answer
	withdraw context.CancelFunc
}

// decide is Policy.Decide with Ask settled by the user.
func (g *Guardian) decide(ctx context.Context, d rule.Dest) policy.Verdict {
	return g.settle(ctx, d, func() policy.Verdict { return g.policy.Load().Decide(d) })
}

func (g *Guardian) settle(ctx context.Context, d rule.Dest, judge func() policy.Verdict) policy.Verdict {
	v := judge()
	if v.Action != policy.Ask {
		return v
	}
	settled := func(p *policy.Policy) bool { return p.Whole().Decide(d).Action != policy.Ask }
	q := question{key: v.Needs, settled: settled}
	if g.config.Ask != nil {
		q.put = func(ctx context.Context) Answer { return g.config.Ask(ctx, q.key) }
	}
	answer := g.asker.await(ctx, g.life, q)
	if now := judge(); now.Action != policy.Ask && answer != gone { // a rule has come in the meantime
		return now
	}
	switch answer {
	case Once:
		return policy.Verdict{Action: policy.Allow, Reason: "you allowed it once"}
	case ThisRun, Always:
		return policy.Verdict{Action: policy.Allow, Reason: "you allowed it"}
	case tooMany:
		v.Reason = "no rule allows it, and too many questions are waiting"
	case gone:
		v.Reason = "the connection ended before you answered"
	default:
		v.Reason = "no rule allows it, and it was not approved"
	}
	v.Action = policy.Deny
	return v
}

// await returns the answer to q. The question lasts as long as life, since a client that gives up
// often comes again.
func (a *asker) await(ctx, life context.Context, q question) Answer {
	for {
		mine := q
		open := a.open(life, &mine)
		select {
		case <-open.answered:
			if anothers := q.single && open.answer == Once && open != &mine; !anothers {
				return open.answer
			}
		case <-ctx.Done():
			return gone
		}
	}
}

// open returns the pending question with q's key. If there is none it puts q, or answers it at once.
func (a *asker) open(life context.Context, q *question) *question {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.pending == nil {
		a.turn = make(chan struct{}, 1)
		a.pending, a.approved, a.denied = map[string]*question{}, map[string]bool{}, map[string]time.Time{}
	}
	if pending := a.pending[q.key]; pending != nil {
		return pending
	}
	q.answered = make(chan struct{})
	switch {
	case a.approved[q.key]:
		q.answer = ThisRun
	case q.put == nil, time.Since(a.denied[q.key]) < denialLasts:
		q.answer = Deny
	case len(a.pending) >= maxQuestions:
		q.answer = tooMany
	default:
		a.pending[q.key] = q
		var ctx context.Context
		ctx, q.withdraw = context.WithCancel(life)
		go a.ask(ctx, q)
		return q
	}
	close(q.answered)
	return q
}

// withdrawSettled takes back the questions that p answers.
func (a *asker) withdrawSettled(p *policy.Policy) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, q := range a.pending {
		if q.settled(p) {
			q.withdraw()
		}
	}
}

func (a *asker) ask(ctx context.Context, q *question) {
	defer q.withdraw()
	answer := Deny
	select {
	case a.turn <- struct{}{}:
		if ctx.Err() == nil {
			answer = q.put(ctx)
		}
		<-a.turn
	case <-ctx.Done():
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	switch answer {
	case ThisRun, Always:
		a.approved[q.key] = true
	case Deny:
		if len(a.denied) >= maxDenials {
			clear(a.denied)
		}
		a.denied[q.key] = time.Now()
	}
	delete(a.pending, q.key)
	q.answer = answer
	close(q.answered)
}
