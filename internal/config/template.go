package config

import (
	"fmt"
	"os"
	"strings"

	"asb/internal/hint"
)

// Template returns a config that sets nothing, and has every key in a comment.
func Template(layer Layer) string {
	var b strings.Builder
	switch layer {
	case LayerProject:
		b.WriteString("# This project's settings for asb. Whatever widens the sandbox waits for `asb trust`.\n")
	case LayerLocal:
		b.WriteString("# Your settings for asb, in one repository.\n")
	default:
		b.WriteString("# Your settings for asb, in every project.\n")
	}
	b.WriteString("# Uncomment a key to set it. `asb config` prints the settings in force.\n")
	var section string
	for _, k := range described().inFiles() {
		head, _, nested := strings.Cut(k.name, ".")
		indent := "  "
		if !nested {
			indent = ""
		} else if head != section {
			fmt.Fprintf(&b, "\n%s:", head)
		}
		section = head
		fmt.Fprintf(&b, "\n%s## %s\n%[1]s# %[3]s: %s\n", indent, strings.TrimSpace(k.doc+" "+k.remark()),
			lastPart(k.name), k.sample())
	}
	fmt.Fprintf(
		&b,
		"\n## %s\n# profiles: {dev: {commands: [npm run dev], "+
			"filesystem: {allow_read: [.env]}, network: {publish: [5173]}}}\n",
		profilesDoc,
	)
	return b.String()
}

// remark says what the sample does not.
func (k key) remark() (s string) {
	if k.shape == scalar && k.form.enum != nil {
		s = "One of: " + strings.Join(k.form.enum, ", ") + ". "
	}
	switch {
	case k.startDef != "":
		return s + "Default: " + k.def + ", or " + k.startDef + " for `asb start`."
	case k.def != "" && k.example != "":
		return s + "Default: " + k.def + "."
	}
	return s
}

// Create writes the Template as a layer's file, unless something is there, and returns its path.
func Create(s Sources, layer Layer) (string, error) {
	lock, err := s.lock()
	if err != nil {
		return "", err
	}
	defer lock.Close()
	f, err := s.locate(layer)
	if err != nil {
		return "", err
	}
	if _, err := os.Lstat(f.target); err == nil {
		return "", hint.With(fmt.Errorf("%s already exists", f.Path),
			"to print the commented config instead: asb init --dry-run")
	}
	f.Content = []byte(Template(layer))
	return f.Path, f.write(s.State)
}
