package rule

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Bounds on the shell text that is parsed, which may come from inside a sandbox.
const (
	maxScript      = 128 << 10 // what Linux allows one argument
	maxShellDepth  = 8
	maxWrapperArgs = 16
)

// A call is one simple command. Words from index known on may expand to anything.
type call struct {
	argv  []string
	known int
}

// simpleCommands returns c itself or, if it is a shell given -c, the commands of its string.
func simpleCommands(c call, depth int) ([]call, error) {
	at := scriptIndex(c.argv)
	switch {
	case at == 0:
		return []call{c}, nil
	case at >= c.known:
		return nil, errors.New("an inner shell's string is not literal")
	case depth == maxShellDepth:
		return nil, fmt.Errorf("shells are nested more than %d deep", maxShellDepth)
	}
	file, err := parseShell(c.argv[at])
	if err != nil {
		return nil, err
	}
	var calls []call
	for node := range syntax.Preorder(file) {
		if expr, ok := node.(*syntax.CallExpr); ok && len(expr.Args) > 0 {
			inner, innerErr := simpleCommands(newCall(c.argv[at], expr), depth+1)
			calls, err = append(calls, inner...), errors.Join(err, innerErr)
		}
	}
	return calls, err
}

// SoleCommand returns the command that argv starts, if it is a shell whose string is one literal command
// and nothing else.
func SoleCommand(argv []string) ([]string, bool) {
	at := scriptIndex(argv)
	if at == 0 {
		return nil, false
	}
	file, err := parseShell(argv[at])
	if err != nil {
		return nil, false
	}
	expr, ok := soleCall(file)
	if !ok || len(expr.Args) == 0 {
		return nil, false
	}
	for _, assign := range expr.Assigns {
		if assign.Value != nil {
			if _, ok := literal(assign.Value.Parts, false); !ok {
				return nil, false
			}
		}
	}
	c := newCall(argv[at], expr)
	return c.argv, c.known == len(c.argv)
}

// soleCall returns the simple command that is all of a script, with no operator or redirection.
func soleCall(file *syntax.File) (*syntax.CallExpr, bool) {
	if len(file.Stmts) != 1 {
		return nil, false
	}
	stmt := file.Stmts[0]
	expr, ok := stmt.Cmd.(*syntax.CallExpr)
	return expr, ok && !stmt.Background && !stmt.Negated && len(stmt.Redirs) == 0
}

// MayStart returns the commands that argv can be seen to start, through shells and wrappers.
func MayStart(argv []string) [][]string {
	var all [][]string
	for _, outer := range unwrap(argv) {
		all = append(all, outer)
		if scriptIndex(outer) == 0 {
			continue
		}
		// What does not parse is left to the watch on each program that starts.
		calls, _ := simpleCommands(call{outer, len(outer)}, 0)
		for _, c := range calls {
			all = append(all, unwrap(c.argv)...)
		}
	}
	return all
}

// unwrap returns argv and, if its program runs another, the tails at which that one may begin.
func unwrap(argv []string) [][]string {
	if len(argv) == 0 {
		return nil
	}
	all := [][]string{argv}
	switch path.Base(argv[0]) {
	case "env", "sudo", "doas", "nohup", "nice", "time", "timeout", "xargs", "exec", "busybox":
		for i := 1; i < min(len(argv), maxWrapperArgs); i++ {
			all = append(all, argv[i:])
			if isProgram(argv[i]) && !isOption(argv[i-1]) {
				return append(all, unwrap(argv[i:])[1:]...)
			}
		}
	}
	return all
}

// isProgram reports whether a wrapper's argument is none of an option, a variable and a duration.
func isProgram(arg string) bool {
	return arg != "" && !isOption(arg) && !strings.Contains(arg, "=") && (arg[0] < '0' || arg[0] > '9')
}

// scriptIndex returns the index of the string that a shell is given with -c, or 0.
func scriptIndex(argv []string) int {
	dir, name := path.Split(argv[0])
	inBin := path.IsAbs(dir) && strings.HasSuffix(dir, "/bin/")
	isShell := slices.Contains([]string{"sh", "bash", "dash", "ash", "ksh", "zsh"}, name) && (dir == "" || inBin)
	if !isShell {
		return 0
	}
	given := false
	for i := 1; i < len(argv); i++ {
		switch arg := argv[i]; {
		case arg == "--rcfile" || arg == "--init-file":
			i++
		case strings.HasPrefix(arg, "--"):
		case isOption(arg) || strings.HasPrefix(arg, "+"):
			hasC := arg[0] == '-' && strings.Contains(arg, "c")
			given = given || hasC
			i += strings.Count(strings.ToLower(arg), "o") // -o pipefail
		case given:
			return i
		default:
			return 0
		}
	}
	return 0
}

func parseShell(script string) (*syntax.File, error) {
	if len(script) > maxScript {
		return nil, fmt.Errorf("it is longer than %d bytes", maxScript)
	}
	return syntax.NewParser().Parse(strings.NewReader(script), "")
}

func newCall(script string, expr *syntax.CallExpr) call {
	c := call{known: len(expr.Args)}
	for i, word := range expr.Args {
		value, ok := literal(word.Parts, false)
		if !ok {
			c.known = min(c.known, i)
			end := min(int(word.End().Offset()), len(script))
			value = script[min(int(word.Pos().Offset()), end):end]
		}
		c.argv = append(c.argv, value)
	}
	return c
}

// literal removes the quotes from a word, and reports false if the shell would substitute in it.
func literal(parts []syntax.WordPart, quoted bool) (string, bool) {
	var b strings.Builder
	for _, part := range parts {
		value, ok := "", false
		switch part := part.(type) {
		case *syntax.Lit:
			value, ok = unescape(part.Value, quoted), quoted || !strings.Contains(part.Value, "{") || part.Value == "{}"
		case *syntax.SglQuoted:
			value, ok = part.Value, !part.Dollar
		case *syntax.DblQuoted:
			value, ok = literal(part.Parts, true)
		}
		if !ok {
			return "", false
		}
		b.WriteString(value)
	}
	return b.String(), true
}

func unescape(s string, quoted bool) string {
	var b strings.Builder
	for i := 0; i < len(s); i++ {
		if s[i] == '\\' && i+1 < len(s) && (!quoted || strings.IndexByte("$`\"\\", s[i+1]) >= 0) {
			i++
		}
		b.WriteByte(s[i])
	}
	return b.String()
}

// splitRule returns the words of a rule, of which there is at least one.
func splitRule(rule string) ([]string, error) {
	file, err := parseShell(rule)
	if err != nil {
		return nil, err
	}
	if len(file.Stmts) == 0 {
		return nil, errors.New("it is empty")
	}
	expr, ok := soleCall(file)
	if !ok || len(expr.Assigns) > 0 {
		return nil, errors.New("a rule is one program with its arguments, with no operators, redirections or variables")
	}
	c := newCall(rule, expr)
	if c.known < len(c.argv) {
		return nil, fmt.Errorf("%s is not literal; quote it, or end the rule with * for any arguments", c.argv[c.known])
	}
	return c.argv, nil
}
