package rule

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"asb/internal/hint"
	"asb/internal/text"
)

// A Command is a rule about a program and its arguments, such as "npm test" or "rm -rf".
type Command struct {
	source  string
	words   []string
	anyArgs bool // it ends in *
}

// ParseCommand reads a rule. Its words are split and quoted as in a shell.
func ParseCommand(s string) (Command, error) {
	words, err := splitRule(s)
	if err != nil {
		return Command{}, fmt.Errorf("command rule %q: %w", s, err)
	}
	c := Command{source: strings.TrimSpace(s), words: words}
	if last := len(words) - 1; words[last] == "*" && strings.HasSuffix(c.source, "*") {
		c.words, c.anyArgs = words[:last], true
	}
	if len(c.words) == 0 || c.words[0] == "" {
		return Command{}, fmt.Errorf("command rule %q: it names no program", s)
	}
	return c, nil
}

func (c Command) String() string { return c.source }

// admits reports whether call is the rule's words followed by operands only.
func (c Command) admits(call call) bool {
	n := len(c.words)
	if call.known < n || !slices.Equal(call.argv[:n], c.words) {
		return false
	}
	onlyOperands := call.known == len(call.argv) && !slices.ContainsFunc(call.argv[n:], isOption)
	return c.anyArgs || onlyOperands
}

// A CommandPolicy guards against accidents. It is no boundary: a program can do by itself what a
// blocked one would have done. The zero value admits everything.
type CommandPolicy struct {
	allowed []Command
	blocked []signature
}

// NewCommandPolicy compiles the allowed_commands and blocked_commands settings.
func NewCommandPolicy(allowed, blocked []string) (CommandPolicy, error) {
	var p CommandPolicy
	for i, s := range slices.Concat(allowed, blocked) {
		c, err := ParseCommand(s)
		switch {
		case err != nil:
			return CommandPolicy{}, err
		case i < len(allowed):
			p.allowed = append(p.allowed, c)
		default:
			p.blocked = append(p.blocked, newSignature(c.source, c.words))
		}
	}
	return p, nil
}

// Admit judges the command that asb starts, or each simple command if it is a shell given -c.
func (p CommandPolicy) Admit(argv []string) error {
	if len(argv) == 0 || len(p.allowed)+len(p.blocked) == 0 {
		return nil
	}
	for _, started := range MayStart(argv) {
		if rule, blocked := p.Blocks(started); blocked {
			return hint.With(fmt.Errorf("%s is blocked by the rule %q", text.Command(started), rule),
				"remove it from shell.blocked_commands; asb config shows where it is set")
		}
	}
	if len(p.allowed) == 0 {
		return nil
	}
	calls, err := simpleCommands(call{argv, len(argv)}, 0)
	if err != nil {
		return hint.With(fmt.Errorf("the shell string cannot be checked against shell.allowed_commands: %w", err),
			"start the command without a shell, or put it in a script and allow that")
	}
	for _, call := range calls {
		if !slices.ContainsFunc(p.allowed, func(c Command) bool { return c.admits(call) }) {
			return notAllowed(call)
		}
	}
	return nil
}

func notAllowed(c call) error {
	if c.known == 0 {
		return hint.With(errors.New("shell.allowed_commands cannot admit a program named by "+c.argv[0]),
			"write the program's name out")
	}
	rule := text.Command(c.argv[:c.known])
	if c.known < len(c.argv) {
		rule += " *"
	}
	return hint.With(fmt.Errorf("%s is not in shell.allowed_commands", text.Command(c.argv)),
		"asb allow-command %s", text.Quote(rule))
}

// Blocks returns the blocked rule that one program matches, wherever the program is installed and
// however its options are ordered or grouped.
func (p CommandPolicy) Blocks(argv []string) (rule string, blocked bool) {
	for _, s := range p.blocked {
		if s.matches(argv) {
			return s.rule, true
		}
	}
	return "", false
}

// Destructive returns the kinds of destructive command in argv or in its shell string, each once.
func Destructive(argv []string) []string {
	// Git starts its own steps by this path: a stash resets and cleans, and loses nothing.
	if len(argv) > 0 && strings.HasSuffix(argv[0], "/git-core/git") {
		return nil
	}
	var found []string
	started := MayStart(argv)
	for _, rule := range []string{"rm -rf", "git reset --hard", "git clean -f", "git push --force"} {
		if slices.ContainsFunc(started, newSignature(rule, strings.Fields(rule)).matches) {
			found = append(found, rule)
		}
	}
	return found
}
