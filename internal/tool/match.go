package tool

import (
	"path"
	"slices"
	"strings"

	agents "asb/internal/agent/known"
	"asb/internal/rule"
	"asb/internal/tool/known"
)

// A Fit says how well a command fits a rule such as "npm run dev".
type Fit int

// The fits, from the worst.
const (
	NoFit   Fit = iota
	Near        // another command, for which the user may take the rule: pnpm dev, npm run dev:api
	Maybe       // it starts the rule's command among others, or perhaps another script of that name
	Same        // the rule's command, in any spelling and with any further arguments
	Literal     // the same, as the rule spells it
)

const (
	maxLauncherWords = 32
	scriptRunners    = "npm pnpm yarn bun"
	// With these, a script's name means another package's script, or another program runs it.
	otherScript = `-C --prefix -w --workspace --workspaces -ws --dir -F --filter --filter-prod -r --recursive --cwd
		--script-shell`
	// With these, a launcher takes the program from elsewhere.
	otherSource = "-p --package -w --with* --from --spec -C --chdir --cd --cwd --directory --project"
)

// Match guarantees that a command is Same or Literal only if it starts nothing but what the rule names,
// and at least Maybe if asb can see that it starts that at all.
func Match(r rule.Command, argv []string, all agents.Set) Fit {
	if len(argv) == 0 {
		return NoFit
	}
	if sole, ok := rule.SoleCommand(argv); ok && !slices.Equal(r.Words(), argv) {
		argv = sole
	}
	wanted := spell(r.Words(), all)
	fit := wanted.fit(spell(argv, all))
	if policy, _ := rule.NewCommandPolicy([]string{r.String()}, nil); policy.Admit(argv) == nil {
		if started := rule.MayStart(argv); len(started) > 1 || fit > Near {
			return Literal
		}
	}
	for _, started := range rule.MayStart(argv)[1:] {
		fit = max(fit, min(Maybe, wanted.fit(spell(started, all))))
	}
	return fit
}

// A spelling is the ways to write one command.
type spelling struct {
	Command
	forms   [][]string // as typed, then less each launcher, and last in the usual words
	options []string   // those that choose where the program or the script comes from
}

func spell(argv []string, all agents.Set) spelling {
	s := spelling{Command: Recognise(argv, all)}
	s.forms = [][]string{argv}
	at := 0
	for i := 1; i < min(len(argv), maxLauncherWords); i++ {
		rest := Recognise(argv[i:], all)
		if withoutVersion(rest.Program) == s.Program && rest.Verb == s.Verb && slices.Equal(rest.Args, s.Args) {
			s.forms, at = append(s.forms, argv[i:]), i
		}
	}
	s.options = optionsAmong(otherSource, argv[:at])
	usual := []string{s.Program}
	if _, program := known.ProgramNamed(s.Program); program == nil && s.Agent == "" {
		usual[0] = withoutVersion(argv[at]) // which keeps a script's directory
	}
	verb := strings.Fields(s.Verb)
	if s.runsScript() {
		own, _ := cutArgs(s.Args)
		s.options = append(s.options, optionsAmong(otherScript, own)...)
		if s.Verb != "run" {
			verb = slices.Insert(verb, 0, "run")
		}
	}
	s.forms = append(s.forms, slices.Concat(usual, verb, s.Args))
	return s
}

// runsScript reports whether the command is npm run X under any of its spellings, such as npm test or pnpm X.
func (c Command) runsScript() bool {
	if c.Kind == Install || !listed(scriptRunners, c.Program) {
		return false
	}
	if c.Verb == "" {
		return c.Program != "npm" && len(c.Args) > 0
	}
	return c.Verb == "run" || (c.Program != "bun" && listed("test start stop restart", c.Verb))
}

func optionsAmong(options string, args []string) (found []string) {
	for _, arg := range args {
		if name, _, _ := strings.Cut(arg, "="); listed(options, name) {
			found = append(found, name)
		}
	}
	return found
}

// cutArgs divides a program's own arguments from those that it passes on.
func cutArgs(args []string) (own, passed []string) {
	if i := slices.Index(args, "--"); i >= 0 {
		return args[:i], args[i:]
	}
	return args, nil
}

// fit takes r for a rule, of which only the typed and the usual words count.
func (r spelling) fit(c spelling) Fit {
	typed, usual := r.forms[0], r.forms[len(r.forms)-1]
	anyInstall := r.Verb == "install" && len(r.Args) == 0 && c.Kind == Install && r.Program == c.Program
	if anyInstall && len(c.options) == 0 {
		return Same
	}
	fits := func(sure bool) bool {
		return slices.ContainsFunc(c.forms, func(form []string) bool {
			return startsWith(form, typed, sure) || startsWith(form, usual, sure)
		})
	}
	unasked := slices.ContainsFunc(c.options, func(option string) bool { return !slices.Contains(r.options, option) })
	switch {
	case !unasked && fits(true):
		return Same
	case anyInstall || fits(false):
		return Maybe
	case r.near(c):
		return Near
	}
	return NoFit
}

// near reports whether c is r under another package manager, or a script whose name starts as r's does.
func (r spelling) near(c spelling) bool {
	if !listed(scriptRunners, r.Program) || !listed(scriptRunners, c.Program) {
		return false
	}
	if !r.runsScript() {
		return r.Verb == "install" && len(r.Args) == 0 && c.Kind == Install
	}
	words := slices.Clone(r.forms[len(r.forms)-1])
	words[0] = c.Program
	words[len(words)-1] += "*"
	return len(words) > 2 && startsWith(c.forms[len(c.forms)-1], words, false)
}

// startsWith reports whether argv has the rule's program, its options anywhere, and its other words first. If it
// has to be sure, only options that take no value may come between those.
func startsWith(argv, words []string, sure bool) bool {
	if !sameProgram(words[0], argv[0], sure) {
		return false
	}
	args := slices.Clone(argv[1:])
	var operands []string
	for _, word := range words[1:] {
		if !isOption(word) {
			operands = append(operands, word)
			continue
		}
		i := slices.IndexFunc(args, func(arg string) bool { return rule.MatchesWord(word, arg) })
		if i < 0 {
			return false
		}
		args = slices.Delete(args, i, i+1)
	}
	var switches string
	if _, program := known.ProgramNamed(path.Base(argv[0])); program != nil {
		switches = program.Switches
	}
	// reached[i] says that the operands so far can end just before args[i].
	reached := make([]bool, len(args)+1)
	reached[0] = true
	for _, operand := range operands {
		next := make([]bool, len(reached))
		for i, arg := range args {
			mayBeValue := i > 0 && isOption(args[i-1])
			passed := listed(switches, arg) || (!sure && (isOption(arg) || mayBeValue))
			reached[i+1] = reached[i+1] || (reached[i] && (passed || operand == "*"))
			next[i+1] = reached[i] && rule.MatchesWord(operand, arg)
		}
		if operand != "*" { // which stands for any number of words
			reached = next
		}
	}
	return slices.Contains(reached, true)
}

// sameProgram is sure of a program in any directory of programs, and of a script only by its own path.
func sameProgram(pattern, word string, sure bool) bool {
	if rule.MatchesWord(path.Clean(pattern), path.Clean(word)) {
		return true
	}
	installed := !strings.Contains(pattern, "/") && listed("bin .bin sbin shims", path.Base(path.Dir(word)))
	return (installed || !sure) && rule.MatchesWord(path.Base(pattern), path.Base(word))
}
