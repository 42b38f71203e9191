package known

import (
	"path"
	"strings"
)

// A Program is what one command of a toolchain does, verb by verb.
//
// Each list of verbs is separated by commas. A verb is one or more words, and a word is its
// spellings with "|" between them, the usual one first. A spelling may have * as a wildcard. A word
// that starts with "-" is an option that must be given, anywhere. The longest verb that fits counts.
type Program struct {
	Names    string // as it is started, the usual name first; with * as a wildcard
	PartOf   string // the program with which it comes, and whose settings it has
	Family   string // the commands of other rows that come with it, and that its shim covers
	Registry string // where it is the package of its name, and where a fetcher's or an interpreter's packages are

	Valued      string // its options that take the next word
	Switches    string // those that do not, and that people put before a verb
	Abbreviates bool   // it takes the start of a verb for the verb, so Others has to list all the rest
	Bare        string // the verb that it means when it is given none

	Resolves string // installs that may choose new versions
	Installs string // the other installs
	Reports  string // those of them whose status 1 tells of a finding, such as an advisory, and not of half a job
	Globals  string // installs for the user, and not for the project
	Global   string // options that make any install one for the user
	Fetches  string // fetch a package and run it
	Sends    string // exist to upload
	Logins   string // log in or out
	Accounts string // change the user's settings, or link for the user
	Local    string // options with which those, and an install, change only the project
	Upkeep   string // work on the caches of its installs
	Lists    string // only show what is installed for the user
	Others   string

	// The command that follows these verbs is what counts. "..." is a program that needs no verb for it.
	Launches    string
	FetchesNext string // the same, but that command may first be fetched
	Interprets  bool   // what it launches is a file, or a module after -m
	Before      string // patterns of the operands that come before the command
	Inline      string // options whose value is run in place of a command
	Brings      string // options that fetch other packages than the command's own

	// What its installs and fetches leave in the home for other commands. A place is relative to the home, or
	// starts with a variable of the sandbox's. One that ends in "?" counts only if it exists, and one under
	// Library only on macOS. It is a file if its name ends in .json, .toml or .txt.
	Stores      string
	UserStores  string // what a global install leaves there besides
	Linked      string // a cache that is a store too, for a global install and under one of LinkedBy
	LinkedBy    string // settings with which what it installs links to that cache
	Environment string // without this file above its bin directory, "install" and "uninstall" are global

	Ages       []Age
	Unapproved Unapproved
}

// Unapproved says where a manager lists the builds that wait for the user's approval. An install that has
// written such a list is whole, though it ends with status 1.
type Unapproved struct {
	File string // in YAML or JSON, from the top of a package
	Key  string
}

// Name returns the usual one.
func (p *Program) Name() string {
	name, _, _ := strings.Cut(p.Names, " ")
	return name
}

// PnpmStore stands for the place that asb chooses for pnpm's store.
const PnpmStore = "{store}"

// prefixed returns places under Prefix.
func prefixed(names string) string { return strings.Join(under(Prefix, names), " ") + " " }

func under(dir, names string) (paths []string) {
	for name := range strings.FieldsSeq(names) {
		paths = append(paths, path.Join(dir, name))
	}
	return paths
}

// ProgramNamed returns the program that is started by that name, and its toolchain's name. It returns nil for none.
func ProgramNamed(name string) (toolchain string, _ *Program) {
	for _, t := range All() {
		for i, p := range t.Programs {
			for pattern := range strings.FieldsSeq(p.Names) {
				if fits, _ := path.Match(pattern, name); fits { // a test checks the patterns
					return t.Name, &t.Programs[i]
				}
			}
		}
	}
	return "", nil
}

func wrappers() []Program {
	return []Program{
		{Names: "env", Launches: "...", Before: "*=*", Valued: "-u --unset -C --chdir", Switches: "-i -0 -"},
		{Names: "timeout", Launches: "...", Before: "[0-9]*", Valued: "-s --signal -k --kill-after"},
		{Names: "nice", Launches: "...", Valued: "-n --adjustment"},
		{Names: "time", Launches: "...", Valued: "-f --format -o --output", Switches: "-p -v"},
		{Names: "stdbuf", Launches: "...", Valued: "-i -o -e"},
		{Names: "nohup", Launches: "..."},
		{Names: "exec", Launches: "..."},
	}
}

func gitPrograms() []Program {
	return []Program{
		{
			Names:  "git",
			Valued: "-C -c --git-dir --work-tree --namespace --config-env",
			Switches: `-p -P --paginate --no-pager --bare --no-optional-locks --no-replace-objects --literal-pathspecs
				--no-advice`,
			Sends: "push, lfs push, subtree push",
		},
		{Names: "gh", Sends: "*", Logins: "auth login|logout|refresh", Accounts: "config set, alias set|delete"},
		{Names: "glab", Sends: "*", Logins: "auth login|logout", Accounts: "config set, alias set|delete"},
	}
}

func goProgram() Program {
	return Program{
		Names: "go", Valued: "-C",
		Resolves: "get", Installs: "mod download", Globals: "install",
		Fetches: "run *@*", Accounts: "env -w|-u",
		Stores:     "go/pkg $GOPATH/pkg $GOMODCACHE",
		UserStores: "go/bin $GOPATH/bin $GOBIN",
	}
}

func cargo() Program {
	return Program{
		Names:      "cargo",
		Valued:     "-C -Z --color --config",
		Switches:   "+* -q --quiet -v -vv --verbose --locked --offline --frozen",
		Resolves:   "add, update, generate-lockfile",
		Installs:   "fetch, remove|rm",
		Globals:    "install, uninstall",
		Lists:      "install --list",
		Sends:      "publish, yank, owner",
		Logins:     "login, logout",
		Stores:     ".cargo/registry .cargo/git .rustup? $RUSTUP_HOME",
		UserStores: prefixed("bin .crates.toml .crates2.json") + ".cargo/bin .cargo/.crates.toml .cargo/.crates2.json",
	}
}

func rubyPrograms() []Program {
	return []Program{
		{
			Names:       "bundle bundler bundle[23]* bundler[23]*",
			Registry:    "gems",
			Valued:      "--jobs -j --retry -r --path --gemfile --with --without",
			Switches:    "_*_ --verbose -V --no-color",
			Abbreviates: true,
			Bare:        "install",
			Resolves:    "install|i, add, update, lock",
			Installs:    "cache|package|pack, remove, pristine",
			Accounts:    "config set|unset",
			Local:       "--local",
			Launches:    "exec|e|ex|exe",
			Stores:      "$GEM_HOME",
			Others: `binstubs, check|c, clean, config, console, doctor, env, fund, gem, help, info, init, inject, issue,
				licenses, list|ls, open, outdated, platform, plugin, show, version, viz`,
		},
		{
			Names:       "gem gem[23]*",
			Registry:    "gems",
			Valued:      "--config-file -C",
			Abbreviates: true,
			Globals:     "install|i, update, uninstall, pristine",
			Fetches:     "exec",
			Sends:       "push, yank, owner",
			Logins:      "signin|login, signout|logout",
			Accounts:    "sources -a|--add|-r|--remove",
			Stores:      "$GEM_HOME",
			UserStores:  ".local/share/gem/ruby .gem/ruby?",
			Others: `build, cert, check, cleanup, contents, dependency, environment, fetch, generate_index, help, info,
				list, lock, mirror, open, outdated, query, rdoc, rebuild, search, server, sources, specification, stale,
				unpack, which`,
		},
		{
			Names: "ruby ruby[23]*", Registry: "gems", Launches: "...", Interprets: true,
			Valued: "-I -r -C", Switches: "-S", Inline: "-e",
		},
	}
}

func phpPrograms() []Program {
	return []Program{
		{
			Names:       "composer composer.phar",
			Registry:    "packagist",
			Valued:      "-d --working-dir",
			Switches:    "-n --no-interaction -q --quiet -v -vv -vvv --ansi --no-ansi --no-plugins --no-scripts",
			Abbreviates: true,
			Resolves:    "install|i, update|u|upgrade, require|r",
			Installs:    "remove|rm|uninstall, reinstall",
			Globals:     "global require|r|req|update|u|upgrade|install|i|remove|rm",
			Fetches:     "create-project",
			Accounts:    "config -g|--global * *",
			Upkeep:      "clear-cache|clearcache|cc",
			UserStores:  ".config/composer .composer?",
			Others: `about, archive, audit, browse|home, bump, check-platform-reqs,
				completion, config, depends|why, diagnose, dump-autoload|dumpautoload, exec, fund, global, help, init,
				licenses, list, outdated, prohibits|why-not, run-script|run, search, self-update|selfupdate, show|info,
				status, suggests, validate`,
		},
		{
			Names: "php php[78]*", Registry: "packagist", Launches: "...", Interprets: true,
			Valued: "-d -c", Inline: "-r",
		},
	}
}

func miseProgram() Program {
	return Program{
		Names: "mise", Valued: "-C --cd -E --env -j --jobs",
		Launches: "exec|x", Before: "*@*", Inline: "-c --command",
		Stores: ".local/share/mise/installs $MISE_DATA_DIR/installs",
	}
}
