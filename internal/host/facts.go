// Package host does all of asb's reading of the host, and returns it as Facts.
//
// Whatever a sandbox could write is hostile input here. It may take things out of a later
// sandbox's view, but it never adds a mount, allows a host or lifts a hiding.
package host

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"asb/internal/agent"
	agents "asb/internal/agent/known"
	"asb/internal/config"
	"asb/internal/git"
	"asb/internal/hint"
	"asb/internal/lend/exposure"
	"asb/internal/lend/survey"
	"asb/internal/plan"
	"asb/internal/store"
	"asb/internal/tool"
)

// Facts is everything about the host that a Plan depends on. Paths have their links resolved.
type Facts struct {
	Platform plan.Platform // what the facts are gathered for, which under --platform is not this system
	State    store.Dir
	Project  Project
	Env      map[string]string
	User     User
	Self     string // asb's own binary

	Command tool.Command // recognised once, for all that depends on it
	Agents  agents.Set   // built-in and defined, with their real directories

	System      System
	Tools       []tool.Dir
	PythonSites []string // what pip install --user has filled
	Packages    tool.Packages
	Shares      []Share
	Sockets     []Place
	Devices     []Place
	Home        Place    // the directory that the settings name as the home, if they do
	Writable    []string // the project, the writable shares and a named home
	Lent        []string // those of them that this command can write
	Secrets     []Secret
	Configs     []Place // asb's own settings files
	TeamConfig  bool    // git may have to write the project's

	Survey *survey.Survey // of every root in view; it holds them open

	Hidden     []string          // by a pattern, or as .env files
	HiddenBy   map[string]string // the pattern, if it is one
	Public     map[string]string // what a hidden .env file shows all the same
	Sealed     []string          // files with secrets, which fail to open
	TokenFiles []TokenFile
	TrackedIn  map[string][]string // what git tracks in each hidden directory, which must not look deleted

	Repositories []Repository // those that are protected; the project's comes first
	Nested       []string     // every other directory in the project or a writable share that git may take for one
	GitConfig    git.Config
	UserGit      UserGit
	GitIgnore    string // the user's own rules

	Settings    map[string]string // the text of each toolchain.Settings that the user has, by its Path
	Startup     map[string]string // the same for the shell's start-up files, if the settings bring them
	Agent       *agent.Started
	OtherAgents []string // those on PATH that the command is not
	Editor      agent.Editor
	SSH         SSH
	Uploads     Uploads

	Notices []hint.Notice

	hiding   survey.Hiding
	sniffers []*survey.Sniffer
	readable []string // the TokenFiles on macOS, which tools need as they are
	memory   memory
	stale    bool // memory differs from what is stored
}

// gatherer carries the inputs through the steps of Gather.
type gatherer struct {
	Facts
	settings    config.Settings
	command     []string
	read        exposure.Reader
	tracker     git.Tracker
	newEnvFiles []string // that no earlier start has seen
	first       bool     // asb has never started in this project
}

// GatherOpen is Gather for a start. A command could open the closed directories in what it can
// write, so they are opened first, and nothing in them escapes the survey.
func GatherOpen(on plan.Platform, state store.Dir, p Project, s config.Settings, command []string) (Facts, error) {
	facts, err := Gather(on, state, p, s, command)
	if err != nil || facts.Survey.Open(facts.Lent) == nil {
		return facts, err
	}
	facts.Survey.Close()
	return Gather(on, state, p, s, command)
}

// Gather reads the host. It changes nothing: a real start calls Remember afterwards.
func Gather(on plan.Platform, state store.Dir, project Project, s config.Settings, command []string) (Facts, error) {
	g := &gatherer{settings: s, command: command}
	g.Facts = Facts{Platform: on, State: state, Project: project, Env: Variables(), SSH: gatherSSH(s, os.Getenv)}
	g.read = exposure.NewReader(exposure.Read(state), g.Env)
	g.Agents = agent.Locate(g.read, s.Agent.Defined)
	g.Command = tool.Recognise(command, g.Agents).As(s.Agent.Name)
	for _, step := range []func() error{
		g.recall, g.user, g.system, g.secrets, g.shares, g.surveyRoots, g.git, g.tools, g.settingsFiles, g.shell,
		g.agent, g.uploads, g.editor, g.hideTheRest, tokenSearch{g}.run, g.sealFiles,
		g.nameLookalikes, g.teamConfig, g.projectLinks,
	} {
		if err := step(); err != nil {
			return Facts{}, err
		}
	}
	return g.Facts, nil
}

// Remember stores what this start has learnt, and uses up the notices that are shown once.
func (f Facts) Remember() error {
	f.Survey.Save()
	if err := rememberOrigin(f.State, f.Project.Path, f.memory.WorkTree); err != nil {
		return fmt.Errorf("remember the project: %w", err)
	}
	for _, s := range f.sniffers {
		s.Save()
	}
	if !f.stale {
		return nil
	}
	lock, err := store.Lock(f.State.Project(f.Project.Path).Memory() + ".lock")
	if err != nil {
		return fmt.Errorf("remember the project: %w", err)
	}
	defer lock.Close()
	stored, err := readMemory(f.State, f.Project.Path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return store.Write(f.State.Project(f.Project.Path).Memory(), f.memory.with(stored))
}

func (g *gatherer) warn(text, next string) {
	g.Notices = append(g.Notices, hint.Notice{Text: text, Hint: next, Warning: true})
}

// Once gives a notice the first time that its topic comes up in the project.
func (f *Facts) Once(topic, text, next string) {
	if f.learn(&f.memory.Told, topic) {
		f.Notices = append(f.Notices, hint.Notice{Text: text, Hint: next})
	}
}
