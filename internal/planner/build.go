// Package planner decides what a sandbox is: Build turns settings and facts about the host into a Plan.
//
// The frame is decided first, and never changes. Each part then takes the settings and facts of its
// own subject, and returns its piece of the Plan. What several parts add to is kept in three ledgers:
// the view (the file system as the command sees it), the environment and the notices.
package planner

import (
	"path/filepath"
	"slices"

	"asb/internal/config"
	"asb/internal/fspath"
	"asb/internal/host"
	"asb/internal/plan"
	"asb/internal/tool/known"
)

// A Request is what one invocation adds to the settings.
type Request struct {
	Platform    plan.Platform
	Name        string
	Command     []string // empty for a sandbox that only waits to be joined
	Copy        string   // the private copy to show at the project's path; empty to work in place
	GitCopy     string   // with Copy: the copy of the git directory, if that lies outside the project
	Layered     bool     // Copy is a layer over the project
	Transaction bool     // Copy is an install's, and not a run's
	Scratch     string   // a host directory that lasts as long as the sandbox; it need not exist yet
	Root        plan.Root
	Accounts    host.Accounts // with Root.Source: host.ReadAccounts of it
	Trust       host.Trust    // with Root.Source: host.FindTrust of it
	Seed        [32]byte      // random; stand-ins are derived from it
	Proxy       plan.Proxy    // on macOS; zero for a Plan that is only shown
}

// Build decides the sandbox. It reads nothing but its arguments, and changes none of them.
func Build(req Request, s config.Settings, facts host.Facts) (plan.Plan, error) {
	if req.Root.Building {
		facts = withoutTheProject(facts)
	}
	f, err := newFrame(req, s, facts)
	if err != nil {
		return plan.Plan{}, err
	}
	d := draft{
		frame: f, view: newView(f, facts.TrackedIn, facts), env: newEnvironment(s.Env, facts.Env),
		notes: new(notices(slices.Clone(facts.Notices))),
	}
	d.plan = plan.Plan{
		Platform: req.Platform, Name: req.Name, Command: req.Command, Root: req.Root,
		Dir: f.dir, Project: f.project, User: f.user, Limits: s.Resources,
		Terminal: s.Terminal, Use: UseOf(req.Command, facts.Command),
		Commands: plan.Commands{Allowed: s.Shell.AllowedCommands, Blocked: s.Shell.BlockedCommands, Trace: s.Trace},
	}
	for _, phase := range []func(config.Settings, host.Facts) error{d.show, d.tell, d.takeBack, d.leadOut} {
		if err := phase(s, facts); err != nil {
			return plan.Plan{}, err
		}
	}
	p := d.finish(string(facts.State))
	if f.onDarwin() {
		return forDarwin(p, f, s, facts.Self)
	}
	return p, nil
}

// A draft is a Plan under way. Its methods are the phases of Build, and only hand each part its inputs.
type draft struct {
	frame frame
	view  *view
	env   *environment
	notes *notices
	needs needs // of the network
	plan  plan.Plan
}

// show puts things in view, from the widest to what the user named.
func (d *draft) show(s config.Settings, facts host.Facts) error {
	f, v := d.frame, d.view
	showIdentity(f, v, facts.User, facts.System.Accounts)
	showSystem(f, v, facts.System, s.Filesystem.TmpExec)
	d.plan.Home = chooseHome(f, s, facts)
	showHome(v, d.plan.Home.Source)
	if !f.Root.Building {
		showProject(f, v, d.notes, facts.Project)
		showGitDirs(f, v, facts.Repositories, facts.UserGit.Shown)
	}
	if err := showShares(v, facts.Shares); err != nil {
		return err
	}
	showSockets(v, facts.Sockets)
	showDevices(v, facts.Devices)
	if !f.onImage() {
		d.plan.Home.Versions = showTools(v, facts.Tools, facts.Packages)
	}
	d.plan.Agent.KeepPorts = agentsPorts(facts.Agents)
	hintAtAgents(v, facts.OtherAgents)
	if a := d.agent(s, facts); a != nil {
		d.plan.Agent = a.describe(d.plan.Agent.KeepPorts)
		d.plan.Home.Dirs = a.showState(d.plan.Home.Source)
		d.plan.Home.Logins = a.logins(facts.State, facts.Home.Path)
	}
	return nil
}

// tell decides the variables and the settings files. The user's own choices come last, and so count.
func (d *draft) tell(s config.Settings, facts host.Facts) error {
	f, v, env := d.frame, d.view, d.env
	inheritVariables(f, v, env, facts.Agents, facts.Command)
	setOwnVariables(f, v, env, facts.Packages.Roots, facts.Project.SpeltCwd)
	tools := toolSettings{frame: f, view: v, env: env, notes: d.notes, user: facts.User, packages: facts.Packages}
	if !f.Root.Building {
		carryShellFiles(f, v, env, facts.Startup)
		tools.variables(facts.Tools, facts.Settings, facts.PythonSites)
	}
	if lib := filepath.Join(known.Prefix, "lib"); facts.Command.ListsGlobals && v.privateInHome(lib) {
		v.point(plan.Point{Path: lib}) // npm fails to list a prefix in which nothing was ever installed
	}
	var pnpmStores []string
	d.needs, pnpmStores = tools.registries(facts.Settings)
	if a := d.agent(s, facts); a != nil {
		if err := a.tell(); err != nil {
			return err
		}
		d.plan.Command, d.plan.Home.Logins = a.command, a.brokerLogins(d.plan.Home.Logins)
		d.needs.add(a.needs)
	}
	applyChosenVariables(f, env)
	if err := checkIndex(f, env); err != nil {
		return err
	}
	d.plan.Home.Apart = share(f, v, env, d.plan.Home, facts.Packages.Sharing, pnpmStores)
	return nil
}

// agent returns the part that decides for the agent, or nil if the command is none.
func (d *draft) agent(s config.Settings, facts host.Facts) *agentPart {
	if facts.Agent == nil || d.frame.Root.Building {
		return nil
	}
	return &agentPart{
		frame: d.frame, view: d.view, env: d.env, notes: d.notes,
		agent: facts.Agent, settings: s.Agent, secrets: newUserSecrets(s, facts),
		hostPorts: s.Network.HostPorts, namedHome: d.plan.Home.Named, command: d.plan.Command,
	}
}

// takeBack hides and protects parts of what is in view. Git comes last, as it is told what is hidden.
func (d *draft) takeBack(s config.Settings, facts host.Facts) error {
	f, v := d.frame, d.view
	if err := hideFiles(v, f.dir, facts.Hidden, facts.HiddenBy); err != nil {
		return err
	}
	if err := hideSecrets(v, facts.Secrets, facts.Shares); err != nil {
		return err
	}
	v.guards = append(v.guards, SealedGuards(facts, v.paths)...)
	if !f.Root.Building {
		d.needs.add(coverTokenFiles(f, v, d.plan.Home, facts, keptOutside(newUserSecrets(s, facts), d.needs)))
	}
	hideUsersOwn(v, facts.System.UsersOwn)
	if err := protectOwnFiles(v, facts.Self, facts.Configs, facts.TeamConfig); err != nil {
		return err
	}
	g := gitPart{
		frame: f, view: v, notes: d.notes,
		repositories: facts.Repositories, user: facts.UserGit, ignore: facts.GitIgnore,
		ssh: s.SSH.Agent || slices.ContainsFunc(facts.Shares, func(share host.Share) bool {
			return fspath.Within(share.Path, facts.User.RealHome.Path+"/.ssh")
		}),
	}
	if !f.Root.Building {
		quarantine := facts.State.Project(f.project.Path).Quarantine()
		d.plan.Git = g.protect(slices.Concat(facts.Writable, facts.Nested), quarantine, facts.User.Home)
	}
	g.carrySettings(facts.GitConfig)
	d.needs.add(g.needs)
	return nil
}

// leadOut opens the ways out: the editor, the network, the SSH agent and the clipboard.
func (d *draft) leadOut(s config.Settings, facts host.Facts) (err error) {
	f, v, env, p := d.frame, d.view, d.env, &d.plan
	if !f.Root.Building {
		p.Agent.Editor = editorToFollow(facts.Editor, s.Network.HostPorts)
		if s.Network.HostPorts, err = linkEditor(f, v, env, facts.Editor, s.Network.HostPorts); err != nil {
			return err
		}
	}
	n := networkPart{
		frame: f, view: v, env: env, notes: d.notes,
		settings: s.Network, sshAgent: s.SSH.Agent, secrets: newUserSecrets(s, facts), needs: d.needs,
		argv: p.Command, command: facts.Command, project: facts.Uploads,
		system: facts.System, gitRoots: gitRoots(facts.GitConfig, facts.User.Home),
	}
	if p.Network, err = n.decide(); err != nil {
		return err
	}
	if p.SSH, err = lendSSHAgent(f, v, env, s.SSH, facts.SSH, p.Network.Mode); err != nil || f.Root.Building {
		return err
	}
	login := forgeLogin{frame: f, view: v, env: env, notes: d.notes, user: facts.UserGit}
	login.secrets = p.Network.Secrets[:len(s.Secrets)] // the user's own come first
	login.offer(originHost(facts.Repositories), p.Agent.Name)
	if p.Clipboard = s.Agent.Clipboard; p.Clipboard {
		return lendClipboard(f, v, env)
	}
	return nil
}

// finish puts the ledgers into the Plan.
func (d *draft) finish(state string) plan.Plan {
	f, v, p := d.frame, d.view, d.plan
	p.Links = v.finishLinks()
	p.Home = finishHome(f, v, p.Home)
	p.Guards = v.finishGuards()
	p.Git.Absent = slices.Compact(slices.Sorted(slices.Values(v.absent)))
	p.Lent = plan.Lent{State: state, Roots: v.lent(state, f.Scratch)}
	p.Mounts, p.Files = v.mounts, v.sortedFiles()
	if f.onDarwin() {
		redirectTemporaryFiles(d.env, f.Scratch)
	}
	p.Env, p.EnvReasons, p.EnvWithheld, p.EnvPatterns = d.env.pairs, d.env.reasons, d.env.withheld, d.env.patterns
	p.Variables, p.Notices = d.env.describe(), *d.notes
	if f.Root.Building {
		return forImageStep(p)
	}
	return p
}
