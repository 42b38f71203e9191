package planner

import (
	"fmt"
	"slices"
	"strings"

	"asb/internal/config"
	"asb/internal/fspath"
	"asb/internal/hint"
	"asb/internal/plan"
)

// forDarwin rewrites a Plan for a system with no mounts, where everything is at its own path.
func forDarwin(p plan.Plan, f frame, s config.Settings, binary string) (plan.Plan, error) {
	if err := refuseOnDarwin(p, f, s); err != nil {
		return plan.Plan{}, err
	}
	own := plan.Mount{Kind: plan.Tmpfs, Path: plan.Inside, Reason: "asb's own files"}
	self := plan.Mount{Kind: plan.Bind, Source: binary, Path: plan.Self, File: true, Reason: "asb's own binary"}
	v := mountView{scratch: f.Scratch, mounts: append([]plan.Mount{own, self}, p.Mounts...)}
	p.Links = append(v.links(p), plan.Link{Path: f.seen(plan.Opener), Target: binary},
		plan.Link{Path: f.seen(plan.Bin + "/asb"), Target: binary})
	p.Files, p.Guards = v.files(p.Files, p.Guards)
	p.Mounts = v.unmounted(p.Guards)
	for _, file := range p.Files {
		if !fspath.Within(file.Path, v.source(own)) {
			p.Mounts = append(p.Mounts, atOwnPath(file.Path, file.Reason))
		}
	}
	p.Guards = slices.Concat(v.guards(p.Guards), v.uncovered(), servicesData(p.Mounts))
	p.Mounts = withDarwinSystem(p.Mounts)
	p.Guards = append(p.Guards,
		plan.Guard{Kind: plan.Hide, Path: "/System/Volumes/Data", Reason: "a second way to every home"})
	p.Dir, p.User.Home = v.locate(p.Dir), v.locate(p.User.Home)
	if len(p.Command) > 0 && fspath.Within(p.Command[0], plan.Inside) {
		p.Command = append([]string{v.locate(p.Command[0])}, p.Command[1:]...)
	}
	for i, pair := range p.Env {
		p.Env[i] = v.variable(pair)
	}
	return p, nil
}

func atOwnPath(path, reason string) plan.Mount {
	return plan.Mount{Kind: plan.Bind, Source: path, Path: path, Reason: reason}
}

// redirectTemporaryFiles is for the programs that ignore TMPDIR, and would be refused the host's /tmp.
func redirectTemporaryFiles(env *environment, scratch string) {
	const reason = "asb sets it, since the host's temporary directories are closed"
	tmp, _ := env.get("TMPDIR")
	env.pass("CLAUDE_CODE_TMPDIR", tmp, reason)
	env.pass("TMPPREFIX", tmp+"/zsh", reason)
	env.pass(plan.UserDirSuffix, plan.UserDirName(scratch), reason)
}

// longestSocket is a path that asb has to bind, and maxSocketPath is the most that macOS takes.
const (
	longestSocket = plan.SocketDir + "/ssh-agent.sock"
	maxSocketPath = 103
)

// refuseOnDarwin names the first setting that Seatbelt cannot honour.
func refuseOnDarwin(p plan.Plan, f frame, s config.Settings) error {
	cpus, memory, pids, id := p.Limits.CPUs, p.Limits.Memory, p.Limits.Pids, s.Identity
	otherUser := id.UID != nil || id.GID != nil || id.User != ""
	moved := slices.ContainsFunc(p.Network.Publish, func(port plan.Port) bool { return port.Host != port.Inside })
	tooLong := len(f.seen(longestSocket)) > maxSocketPath
	for _, setting := range []struct {
		set        bool
		what, next string
	}{
		{cpus.Required && cpus.Value > 0, "cap CPUs", "remove --cpus, ASB_CPUS or resources.cpus"},
		{memory.Required && memory.Value > 0, "cap memory", "remove --memory, ASB_MEMORY or resources.memory"},
		{pids.Required && pids.Value > 0, "cap processes", "remove --pids, ASB_PIDS_LIMIT or resources.pids"},
		{f.onImage() || s.Image.Base != "", "run an image", "remove --image, ASB_IMAGE or image.base"},
		{otherUser, "show another identity", "unset ASB_UID, ASB_GID and ASB_USER"},
		{len(p.Commands.Blocked) > 0, "block the programs that a command starts", "remove shell.blocked_commands"},
		{p.Commands.Trace, "trace the programs that a command starts", "remove --trace"},
		{tooLong, "make its sockets under so long a path", "set XDG_STATE_HOME to a shorter one"},
		{moved, "publish a port under another number", "use --publish PORT, and have the server listen on that port"},
	} {
		if setting.set {
			return hint.With(fmt.Errorf("asb cannot %s on macOS", setting.what), "%s", setting.next)
		}
	}
	return nil
}

func withDarwinSystem(mounts []plan.Mount) []plan.Mount {
	var system []plan.Mount
	for _, path := range []string{
		"/usr", "/bin", "/sbin", "/opt", "/nix", "/System", "/Library/Apple", "/Library/Developer",
		"/Library/Frameworks", "/Library/Java", "/Applications/Xcode.app", "/private/etc",
		"/private/var/db/timezone", "/private/var/db/xcode_select_link", "/private/var/select",
		// Says that Xcode's licence was accepted.
		"/Library/Preferences/com.apple.dt.Xcode.plist",
		// An administrator's restrictions.
		"/Library/Application Support/ClaudeCode", "/Library/Application Support/GeminiCli",
	} {
		if !slices.ContainsFunc(mounts, func(m plan.Mount) bool { return fspath.Within(path, m.Path) }) {
			system = append(system, atOwnPath(path, "the system"))
		}
	}
	mounts = append(system, mounts...)
	slices.SortStableFunc(mounts, func(x, y plan.Mount) int { return strings.Compare(x.Path, y.Path) })
	return mounts
}

// servicesData hides where Homebrew and MacPorts keep databases, unless the user shares just that.
func servicesData(mounts []plan.Mount) (guards []plan.Guard) {
	for _, path := range []string{"/opt/homebrew/var", "/usr/local/var", "/opt/local/var"} {
		if !slices.ContainsFunc(mounts, func(m plan.Mount) bool { return m.Path == path }) {
			guards = append(guards, plan.Guard{Kind: plan.Hide, Path: path, Reason: "the data of the host's services"})
		}
	}
	return guards
}
