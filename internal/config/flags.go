package config

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"strings"
	"unicode"

	"asb/internal/plan"

	"github.com/spf13/pflag"
)

// A converter reshapes the text of a flag or a variable into what a file would have given.
type converter func(item) (item, error)

type flag struct {
	name    string
	usage   string // a word in backquotes names the argument
	toggle  bool
	convert converter
}

func toggle(name, usage, on, off string) flag {
	return flag{name, usage, true, func(it item) (item, error) {
		given, err := boolean().parse(it)
		it.text = off
		if given {
			it.text = on
		}
		return it, err
	}}
}

// Flags holds the settings that a command line gives. A nil *Flags holds none.
type Flags struct {
	config string
	items  []item
	names  []string

	noProjectConfig bool
	beneath         []item   // chosen for a running sandbox
	less            []string // keys that count for nothing
}

// Register adds the flag of every setting to fs.
func (f *Flags) Register(fs *pflag.FlagSet) {
	for _, k := range described() {
		for _, fl := range k.flags {
			if added := fs.VarPF(flagValue{f, k.name, fl}, fl.name, "", fl.usage); fl.toggle {
				added.NoOptDefVal = "true"
			}
		}
	}
	fs.BoolVar(&f.noProjectConfig, "no-project-config", false, "use only the tightening part of "+ProjectFile)
	f.RegisterConfig(fs)
}

// RegisterConfig adds only --config to fs.
func (f *Flags) RegisterConfig(fs *pflag.FlagSet) {
	fs.Func("config", "read `FILE` in place of your own config", func(path string) (err error) {
		f.names = append(f.names, "config")
		f.config, err = nonEmpty(path)
		return err
	})
}

// Changed returns the names of the flags that were given, without dashes.
func (f *Flags) Changed() []string {
	if f == nil {
		return nil
	}
	return slices.Compact(slices.Sorted(slices.Values(f.names)))
}

// Name returns what --name or ASB_NAME says, checked, without reading any file. It may be empty.
func (f *Flags) Name() (string, error) {
	name := cmp.Or(f.text(keyName), os.Getenv("ASB_NAME"))
	if name == "" {
		return "", nil
	}
	return SandboxName(name)
}

// around returns the items that come after the files, given those of the variables.
func (f *Flags) around(variables []item) []item {
	f = cmp.Or(f, &Flags{})
	return slices.DeleteFunc(slices.Concat(f.beneath, variables, f.items), func(it item) bool {
		return slices.Contains(f.less, it.key)
	})
}

// profile returns the one that was asked for, if any.
func (f *Flags) profile() string {
	sandboxs := &Flags{items: cmp.Or(f, &Flags{}).beneath}
	return cmp.Or(f.text(keyProfile), os.Getenv("ASB_PROFILE"), sandboxs.text(keyProfile))
}

// text returns the last value that the flags give a key, unchecked.
func (f *Flags) text(key string) (text string) {
	for _, it := range cmp.Or(f, &Flags{}).items {
		if it.key == key {
			text = it.text
		}
	}
	return text
}

type flagValue struct {
	flags *Flags
	key   string
	flag
}

func (v flagValue) Set(text string) (err error) {
	it := item{key: v.key, text: text, origin: Origin{Layer: LayerFlag, Source: "--" + v.name}}
	if v.convert != nil {
		it, err = v.convert(it)
	}
	v.flags.items = append(v.flags.items, it)
	v.flags.names = append(v.flags.names, v.name)
	return err
}

func (v flagValue) Type() string {
	if v.toggle {
		return "bool"
	}
	return "string"
}

func (v flagValue) IsBoolFlag() bool { return v.toggle }

func (v flagValue) String() string {
	if v.toggle {
		return "false"
	}
	return ""
}

func hostEntry(it item) (item, error) {
	i := strings.IndexAny(it.text, ":=")
	if i < 0 {
		return it, errors.New("expected NAME:IP")
	}
	it.name, it.text = it.text[:i], it.text[i+1:]
	return it, nil
}

func envEntry(it item) (item, error) {
	if name, value, ok := strings.Cut(it.text, "="); ok {
		it.key, it.name, it.text = keyEnvSet, name, value
	}
	return it, nil
}

func secretEntry(it item) (item, error) {
	name, host, ok := strings.Cut(it.text, "@")
	if !ok {
		return it, errors.New("expected NAME@HOST")
	}
	it.fields = map[string][]string{"env": {name}, "hosts": {host}}
	return it, nil
}

func readOnlyShare(it item) (item, error) {
	it.fields = map[string][]string{"path": {it.text}}
	return it, nil
}

// networkVariable can turn the network off, but not on: a mode left in a shell's profile should
// not undo a project's enabled: false.
func networkVariable(it item) (item, error) {
	word, err := choice("none", plan.ModeTransparent, plan.ModeProxy).parse(it)
	if word == "none" {
		it.key, it.text = "network.enabled", "false"
	}
	return it, err
}

// words returns the items of a default or a variable, in which commas or spaces divide a list.
func (k key) words(text string, origin Origin) (items []item) {
	texts := []string{text}
	if k.shape != scalar || text == "" {
		texts = strings.FieldsFunc(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	}
	for _, text := range texts {
		items = append(items, item{key: k.name, text: text, origin: origin})
	}
	return items
}

func (t table) defaults(longLived bool) (items []item) {
	for _, k := range t {
		if longLived {
			k.def = cmp.Or(k.startDef, k.def)
		}
		items = append(items, k.words(k.def, Origin{Layer: LayerDefault})...)
	}
	return items
}

func (t table) variables() (items []item, err error) {
	for _, k := range t {
		for _, it := range k.words(os.Getenv(k.variable), Origin{Layer: LayerVariable, Source: k.variable}) {
			if k.fromVar != nil {
				if it, err = k.fromVar(it); err != nil {
					return nil, it.origin.errorf("%w", err)
				}
			}
			items = append(items, it)
		}
	}
	return items, nil
}
