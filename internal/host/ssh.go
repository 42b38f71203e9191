package host

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"asb/internal/config"
	"asb/internal/fspath"
	"asb/internal/sandbox/sshagent"
)

// SSHSystemConfig is the file that ssh reads after the user's own.
const SSHSystemConfig = "/etc/ssh/ssh_config"

// SSH is what a sandbox needs of the user's SSH set-up. It holds nothing that runs or is secret.
type SSH struct {
	Agent        string // the socket; empty if there is none
	Options      []SSHOption
	KnownHosts   string
	SystemConfig string
}

// An SSHOption is a line of ssh_config. The Value of an identityfile is the public key itself.
type SSHOption struct{ Keyword, Value string }

func gatherSSH(s config.Settings, getenv func(string) string) SSH {
	if !s.SSH.Agent {
		return SSH{}
	}
	r := sshReader{home: getenv("HOME"), knownHosts: []string{"known_hosts", "known_hosts2"}}
	r.read(r.path("config"), 0)
	facts := SSH{Options: r.options, SystemConfig: sshagent.ReadFile(SSHSystemConfig)}
	for _, name := range r.knownHosts {
		facts.KnownHosts += hostKeyLines(sshagent.ReadFile(r.path(name)))
	}
	if info, err := os.Stat(getenv("SSH_AUTH_SOCK")); err == nil && info.Mode()&fs.ModeSocket != 0 {
		facts.Agent = realOrSame(getenv("SSH_AUTH_SOCK"))
	}
	return facts
}

// An sshReader flattens the user's config, and keeps only what says where and who to connect to.
type sshReader struct {
	home       string
	options    []SSHOption
	knownHosts []string
	block      SSHOption // the Host or Match line in force
	files      int
}

func (r *sshReader) path(name string) string {
	for _, prefix := range []string{"~/", "%d/", "${HOME}/"} {
		if rest, ok := strings.CutPrefix(name, prefix); ok {
			return filepath.Join(r.home, rest)
		}
	}
	return fspath.From(filepath.Join(r.home, ".ssh"), name)
}

func (r *sshReader) read(path string, depth int) {
	r.files++
	if r.files > 256 || depth > 16 {
		return
	}
	for line := range strings.Lines(sshagent.ReadFile(path)) {
		line = strings.TrimSpace(line)
		if i := strings.IndexAny(line, " \t="); i > 0 {
			value, _, _ := strings.Cut(line[i:], " #")
			r.take(SSHOption{strings.ToLower(line[:i]), strings.Trim(value, " \t=")}, depth)
		}
	}
}

func (r *sshReader) take(o SSHOption, depth int) {
	switch o.Keyword {
	case "host", "match":
		r.enter(o)
	case "include":
		r.include(sshWords(o.Value), depth)
	case "userknownhostsfile":
		r.knownHosts = append(r.knownHosts, sshWords(o.Value)...)
	case "identityfile":
		name := strings.TrimSuffix(strings.Trim(o.Value, `"`), ".pub") + ".pub"
		if key := sshagent.PublicKey(strings.Fields(sshagent.ReadFile(r.path(name)))); key != "" {
			r.add(SSHOption{o.Keyword, key})
		}
	case "hostname", "user", "port", "hostkeyalias", "addressfamily", "connecttimeout", "serveraliveinterval",
		"serveralivecountmax", "stricthostkeychecking", "hostkeyalgorithms", "pubkeyacceptedalgorithms",
		"kexalgorithms":
		r.add(o)
	}
}

func (r *sshReader) enter(block SSHOption) {
	r.block = block
	r.add(block)
}

// skipping reports whether the block is a Match that runs a command. All that is in one is left out.
func (r *sshReader) skipping() bool {
	return r.block.Keyword == "match" && strings.Contains(strings.ToLower(r.block.Value), "exec")
}

func (r *sshReader) add(o SSHOption) {
	if o.Value != "" && !r.skipping() {
		r.options = append(r.options, o)
	}
}

func (r *sshReader) include(patterns []string, depth int) {
	if r.skipping() {
		return
	}
	outer := r.block
	if outer.Keyword == "" {
		outer = SSHOption{"host", "*"}
	}
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(r.path(pattern))
		for _, path := range paths {
			r.read(path, depth+1)
			r.enter(outer)
		}
	}
}

// sshWords splits at spaces outside double quotes.
func sshWords(s string) (words []string) {
	for i, part := range strings.Split(s, `"`) {
		if i%2 == 1 {
			words = append(words, part)
		} else {
			words = append(words, strings.Fields(part)...)
		}
	}
	return words
}

// hostKeyLines keeps the host keys of a known_hosts file, so that no other file can pass as one.
func hostKeyLines(content string) string {
	var kept strings.Builder
	for line := range strings.Lines(content) {
		words, lead := strings.Fields(line), 1
		if len(words) > 0 && words[0][0] == '@' {
			lead = 2
		}
		if len(words) > lead && words[0][0] != '#' && sshagent.PublicKey(words[lead:]) != "" {
			kept.WriteString(strings.Join(words[:lead+2], " ") + "\n")
		}
	}
	return kept.String()
}
