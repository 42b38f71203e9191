package planner

import (
	"fmt"
	"slices"
	"strings"

	"asb/internal/fspath"
	"asb/internal/hint"
	"asb/internal/plan"
)

// darwin rewrites a Plan for a system with no mounts, where everything is at its own path.
func (b *builder) darwin() error {
	if b.Platform != plan.Darwin {
		return nil
	}
	if err := b.refuseOnDarwin(); err != nil {
		return err
	}
	b.redirectTemporaryFiles()
	own := plan.Mount{Kind: plan.Tmpfs, Path: plan.Inside, Reason: "asb's own files"}
	self := plan.Mount{Kind: plan.Bind, Source: b.facts.Self, Path: plan.Self, File: true, Reason: "asb's own binary"}
	v := mountView{scratch: b.req.Scratch, mounts: append([]plan.Mount{own, self}, b.Mounts...)}
	b.Links = append(v.links(b.Plan), plan.Link{Path: plan.OnDarwin(v.scratch, plan.Opener), Target: self.Source},
		plan.Link{Path: plan.OnDarwin(v.scratch, plan.Bin+"/asb"), Target: self.Source})
	b.Files, b.Guards = v.files(b.Files, b.Guards)
	b.Mounts = v.unmounted(b.Guards)
	for _, f := range b.Files {
		if !fspath.Within(f.Path, v.source(own)) {
			b.Mounts = append(b.Mounts, plan.Mount{Kind: plan.Bind, Source: f.Path, Path: f.Path, Reason: f.Reason})
		}
	}
	b.Guards = append(v.guards(b.Guards), v.uncovered()...)
	b.Dir, b.User.Home = v.locate(b.Dir), v.locate(b.User.Home)
	if len(b.Command) > 0 && fspath.Within(b.Command[0], plan.Inside) {
		b.Command = append([]string{v.locate(b.Command[0])}, b.Command[1:]...)
	}
	for i, pair := range b.Env {
		b.Env[i] = v.variable(pair)
	}
	b.addDarwinSystem()
	return nil
}

// redirectTemporaryFiles is for the programs that ignore TMPDIR, and would be refused the host's /tmp.
func (b *builder) redirectTemporaryFiles() {
	const reason = "asb sets it, since the host's temporary directories are closed"
	tmp, _ := b.Getenv("TMPDIR")
	b.pass("CLAUDE_CODE_TMPDIR", tmp, reason)
	b.pass("TMPPREFIX", tmp+"/zsh", reason)
	b.pass(plan.UserDirSuffix, plan.UserDirName(b.req.Scratch), reason)
}

// longestSocket is a path that asb has to bind, and maxSocketPath is the most that macOS takes.
const (
	longestSocket = plan.SocketDir + "/ssh-agent.sock"
	maxSocketPath = 103
)

// refuseOnDarwin names the first setting that Seatbelt cannot honour.
func (b *builder) refuseOnDarwin() error {
	id := b.settings.Identity
	moved := false
	for _, port := range b.Network.Publish {
		moved = moved || port.Host != port.Inside
	}
	for _, setting := range []struct {
		set        bool
		what, next string
	}{
		{b.Limits.CPUs.Required && b.Limits.CPUs.Value > 0, "cap CPUs", "remove --cpus, ASB_CPUS or resources.cpus"},
		{b.Limits.Memory.Required && b.Limits.Memory.Value > 0, "cap memory", "remove --memory, ASB_MEMORY or resources.memory"},
		{b.Limits.Pids.Required && b.Limits.Pids.Value > 0, "cap processes", "remove --pids, ASB_PIDS_LIMIT or resources.pids"},
		{b.Root.Source != "" || b.settings.Image.Base != "", "run an image", "remove --image, ASB_IMAGE or image.base"},
		{id.UID != nil || id.GID != nil || id.User != "", "show another identity", "unset ASB_UID, ASB_GID and ASB_USER"},
		{len(b.Commands.Blocked) > 0, "block the programs that a command starts", "remove shell.blocked_commands"},
		{b.Commands.Trace, "trace the programs that a command starts", "remove --trace"},
		{len(plan.OnDarwin(b.req.Scratch, longestSocket)) > maxSocketPath, "make its sockets under so long a path", "set XDG_STATE_HOME to a shorter one"},
		{moved, "publish a port under another number", "use --publish PORT, and have the server listen on that port"},
	} {
		if setting.set {
			return hint.With(fmt.Errorf("asb cannot %s on macOS", setting.what), "%s", setting.next)
		}
	}
	return nil
}

func (b *builder) addDarwinSystem() {
	var system []plan.Mount
	for _, path := range []string{
		"/usr", "/bin", "/sbin", "/opt", "/nix", "/System", "/Library/Apple", "/Library/Developer",
		"/Library/Frameworks", "/Library/Java", "/Applications/Xcode.app", "/private/etc",
		"/private/var/db/timezone", "/private/var/db/xcode_select_link", "/private/var/select",
		"/Library/Preferences/com.apple.dt.Xcode.plist",                                     // says that its licence was accepted
		"/Library/Application Support/ClaudeCode", "/Library/Application Support/GeminiCli", // an administrator's restrictions
	} {
		if !slices.ContainsFunc(b.Mounts, func(m plan.Mount) bool { return fspath.Within(path, m.Path) }) {
			system = append(system, plan.Mount{Kind: plan.Bind, Source: path, Path: path, Reason: "the system"})
		}
	}
	b.Mounts = append(system, b.Mounts...)
	slices.SortStableFunc(b.Mounts, func(x, y plan.Mount) int { return strings.Compare(x.Path, y.Path) })
	b.Guards = append(
		b.Guards,
		plan.Guard{Kind: plan.Hide, Path: "/System/Volumes/Data", Reason: "a second way to every home"},
	)
}
