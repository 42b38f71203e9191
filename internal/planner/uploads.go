package planner

import (
	"slices"

	"asb/guardian/policy"
	"asb/internal/config"
	"asb/internal/rule"
	"asb/internal/tool"
	"asb/internal/tool/known"
)

// Sender returns what a command counts as when its requests are judged.
func Sender(c tool.Command) policy.Sender {
	switch {
	case c.Installs():
		return policy.Install
	case c.Kind == tool.Send, c.Kind == tool.Account && c.Login:
		return policy.Typed
	case c.Kind == tool.Agent:
		return policy.Agent
	}
	return policy.AnyCommand
}

// uploads settles what may be sent to the public hosts. It holds for the sandbox's life, because
// the authority and the bundle are made for it.
func (n *networkPart) uploads() {
	p, setting := &n.plan, n.settings.Uploads
	p.Sender, p.Policy.ByCommand = Sender(n.command), setting == config.UploadsAuto || setting == ""
	switch t := known.Named(n.command.Toolchain); {
	case !p.Policy.ByCommand:
		p.Policy.Uploads, p.UploadsReason = policy.Uploads(setting), "network.uploads"
	case p.Sender == policy.Install && t.Keychain && n.frame.onDarwin():
		p.Policy.Uploads = policy.UploadsAllow
		p.UploadsReason = t.Name + " trusts only the keychain on macOS, so asb cannot see its requests"
		n.notes.tell("uploads are allowed: "+p.UploadsReason, "")
	case p.Sender == policy.Install:
		p.Policy.Uploads, p.UploadsReason = policy.UploadsDeny, "the command is an install"
	case p.Sender == policy.Typed:
		p.Policy.Uploads, p.UploadsReason = policy.UploadsAllow, "the command is there to send"
	case n.frame.Root.Building: // it sees nothing of the user's, and may have to add roots of its own
		p.Policy.Uploads, p.UploadsReason = policy.UploadsAllow, "the command sets up an image"
	default:
		p.Policy.Uploads, p.UploadsReason = policy.UploadsAsk, "the default for this command"
	}
	if p.Policy.Uploads == policy.UploadsAsk {
		p.Policy.Remotes = n.project.Remotes
	}
}

// limitGranted puts under the limit a mirror that gets a token, and a git host among an agent's own.
func (n *networkPart) limitGranted() error {
	forges, err := presetRules(rule.PresetGitHosts)
	for i, r := range n.plan.Granted {
		gets := func(c brokered) bool { return c.Path != "" && slices.Contains(c.Hosts, r.Host) }
		names := func(s config.Secret) bool {
			return slices.ContainsFunc(s.Hosts, func(h rule.Host) bool { return h.Covers(r.Host) || r.Host.Covers(h) })
		}
		hasToken := slices.ContainsFunc(n.needs.brokered, gets) || slices.ContainsFunc(n.secrets.list, names)
		if r.Kind == policy.Mirror && hasToken {
			n.plan.Granted[i].Kind = policy.Public
		}
		for _, forge := range forges { // those for downloads come last
			if r.Kind == policy.Served && forge.Host.Covers(r.Host) {
				n.plan.Granted[i].Kind = forge.Kind
			}
		}
	}
	return err
}

// registriesAmong returns the hosts at which an install reads nothing but packages. A git host is
// never one, since a token reads much else there.
func (n *networkPart) registriesAmong(hosts []rule.Host) []rule.Host {
	packages, _ := presetRules(rule.PresetPackages) // they were read for the rules
	forges, _ := presetRules(rule.PresetGitHosts)
	return slices.DeleteFunc(slices.Clone(hosts), func(h rule.Host) bool {
		covers := func(r policy.Rule) bool { return r.Host.Covers(h) && r.Path == "" }
		mirrors := func(r policy.Rule) bool { return r.Kind == policy.Mirror && h.Covers(r.Host) }
		named := slices.Contains(n.project.Registries, h) || slices.ContainsFunc(packages, covers) ||
			slices.ContainsFunc(n.needs.granted, mirrors)
		return !named || slices.ContainsFunc(forges, covers)
	})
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
		public := r.Kind == policy.Public || r.Kind == policy.Models
		uploads := n.plan.Policy.Uploads
		strict := uploads.Checked() && uploads != policy.UploadsAsk
		if (public && uploads.Checked()) || (r.Kind == policy.Download && strict) || r.Path != "" {
			hosts = append(hosts, r.Host)
		}
	}
	return hosts, nil
}
