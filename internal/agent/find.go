package agent

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/agent/known"
	"asb/internal/config"
	"asb/internal/document"
	"asb/internal/fspath"
	"asb/internal/hint"
	"asb/internal/lend/sight"
	"asb/internal/store"
	"asb/internal/text"
	"asb/internal/tool"
)

// Started is the agent that the command is, with what the user has of it. Keys are paths in the home.
type Started struct {
	known.Agent
	ConfigDir       string                       // where a variable has moved Dirs[0] to, if one has
	At              int                          // the word of the command that names it, or -1
	Texts           map[string]string            // its settings
	Documents       map[string]document.Document // those that could be parsed
	Places          map[string]fspath.Place      // its directories, extras and settings, existing or not
	Scripts         []fspath.Place               // what its settings run
	Brought         []Brought
	Protected       []fspath.Place    // what its own sandbox would not let it write
	Unknown         []string          // what is in its real directory, and not in its row
	Variables       map[string]string // those that its settings set
	Found           []string          // those of Variables that stand for credentials in its settings
	Sandboxed       bool              // its own sandbox would be on
	ProjectReplaces bool              // the project sets what Note.Args would override
	SandboxedBy     string            // a file that turns it on, and that asb does not rewrite
}

// A Search is what Find has to know. The functions are the host's, which has one search and one memory.
type Search struct {
	Agents    known.Set
	Command   tool.Command
	ByName    bool // the command's first word is the agent's bare name, so PATH has to have it
	Settings  config.Settings
	State     store.Dir
	NamedHome bool
	CommonDir string // of the project's repository
	Tools     tool.Found

	// HideLogins is called once, when the settings have been read: some of those files also hold logins.
	// It returns the paths of all secrets.
	HideLogins func([]Secret) []string
	// LooksSecret judges a file by its name and its content.
	LooksSecret func(path string) bool
	// Suspects returns the links in a directory, and the files there that may be secrets.
	Suspects func(dir string) (paths []string, complete bool)
	// EverCarried remembers files that are carried by a pattern, and returns all that ever were.
	EverCarried func(present []string) []string
}

// A Result is what the user has of agents.
type Result struct {
	Agent  *Started // nil if the command is none
	Others []string // those on PATH that the command is not
}

type finder struct {
	sight.Host
	Search
	agent       *Started
	secretPaths []string
}

// Find reads the settings of the agent that the command is, and finds what they lead to.
func Find(h sight.Host, s Search) (r Result, err error) {
	f := &finder{Host: h, Search: s}
	row, isAgent := s.Agents.Named(s.Command.Agent)
	if !isAgent && s.Command.Agent != "" {
		names := strings.Join(s.Agents.Names(), ", ")
		return r, hint.With(fmt.Errorf("unknown agent %q", s.Command.Agent), "asb knows %s", names)
	}
	for _, name := range s.Agents.Names() {
		if name != row.Name && !f.onImage() && f.onPath(name) {
			r.Others = append(r.Others, name)
		}
	}
	if isAgent {
		f.read(row)
	}
	f.secretPaths = s.HideLogins(f.secrets())
	if isAgent {
		f.bringAll()
		f.findInnerSandbox()
		r.Agent = f.agent
	}
	return r, nil
}

// read finds the agent's own directories and settings.
func (f *finder) read(row known.Agent) {
	a := &Started{
		Agent:     row,
		At:        f.Command.At,
		Texts:     map[string]string{},
		Documents: map[string]document.Document{},
		Places:    map[string]fspath.Place{},
		Variables: map[string]string{},
	}
	f.agent = a
	f.noteConfigDir()
	f.noteInstall()
	for _, path := range slices.Concat(a.Dirs, a.Extras) {
		f.notePlace(strings.TrimSuffix(path, "/*"))
	}
	a.Settings = f.settingsToCarry()
	for _, setting := range a.Settings {
		f.notePlace(setting.Path)
		f.readSetting(setting)
	}
	for _, setting := range a.Settings {
		f.noteCredentials(f.real(setting.Path), a.Documents[setting.Path])
	}
}

func (f *finder) onImage() bool { return f.Settings.Image.Base != "" }

func (f *finder) onPath(name string) bool {
	has := func(dir string) bool { return fspath.Exists(filepath.Join(dir, name)) }
	return slices.ContainsFunc(filepath.SplitList(f.Env["PATH"]), has)
}

// noteInstall speaks of an agent that the user may have installed with another command, in another home.
func (f *finder) noteInstall() {
	if name := f.agent.Name; f.ByName && !f.onImage() && !f.onPath(name) {
		f.Once("install "+name,
			name+" is not on the host's PATH, and its home has nothing that other commands installed",
			"install it outside, or in its own home: asb --agent "+name+" INSTALL-COMMAND")
	}
}

// noteConfigDir tells one account of the agent's from another.
func (f *finder) noteConfigDir() {
	a := f.agent
	dir := f.Place(f.real(a.Dirs[0])).Path
	if dir == f.Place(f.InHome(a.Dirs[0])).Path {
		return
	}
	a.ConfigDir = dir
	// The login that asb has may have been made under this directory, and only the user can know.
	usual, own := f.State.Login(a.Name, ""), f.State.Login(a.Account(), "")
	if fspath.Exists(usual) && !fspath.Exists(own) && !f.NamedHome {
		move := fmt.Sprintf("rm -r %[2]s && mv %[1]s %[2]s", text.Quote(usual), text.Quote(own))
		f.Tell(fmt.Sprintf("%s has a login of its own for %s, and none yet", a.Name, dir),
			"log in; or, if the one that asb has is this account's: "+move)
	}
}

// Account names the agent together with its config directory.
func (a *Started) Account() string {
	if a.ConfigDir == "" {
		return a.Name
	}
	return a.Name + "-" + store.Key(a.ConfigDir)
}

// real returns where the user has a file of the agent's.
func (f *finder) real(path string) string { return RealPath(f.Reader, f.agent.Agent, path) }

// notePlace leaves out a path that is hidden, or to which a sandbox could have laid a link.
func (f *finder) notePlace(path string) {
	place, genuine := f.Genuine(f.real(path))
	if usable := genuine && !f.Withheld(place.Path); usable || !place.Exists {
		f.agent.Places[path] = place
	}
}
