package plan

import (
	"slices"
	"strings"

	"asb/internal/config"
	"asb/internal/hint"
	"asb/internal/host"
	"asb/internal/rule"
)

// builder carries the inputs through the steps of Build.
type builder struct {
	Plan
	req      Request
	settings config.Settings
	facts    host.Facts

	links []host.Link // those on the way to what is shown

	granted    []grant     // hosts that the agent, a mirror or a model endpoint brings
	quietHosts []rule.Host // telemetry: blocked, but not listed at exit
	brokered   []brokered  // credentials that stay outside
}

// A grant is a host that is allowed without a rule of the user's.
type grant struct {
	Host   rule.Host
	Reason string
}

// brokered is a credential that the guardian adds to requests for Hosts. Env is the variable that
// holds its stand-in, or empty if a generated file does.
type brokered struct {
	Env, Value string
	Hosts      []rule.Host
}

func (b *builder) setEnv(name, value string) {
	b.unsetEnv(name)
	at, _ := slices.BinarySearch(b.Env, name+"=")
	b.Env = slices.Insert(b.Env, at, name+"="+value)
}

func (b *builder) unsetEnv(name string) {
	b.Env = slices.DeleteFunc(b.Env, func(pair string) bool { return strings.HasPrefix(pair, name+"=") })
}

// Getenv returns the value that a variable has inside.
func (p Plan) Getenv(name string) (string, bool) {
	for _, pair := range p.Env {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value, true
		}
	}
	return "", false
}

// seed carries a file into the private home. The path is relative to it.
func (b *builder) seed(path, content, reason string) {
	b.Home.Seeds = append(b.Home.Seeds, Seed{Path: path, Content: content, Reason: reason})
}

func (b *builder) notice(text, next string) {
	b.Notices = append(b.Notices, hint.Notice{Text: text, Hint: next})
}

func (b *builder) warn(text, next string) {
	b.Notices = append(b.Notices, hint.Notice{Text: text, Hint: next, Warning: true})
}
