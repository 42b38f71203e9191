package planner

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/agent"
	"asb/internal/config"
	"asb/internal/credential"
	"asb/internal/document"
	"asb/internal/fspath"
	"asb/internal/host"
	"asb/internal/plan"
	"asb/internal/rule"
	"asb/internal/store"
	"asb/internal/tool"
)

// agentState mounts what the agent keeps, and what the user has added to it.
func (b *builder) agentState() error {
	for _, a := range agent.All() { // it may be started from a shell
		b.Agent.KeepPorts = append(b.Agent.KeepPorts, a.KeepPorts...)
	}
	b.hintAtAgents()
	a := b.facts.Agent
	if a == nil || b.Root.Building {
		return nil
	}
	b.Agent.Name, b.Agent.Callbacks = a.Name, a.Callbacks
	if !b.settings.Agent.Shared {
		b.Agent.Unknown = a.Unknown
	}
	for _, dir := range a.Dirs {
		b.agentDir(dir)
	}
	for _, brought := range a.Brought {
		b.showBrought(brought)
	}
	for _, script := range a.Scripts {
		b.showScript(script)
	}
	apart := ""
	if b.Home.Named { // any command may be given that home, so its login serves no other
		apart = "-" + store.Key(b.facts.Home.Path)
	}
	for _, login := range a.Logins {
		source := b.facts.State.Login(a.Account()+apart, filepath.Base(login.Path))
		b.Home.Logins = append(
			b.Home.Logins,
			plan.Login{Path: login.Path, Source: source, Keys: login.Keys, Apart: apart},
		)
	}
	return nil
}

func (b *builder) mountInHome(path string, place host.Place, writable bool, reason string) {
	m := b.bind(place, writable, reason)
	m.Path = b.inHome(path)
	b.mount(m)
}

func (b *builder) showBrought(f host.Brought) {
	at := b.inHome(f.At)
	_, private := b.private(at)
	switch {
	case f.At == "" || !private:
		b.reveal(f.Place, f.Reason)
	case f.Linked && at != f.Path:
		b.reveal(f.Place, f.Reason)
		b.links = append(b.links, host.Link{Path: at, Target: f.Path})
	default:
		b.mountInHome(f.At, f.Place, false, f.Reason)
	}
}

func (b *builder) agentDir(dir string) {
	a := b.facts.Agent
	if _, private := b.private(b.inHome(dir)); !private {
		return
	}
	if b.settings.Agent.Shared {
		if place := a.Places[dir]; place.Exists && place.Mode.IsDir() {
			b.mountInHome(dir, place, true, a.Name+"'s real state (agent.state: shared)")
			return
		}
		b.notice(
			fmt.Sprintf("~/%s does not exist, so that part of %s's state is private", dir, a.Name),
			"mkdir -p ~/"+dir,
		)
	}
	b.Home.Dirs = append(b.Home.Dirs, plan.HomeDir{Path: dir, Source: filepath.Join(b.Home.Source, dir)})
}

// showScript leaves out one that an extra brings to the place where the settings look for it.
func (b *builder) showScript(script host.Place) {
	named := script.Path
	if len(script.Links) > 0 {
		named = filepath.Join(script.Links[0].Path, script.Links[0].Rest)
	}
	if m, ok := b.showing(named); !ok || m.Source+strings.TrimPrefix(named, m.Path) != script.Path {
		b.reveal(script, b.Agent.Name+"'s settings run it")
	}
}

// agentSettings comes after the shares, which may bring the real files into view.
func (b *builder) agentSettings() error {
	a := b.facts.Agent
	if b.Agent.Name == "" {
		return nil
	}
	for _, path := range slices.Sorted(maps.Keys(a.Places)) {
		if place := a.Places[path]; b.settings.Agent.Shared && !slices.Contains(a.Dirs, path) &&
			!fspath.Within(place.Path, b.Project.Path) {
			b.protect(place, a.Name+"'s settings and hooks, which it runs outside too")
		}
	}
	for _, script := range a.Scripts {
		if !fspath.Within(script.Path, b.Project.Path) {
			b.protect(script, a.Name+"'s settings run it")
		}
	}
	for _, brought := range a.Brought {
		for _, path := range brought.Hidden {
			b.hide(path, "looks like a secret", showFlag(path))
		}
		if b.settings.Agent.Shared && !fspath.Within(brought.Path, b.Project.Path) {
			b.protect(brought.Place, brought.Reason)
		}
	}
	for _, setting := range a.Settings {
		if err := b.carrySetting(setting); err != nil {
			return fmt.Errorf("carry in ~/%s: %w", setting.Path, err)
		}
	}
	b.hiddenLogins()
	b.innerSandbox()
	b.agentVariables()
	b.tellAgent()
	return b.agentHosts()
}

// hiddenLogins warns if a shared parent puts the real login, which is hidden, where the agent looks for its own.
func (b *builder) hiddenLogins() {
	var flags []string
	for _, login := range b.facts.Agent.Logins {
		path := b.inHome(login.Path)
		_, inView := b.showing(path)
		_, secret := b.facts.SecretAt(path)
		if inView && secret && !b.facts.Shown(path) {
			flags = append(flags, showFlag(path))
		}
	}
	if len(flags) > 0 {
		b.warn(
			b.Agent.Name+"'s real login is hidden under a shared directory, so it cannot log in",
			"share less, or: "+strings.Join(flags, " "),
		)
	}
}

func (b *builder) carrySetting(setting agent.Setting) error {
	a, reason := b.facts.Agent, "your settings for "+b.Agent.Name
	if !document.Structured(setting.Path) {
		b.carry(setting.Path, a.Texts[setting.Path], reason)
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
		if slices.Contains(proxyVariables(), key) || slices.Contains(tool.BundleVariables(), key) {
			delete(table, key)
		}
	})
	agent.Scrub(doc, b.carriedCredential)
	for _, key := range a.Sandbox.Keys {
		if setting.Path == a.Sandbox.File && a.Sandbox.Default || doc.Get(key) != nil {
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
	b.Home.Carried = append(b.Home.Carried, file)
	return err
}

// carriedCredential returns what the agent's settings hold in place of a credential: the value if
// the user has asked for that, a stand-in if its host is known, and otherwise nothing.
func (b *builder) carriedCredential(f agent.Found) string {
	if b.chosen(f.Name) {
		return cmp.Or(b.settings.Env.Set[f.Name], f.Value)
	}
	if slices.ContainsFunc(b.settings.Secrets, func(s config.Secret) bool { return s.Env == f.Name }) {
		value, _ := b.secretValue(f.Name) // the secrets step reports it
		return credential.StandIn(b.req.Seed, value)
	}
	if f.Name == f.Variable { // the agent's own, which it gets by its environment if at all
		return ""
	}
	hosts := f.Hosts()
	if len(hosts) == 0 {
		return ""
	}
	b.brokered = append(b.brokered, brokered{Value: f.Value, Hosts: hosts})
	return credential.StandIn(b.req.Seed, f.Value)
}

func (b *builder) innerSandbox() {
	a := b.facts.Agent
	var switches []string
	if a.At >= 0 && a.At < len(b.Command) {
		switches = slices.DeleteFunc(slices.Clone(b.Command[a.At+1:]), func(arg string) bool {
			return !rule.MatchesName(a.Sandbox.Flags, strings.ReplaceAll(arg, "/", "")) // a wildcard stops at a slash
		})
	}
	if agent.IsOn(b.settings.Env.Set[a.Sandbox.Env]) {
		switches = append(switches, a.Sandbox.Env)
	}
	overridden := a.Sandboxed && b.insertArgs(a.Sandbox.Args)
	if a.SandboxedBy != "" && !overridden {
		switches = append(switches, a.SandboxedBy)
	}
	for _, name := range switches {
		b.warn(
			fmt.Sprintf(
				"%s turns on %s's own sandbox, which cannot start inside asb's, so its commands will fail",
				name,
				a.Name,
			),
			"leave it out",
		)
	}
}

// insertArgs puts arguments before the agent's own, and reports whether it could.
func (b *builder) insertArgs(args []string) bool {
	a := b.facts.Agent
	if a.At < 0 || a.At >= len(b.Command) || len(args) == 0 {
		return false
	}
	// After `npm exec PACKAGE`, options belong to npm until a --.
	at := a.At + 1
	if at < len(b.Command) && b.Command[at] == "--" && a.At > 0 {
		at++
	} else if a.At > 0 && filepath.Base(b.Command[0]) == "npm" && !slices.Contains(b.Command[:at], "--") {
		return false
	}
	b.Command = slices.Insert(slices.Clone(b.Command), at, args...)
	return true
}
