package planner

import (
	"slices"

	"asb/guardian/policy"
	"asb/internal/config"
	"asb/internal/rule"
	"asb/internal/tool"
	"asb/internal/tool/known"
)

// uploads settles what may be sent to the public hosts. It holds for the sandbox's life, because
// the authority and the bundle are made for it.
func (n *networkPart) uploads() {
	p, setting := &n.plan, n.settings.Uploads
	p.Policy.Uploads, p.UploadsReason = policy.UploadsAllow, "the command is no install"
	switch t, install := known.Named(n.command.Toolchain), n.command.Installs(); {
	case setting != config.UploadsAuto && setting != "":
		p.Policy.Uploads, p.UploadsReason = policy.Uploads(setting), "network.uploads"
	case install && t.Keychain && n.frame.onDarwin():
		p.UploadsReason = t.Name + " trusts only the keychain on macOS, so asb cannot see its requests"
		n.notes.tell("uploads are allowed: "+p.UploadsReason, "")
	case install:
		p.Policy.Uploads, p.UploadsReason = policy.UploadsDeny, "the command is an install"
	}
	for i, r := range p.Granted {
		gets := func(c brokered) bool { return c.Path != "" && slices.Contains(c.Hosts, r.Host) }
		if r.Kind == policy.Mirror && slices.ContainsFunc(n.needs.brokered, gets) {
			p.Granted[i].Kind = policy.Public
		}
	}
}

// tokensOnlyRead is true during an install, whatever the rules. A shell string may go on to
// publish, so there the user can lift it.
func (n *networkPart) tokensOnlyRead() bool {
	inShellString := n.command.HoldsInstall && n.plan.Policy.Uploads != policy.UploadsAllow
	return n.command.Kind == tool.Install || inShellString
}

// limitedHosts returns every host that a live change of the rules could put under a limit.
func (n *networkPart) limitedHosts() (hosts []rule.Host, err error) {
	rules := slices.Clone(n.plan.Granted)
	for _, name := range rule.Presets() {
		more, err := presetRules(name)
		if err != nil {
			return nil, err
		}
		rules = append(rules, more...)
	}
	for _, r := range rules {
		checked := r.Kind == policy.Public && n.plan.Policy.Uploads.Checked()
		if checked || r.Path != "" {
			hosts = append(hosts, r.Host)
		}
	}
	return hosts, nil
}
