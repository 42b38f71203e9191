package planner

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"asb/guardian/policy"
	"asb/internal/config"
	"asb/internal/host"
	"asb/internal/plan"
	"asb/internal/rule"
)

func networkBuilder(env map[string]string) *builder {
	b := &builder{facts: host.Facts{Env: env}}
	b.Platform, b.settings.Network = plan.Linux, config.Network{Enabled: true, Presets: []string{rule.PresetPackages}}
	return b
}

func TestEveryPresetHasRules(t *testing.T) {
	for _, name := range rule.Presets() {
		if rules, err := presetRules(name); err != nil || len(rules) == 0 {
			t.Errorf("%s: %d rules, %v", name, len(rules), err)
		}
	}
	if _, err := presetRules("nonesuch"); err == nil || len(presetHosts()) != len(rule.Presets()) {
		t.Error("a preset is unknown to one of the two tables")
	}
}

func TestNoPresetsMeansNoGrantedHosts(t *testing.T) {
	for want, presets := range map[policy.Action][]string{policy.Allow: {rule.PresetGitHosts}, policy.Deny: {}} {
		b := networkBuilder(nil)
		b.settings.Network.Presets = presets
		b.grant(rule.Host{Name: "model.test"}, "an agent")
		if err := b.network(); err != nil || b.Network.Policy.Decide(rule.Dest{Name: "model.test"}).Action != want {
			t.Errorf("presets %q: want %s; %v", presets, want, err)
		}
	}
}

func TestPlanShowsNoPasswordAndNoSecret(t *testing.T) {
	b := networkBuilder(map[string]string{"https_proxy": "me:p%40ssword@proxy.test", "TOKEN": "the-real-token\n"})
	b.settings.Network.Allow = []rule.Host{{Name: "api.test"}}
	b.settings.Secrets = []config.Secret{{Env: "TOKEN", Hosts: b.settings.Network.Allow}}
	b.Env = []string{"TOKEN=the-real-token", "https_proxy=me:p%40ssword@proxy.test"}
	if err := b.network(); err != nil {
		t.Fatal(err)
	}
	data, _ := json.Marshal(b.Plan)
	if shown := fmt.Sprintf(
		"%s %+v %#[2]v",
		data,
		b.Plan,
	); strings.Contains(shown, "ssword@") ||
		strings.Contains(shown, "the-real") {
		t.Error(shown)
	}
	if n := b.Network; n.Upstream.URL != "http://proxy.test:80" || n.Upstream.Password.Reveal() != "p@ssword" ||
		n.Secrets[0].Value.Reveal() != "the-real-token" {
		t.Errorf("the guardian gets %+v", n)
	}
}

func TestMacOSGetsTheProxyAndItsPassword(t *testing.T) {
	b := networkBuilder(nil)
	b.Platform, b.req.Proxy = plan.Darwin, plan.Proxy{Port: 50000, Password: "word"}
	if err := b.network(); err != nil || b.Network.Mode != plan.ModeProxy {
		t.Fatal(b.Network.Mode, err)
	}
	if got, _ := b.Getenv("https_proxy"); got != "http://asb:word@127.0.0.1:50000" || b.Network.ProxyPort != 50000 {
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
