package planner

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	agents "asb/internal/agent/known"
	"asb/internal/plan"
	"asb/internal/rule"
	"asb/internal/tool"
	"asb/internal/tool/known"
)

const standardPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// A variableGroup is variables that are on the allowlist for one reason.
type variableGroup struct {
	reason string
	names  []string // with * as a wildcard
	host   bool     // they describe the host's system, and so not an image
	ofRun  bool     // they are about this command, and so not for an image's set-up
	public bool     // they are shipped to browsers, so a key among them is no secret
}

// passedVariables returns the allowlist: what even an install gets.
func passedVariables() []variableGroup {
	const (
		terminal = `TERM COLORTERM TERM_PROGRAM TERM_PROGRAM_VERSION COLUMNS LINES COLORFGBG VTE_VERSION
			NO_COLOR FORCE_COLOR CLICOLOR CLICOLOR_FORCE LS_COLORS LSCOLORS CI`
		editors = "EDITOR VISUAL PAGER MANPAGER LESS GIT_EDITOR GIT_PAGER GIT_EXEC_PATH"
		paths   = `MANPATH INFOPATH TERMINFO_DIRS LOCALE_ARCHIVE TZDIR XDG_DATA_DIRS LD_LIBRARY_PATH LIBRARY_PATH
			CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH PKG_CONFIG_PATH CMAKE_PREFIX_PATH
			NODE_PATH PYTHONPATH CLASSPATH GEM_PATH`
		ofHooks = `GIT_DIR GIT_COMMON_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_PREFIX GIT_REFLOG_ACTION GIT_OBJECT_DIRECTORY
			GIT_ALTERNATE_OBJECT_DIRECTORIES GIT_QUARANTINE_PATH GIT_PUSH_OPTION_* GIT_*_PATHSPECS ` + gitSettings
	)
	ofHost := known.Words(func(t known.Toolchain) string { return t.HostVariables })
	ofTools := known.Words(func(t known.Toolchain) string { return t.Variables })
	public := known.Words(func(t known.Toolchain) string { return t.PublicVariables })
	return []variableGroup{
		{reason: "describes the terminal", names: strings.Fields(terminal)},
		{reason: "describes the locale", names: strings.Fields("LANG LANGUAGE LC_* TZ")},
		{reason: "names an editor, a pager or git's programs", host: true, names: strings.Fields(editors)},
		{reason: "is the git identity", names: strings.Fields("GIT_AUTHOR_* GIT_COMMITTER_* EMAIL")},
		{reason: "is one that git gives its hooks", ofRun: true, names: strings.Fields(ofHooks)},
		{reason: "names trusted certificates", host: true, names: known.CAVariables()},
		{reason: "is a search path", host: true, names: strings.Fields(paths)},
		{reason: "sets up a toolchain", host: true, names: ofHost},
		{reason: "sets up a toolchain", names: ofTools},
		{reason: "has a prefix that bundlers publish", public: true, names: public},
	}
}

// unreachableVariables name things that are not inside, so even an unfiltered environment loses them.
func unreachableVariables() string {
	return `SSH_AUTH_SOCK SSH_AGENT_PID GPG_AGENT_INFO DBUS_SESSION_BUS_ADDRESS XDG_RUNTIME_DIR
		XDG_CONFIG_HOME XDG_DATA_HOME XDG_CACHE_HOME XDG_STATE_HOME
		TMPDIR TMUX TMUX_PANE OLDPWD GIT_CONFIG_GLOBAL _LIBCONTAINER_*`
}

func isProviderKey(name string) bool {
	has := func(p agents.Provider) bool { return slices.Contains(p.Keys, name) }
	return slices.ContainsFunc(agents.Providers(), has)
}

func inheritAll(env *environment) {
	unreachable := strings.Fields(unreachableVariables())
	for name, value := range env.outside {
		if !rule.MatchesName(unreachable, name) && !isProviderKey(name) {
			env.inherit(name, fate{passes: true, value: value, reason: "env.filter is off"})
		}
	}
}

// setOwnVariables sets what describes the sandbox. speltDir is the working directory's name as the
// user's shell has it, if that is another: a shell ignores one that does not lead there.
func setOwnVariables(f frame, v *view, env *environment, roots []tool.SplitRoot, speltDir string) {
	path := toolPath(v, roots, cmp.Or(env.outside["PATH"], standardPath))
	if f.onImage() {
		ofImage, _ := plan.Plan{Env: f.Root.Env}.Getenv("PATH")
		path = cmp.Or(ofImage, standardPath)
	}
	dir := f.dir
	if !f.onDarwin() && !f.Root.Building {
		dir = cmp.Or(speltDir, dir)
	}
	for name, value := range map[string]string{
		"PATH": path, "HOME": f.homeVariable, "USER": f.user.Name, "LOGNAME": f.user.Name, "SHELL": f.shell,
		"PWD": dir, "BROWSER": plan.Opener, "ASB_SANDBOX": f.Name,
	} {
		env.pass(name, value, "asb sets it")
	}
	if m, _ := v.covering(execTmp); m.Kind == plan.Tmpfs {
		env.pass("TMPDIR", execTmp, "asb sets it, since /tmp is noexec")
	} else if f.onDarwin() {
		env.pass("TMPDIR", "/tmp", "asb sets it")
	}
}

// applyChosenVariables applies the user's own choices, which come before asb's.
func applyChosenVariables(f frame, env *environment) {
	own := []string{"HOME", "PWD", "USER", "LOGNAME", "BROWSER", "ASB_SANDBOX", "TMPDIR", "PATH"}
	for name, value := range env.outside {
		// A wildcard does not undo what asb has set.
		byWildcard := rule.MatchesName(env.settings.Allow, name) && !slices.Contains(own, name)
		if byWildcard || slices.Contains(env.settings.Allow, name) {
			env.pass(name, value, "env.allow")
		}
	}
	for name, value := range env.settings.Set {
		env.pass(name, value, "env.set")
	}
	path, _ := env.get("PATH")
	dirs := slices.DeleteFunc(filepath.SplitList(path), func(dir string) bool { return dir == plan.Bin })
	// What is installed inside comes last, so that it cannot stand in for the user's own tools.
	bins := known.Words(func(t known.Toolchain) string { return t.Bins })
	for _, bin := range slices.Insert(bins, 0, known.Prefix+"/bin") {
		dir := filepath.Join(f.homeVariable, bin)
		if !slices.Contains(dirs, dir) && !f.Root.Building {
			dirs = append(dirs, dir)
		}
	}
	path = plan.Bin + ":" + strings.Join(dirs, ":")
	env.set("PATH", path)
	env.pass("ASB_PATH", path, "asb sets it, for login shells")
}
