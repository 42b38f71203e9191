package planner

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/agent"
	agents "asb/internal/agent/known"
	"asb/internal/config"
	"asb/internal/credential"
	"asb/internal/document"
	"asb/internal/fspath"
	"asb/internal/host"
	"asb/internal/plan"
	"asb/internal/rule"
	"asb/internal/store"
	"asb/internal/tool/known"
)

// An agentPart decides what the agent that the command is gets: its state, settings, variables and hosts.
type agentPart struct {
	frame frame
	view  *view
	env   *environment
	notes *notices

	agent     *agent.Started
	settings  config.Agent
	secrets   userSecrets
	hostPorts []uint16
	namedHome bool

	command []string // tell adds arguments to it
	needs   needs    // set by tell
}

// agentsPorts returns the ports of every agent's login, since one may be started from a shell.
func agentsPorts(all agents.Set) (ports []uint16) {
	for _, a := range all {
		ports = append(ports, a.KeepPorts...)
	}
	return ports
}

func (p *agentPart) describe(keepPorts []uint16) plan.Agent {
	described := plan.Agent{Name: p.agent.Name, KeepPorts: keepPorts, Callbacks: p.agent.Callbacks}
	if !p.settings.Shared {
		described.Unknown = p.agent.Unknown
	}
	return described
}

// showState mounts what the agent keeps, and what the user has added to it. It returns the directories
// that it keeps in the private home, whose source is given.
func (p *agentPart) showState(home string) (dirs []plan.HomeDir) {
	for _, dir := range p.agent.Dirs {
		if p.view.privateInHome(dir) && !p.shareDir(dir) {
			dirs = append(dirs, plan.HomeDir{Path: dir, Source: filepath.Join(home, dir)})
		}
	}
	for _, brought := range p.agent.Brought {
		p.showBrought(brought)
	}
	for _, script := range p.agent.Scripts {
		p.showScript(script)
	}
	return dirs
}

// logins returns the files that the agent's homes share. named is the directory that the user chose as the home.
func (p *agentPart) logins(state store.Dir, named string) (logins []plan.Login) {
	apart := ""
	if p.namedHome { // any command may be given that home, so its login serves no other
		apart = "-" + store.Key(named)
	}
	for _, login := range p.agent.Logins {
		source := state.Login(p.agent.Account()+apart, filepath.Base(login.Path))
		logins = append(logins, plan.Login{Path: login.Path, Source: source, Keys: login.Keys, Apart: apart})
	}
	return logins
}

func (p *agentPart) mountInHome(path string, place host.Place, writable bool, reason string) {
	m := p.view.bind(place, writable, reason)
	m.Path = p.view.inHome(path)
	p.view.mount(m)
}

func (p *agentPart) showBrought(f agent.Brought) {
	at := p.view.inHome(f.At)
	_, private := p.view.private(at)
	switch {
	case f.At == "" || !private:
		p.view.reveal(f.Place, f.Reason)
	case f.Linked && at != f.Path:
		p.view.reveal(f.Place, f.Reason)
		p.view.link(host.Link{Path: at, Target: f.Path})
	default:
		p.mountInHome(f.At, f.Place, false, f.Reason)
	}
}

// shareDir mounts one of the agent's real directories if the user asked for that, and reports whether it did.
func (p *agentPart) shareDir(dir string) bool {
	a := p.agent
	if !p.settings.Shared {
		return false
	}
	if place := a.Places[dir]; place.Exists && place.Mode.IsDir() {
		p.mountInHome(dir, place, true, a.Name+"'s real state (agent.state: shared)")
		return true
	}
	p.notes.tell(fmt.Sprintf("~/%s does not exist, so that part of %s's state is private", dir, a.Name),
		"mkdir -p ~/"+dir)
	return false
}

// showScript leaves out one that an extra brings to the place where the settings look for it.
func (p *agentPart) showScript(script host.Place) {
	named := script.Path
	if len(script.Links) > 0 {
		named = filepath.Join(script.Links[0].Path, script.Links[0].Rest)
	}
	if m, ok := p.view.showing(named); !ok || m.Source+strings.TrimPrefix(named, m.Path) != script.Path {
		p.view.reveal(script, p.agent.Name+"'s settings run it")
	}
}

// tell gives the agent its settings, variables and hosts. It comes after the shares, which may bring
// the real files into view.
func (p *agentPart) tell() error {
	p.protectOwn()
	for _, setting := range p.agent.Settings {
		if err := p.carrySetting(setting); err != nil {
			return fmt.Errorf("carry in ~/%s: %w", setting.Path, err)
		}
	}
	p.hiddenLogins()
	p.innerSandbox()
	p.variables()
	p.giveNote()
	return p.hosts()
}

// protectOwn guarantees that the agent cannot change what it runs outside too, unless that is in the project.
func (p *agentPart) protectOwn() {
	a, shared := p.agent, p.settings.Shared
	protect := func(place host.Place, reason string) {
		if !fspath.Within(place.Path, p.frame.project.Path) {
			p.view.protect(place, reason)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(a.Places)) {
		if shared && !slices.Contains(a.Dirs, path) {
			protect(a.Places[path], a.Name+"'s settings and hooks, which it runs outside too")
		}
	}
	for _, place := range a.Protected {
		p.view.protect(place, a.Name+"'s own sandbox denies writing it")
	}
	for _, script := range a.Scripts {
		protect(script, a.Name+"'s settings run it")
	}
	for _, brought := range a.Brought {
		for _, path := range brought.Hidden {
			p.view.hide(path, "looks like a secret", showFlag(path))
		}
		if shared {
			protect(brought.Place, brought.Reason)
		}
	}
}

// hiddenLogins warns if a shared parent puts the real login, which is hidden, where the agent looks for its own.
func (p *agentPart) hiddenLogins() {
	var flags []string
	for _, login := range p.agent.Logins {
		path := p.view.inHome(login.Path)
		if _, inView := p.view.showing(path); inView && p.view.hidesSecret(path) {
			flags = append(flags, showFlag(path))
		}
	}
	if len(flags) > 0 {
		p.notes.warn(p.agent.Name+"'s real login is hidden under a shared directory, so it cannot log in",
			"share less, or: "+strings.Join(flags, " "))
	}
}

func (p *agentPart) carrySetting(setting agents.Setting) error {
	a, reason := p.agent, "your settings for "+p.agent.Name
	if !document.Structured(setting.Path) {
		p.view.carry(setting.Path, a.Texts[setting.Path], reason)
		return nil
	}
	// A copy, since Build leaves its arguments alone.
	original, err := a.Documents[setting.Path].Format(setting.Path)
	doc, _ := document.Parse(setting.Path, original)
	if doc == nil {
		doc = document.Document{}
	}
	doc.Walk(func(table document.Document, key string) {
		// The guardian is the proxy, and asb's bundle holds the certificates.
		if slices.Contains(proxyVariables(), key) || slices.Contains(known.BundleVariables(), key) {
			delete(table, key)
		}
	})
	agent.Scrub(doc, p.carriedCredential)
	for _, key := range a.Sandbox.Keys {
		onByDefault := setting.Path == a.Sandbox.File && a.Sandbox.Default
		if onByDefault || doc.Get(key) != nil {
			doc.Set(key, a.Sandbox.Off)
		}
	}
	for _, key := range a.Sandbox.Unset {
		doc.Unset(key)
	}
	file := plan.Carried{Path: setting.Path, Merge: true, Reason: reason + ", without credentials"}
	if len(doc) > 0 && err == nil {
		file.Content, err = doc.Format(setting.Path)
	}
	p.view.carryFile(file)
	return err
}

// carriedCredential returns what the agent's settings hold in place of a credential: the value if
// the user has asked for that, a stand-in if its host is known, and otherwise nothing.
func (p *agentPart) carriedCredential(f agent.Found) string {
	if p.env.chosen(f.Name) {
		return cmp.Or(p.env.settings.Set[f.Name], f.Value)
	}
	if p.secrets.has(f.Name) {
		value, _ := p.secrets.value(f.Name) // the network part reports it
		return credential.StandIn(p.frame.Seed, value)
	}
	if f.Name == f.Variable { // the agent's own, which it gets by its environment if at all
		return ""
	}
	hosts := f.Hosts()
	if len(hosts) == 0 {
		return ""
	}
	p.needs.broker(brokered{Value: f.Value, Hosts: hosts})
	return credential.StandIn(p.frame.Seed, f.Value)
}

func (p *agentPart) innerSandbox() {
	a := p.agent
	var switches []string
	if a.At >= 0 && a.At < len(p.command) {
		switches = slices.DeleteFunc(slices.Clone(p.command[a.At+1:]), func(arg string) bool {
			return !rule.MatchesName(a.Sandbox.Flags, strings.ReplaceAll(arg, "/", "")) // a wildcard stops at a slash
		})
	}
	if agents.IsOn(p.env.settings.Set[a.Sandbox.Env]) {
		switches = append(switches, a.Sandbox.Env)
	}
	overridden := a.Sandboxed && p.insertArgs(a.Sandbox.Args)
	if a.SandboxedBy != "" && !overridden {
		switches = append(switches, a.SandboxedBy)
	}
	for _, name := range switches {
		const fails = "%s turns on %s's own sandbox, which cannot start inside asb's, so its commands will fail"
		p.notes.warn(fmt.Sprintf(fails, name, a.Name), "leave it out")
	}
}

// insertArgs puts arguments before the agent's own, and reports whether it could.
func (p *agentPart) insertArgs(args []string) bool {
	a := p.agent
	if a.At < 0 || a.At >= len(p.command) || len(args) == 0 {
		return false
	}
	// After `npm exec PACKAGE`, options belong to npm until a --.
	at := a.At + 1
	if at < len(p.command) && p.command[at] == "--" && a.At > 0 {
		at++
	} else if a.At > 0 && filepath.Base(p.command[0]) == "npm" && !slices.Contains(p.command[:at], "--") {
		return false
	}
	p.command = slices.Insert(slices.Clone(p.command), at, args...)
	return true
}
