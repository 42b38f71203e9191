package guardian

import (
	"context"
	"fmt"
	"time"

	"asb/guardian/broker"
	"asb/guardian/internal/stream"
	"asb/guardian/policy"
	"asb/internal/rule"
	"asb/internal/text"
)

const greetingTimeout = 10 * time.Second

func (f *flow) limit() policy.Limit { return f.g.policy.Load().Limit(f.dest) }

// mayPassUnseen reports whether the flow has no limit. If so, recheck ends it when it gets one.
func (f *flow) mayPassUnseen() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.unseen = !f.limit().Any()
	return f.unseen
}

// isPermittedSSH goes by the server's greeting, which the sandbox cannot forge.
func (f *flow) isPermittedSSH(server *stream.Peeker) bool {
	if !f.g.policy.Load().SSH || len(f.limit().Paths) > 0 {
		return false
	}
	_ = server.SetReadDeadline(time.Now().Add(greetingTimeout))
	greeting, _ := server.Ahead.Peek(len("SSH-"))
	return string(greeting) == "SSH-" && server.SetReadDeadline(time.Time{}) == nil
}

// opaqueIsApproved asks about a connection that is not HTTP, where the limit is to ask.
func (f *flow) opaqueIsApproved(client, server *stream.Peeker) bool {
	terms := f.terms()
	if len(terms.Paths) > 0 || client.Ahead.Buffered()+server.Ahead.Buffered() == 0 {
		return false
	}
	u := broker.Upload{
		Method: "TCP", Dest: f.dest, What: "a connection that asb cannot look into, such as SSH",
		Credential: "any credential",
	}
	return terms.Uploads == "" || (terms.Uploads == policy.UploadsAsk && f.askUpload(f.ctx, u) == nil)
}

// overLimit refuses what cannot be held to a limit.
func overLimit(d rule.Dest, limit policy.Limit, why string) *refusal {
	r := refuse(d, "%s, and %s", limit, why)
	r.Fix = lift(d, limit)
	return r
}

// lift returns the command that takes a limit away.
func lift(d rule.Dest, limit policy.Limit) string {
	if len(limit.Paths) == 0 {
		return policy.UploadsFix
	}
	return "asb allow " + text.Quote(policy.Suggest(d).String())
}

// beyond judges a request for another path as if no rule named the host, and so may ask.
func (f *flow) beyond(ctx context.Context, limit policy.Limit) error {
	v := f.g.settle(ctx, f.dest, func() policy.Verdict { return f.g.policy.Load().Whole().Decide(f.dest) })
	if v.Action == policy.Allow {
		return nil
	}
	return broker.Refusal{Reason: limit.String(), Fix: v.Fix}
}

func (f *flow) denied(why broker.Refusal) error {
	r := refuse(f.dest, "%s", why.Reason)
	r.Fix = why.Fix
	f.g.recordRefusal(r)
	return r
}

// recordDistrust names why asb ends this host's TLS, and how to do without that.
func (f *flow) recordDistrust(cause error) {
	why, way := "for a secret or an HTTP rule", "drop that: asb allow-env passes a secret as it is"
	if limit := f.limit(); limit.Any() && !f.g.config.Broker.Covers(f.dest) {
		why, way = "because "+limit.String(), "run: "+lift(f.dest, limit)
	}
	err := fmt.Errorf("%w, which asb uses %s; make it trust ${SSL_CERT_FILE:-/run/asb/ca-bundle.pem}, or %s",
		cause, why, way)
	f.g.recordContact(f.dest, f.verdict, unseen{err})
}
