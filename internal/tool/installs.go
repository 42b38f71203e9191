package tool

import (
	"path"
	"slices"
	"strings"
)

// maxWords bounds the search for a verb, whose time would otherwise depend on the command.
const maxWords = 24

// Installer returns the toolchain whose install argv is.
//
// In Installs, a command is a program and its verbs. Each word is a list of patterns, separated by
// "|". A last word "." means that no operand follows, and "..." that another command does.
func Installer(argv []string) (Toolchain, bool) {
	return installer(argv[:min(len(argv), maxWords)], 0)
}

func installer(argv []string, depth int) (Toolchain, bool) {
	const deepest = 3 // as in mise exec -- corepack pnpm
	if len(argv) == 0 || depth > deepest {
		return Toolchain{}, false
	}
	program, _, _ := strings.Cut(path.Base(argv[0]), "@") // pnpm@9
	for _, t := range All() {
		for command := range strings.SplitSeq(t.Installs, ",") {
			words := strings.Fields(command)
			if len(words) == 0 || !fits(words[0], program) {
				continue
			}
			if owner, found := t.continues(words[1:], argv[1:], depth); found {
				return owner, true
			}
		}
	}
	return Toolchain{}, false
}

// continues reports whether args have the verbs. Options may stand anywhere. The word after one
// may be its value, unless it is a verb that runs or publishes: in doubt, it is an install.
func (t Toolchain) continues(verbs, args []string, depth int) (Toolchain, bool) {
	if len(verbs) == 0 {
		return t, true
	}
	option := ""
	for i, arg := range args {
		owner, found := t, false
		switch {
		case slices.Contains(strings.Fields(t.Valued), option):
			option = ""
			continue
		case verbs[0] == "...":
			owner, found = installer(args[i:], depth+1)
		case verbs[0] != "." && fits(verbs[0], arg):
			owner, found = t.continues(verbs[1:], args[i+1:], depth)
		}
		switch {
		case found:
			return owner, true
		case strings.HasPrefix(arg, "-"), strings.HasPrefix(arg, "+"): // cargo +nightly
			option = arg
		case option == "", strings.Contains(option, "="), verbs[0] == ".", fits("run|run-script|exec|publish", arg):
			return t, false
		default:
			option = ""
		}
	}
	return t, verbs[0] == "."
}

func fits(patterns, word string) bool {
	return slices.ContainsFunc(strings.Split(patterns, "|"), func(pattern string) bool {
		matches, _ := path.Match(pattern, path.Base(word)) // a test checks the patterns
		return matches
	})
}
