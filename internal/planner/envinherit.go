package planner

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	agents "asb/internal/agent/known"
	"asb/internal/config"
	"asb/internal/credential"
	"asb/internal/hint"
	"asb/internal/plan"
	"asb/internal/rule"
	"asb/internal/tool"
	"asb/internal/tool/known"
)

const (
	// ofHostSession describe the host's desktop, its terminal, and processes that are not inside. No command
	// that works inside misses them, so they go without a word.
	ofHostSession = `_ __* _LIBCONTAINER_* *_PID PPID *_FD *_FDS *SHLVL OLDPWD MAKELEVEL NODE_UNIQUE_ID SUDO_*
		XDG_* SSH_* _OLD_VIRTUAL_* _CE_*
		DISPLAY WAYLAND_* XAUTHORITY ICEAUTHORITY DBUS_* SESSION_MANAGER DESKTOP_* GNOME_* KDE_* GIO_LAUNCHED_* PULSE_*
		GPG_AGENT_INFO GPG_TTY *_ASKPASS SWAYSOCK I3SOCK HYPRLAND_* WINDOWID WINDOWPATH TMUX TMUX_PANE STY ZELLIJ*
		VSCODE_* KITTY_* WEZTERM_* ALACRITTY_* KONSOLE_* GHOSTTY_* ITERM_* TERM_SESSION_ID WT_* WSL_INTEROP NVIM
		NVIM_LISTEN_ADDRESS INVOCATION_ID JOURNAL_STREAM MANAGERPID MEMORY_PRESSURE_* NOTIFY_SOCKET XPC_*
		SECURITYSESSIONID LaunchInstanceID DIRENV_* STARSHIP_SESSION_KEY ATUIN_SESSION ATUIN_HISTORY_ID
		CLAUDECODE CLAUDE_CODE_SSE_PORT *_IDE_SERVER_PORT`
	// ofSandbox are asb's own, or say where things are that it puts elsewhere.
	ofSandbox = `ASB_* PATH HOME PWD USER LOGNAME SHELL BROWSER TMPDIR ZDOTDIR GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM
		npm_config_prefix NPM_CONFIG_PREFIX`
	// ofShells are for a person at a prompt, so an install does not miss them.
	ofShells = "PS0 PS1 PS2 PS3 PS4 *PROMPT* HIST* LESSOPEN LESSCLOSE MAIL MOTD_SHOWN HOSTNAME CONDA_PYTHON_EXE"
	// scratchPlaces say where a tool keeps what it can make again, so it does as well in its usual place.
	scratchPlaces = "TMP TEMP *_TMPDIR *_CACHE *_CACHE_DIR *_CACHE_FOLDER npm_config_cache CCACHE_DIR SCCACHE_DIR"
	// gitSettings give git settings by their number, so they pass together or not at all.
	gitSettings = "GIT_CONFIG_COUNT GIT_CONFIG_KEY_* GIT_CONFIG_VALUE_* GIT_CONFIG_PARAMETERS"
	// looseners could turn off a protection of an agent's, so no allowlist passes them for being short.
	looseners = "*SANDBOX* *YOLO* *DANGEROUS* *AUTO_APPROVE* *SKIP_PERMISSION*"

	notListed = "it is not on the allowlist"
)

// A fate is what becomes of one of the user's variables, before any setting names it.
type fate struct {
	passes bool
	value  string
	reason string
	listed bool           // it passes under the allowlist too
	ofHost bool           // it describes the host's system, and so not an image
	ofRun  bool           // it is about this command, and so not for the set-up of an image that projects share
	place  bool           // it names a directory to write, and passes only if the command can
	told   *plan.Omission // what the user hears, if anything
}

// A sorter gives each of the user's variables its fate.
type sorter struct {
	outside map[string]string
	agents  agents.Set

	groups                            []variableGroup
	session, managed, places, secrets []string
}

func newSorter(outside map[string]string, all agents.Set) sorter {
	s := sorter{
		outside: outside, agents: all, groups: passedVariables(), session: strings.Fields(ofHostSession),
		managed: slices.Concat(strings.Fields(ofSandbox), proxyVariables(), known.Managed()),
		places:  known.Words(func(t known.Toolchain) string { return t.OutputVariables }),
	}
	for _, a := range all {
		s.managed = append(s.managed, a.DirEnv, a.HomeEnv, a.Sandbox.Env)
	}
	// A shorter one, such as a test database's password, is often a name as well.
	const shortest = 12
	for name, value := range outside {
		if len(value) >= shortest && credential.Named(name) && credential.Is(name, value) && !s.isPublished(name) {
			s.secrets = append(s.secrets, value)
		}
	}
	return s
}

func (s sorter) group(name string) (variableGroup, bool) {
	for _, group := range s.groups {
		if rule.MatchesName(group.names, name) {
			return group, true
		}
	}
	return variableGroup{}, false
}

func (s sorter) isPublished(name string) bool {
	group, _ := s.group(name)
	return group.public
}

// sort guarantees that no variable passes with what looks like a credential, and that one which a command
// could miss is never dropped in silence.
func (s sorter) sort(name string) fate {
	value := s.outside[name]
	group, listed := s.group(name)
	f := fate{passes: true, value: value, listed: listed, ofHost: group.host, ofRun: group.ofRun}
	f.reason = "it " + group.reason
	switch {
	case listed:
	case slices.Contains(s.places, name):
		f.listed, f.place, f.reason = true, true, "it names a directory that the command can write"
	case rule.MatchesName(s.session, name):
		return fate{reason: "it describes something that is not inside"}
	case rule.MatchesName(s.managed, name):
		return fate{reason: "asb decides what it holds inside"}
	case known.Restricts(name):
		f.listed, f.reason = true, "it is a restriction of yours on a package manager"
	case s.isShortSetting(name, value):
		f.listed, f.ofRun, f.reason = true, true, "it is a boolean or a small number, and so no secret"
	default:
		f.place = filepath.IsAbs(value) && rule.MatchesName(strings.Fields(scratchPlaces), name)
		f.reason = "it does not look like a credential"
	}
	kept, finding := s.judge(name, group.public)
	if finding != credential.Clean {
		f.passes, f.value, f.reason = finding == credential.Password, kept, string(finding)
		f.told = &plan.Omission{Name: name, Password: f.passes, Published: group.public}
	}
	if finding == credential.Password {
		f.reason = "it passes without the password of an address"
	}
	return f
}

func (s sorter) judge(name string, published bool) (string, credential.Finding) {
	value := s.outside[name]
	isCopy := slices.ContainsFunc(s.secrets, func(secret string) bool { return strings.Contains(value, secret) })
	kept, finding := credential.Variable(name, value)
	switch {
	case rule.MatchesName(strings.Fields(gitSettings), name):
		return value, s.judgeGitSettings()
	case isProviderKey(name):
		return "", credential.ByName
	case published:
		kept, finding = credential.Published(name, value)
	}
	if isCopy && finding == credential.Clean {
		return "", credential.ByValue
	}
	return kept, finding
}

func (s sorter) judgeGitSettings() credential.Finding {
	for name, value := range s.outside {
		number, isValue := strings.CutPrefix(name, "GIT_CONFIG_VALUE_")
		if !isValue && name != "GIT_CONFIG_PARAMETERS" {
			continue
		}
		key := s.outside["GIT_CONFIG_KEY_"+number]
		if _, finding := credential.Variable("", key+"="+value); finding != credential.Clean {
			return credential.ByValue
		}
	}
	return credential.Clean
}

func (s sorter) isShortSetting(name, value string) bool {
	upper := strings.ToUpper(name)
	ofAgent := slices.ContainsFunc(s.agents, func(a agents.Agent) bool {
		return strings.HasPrefix(upper, strings.ToUpper(a.Name))
	})
	isSwitch := slices.Contains([]string{"true", "false", "yes", "no", "on", "off"}, strings.ToLower(value))
	isSmallNumber := value != "" && len(value) <= 5 && strings.Trim(value, "0123456789") == ""
	return (isSwitch || isSmallNumber) && !ofAgent && !rule.MatchesName(strings.Fields(looseners), upper)
}

// socketIn returns the path of the socket that a value is the address of, or "".
func socketIn(value string) string {
	path, isAddress := strings.CutPrefix(value, "unix:")
	path, _, _ = strings.Cut(strings.TrimPrefix(path, "path="), ",")
	if filepath.IsAbs(path) && (isAddress || filepath.Ext(path) == ".sock" || filepath.Ext(path) == ".socket") {
		return filepath.Clean(path)
	}
	return ""
}

// onlyListed reports whether a command gets nothing but the allowlist.
func onlyListed(s config.Env, c tool.Command) bool {
	if s.Pass == config.PassListed || s.Filter != nil {
		return s.Pass == config.PassListed || *s.Filter
	}
	return s.Pass != config.PassPlain && c.Installs()
}

// inheritVariables passes the image's variables, and those of the user's that may come in.
func inheritVariables(f frame, v *view, env *environment, all agents.Set, c tool.Command) {
	for _, pair := range f.Root.Env {
		if name, value, ok := strings.Cut(pair, "="); ok {
			env.pass(name, value, "the image sets it")
		}
	}
	env.listed = onlyListed(env.settings, c)
	if !env.listed && env.settings.Filter != nil {
		inheritAll(env)
		return
	}
	s := newSorter(env.outside, all)
	for _, group := range s.groups {
		if !group.host || !f.onImage() {
			env.patterns = append(env.patterns, group.names...)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(env.outside)) {
		env.inherit(name, inThisSandbox(f, v, env, name, s.sort(name)))
	}
}

// inThisSandbox takes back what is of no use, or not allowed, in this sandbox.
func inThisSandbox(f frame, v *view, env *environment, name string, given fate) fate {
	_, ofImage := env.get(name)
	m, _ := v.covering(v.resolved(given.value))
	_, pathInView := v.showing(v.resolved(given.value))
	hostsPath := filepath.IsAbs(given.value) && !pathInView
	socket := socketIn(given.value)
	holder, socketInView := v.covering(v.resolved(socket))
	socketInView = socketInView && (holder.File || holder.Writable)
	switch {
	case !given.passes:
	case given.place && !m.Writable:
		return fate{reason: "it names a directory that the command cannot write"}
	case f.onImage() && given.ofHost, f.onImage() && !given.listed && (ofImage || hostsPath):
		return fate{reason: "it describes the host's system, and not the image"}
	case env.listed && !given.listed && rule.MatchesName(strings.Fields(ofShells), name):
		return fate{reason: notListed}
	case env.listed && !given.listed, f.Root.Building && given.ofRun:
		return fate{reason: notListed, told: &plan.Omission{Name: name}}
	case socket != "" && !socketInView:
		return fate{reason: "it names a socket that is not inside", told: &plan.Omission{Name: name}}
	}
	return given
}

// checkIndex refuses a run in a hook that git has given a temporary index. A copy has no lock files, and git
// takes a missing index for an empty one.
func checkIndex(f frame, env *environment) error {
	index, _ := env.get("GIT_INDEX_FILE")
	if f.inRun() && !f.Layered && filepath.Ext(index) == ".lock" {
		err := fmt.Errorf("a run's copy would lack git's temporary index, %s", index)
		return hint.With(err, "in a hook, use asb exec")
	}
	return nil
}

// inherit gives a variable its fate.
func (e *environment) inherit(name string, f fate) {
	if f.passes {
		e.pass(name, f.value, f.reason)
		e.inherited[name] = f.value
	} else {
		e.withheld[name] = f.reason
	}
	if f.told != nil && e.outside[name] != "" {
		e.omitted = append(e.omitted, *f.told)
	}
}

// describe leaves out the variables that a setting, a secret or an agent has since given a value.
func (e *environment) describe() plan.Variables {
	settled := func(name string) bool {
		value, set := e.get(name)
		was, inherited := e.inherited[name]
		return set != inherited || value != was || e.chosen(name)
	}
	return plan.Variables{
		Omitted: slices.DeleteFunc(e.omitted, func(o plan.Omission) bool { return settled(o.Name) }),
		Listed:  e.listed,
	}
}
