package rule

import (
	"path"
	"slices"
	"strings"
)

// A signature is a blocked rule, taken apart so that other spellings of the command match too.
type signature struct {
	rule     string
	program  string
	options  []string
	operands []string
}

// longestCluster tells -rf, which is two options, from find's -delete, which is one.
const longestCluster = 3

func newSignature(rule string, words []string) signature {
	s := signature{rule: rule, program: path.Base(words[0])}
	for _, word := range words[1:] {
		switch {
		case !isOption(word):
			s.operands = append(s.operands, word)
		case word[1] == '-' || len(word) > 1+longestCluster:
			s.options = append(s.options, canonical(s.program, word))
		default:
			s.options = append(s.options, letters(s.program, word)...)
		}
	}
	return s
}

func (s signature) matches(argv []string) bool {
	if len(argv) == 0 || path.Base(argv[0]) != s.program {
		return false
	}
	var options []string
	wanted, onTrack, mayBeValue, ended := s.operands, true, false, false
	for _, arg := range argv[1:] {
		switch {
		case !ended && isOption(arg):
			ended = arg == "--"
			options = append(options, spellings(s.program, arg)...)
			mayBeValue = !ended && mayTakeValue(s.program, arg)
			continue
		case len(wanted) == 0:
		case isPath(wanted[0]): // a path counts in any place
			if path.Clean(arg) == path.Clean(wanted[0]) {
				wanted = wanted[1:]
			}
		case onTrack && arg == wanted[0]:
			wanted = wanted[1:]
		case !mayBeValue: // another subcommand: "git stash push" is not "git push"
			onTrack = false
		}
		mayBeValue = false
	}
	return len(wanted) == 0 &&
		!slices.ContainsFunc(s.options, func(o string) bool { return !slices.Contains(options, o) })
}

func isOption(arg string) bool { return len(arg) > 1 && arg[0] == '-' }

func isPath(arg string) bool { return arg == "." || arg == ".." || strings.Contains(arg, "/") }

// spellings returns every option that arg may stand for.
func spellings(program, arg string) []string {
	name, _, _ := strings.Cut(arg, "=")
	all := []string{canonical(program, arg), canonical(program, name)}
	if arg[1] != '-' {
		all = append(all, letters(program, name)...)
	}
	return all
}

func letters(program, cluster string) []string {
	var options []string
	for _, letter := range cluster[1:] {
		options = append(options, canonical(program, "-"+string(letter)))
	}
	return options
}

// canonical returns one name for the synonyms of the options that destructive commands take.
func canonical(program, option string) string {
	switch program + " " + option {
	case "rm -R", "rm --recursive":
		return "-r"
	case "rm --force", "git --force":
		return "-f"
	case "chmod --recursive", "chown --recursive":
		return "-R"
	}
	return option
}

// mayTakeValue reports whether the word after option may belong to it. Only git's are known.
func mayTakeValue(program, option string) bool {
	if program == "git" {
		return slices.Contains([]string{"-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env"}, option)
	}
	return !strings.Contains(option, "=")
}
