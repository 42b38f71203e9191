package sandbox

import (
	"context"
	"fmt"

	"asb/guardian"
	"asb/guardian/broker"
	"asb/internal/config"
	"asb/internal/hint"
	"asb/internal/rule"
	"asb/internal/sandbox/terminal"
)

// questions puts the guardian's questions to the user, and stores the answers that are to last.
type questions struct{ *Sandbox }

func (s questions) askDestination(ctx context.Context, dest string) guardian.Answer {
	q := terminal.Question{
		Lines:  []string{fmt.Sprintf("%s wants to connect to %s", s.plan.Name, dest)},
		Prompt: "allow it [o]nce, for this [r]un, always in this re[p]ository, [a]lways, or [n]o?",
		Keys:   "orpan",
	}
	if h, err := rule.ParseHost(dest); err == nil && s.Plan().Network.Policy.Lifts(h) {
		q.Lines = append(q.Lines, "if you allow it always, anything can be uploaded to it, with any credential")
	}
	key := s.users.Ask(ctx, q)
	if key == 'a' {
		return s.remember(config.LayerUser, config.KeyAllow, dest)
	}
	return s.answer(key, config.KeyAllow, dest)
}

// askUpload shows all that a yes will cover.
func (s questions) askUpload(ctx context.Context, u broker.Upload) guardian.Answer {
	q := terminal.Question{
		Lines:  []string{s.plan.Name + " wants to upload:", "  " + u.String()},
		Prompt: "allow it [o]nce, for this [r]un, always in this [p]roject, or [n]o?",
		Keys:   "orpn",
	}
	if u.Repo != "" {
		q.Lines = append(q.Lines, string(u.Repo)+" is not one of the project's accepted remotes",
			"[t]rust it, and an agent can push branches, open pull requests and comment there unasked")
		q.Prompt, q.Keys = "allow it [o]nce, for this [r]un, always in this [p]roject, [t]rust, or [n]o?", "orptn"
	}
	if !s.users.Present() || s.users.tired() {
		return guardian.Deny
	}
	key := s.users.Ask(ctx, q)
	if key == 'n' || key == 0 {
		s.users.declined()
	}
	if key != 't' {
		return s.answer(key, config.KeyApproved, u.String())
	}
	answer := s.remember(config.LayerLocal, config.KeyPushTo, string(u.Repo))
	if err := s.reload(); err != nil {
		s.notify(hint.Notice{Warning: true, Text: "this sandbox keeps its old rules: " + err.Error()})
	}
	return answer
}

// answer takes the keys that both questions have. The list is where an answer for the project goes.
func (s questions) answer(key byte, list, value string) guardian.Answer {
	switch key {
	case 'o':
		return guardian.Once
	case 'r':
		return guardian.ThisRun
	case 'p':
		return s.remember(config.LayerLocal, list, value)
	}
	return guardian.Deny
}

func (s questions) remember(layer config.Layer, list, value string) guardian.Answer {
	if err := s.options.Remember(layer, list, value); err != nil {
		s.notify(hint.Notice{Warning: true, Text: fmt.Sprintf("%s is allowed for this run only: %s", value, err)})
		return guardian.ThisRun
	}
	return guardian.Always
}
