package tool

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode"

	"asb/internal/tool/known"
)

// A role is what a verb does: one of the lists of a known.Program.
type role int

const (
	other role = iota
	resolves
	installs
	installsGlobally
	fetches
	fetchesNext
	launches
	sends
	logsIn
	changesAccount
	listsGlobals
	upkeep
)

func (r role) installs() bool { return r == resolves || r == installs || r == installsGlobally }

// noVerb is the verb of a program that needs none.
const noVerb = "..."

// A verb is one entry of those lists. Each word holds its spellings.
type verb struct {
	role  role
	words []string
}

// verbsOf returns the installs first, so that they win where nothing else decides.
func verbsOf(p *known.Program) (verbs []verb) {
	for _, list := range []struct {
		role  role
		verbs string
	}{
		{resolves, p.Resolves}, {installs, p.Installs}, {installsGlobally, p.Globals}, {fetches, p.Fetches},
		{fetchesNext, p.FetchesNext}, {launches, p.Launches}, {logsIn, p.Logins}, {changesAccount, p.Accounts},
		{sends, p.Sends}, {listsGlobals, p.Lists}, {upkeep, p.Upkeep}, {other, p.Others},
	} {
		for _, words := range entries(list.verbs) {
			verbs = append(verbs, verb{list.role, words})
		}
	}
	return verbs
}

// entries returns the words of each entry in a list of verbs.
func entries(list string) (all [][]string) {
	for entry := range strings.SplitSeq(list, ",") {
		if words := strings.Fields(entry); len(words) > 0 {
			all = append(all, words)
		}
	}
	return all
}

// A usage is a program's arguments, read by its row.
type usage struct {
	program  *known.Program
	args     []string
	options  []string // each by its name, and also as NAME=VALUE if it has one
	operands []operand

	role    role
	verb    []string // in its usual spelling
	taken   []int    // the indexes in args of its words
	guessed bool     // a word before it was taken for the value of an option that asb does not know
}

// An operand is an argument that is neither an option nor known to be the value of one.
type operand struct {
	at       int
	doubtful bool // it follows an option that asb does not know, and may be its value
}

// read finds the verb in a program's arguments.
func read(p *known.Program, args []string) usage {
	u := usage{program: p, args: args}
	u.split()
	verbs := verbsOf(p)
	for i, first := range u.operands {
		if u.choose(verbs, u.spelling(verbs, args[first.at]), u.operands[i:]) {
			u.guessed = i > 0
			return u
		}
		if !first.doubtful {
			break
		}
	}
	if len(u.operands) == 0 && p.Bare != "" && !u.has("-h --help -v --version") {
		u.role, u.verb = resolves, []string{p.Bare}
	}
	if i := slices.IndexFunc(verbs, func(v verb) bool { return v.words[0] == noVerb }); i >= 0 {
		u.role = verbs[i].role
	}
	return u
}

// split tells options from operands, as far as "--".
func (u *usage) split() {
	doubtful := false
	for i := 0; i < len(u.args) && u.args[i] != "--"; i++ {
		arg := u.args[i]
		name, _, hasValue := strings.Cut(arg, "=")
		switch {
		case listed(u.program.Valued, arg) && i+1 < len(u.args):
			i++
			u.options = append(u.options, arg, arg+"="+u.args[i])
			doubtful = false
		case isOption(arg):
			u.options = append(append(u.options, arg), cluster(name)...)
			doubtful = !hasValue && !listed(u.program.Switches, arg)
		case len(u.operands) == 0 && listed(u.program.Switches, arg): // cargo +nightly, pnpm recursive
			doubtful = false
		default:
			u.operands = append(u.operands, operand{i, doubtful})
			doubtful = false
		}
	}
}

// cluster returns the options that one such as -gD may stand for.
func cluster(option string) (options []string) {
	const longest = len("-abc")
	if len(option) <= longest && !strings.HasPrefix(option, "--") {
		for _, letter := range option[1:] {
			options = append(options, "-"+string(letter))
		}
	}
	return options
}

// spelling returns the first word of a verb for an abbreviation of it, and any other word as it is.
// What is short for several verbs here may be short for one in another version, so it counts as an
// install if it could be one, and otherwise as no verb.
func (u *usage) spelling(verbs []verb, word string) string {
	if !u.program.Abbreviates || word == "" {
		return word
	}
	word = hyphenated(word)
	var longer []verb
	for _, v := range verbs {
		spellings := strings.Split(v.words[0], "|")
		if slices.Contains(spellings, word) {
			return word
		}
		if slices.ContainsFunc(spellings, func(s string) bool { return strings.HasPrefix(s, word) }) {
			longer = append(longer, v)
		}
	}
	if longer == nil {
		return word
	}
	first := longer[0] // an install, if there is one
	ambiguous := slices.ContainsFunc(longer, func(v verb) bool { return v.words[0] != first.words[0] })
	if ambiguous && !first.role.installs() {
		return word
	}
	spelling, _, _ := strings.Cut(first.words[0], "|")
	return spelling
}

// hyphenated turns installTest into install-test, as npm does.
func hyphenated(word string) string {
	var b strings.Builder
	for _, r := range word {
		if unicode.IsUpper(r) {
			b.WriteByte('-')
		}
		b.WriteRune(unicode.ToLower(r))
	}
	return b.String()
}

// choose takes the longest verb that the operands start with, reading the first as it is given here.
func (u *usage) choose(verbs []verb, first string, operands []operand) bool {
	longest := 0
	for _, v := range verbs {
		if len(v.words) <= longest {
			continue
		}
		if name, taken, ok := u.match(v, first, operands); ok {
			longest, u.role, u.verb, u.taken = len(v.words), v.role, name, taken
		}
	}
	return longest > 0
}

// match returns a verb's name and the indexes of its words, if the operands start with it. A word that
// fits a wildcard is an argument, unless it is the first.
func (u *usage) match(v verb, first string, operands []operand) (name []string, taken []int, ok bool) {
	for i, spellings := range v.words {
		patterns := strings.ReplaceAll(spellings, "|", " ")
		if isOption(spellings) {
			if !u.has(patterns) {
				return nil, nil, false
			}
			continue
		}
		if len(operands) == 0 {
			return nil, nil, false
		}
		at, word := operands[0].at, first
		if i > 0 {
			word = u.args[at]
		}
		operands = operands[1:]
		switch {
		case spellings == noVerb || !listed(patterns, word):
			return nil, nil, false
		case !strings.Contains(spellings, "*") && i == 0:
			name, taken = append(name, strings.Fields(patterns)[0]), append(taken, at)
		case !strings.Contains(spellings, "*") || i == 0:
			name, taken = append(name, word), append(taken, at)
		}
	}
	return name, taken, true
}

// has reports whether one of the options is given.
func (u *usage) has(options string) bool {
	return slices.ContainsFunc(u.options, func(option string) bool { return listed(options, option) })
}

func (u *usage) launches() bool { return u.role == launches || u.role == fetchesNext }

// command returns all of a Command that the program's own row decides.
func (u *usage) command() Command {
	c := Command{Program: u.program.Name(), Verb: strings.Join(u.verb, " ")}
	for i, arg := range u.args {
		if !slices.Contains(u.taken, i) {
			c.Args = append(c.Args, arg)
		}
	}
	for _, o := range u.operands {
		if len(u.taken) > 0 && o.at > u.taken[len(u.taken)-1] {
			c.Operands = append(c.Operands, u.args[o.at])
		}
	}
	switch u.role {
	case resolves, installs, installsGlobally:
		c.Kind, c.Resolves, c.Unapproved = Install, u.role == resolves, u.program.Unapproved
		c.Reports = slices.ContainsFunc(entries(u.program.Reports), func(words []string) bool {
			return slices.Equal(words, u.verb)
		})
		c.Global = u.role == installsGlobally || u.has(u.program.Global)
	case fetches:
		c.Kind, c.Fetched = FetchAndRun, c.Verb+" "+cmp.Or(c.Operands...)
	case fetchesNext: // unless a command follows, which says it better
		c.Kind, c.Fetched = FetchAndRun, strings.Join(u.args, " ")
	case upkeep:
		c.Upkeep = true
	case listsGlobals: // any other option could name a file of the project's, or a program
		const plain = "-g --global --list --json -l --long -p --parseable -a --all --short --depth --depth=[0-9]*"
		c.ListsGlobals = !slices.ContainsFunc(u.options, func(option string) bool { return !listed(plain, option) })
	case sends:
		c.Kind = Send
	case logsIn:
		c.Kind, c.Login = Account, true
	case changesAccount:
		if !u.has(u.program.Local) {
			c.Kind = Account
		}
	}
	return c
}

// A launch is the command that a launcher starts.
type launch struct {
	argv     []string // empty if there is none
	at       int      // where it begins in the launcher's arguments
	doubtful bool     // its first word may be the value of an option
	module   bool     // it follows -m
	brings   []string // the other packages that are fetched with it
}

// next finds the command that follows the verb. Options after its first word are its own.
func (u *usage) next() (l launch) {
	p := u.program
	verbEnd := -1
	if len(u.taken) > 0 {
		verbEnd = u.taken[len(u.taken)-1]
	}
	for ; l.at < len(u.args); l.at++ {
		arg := u.args[l.at]
		name, value, hasValue := strings.Cut(arg, "=")
		if listed(p.Brings, name) && l.at+1 < len(u.args) {
			l.brings = append(l.brings, cmp.Or(value, u.args[l.at+1]))
		}
		switch {
		case l.at <= verbEnd:
		case listed(p.Inline, name):
			return launch{}
		case p.Interprets && strings.HasPrefix(arg, "-m") && arg != "-m": // python -mpip
			l.argv, l.module = slices.Concat([]string{arg[len("-m"):]}, u.args[l.at+1:]), true
			return l
		case listed(p.Valued, arg):
			l.at++
			l.doubtful = false
		case isOption(arg) || listed(p.Switches, arg):
			l.doubtful = !hasValue && arg != "--" && !listed(p.Switches, arg)
			l.module = arg == "-m"
		case !listed(p.Before, arg):
			l.argv = u.args[l.at:]
			return l
		}
	}
	return launch{}
}

func isOption(arg string) bool { return len(arg) > 1 && arg[0] == '-' }

// listed reports whether word fits one of the patterns, in which a * also stands for slashes.
func listed(patterns, word string) bool {
	word = strings.ReplaceAll(word, "/", "\x00")
	for pattern := range strings.FieldsSeq(patterns) {
		if fits, _ := path.Match(pattern, word); fits { // a test checks the patterns
			return true
		}
	}
	return false
}
