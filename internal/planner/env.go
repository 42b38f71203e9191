package planner

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/agent"
	"asb/internal/credential"
	"asb/internal/plan"
	"asb/internal/rule"
	"asb/internal/tool"
)

const standardPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// A variableGroup is variables that are passed for one reason.
type variableGroup struct {
	reason string
	names  string // with * as a wildcard
	host   bool   // they describe the host's system, and so not an image
	public bool   // they are shipped to browsers, so a key among them is no secret
}

func passedVariables() []variableGroup {
	ofHost := tool.Words(func(t tool.Toolchain) string { return t.HostVariables })
	ofTools := tool.Words(func(t tool.Toolchain) string { return t.Variables })
	public := tool.Words(func(t tool.Toolchain) string { return t.PublicVariables })
	return []variableGroup{
		{
			reason: "describes the terminal",
			names: `TERM COLORTERM TERM_PROGRAM TERM_PROGRAM_VERSION COLUMNS LINES COLORFGBG VTE_VERSION
			NO_COLOR FORCE_COLOR CLICOLOR CLICOLOR_FORCE LS_COLORS LSCOLORS CI`,
		},
		{reason: "describes the locale", names: "LANG LANGUAGE LC_* TZ"},
		{
			reason: "names an editor or a pager",
			host:   true,
			names:  "EDITOR VISUAL PAGER MANPAGER LESS GIT_EDITOR GIT_PAGER",
		},
		{reason: "is the git identity", names: "GIT_AUTHOR_* GIT_COMMITTER_* EMAIL"},
		{reason: "names trusted certificates", host: true, names: strings.Join(tool.CAVariables(), " ")},
		{
			reason: "is a search path",
			host:   true,
			names: `MANPATH INFOPATH TERMINFO_DIRS LOCALE_ARCHIVE TZDIR XDG_DATA_DIRS LD_LIBRARY_PATH LIBRARY_PATH
			CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH PKG_CONFIG_PATH CMAKE_PREFIX_PATH NODE_PATH PYTHONPATH CLASSPATH GEM_PATH`,
		},
		{reason: "sets up a toolchain", host: true, names: strings.Join(ofHost, " ")},
		{reason: "sets up a toolchain", names: strings.Join(ofTools, " ")},
		{reason: "has a prefix that bundlers publish", public: true, names: strings.Join(public, " ")},
	}
}

// unreachableVariables name things that are not inside, so even an unfiltered environment loses them.
func unreachableVariables() string {
	return `SSH_AUTH_SOCK SSH_AGENT_PID GPG_AGENT_INFO DBUS_SESSION_BUS_ADDRESS XDG_RUNTIME_DIR XDG_CONFIG_HOME XDG_DATA_HOME XDG_CACHE_HOME
		XDG_STATE_HOME TMPDIR TMUX TMUX_PANE OLDPWD GIT_CONFIG_GLOBAL _LIBCONTAINER_*`
}

// pass sets a variable, and keeps the reason for `asb why`.
func (b *builder) pass(name, value, reason string) {
	b.setEnv(name, value)
	b.EnvReasons[name] = reason
}

// chosen reports whether the user has decided what the variable holds inside.
func (b *builder) chosen(name string) bool {
	_, set := b.settings.Env.Set[name]
	return set || rule.MatchesName(b.settings.Env.Allow, name)
}

func isPublicKey(name string) bool {
	return strings.HasSuffix(name, "_KEY") && !strings.Contains(name, "SECRET") && !strings.Contains(name, "PRIVATE")
}

func isProviderKey(name string) bool {
	return slices.ContainsFunc(agent.Providers(), func(p agent.Provider) bool { return slices.Contains(p.Keys, name) })
}

func (b *builder) environment() error {
	for _, pair := range b.Root.Env {
		if name, value, ok := strings.Cut(pair, "="); ok {
			b.pass(name, value, "the image sets it")
		}
	}
	imagePath, _ := b.Getenv("PATH")
	b.inherit()
	path := b.toolPath(cmp.Or(b.facts.Env["PATH"], standardPath))
	if b.Root.Source != "" {
		path = cmp.Or(imagePath, standardPath)
	}
	for name, value := range map[string]string{
		"PATH": path, "HOME": b.homeVariable(), "USER": b.User.Name, "LOGNAME": b.User.Name, "SHELL": b.shell(), "PWD": b.Dir,
		"BROWSER": plan.Opener, "ASB_SANDBOX": b.Name,
	} {
		b.pass(name, value, "asb sets it")
	}
	if m, _ := b.Covering(execTmp); m.Kind == plan.Tmpfs {
		b.pass("TMPDIR", execTmp, "asb sets it, since /tmp is noexec")
	} else if b.Platform == plan.Darwin {
		b.pass("TMPDIR", "/tmp", "asb sets it")
	}
	return nil
}

func (b *builder) inherit() {
	b.EnvPatterns = slices.Clone(b.settings.Env.Allow)
	if !b.settings.Env.Filter {
		unreachable := strings.Fields(unreachableVariables())
		for name, value := range b.facts.Env {
			if !rule.MatchesName(unreachable, name) && !isProviderKey(name) {
				b.pass(name, value, "env.filter is off")
			}
		}
		return
	}
	b.inheritHarmless()
	for _, group := range passedVariables() {
		if group.host && b.Root.Source != "" {
			continue
		}
		patterns := strings.Fields(group.names)
		b.EnvPatterns = append(b.EnvPatterns, patterns...)
		for name, value := range b.facts.Env {
			switch {
			case !rule.MatchesName(patterns, name):
			case credential.Named(name) && (!group.public || !isPublicKey(name)):
				b.EnvWithheld[name] = "its name is like a credential's"
			default:
				b.pass(name, value, "it "+group.reason)
			}
		}
	}
	for _, name := range tool.Words(func(t tool.Toolchain) string { return t.OutputVariables }) {
		if m, ok := b.Covering(b.facts.Env[name]); ok && m.Writable {
			b.pass(name, b.facts.Env[name], "it names a directory that the command can write")
		}
	}
}

// finishEnvironment applies the user's own choices, which come before asb's.
func (b *builder) finishEnvironment() error {
	own := []string{"HOME", "PWD", "USER", "LOGNAME", "BROWSER", "ASB_SANDBOX", "TMPDIR", "PATH"}
	for name, value := range b.facts.Env {
		// A wildcard does not undo what asb has set.
		if slices.Contains(b.settings.Env.Allow, name) ||
			rule.MatchesName(b.settings.Env.Allow, name) && !slices.Contains(own, name) {
			b.pass(name, value, "env.allow")
		}
	}
	for name, value := range b.settings.Env.Set {
		b.pass(name, value, "env.set")
	}
	path, _ := b.Getenv("PATH")
	dirs := slices.DeleteFunc(filepath.SplitList(path), func(dir string) bool { return dir == plan.Bin })
	// What is installed inside comes last, so that it cannot stand in for the user's own tools.
	bins := tool.Words(func(t tool.Toolchain) string { return t.Bins })
	for _, bin := range slices.Insert(bins, 0, tool.Prefix+"/bin") {
		dir := filepath.Join(b.homeVariable(), bin)
		if !slices.Contains(dirs, dir) && !b.Root.Building {
			dirs = append(dirs, dir)
		}
	}
	path = plan.Bin + ":" + strings.Join(dirs, ":")
	b.setEnv("PATH", path)
	b.pass("ASB_PATH", path, "asb sets it, for login shells")
	return nil
}
