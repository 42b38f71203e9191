// Package registry rewrites package managers' settings for a sandbox. They are copied whole, less what asb
// decides. Each mirror is reported, and each credential is replaced by a stand-in or left out. It does no I/O.
package registry

import (
	"maps"
	"slices"
	"strings"

	"asb/internal/credential"
	"asb/internal/plan"
	"asb/internal/rule"
	"asb/internal/tool/known"
)

// Input is the user's settings.
type Input struct {
	Files map[string]string // the text of each known.Settings, by its Path
	Env   map[string]string
	Home  string
	Seed  [32]byte // stand-ins are derived from it

	// Store returns where pnpm's store is inside, given where the user's settings put it, or "".
	Store func(path string) string

	Additions    []Addition
	Repositories map[string]string // where build files send logins: see Repositories
}

// Result is what a sandbox needs so that its package managers work as they do outside.
type Result struct {
	Files       []File
	Variables   map[string]string
	Mirrors     []Mirror
	Credentials []Credential
	Roots       []plan.RootsFile // certificates that the settings trust
	Stores      []string         // what Store has returned
	Named       []Named
	LeftOut     []string // a sentence on each setting that the user may miss
}

// A File is a settings file as the sandbox gets it.
type File struct {
	known.Settings
	Content   string
	Unparsed  bool     // the parser's message is dropped, as it may quote a token
	Restricts []string // the restrictions in it
}

// A Mirror is a server that the settings name.
type Mirror struct {
	Host   rule.Host
	Origin string
}

// A Credential is a value whose stand-in is in a File or a variable, and the server that it is for.
type Credential struct {
	Value string
	Host  rule.Host
	Path  string // what the path of a request must start with; ends in /
}

type carrier struct {
	Input
	result     Result
	forNpm     bool        // the mirrors that are being read are npm registries
	registries []rule.Host // those that have been read
}

// Carry rewrites every toolchain's settings and mirror variables.
func Carry(in Input) Result {
	c := &carrier{Input: in, result: Result{Variables: map[string]string{}}}
	c.Store = func(path string) string {
		store := in.Store(path)
		c.result.Stores = append(c.result.Stores, store)
		return store
	}
	c.variables()
	for _, t := range known.All() {
		for _, file := range t.Settings {
			if file.Format != known.Tokens {
				c.carryWithThoseAbove(file)
			}
		}
	}
	// One file may hold the token for a registry that another names.
	for i, file := range c.result.Files {
		if file.Format == known.Npmrc {
			c.result.Files[i].Content += c.npmCredentials(c.text(file.Settings))
		}
	}
	return c.result
}

// carryWithThoseAbove also carries the files of that kind in the directories above the project.
func (c *carrier) carryWithThoseAbove(file known.Settings) {
	c.result.Files = append(c.result.Files, c.carry(file))
	for _, name := range slices.Sorted(maps.Keys(c.Files)) {
		isAbove := file.Above != "" && strings.HasSuffix("/"+name, "/"+file.Above) && name != file.Path
		if above := file; isAbove {
			above.Path = name
			c.result.Files = append(c.result.Files, c.carry(above))
		}
	}
}

func (c *carrier) variables() {
	for name, value := range c.Env {
		if has("npm_config_store_dir pnpm_config_store_dir", strings.ToLower(name)) {
			c.result.Variables[name] = c.Store(value)
		}
	}
	for _, name := range known.Words(func(t known.Toolchain) string { return t.MirrorVariables }) {
		if value, ok := c.Env[name]; ok {
			c.forNpm = strings.Contains(strings.ToUpper(name), "REGISTRY")
			c.result.Variables[name] = c.mirrors(value, "$"+name)
		}
	}
}

// unreadable takes the place of a file whose restrictions cannot be carried. No parser accepts it,
// so the tool stops instead of going on without them.
const unreadable = "[[asb cannot parse your own copy of this file, and it holds restrictions. Correct it outside.\n"

func (c *carrier) carry(file known.Settings) File {
	c.forNpm = file.Format.ForNpm()
	content, err := c.rewrite(file)
	restricts := file.Restricted(content) // asb's own additions are not the user's restrictions
	for _, a := range c.Additions {
		if a.File == file.Path && err == nil {
			content, err = add(file, content, a)
		}
	}
	if err == nil {
		return File{Settings: file, Content: content, Restricts: restricts}
	}
	lost := File{Settings: file, Unparsed: true, Restricts: file.Restricted(c.text(file))}
	if lost.Restricts != nil {
		lost.Content = unreadable
	}
	return lost
}

func (c *carrier) text(file known.Settings) string {
	return strings.TrimPrefix(c.Files[file.Path], "\ufeff")
}

func (c *carrier) rewrite(file known.Settings) (string, error) {
	text := c.text(file)
	if text == "" && !file.Store {
		return "", nil
	}
	s := c.source(file, text)
	switch file.Format {
	case known.Verbatim:
		return c.Files[file.Path], nil
	case known.Npmrc:
		return c.npmrc(s, text), nil
	case known.Yarnrc:
		return c.yarnrc(s, text), nil
	case known.YAML:
		return c.yaml(s, text)
	case known.Bunfig:
		return c.bunfig(s, text)
	case known.Condarc:
		return c.condarc(s, text)
	case known.BundleConfig:
		return c.bundleConfig(s, text), nil
	case known.PipConf:
		return c.pipConf(s, text), nil
	case known.KeyValue:
		return c.keyValues(s, text), nil
	case known.MavenXML:
		return c.mavenSettings(s, text)
	case known.Properties:
		return c.gradleProperties(s, text), nil
	}
	return c.toml(s, text)
}

// broker returns a stand-in for a credential that goes to address, and to what lies under it.
func (c *carrier) broker(value, address string) string {
	h, dir, ok := locate(address)
	if !ok {
		return ""
	}
	c.result.Credentials = append(c.result.Credentials, Credential{value, h, dir})
	return credential.StandIn(c.Seed, value)
}

// has reports whether a list of the table's holds key.
func has(list, key string) bool { return slices.Contains(strings.Fields(list), key) }
