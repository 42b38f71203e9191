package planner

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"asb/guardian/policy"
	"asb/internal/config"
	"asb/internal/plan"
	"asb/internal/rule"
)

func bareNetwork(env map[string]string) *networkPart {
	return &networkPart{
		frame: frame{Request: Request{Platform: plan.Linux}}, view: new(view), notes: new(notices),
		env: newEnvironment(config.Env{}, env), secrets: userSecrets{outside: env},
		settings: config.Network{Enabled: true, Presets: []string{rule.PresetPackages}},
	}
}

func TestEveryPresetHasRules(t *testing.T) {
	for _, name := range rule.Presets() {
		if rules, err := presetRules(name); err != nil || len(rules) == 0 {
			t.Errorf("%s: %d rules, %v", name, len(rules), err)
		}
	}
	if _, err := presetRules("nonesuch"); err == nil {
		t.Error("a preset that does not exist has rules")
	}
}

func TestNoPresetsMeansNoGrantedHosts(t *testing.T) {
	for want, presets := range map[policy.Action][]string{policy.Allow: {rule.PresetGitHosts}, policy.Deny: {}} {
		n := bareNetwork(nil)
		n.settings.Presets = presets
		n.needs.grant(rule.Host{Name: "model.test"}, "an agent")
		if _, err := n.decide(); err != nil || n.plan.Policy.Decide(rule.Dest{Name: "model.test"}).Action != want {
			t.Errorf("presets %q: want %s; %v", presets, want, err)
		}
	}
}

func TestPlanShowsNoPasswordAndNoSecret(t *testing.T) {
	n := bareNetwork(map[string]string{"https_proxy": "me:p%40ssword@proxy.test", "TOKEN": "the-real-token\n"})
	n.settings.Allow = []rule.Host{{Name: "api.test"}}
	n.secrets.list = []config.Secret{{Env: "TOKEN", Hosts: n.settings.Allow}}
	n.env.pairs = []string{"TOKEN=the-real-token", "https_proxy=me:p%40ssword@proxy.test"}
	if _, err := n.decide(); err != nil {
		t.Fatal(err)
	}
	p := plan.Plan{Env: n.env.pairs, Network: n.plan}
	data, _ := json.Marshal(p)
	shown := fmt.Sprintf("%s %+v %#[2]v", data, p)
	if strings.Contains(shown, "ssword@") || strings.Contains(shown, "the-real") {
		t.Error(shown)
	}
	if n := n.plan; n.Upstream.URL != "http://proxy.test:80" || n.Upstream.Password.Reveal() != "p@ssword" ||
		n.Secrets[0].Value.Reveal() != "the-real-token" {
		t.Errorf("the guardian gets %+v", n)
	}
}

func TestMacOSGetsTheProxyAndItsPassword(t *testing.T) {
	n := bareNetwork(nil)
	n.frame.Platform, n.frame.Proxy = plan.Darwin, plan.Proxy{Port: 50000, Password: "word"}
	if _, err := n.decide(); err != nil || n.plan.Mode != plan.ModeProxy {
		t.Fatal(n.plan.Mode, err)
	}
	if got, _ := n.env.get("https_proxy"); got != "http://asb:word@127.0.0.1:50000" || n.plan.ProxyPort != 50000 {
		t.Errorf("https_proxy=%s", got)
	}
}

func FuzzParseProxy(f *testing.F) {
	f.Add("socks5://me:word@[::1]:1080/")
	f.Fuzz(func(t *testing.T, raw string) {
		if u, err := parseProxy(raw); err == nil && (u.Port() == "" || strings.Contains(u.Host, "@")) {
			t.Fatalf("%q gave the host %q", raw, u.Host)
		}
	})
}
