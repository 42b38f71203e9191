package planner

import (
	"testing"

	"asb/guardian/policy"
	"asb/internal/config"
	"asb/internal/plan"
	"asb/internal/rule"
	"asb/internal/tool"
)

func TestWhichHostsAreLimited(t *testing.T) {
	n := bareNetwork(nil)
	n.command = tool.Command{Kind: tool.Install}
	n.settings.Allow = []rule.Host{{Name: "pypi.org"}}
	for _, name := range []string{"open.test", "private.test", "rubygems.org", "crates.io"} {
		n.needs.grantMirror(rule.Host{Name: name}, "a mirror")
	}
	n.needs.grant(rule.Host{Name: "crates.io"}, "an agent")
	n.needs.brokered = []brokered{{Value: "a-token", Hosts: []rule.Host{{Name: "private.test"}}, Path: "/"}}
	if _, err := n.decide(); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]bool{
		"pypi.org": false, "open.test": false, "crates.io": false,
		"private.test": true, "rubygems.org": true, "jsr.io": true,
	} {
		if got := n.plan.Policy.Limit(rule.Dest{Name: name, Port: 443}); got.Any() != want {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestUploadsFollowTheCommandUnlessSet(t *testing.T) {
	for _, c := range []struct {
		command  []string
		setting  config.Uploads
		platform plan.Platform
		want     policy.Uploads
		readOnly bool
	}{
		{[]string{"npm", "ci"}, config.UploadsAuto, plan.Linux, policy.UploadsDeny, true},
		{[]string{"npm", "ci"}, config.UploadsAllow, plan.Linux, policy.UploadsAllow, true},
		{[]string{"npm", "publish"}, config.UploadsAuto, plan.Linux, policy.UploadsAllow, false},
		{[]string{"npm", "login"}, config.UploadsAuto, plan.Linux, policy.UploadsAllow, false},
		{[]string{"npm", "link"}, config.UploadsAuto, plan.Linux, policy.UploadsAsk, false},
		{[]string{"npm", "test"}, config.UploadsAuto, plan.Linux, policy.UploadsAsk, false},
		{[]string{"npx", "a-package"}, config.UploadsAuto, plan.Darwin, policy.UploadsAsk, false},
		{[]string{"sh", "-c", "git push"}, config.UploadsAuto, plan.Linux, policy.UploadsAsk, false},
		{[]string{"git", "push"}, config.UploadsAsk, plan.Linux, policy.UploadsAsk, false},
		{[]string{"npm", "publish"}, config.UploadsOwn, plan.Linux, policy.UploadsOwn, false},
		{[]string{"sh", "-c", "npm ci && npm publish"}, config.UploadsAuto, plan.Linux, policy.UploadsDeny, true},
		{[]string{"sh", "-c", "npm ci && npm publish"}, config.UploadsAllow, plan.Linux, policy.UploadsAllow, false},
		{[]string{"go", "mod", "download"}, config.UploadsAuto, plan.Darwin, policy.UploadsAllow, true},
		{[]string{"go", "mod", "download"}, config.UploadsDeny, plan.Darwin, policy.UploadsDeny, true},
	} {
		n := bareNetwork(nil)
		n.command, n.frame.Platform, n.settings.Uploads = tool.Recognise(c.command, nil), c.platform, c.setting
		if _, err := n.decide(); err != nil || n.plan.Policy.Uploads != c.want || n.tokensOnlyRead() != c.readOnly {
			t.Errorf("%+v: %s, %v, %v", c, n.plan.Policy.Uploads, n.tokensOnlyRead(), err)
		}
	}
}
