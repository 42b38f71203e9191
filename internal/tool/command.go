// Package tool is what asb does with its knowledge of toolchains: it recognises commands, and finds the
// user's tools and their settings on the host. The table itself is in the package known.
package tool

import (
	"cmp"
	"path"
	"slices"
	"strings"

	agents "asb/internal/agent/known"
	"asb/internal/rule"
	"asb/internal/tool/known"
)

// Kind says what a command is for.
type Kind int

// The kinds.
const (
	Other       Kind = iota // npm test, make, python x.py
	Install                 // npm i, uv sync, bundle
	FetchAndRun             // npx PKG, pnpm dlx, uvx, npm create
	Send                    // npm publish, git push, gh, twine upload
	Account                 // npm login, npm config set, npm link
	Agent                   // claude, by any path or through npx
)

func (k Kind) String() string {
	return [...]string{"other", "install", "fetch and run", "send", "account", "agent"}[k]
}

// A Command is what an argv was recognised as. The zero value is a command that asb does not know.
type Command struct {
	Kind      Kind
	Toolchain string   // the row of Program, or else of what fetches it or of the install that it holds
	Program   string   // by its usual name if asb knows it, and otherwise as it was typed
	Verb      string   // in its usual spelling, such as "install" or "config set"; empty for a script or a file
	Args      []string // what follows Program, less the words of Verb
	Operands  []string // those of Args that follow Verb, and are neither options nor their values
	Through   []string // the launchers that start Program, the outermost first
	Fetched   string   // for FetchAndRun: all that says which packages it fetches

	Global   bool // an Install for the user, and not for the project
	Resolves bool // an Install that may choose new versions
	Reports  bool // an Install that may end with status 1 after it has done its work
	Login    bool // an Account command that logs in or out
	Upkeep   bool // an Other that works on the caches of installs

	Unapproved known.Unapproved // of an Install

	ListsGlobals bool // an Other that only shows what is installed for the user

	// HoldsInstall is set for an Other that starts an install among other things, as most shell strings do.
	HoldsInstall bool

	Agent string // its name
	At    int    // with Agent: the word of argv that names it, or -1
}

// Installs reports whether the command is an install, or holds one.
func (c Command) Installs() bool { return c.Kind == Install || c.HoldsInstall }

// OwnHome reports whether the command gets a home of its own, apart from that of the project's other commands.
func (c Command) OwnHome() bool {
	return c.Agent == "" && (c.Kind == Install || c.Kind == FetchAndRun || c.Upkeep)
}

// Programs returns the rows of the programs that the command starts, the outermost first.
func (c Command) Programs() (rows []*known.Program) {
	for _, name := range append(slices.Clone(c.Through), c.Program) {
		if _, row := known.ProgramNamed(name); row != nil {
			rows = append(rows, row)
		}
	}
	return rows
}

// As returns the command that the user has declared to be the agent of that name. What installs, sends
// or changes an account keeps its kind.
func (c Command) As(agent string) Command {
	if agent == "" || agent == c.Agent {
		return c
	}
	c.Agent, c.At = agent, -1
	if c.Kind == Other || c.Kind == FetchAndRun {
		c.Kind = Agent
	}
	return c
}

// Recognise says what argv is. It sees through paths, wrappers such as env, launchers such as npx and
// python -m, and options before the verb. It reads nothing but its arguments.
//
// It guarantees that the kinds which are given more (Send, Account and Agent) are never guessed, never
// taken from a shell string, and never given to a package of another name. In doubt it finds an install.
func Recognise(argv []string, all agents.Set) Command {
	return recogniser{agents: all}.command(argv, 0)
}

// Bounds on how deep commands may lie in each other.
const (
	maxLaunchers = 8
	maxShells    = 3
)

// A recogniser knows how the command that it looks at is started.
type recogniser struct {
	agents    agents.Set
	launchers int
	shells    int
	registry  string // that of the fetcher or the interpreter, which starts no program of another
	fetched   bool   // the word is a package's name
	file      bool   // the word is an interpreter's file, whose name says little
}

// command recognises argv, which starts at that index of the whole.
func (r recogniser) command(argv []string, at int) Command {
	if len(argv) == 0 || r.launchers > maxLaunchers {
		return Command{}
	}
	name := r.name(argv[0])
	if a, ok := r.agents.StartedAs(name); ok && !r.file {
		return Command{Kind: Agent, Program: a.Name, Args: argv[1:], Agent: a.Name, At: at}
	}
	toolchain, program := known.ProgramNamed(name)
	if program == nil {
		return r.unknown(argv)
	}
	use := read(program, argv[1:])
	c := use.command()
	c.Toolchain = toolchain
	if use.launches() {
		return r.launched(c, use, at+1)
	}
	ownPackage := r.registry == "" || r.registry == program.Registry
	if !ownPackage || use.guessed {
		return c.narrowed()
	}
	return c
}

// name returns the program or package that a word starts.
func (r recogniser) name(word string) string {
	if r.launchers == 0 {
		return path.Base(word)
	}
	// To a fetcher, someone/claude is a stranger's package, which must not get the keys.
	if !r.fetched || path.IsAbs(word) || strings.HasPrefix(word, "./") {
		word = path.Base(word)
	}
	return withoutVersion(word)
}

// withoutVersion leaves a package whose version is an address as it is: that may be any package.
func withoutVersion(word string) string {
	word, _, _ = strings.Cut(word, "==")
	if i := strings.LastIndexByte(word, '@'); i > 0 && !strings.ContainsAny(word[i:], "/:") {
		return word[:i]
	}
	return word
}

// narrowed takes from a command the kinds that are given more than others.
func (c Command) narrowed() Command {
	if c.Kind == Send || c.Kind == Account || c.Kind == Agent {
		c.Kind, c.Login, c.Agent, c.At = Other, false, "", 0
	}
	return c
}

// launched returns what a launcher starts. The launcher's arguments begin at that index of the whole.
func (r recogniser) launched(launcher Command, use usage, at int) Command {
	next := use.next()
	r.launchers++
	r.registry, r.fetched, r.file = "", launcher.Kind == FetchAndRun, use.program.Interprets && !next.module
	if r.fetched || use.program.Interprets {
		r.registry = use.program.Registry
	}
	inner := r.command(next.argv, at+next.at)
	if next.doubtful && inner.Toolchain == "" && inner.Kind == Other {
		inner.HoldsInstall = inner.HoldsInstall || r.command(skipOptions(next.argv[1:]), 0).Installs()
	}
	if next.brings != nil && inner.Kind != Agent {
		inner = inner.narrowed()
	}
	if inner.Program == "" {
		return launcher
	}
	inner.Through = slices.Insert(inner.Through, 0, launcher.Program)
	if r.fetched && inner.Kind == Other {
		inner.Kind, inner.Toolchain = FetchAndRun, cmp.Or(inner.Toolchain, launcher.Toolchain)
	}
	if r.fetched && inner.Kind == FetchAndRun {
		inner.Fetched = strings.Join(append(next.brings, next.argv[0], inner.Fetched), " ")
	}
	return inner
}

func skipOptions(args []string) []string {
	for len(args) > 0 && isOption(args[0]) {
		args = args[1:]
	}
	return args
}

// unknown recognises a program that is in no table. It may be a shell with a string, or a wrapper
// such as xargs, which gives its command arguments that asb cannot see.
func (r recogniser) unknown(argv []string) Command {
	c := Command{Program: r.name(argv[0]), Args: argv[1:]}
	if r.shells == maxShells {
		return c
	}
	inside := recogniser{shells: r.shells + 1}
	if sole, ok := rule.SoleCommand(argv); ok {
		return inside.command(sole, 0).narrowed()
	}
	for _, started := range rule.MayStart(argv)[1:] {
		if held := inside.command(started, 0); held.Installs() {
			c.HoldsInstall, c.Toolchain = true, held.Toolchain
			break
		}
	}
	return c
}
