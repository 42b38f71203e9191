package git

import (
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/credential"
)

// DecidedInside reports whether a sandbox has its own answer to one of the user's settings: logins, the way
// to the network, signing, the files that asb copies, and what would outlive the command.
func (e Entry) DecidedInside() bool {
	switch e.Section {
	case "credential", "gpg", "maintenance", "trace2", "sendemail", "imap", "fsmonitor":
		return true
	case "http", "https":
		isTrust := strings.HasPrefix(e.Name, "ssl") || e.Name == "pinnedpubkey"
		isLogin := strings.Contains(e.Name, "cookie") || e.Name == "extraheader"
		return isTrust || isLogin || strings.HasPrefix(e.Name, "proxy")
	}
	return slices.Contains(strings.Fields(`commit.gpgsign tag.gpgsign tag.forcesignannotated user.signingkey
		core.excludesfile core.attributesfile core.askpass core.sshcommand core.gitproxy core.fsmonitor gc.autodetach
		remote.*.proxy lfs.storage`), e.Kind())
}

// Secret says whether an entry is a credential, or holds one.
func (e Entry) Secret() credential.Finding {
	name := e.Name
	if e.Section == "alias" || e.Section == "pretty" { // the user chose that name
		name = ""
	}
	if credential.InURL(e.Subsection) || (e.Section == "url" && credential.InURL(e.Value)) {
		return credential.Password
	}
	_, finding := credential.Variable(name, e.Value)
	return finding
}

// Paths returns the absolute paths of the programs and files that an entry may name, and whether git
// reads a directory there. The directory of hooks is not among them.
func (e Entry) Paths(home string) (paths []string, dir bool) {
	switch {
	case e.DecidedInside(), e.IsHooksPath(), e.Section == "safe", credential.LeadsToOne(e.Name):
	case e.Runs():
		paths = e.Programs("", home)
	default:
		paths = []string{Expand(e.Value, "", home)}
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !filepath.IsAbs(path) }), e.Name == "templatedir"
}
