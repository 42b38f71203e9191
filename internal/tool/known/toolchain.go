// Package known is the table of languages, package managers and version managers. It is data, and does
// no I/O. To add one, add a row.
package known

import (
	"path"
	"slices"
	"strings"

	"asb/internal/lend/autoload"
)

// Prefix is where, in the private home, installs go whose usual place is read-only.
const Prefix = ".asb/tools"

// The settings that hold logins for the repositories which build files name.
const (
	MavenSettings    = ".m2/settings.xml"
	GradleProperties = ".gradle/gradle.properties"
)

// A Toolchain is one family of tools. Paths are relative to the home, unless they are absolute. A
// list in a string is separated by spaces, and names of variables may have * as a wildcard.
type Toolchain struct {
	Name        string
	Programs    []Program
	Roots       []Root
	Markers     string // what tells that the directory above a bin on PATH is one of its installations
	Beside      string // its settings in such an installation, which are hidden
	Dotenv      string // files in any tool's directory that are hidden, with a notice, if they hold credentials
	Loose       string // the same, in a directory on PATH
	Activation  string // files that set an installation's variables; shown without their credentials
	Bins        string // where it installs programs; added to the end of PATH
	Settings    []Settings
	Credentials string // files that stay hidden under a shared parent
	Hosts       string // its part of the packages preset
	Downloads   string // more of that: hosts that take no upload, whose TLS asb ends only under a strict limit
	Buckets     string // its paths on shared storage hosts, as host/path/; only downloads from them are allowed
	Caches      string // places in the home that one run, or one install, leaves to the next
	Keychain    bool   // on macOS it trusts no certificate but the keychain's, so asb cannot see its requests

	Variables       string // passed as they are
	PublicVariables string // passed too: a bundler puts them in what it ships
	HostVariables   string // passed too, but they describe the host's system, and so not an image
	OutputVariables string // say where it writes, so they are passed only where the command can
	MirrorVariables string // name mirrors, which are allowed; passed without credentials
	BundleVariables string // name a file of trusted certificates
	RootsVariables  string // name a file of certificates that only it trusts; the guardian does too
	JavaOptions     string // hold options for a Java virtual machine
	Overrides       []Override

	Manifests string // the files that make a directory one of its packages
	Lockfiles string // the other files in which an install records what it chose
	Loaders   string // what else an install fills, as the end of a path, with * as a wildcard

	Dependencies []Dependencies
	Runs         string         // files of a project that some of its commands run, named as in an autoload.Row
	Autoloads    []autoload.Row // those that any of them loads
}

// A Root is where a version manager or an installer keeps programs. It is shown read-only: whole, by
// its Parts, or piece by piece.
type Root struct {
	Name  string
	Env   string // moves it
	Paths string
	Parts string // what to show of it; empty for all
	Hide  string // credentials and caches in it; a part of a path may have a *

	// Where it lies in the home, the sandbox has a root of its own, which takes installs. These are the
	// pieces of the host's that appear in it. A * does not match a leading dot.
	Versions string // what it has installed; what the host removes goes inside too
	Pieces   string // the manager itself, and its settings
	Shims    string // a directory on PATH that it writes; changes last as long as the sandbox
	Cache    bool   // the tool can fill it by itself, so it is shown piece by piece or not at all
}

// An Override is a variable that asb sets.
type Override struct {
	Name       string
	Value      string // may start with {home} or {project}
	IfReadOnly string // it is set only if one of these is read-only inside
	LinuxOnly  bool
	Default    bool   // it is set only if the sandbox would have no such variable
	AddTo      string // the search path that the user's own value then joins
	Reason     string // as `asb why` gives it
}

// installTo sends installs to a directory under Prefix, if their usual place is read-only.
func installTo(dir, variable, usual string) Override {
	return Override{
		Name: variable, Value: path.Join("{home}", Prefix, dir), IfReadOnly: usual,
		Reason: "asb sets it, since the usual place for installs is read-only",
	}
}

// Format says how a settings file is read and rewritten.
type Format int

// The formats.
const (
	Verbatim Format = iota // holds no credentials
	Npmrc
	Yarnrc // Yarn 1's
	YAML   // Yarn's and pnpm's
	Bunfig
	PipConf
	Condarc
	BundleConfig
	TOML
	CargoTOML
	TOMLTables // Only names whole tables, which hold no mirrors
	KeyValue
	MavenXML
	Properties // Gradle's
	Tokens     // not carried in: another file's format takes credentials from it
)

// ForNpm reports whether the mirrors in such a file are npm registries, whose tokens an npmrc may hold.
func (f Format) ForNpm() bool { return f == Npmrc || f == Yarnrc || f == YAML || f == Bunfig }

// Settings is a file of the user's that is carried into the private home, less its credentials.
// In its lists of dotted keys, * is any one name and a leading ** any tables.
type Settings struct {
	Path       string   // where the tool looks for it inside
	DarwinPath string   // where it does on macOS, if that is elsewhere
	From       []Source // the first that exists counts; none means Path, or DarwinPath
	Above      string   // the name under which the tool also reads it in the directories above a project
	Format     Format
	Merges     bool   // all of From count, and a later one wins
	Only       string // for a file in which any other key may be a credential, those that are carried
	Own        string // keys that are left out: logins, proxies, and places that the sandbox has its own of
	Trusts     string // keys that name certificates, which go into the sandbox's bundle instead
	Reads      string // keys that name a directory or a relative path, which comes into view as any named file does
	Mirrors    string // keys that name mirrors
	Tokens     string // the Path of the file that holds its tokens
	Append     string // asb's own lines
	Store      bool   // asb says in it where pnpm's store is

	Restrictions string // keys with which the user limits what is installed or run; never dropped in silence
	Variables    string // the prefixes, in capitals, under which variables set those keys
}

// Restricted returns the restrictions that the text of such a file mentions. It need not be valid.
func (s Settings) Restricted(text string) (keys []string) {
	for key := range strings.FieldsSeq(s.Restrictions) {
		name := key[strings.LastIndexByte(key, '.')+1:]
		if strings.Contains(text, name) && !slices.Contains(keys, name) {
			keys = append(keys, name)
		}
	}
	return keys
}

// A Source is a place where the host may have a settings file.
type Source struct {
	Env     string // names the file, or the directory of Path; or
	Program string // Path is relative to this program on PATH; or
	Path    string
	Unless  string // a variable under which the tool does not read it
	Active  bool   // Env names an active environment, and so passes as it is
}

// Dependencies is a name of directories that a tool fills.
type Dependencies struct {
	Name      string
	Installed bool   // holds nothing of the user's, so not even deny_read's patterns are searched for in it
	Ignored   bool   // a review ignores it, unless the project's own rules say otherwise
	Mixed     bool   // it also holds what the project keeps in git and the host runs, so the survey reads all of it
	Marks     string // it is known to be one only if it holds one of these; without any, its name is enough
	State     string // the files in it by which a manager knows that an install is complete
}

// Named returns the toolchain of that name, or an empty one.
func Named(name string) Toolchain {
	for _, t := range All() {
		if t.Name == name {
			return t
		}
	}
	return Toolchain{}
}

// Manifests returns the names of the files that make a directory a package.
func Manifests() []string { return Words(func(t Toolchain) string { return t.Manifests }) }

// Words returns one of the lists, of every toolchain.
func Words(list func(Toolchain) string) []string {
	var words []string
	for _, t := range All() {
		words = append(words, strings.Fields(list(t))...)
	}
	return words
}

// Restricts reports whether a variable sets one of the restrictions of a tool's settings.
func Restricts(variable string) bool {
	variable = strings.ToUpper(variable)
	bare := func(key string) string { return strings.NewReplacer("-", "", "_", "", ".", "").Replace(key) }
	for _, t := range All() {
		for _, file := range t.Settings {
			for prefix := range strings.FieldsSeq(file.Variables) {
				key, ok := strings.CutPrefix(variable, prefix)
				if ok && slices.Contains(strings.Fields(bare(strings.ToUpper(file.Restrictions))), bare(key)) {
					return true
				}
			}
		}
	}
	return false
}

// BundleVariables name a file of trusted certificates. asb points them all at its own bundle.
func BundleVariables() []string { return Words(func(t Toolchain) string { return t.BundleVariables }) }

// CAVariables name trusted certificates, in a file or a directory.
func CAVariables() []string {
	return append(BundleVariables(), "SSL_CERT_DIR")
}

// DependencyDirs returns the names of the dependency directories for which match holds. They go by
// name alone: a marker file could be planted to end a search.
func DependencyDirs(match func(Dependencies) bool) []string {
	var names []string
	for _, t := range All() {
		for _, d := range t.Dependencies {
			if match == nil || match(d) {
				names = append(names, d.Name)
			}
		}
	}
	return names
}
