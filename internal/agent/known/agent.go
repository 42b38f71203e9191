// Package known is the table of coding agents and model providers. It is data, and does no I/O.
package known

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"asb/internal/document"
	"asb/internal/lend/autoload"
	"asb/internal/rule"
)

// An Agent is one program. Paths are relative to the home.
type Agent struct {
	Name      string   // also its command
	Packages  []string // what npx and the like call it
	Hosts     []string // besides its providers'
	Telemetry []string // it asks for these, and works without them
	Env       []string // variables it gets, with * as a wildcard
	Providers []string
	Own       Provider // that of an agent which the user defines

	Installed   string         // where its own installer puts it
	Runs        string         // files of a project that it obeys, named as in an autoload.Row
	Autoloads   []autoload.Row // those that it runs
	Dirs        []string       // its state
	RealDirs    []string       // where the user has those; filled in when the host is read
	DirEnv      string         // moves Dirs[0] on the host; each directory has a login of its own
	HomeEnv     string         // does the same by naming the directory above
	Transcripts []string       // patterns of the files that leave a run's home
	Settings    []Setting      // copied in
	Extras      []string       // prompts, hooks and plugins, shown read-only; DIR/* leaves DIR itself to the agent
	Links       []Link
	// Memory is patterns of the files in which it remembers a project, which are copied in. {slug} is the
	// project's path with dashes, and {marked} the directory whose .project_root names the project.
	Memory    string
	Above     string // what it reads in each directory above the project, with spaces between
	State     string // patterns of what else it keeps in Dirs[0], which stays outside, with spaces between
	Note      Note
	Logins    []Login
	Secrets   string    // further files with credentials, with spaces between
	Project   []Setting // the project's settings, which can name servers and turn its sandbox back on
	Sandbox   Sandbox
	Set       []string // NAME=value
	Resume    string   // the arguments that take up an earlier conversation, with spaces between
	KeepPorts []uint16 // never forwarded for a login
	Callbacks []uint16 // where it waits for a login whose URL it only prints
}

// A Setting is a file of the user's. One that ends in .json or .toml is merged key by key.
type Setting struct {
	Path       string   // its last part may have * as a wildcard
	Keys       []string // the top-level keys to carry; nil for all
	PerProject []string // the keys to carry from this project's entries in the table "projects"
	Memory     bool     // the agent wrote it, so it imports nothing
	Env        bool     // a dotenv file, or one with an "env" table: read as variables, and never copied
}

// A Note says how an agent is told that it is in a sandbox. Args and Env serve where Files cannot be
// written. In them {text} is the note, {quoted} the same as a JSON string, {file} a file that holds
// it and {dir} that file's directory. {script} is a file that holds Script.
type Note struct {
	Files    string // its instructions: the first that the user has gets the note, or else the last
	Args     []string
	Unless   string // subcommands that do not take Args, with spaces between
	Replaces string // the option or setting that Args override; a setting's text is put before the note
	Env      string // NAME=value
	Name     string // of {file}, if the agent needs another than AGENTS.md
	Script   string
}

// A Login is a JSON or dotenv file that all projects share.
type Login struct {
	Path string
	Keys []string // the dotted keys to share, if the file also holds settings
}

// Sandbox says how to turn off an agent's own sandbox, which cannot start inside asb's.
type Sandbox struct {
	File    string   // one of Settings
	Keys    []string // dotted; each is set to Off
	Off     any
	Unset   []string // dotted keys that are taken out
	Default bool     // it is on unless turned off
	Args    []string // turn it off whatever the files say
	Env     string   // turns it on; set to false
	Flags   []string // turn it on, with * as a wildcard
	Limits  Limits
}

// TurnedOn reports whether settings turn it on. Only in the main file does a missing key count.
func (s Sandbox) TurnedOn(doc document.Document, main bool) bool {
	on := func(key string) bool {
		if doc.Get(key) == nil {
			return s.Default && main
		}
		return doc.Get(key) != s.Off
	}
	set := func(key string) bool { return doc.Get(key) != nil && IsOn(fmt.Sprint(doc.Get(key))) }
	return slices.ContainsFunc(s.Keys, on) || slices.ContainsFunc(s.Unset, set)
}

// IsOn reports whether a variable's value turns a switch on.
func IsOn(value string) bool { return !slices.Contains([]string{"", "0", "false"}, value) }

// A Provider serves models.
type Provider struct {
	Name      string
	Hosts     []string
	Regional  string   // further hosts, with spaces between, in which * is a region
	Regions   string   // the variables that name one, with * as a wildcard
	Region    string   // the usual one
	If        string   // a variable without which the agent does not use it
	Keys      []string // variables that hold a credential
	URL       string   // the server, if the user's settings describe the provider
	Endpoints []string // variables that name another server
	Headers   string   // a variable that holds further headers
	General   bool     // it serves any client, so it is in the models preset
}

// InRegions returns the provider's hosts in the regions that variables name, each by one label of a name.
func (p Provider) InRegions(variables map[string]string) (hosts []string) {
	var regions []string
	if first, _, _ := strings.Cut(p.Regions, " "); variables[first] == "" {
		regions = strings.Fields(p.Region)
	}
	for name, value := range variables {
		value = strings.ToLower(value)
		isLabel := value != "" && strings.Trim(value, "abcdefghijklmnopqrstuvwxyz0123456789-") == ""
		if isLabel && rule.MatchesName(strings.Fields(p.Regions), name) {
			regions = append(regions, value)
		}
	}
	for _, region := range slices.Compact(slices.Sorted(slices.Values(regions))) {
		hosts = append(hosts, strings.Fields(strings.ReplaceAll(p.Regional, "*", region))...)
	}
	return hosts
}

// Uses returns the providers that the agent can talk to.
func (a Agent) Uses() []Provider {
	return append(
		slices.DeleteFunc(Providers(), func(p Provider) bool { return !slices.Contains(a.Providers, p.Name) }),
		a.Own,
	)
}

// Credentials returns the files that hold its login or its keys.
func (a Agent) Credentials() []string {
	files := strings.Fields(a.Secrets)
	for _, login := range a.Logins {
		files = append(files, login.Path)
	}
	return files
}

// Files returns a Setting for each of the files in dir, which are given with spaces between.
func Files(dir, files string) (settings []Setting) {
	for _, file := range under(dir, files) {
		settings = append(settings, Setting{Path: file, Env: path.Base(file) == ".env"})
	}
	return settings
}

func under(dir, names string) (paths []string) {
	for name := range strings.FieldsSeq(names) {
		paths = append(paths, path.Join(dir, name))
	}
	return paths
}

// Known returns patterns for all that the row names in the home.
func (a Agent) Known() []string {
	known := slices.Concat(a.Extras, a.Credentials(), under(a.Dirs[0], a.State))
	for _, setting := range a.Settings {
		known = append(known, setting.Path)
	}
	return known
}
