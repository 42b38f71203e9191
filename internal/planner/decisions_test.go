package planner

import (
	"reflect"
	"strings"
	"testing"

	"asb/guardian/policy"
	"asb/internal/host"
	"asb/internal/plan"
	"asb/internal/rule"
)

func built(t *testing.T, arrange ...func(*inputs)) plan.Plan {
	t.Helper()
	p, err := tryBuild(arrange...)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func tryBuild(arrange ...func(*inputs)) (plan.Plan, error) {
	in := everyday()
	for _, change := range arrange {
		change(&in)
	}
	return Build(in.req, in.settings, in.facts)
}

func sharing(path string, writable bool) func(*inputs) {
	return func(in *inputs) {
		in.facts.Shares = append(in.facts.Shares, host.Share{Place: dirAt(path), Writable: writable})
	}
}

func TestWhatBecomesOfAPath(t *testing.T) {
	readOnly := func(in *inputs) { in.settings.Filesystem.ReadOnly = true }
	for _, c := range []struct {
		path    string
		want    Access
		arrange []func(*inputs)
	}{
		{testProject + "/a", Writable, nil},
		{testProject + "/a", Readable, []func(*inputs){readOnly}},
		{testProject + "/.env", Hidden, nil},
		{testProject + "-other/a", Hidden, nil},
		{"/usr/bin/git", Readable, nil},
		{"/usr/bin/git", Private, []func(*inputs){inAnImage}},
		{"/tmp/a", Private, nil},
		{"/dev/null", Writable, nil},
		{"/dev/kvm", Hidden, nil},
		{"/srv/a", Hidden, nil},
		{"/srv/a", Readable, []func(*inputs){sharing("/srv", false)}},
		{"/srv/a/b", Writable, []func(*inputs){sharing("/srv", false), sharing("/srv/a", true)}},
		{"/srv/a/b", Readable, []func(*inputs){sharing("/srv", true), sharing("/srv/a", false)}},
		{testProject + "/lib/a", Readable, []func(*inputs){sharing(testProject+"/lib", false)}},
		{testHome + "/notes", Hidden, nil},
		{testHome + "/notes", Readable, []func(*inputs){sharedHome}},
		{testHome + "/.ssh/id", Hidden, []func(*inputs){sharedHome}},
		{testHome + "/.ssh/id", Readable, []func(*inputs){sharing(testHome+"/.ssh", false)}},
		{testHome + "/.config/asb/config.yaml", Hidden, []func(*inputs){sharedHome}},
		{testState + "/seed.json", Hidden, []func(*inputs){sharedHome}},
	} {
		if got := ExplainPath(built(t, c.arrange...), c.path); got.Access != c.want {
			t.Errorf("%s with %d changes is %s (%s), want %s", c.path, len(c.arrange), got.Access, got.Reason, c.want)
		}
	}
}

func TestWhatIsRefused(t *testing.T) {
	for want, arrange := range map[string]func(*inputs){
		"both read-only and a writable share": func(in *inputs) {
			in.settings.Filesystem.ReadOnly = true
			sharing(testProject, true)(in)
		},
		"hides the current directory": func(in *inputs) {
			in.facts.Hidden = []string{testProject + "/src"}
			in.facts.HiddenBy = map[string]string{testProject + "/src": "src"}
		},
		"could create asb's settings": func(in *inputs) {
			sharedHome(in)
			in.facts.Configs[0].Exists = false
		},
		"has no value": func(in *inputs) {
			withASecret(in)
			delete(in.facts.Env, "API_TOKEN")
		},
		"which is blocked": func(in *inputs) {
			withASecret(in)
			in.settings.Network.Allow = nil
		},
		"names no agent":                 func(in *inputs) { in.settings.SSH.Agent = true },
		"cannot be written in /etc/pass": func(in *inputs) { in.facts.User.Name = "a:b" },
		"a proxy's scheme":               func(in *inputs) { in.facts.Env["HTTPS_PROXY"] = "ftp://proxy.example.com" },
		"cannot trace the programs":      func(in *inputs) { in.req.Platform, in.settings.Trace = plan.Darwin, true },
		"cannot run an image on macOS": func(in *inputs) {
			in.req.Platform, in.settings.Image.Base = plan.Darwin, "debian"
		},
	} {
		if _, err := tryBuild(arrange); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

// A Plan is built twice for a run, so Build must leave its arguments as they were.
func TestBuildIsPure(t *testing.T) {
	for name, arrange := range situations() {
		in, untouched := everyday(), everyday()
		arrange(&in)
		arrange(&untouched)
		first, _ := Build(in.req, in.settings, in.facts)
		second, _ := Build(in.req, in.settings, in.facts)
		if dump(t, first) != dump(t, second) || !reflect.DeepEqual(in, untouched) {
			t.Errorf("%s: Build changed its arguments, or gave two results", name)
		}
	}
}

func TestLiveRulesKeepWhatWasGranted(t *testing.T) {
	in := everyday()
	withRegistries(&in)
	p := built(t, withRegistries)
	in.settings.Network.DenyList = []rule.Host{{Name: "pip.example.com"}}
	rules, err := Rules(in.settings.Network, p.Network)
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]policy.Action{
		"npm.example.com": policy.Allow, "pip.example.com": policy.Deny, "github.com": policy.Allow,
	} {
		if got := rules.Decide(rule.Dest{Name: name, Port: 443}).Action; got != want {
			t.Errorf("%s: %s, want %s", name, got, want)
		}
	}
}
