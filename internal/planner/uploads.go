package planner

import (
	"slices"

	"asb/guardian/policy"
	"asb/internal/config"
	"asb/internal/plan"
	"asb/internal/rule"
	"asb/internal/tool"
)

// Installs reports whether argv can be seen to start a package manager's install.
func Installs(argv []string) bool {
	_, found := installer(argv)
	return found
}

func installer(argv []string) (tool.Toolchain, bool) {
	for _, started := range rule.MayStart(argv) {
		if t, found := tool.Installer(started); found {
			return t, true
		}
	}
	return tool.Toolchain{}, false
}

// uploads settles what may be sent to the public hosts. It holds for the sandbox's life, because
// the authority and the bundle are made for it.
func (b *builder) uploads() {
	n, setting := &b.Network, b.settings.Network.Uploads
	n.Policy.Uploads, n.Policy.SSH, n.UploadsReason = policy.UploadsAllow, b.settings.SSH.Agent, "the command is no install"
	switch t, install := installer(b.Command); {
	case setting != config.UploadsAuto && setting != "":
		n.Policy.Uploads, n.UploadsReason = policy.Uploads(setting), "network.uploads"
	case install && t.Keychain && b.Platform == plan.Darwin:
		n.UploadsReason = t.Name + " trusts only the keychain on macOS, so asb cannot see its requests"
		b.notice("uploads are allowed: "+n.UploadsReason, "")
	case install:
		n.Policy.Uploads, n.UploadsReason = policy.UploadsDeny, "the command is an install"
	}
	for i, r := range n.Granted {
		gets := func(c brokered) bool { return c.Path != "" && slices.Contains(c.Hosts, r.Host) }
		if r.Kind == policy.Mirror && slices.ContainsFunc(b.brokered, gets) {
			n.Granted[i].Kind = policy.Public
		}
	}
}

// tokensOnlyRead is true during an install, whatever the rules. A shell string may go on to
// publish, so there the user can lift it.
func (b *builder) tokensOnlyRead() bool {
	_, direct := tool.Installer(b.Command)
	return direct || Installs(b.Command) && b.Network.Policy.Uploads != policy.UploadsAllow
}

// limitedHosts returns every host that a live change of the rules could put under a limit.
func (b *builder) limitedHosts() (hosts []rule.Host, err error) {
	rules := slices.Clone(b.Network.Granted)
	for _, name := range rule.Presets() {
		more, err := presetRules(name)
		if err != nil {
			return nil, err
		}
		rules = append(rules, more...)
	}
	for _, r := range rules {
		if r.Path != "" || r.Kind == policy.Public && b.Network.Policy.Uploads.Checked() {
			hosts = append(hosts, r.Host)
		}
	}
	return hosts, nil
}
