package credential

import (
	"path/filepath"
	"slices"
	"strings"
)

// Redacted takes the place of a credential in a command line that is stored.
const Redacted = "[credential]"

// shortestPart is the shortest value that is looked for inside an argument, where a shorter one
// would turn up by chance.
const shortestPart = 8

// Values returns those of the NAME=VALUE pairs' values that are credentials.
func Values(pairs []string) (values []string) {
	for _, pair := range pairs {
		if name, value, _ := strings.Cut(pair, "="); Is(name, value) {
			values = append(values, value)
		}
	}
	return values
}

// Redact returns a command line without the known values, and without all else that Find takes for
// a credential. It leaves argv as it is.
func Redact(argv, known []string) []string {
	if len(argv) == 0 {
		return argv
	}
	words := slices.Clone(argv)
	for i := range words {
		for _, value := range known {
			if len(value) >= shortestPart || (value != "" && i > 0 && words[i] == value) {
				words[i] = strings.ReplaceAll(words[i], value, Redacted)
			}
		}
	}
	redactOptions(words)
	// An option's value is all of the next argument, spaces too.
	for i := 1; i < len(words); i++ {
		option := words[i-1]
		takesOne := strings.HasPrefix(option, "--") && !strings.ContainsAny(option, "= ") && Named(option)
		if takesOne && len(Find(option+" "+words[i])) > 0 {
			words[i] = Redacted
		}
	}
	line := strings.Join(words, "\x00")
	for _, span := range slices.Backward(Find(line)) {
		end := span.End
		if i := strings.IndexByte(line[span.Start:end], 0); i >= 0 {
			end = span.Start + i // a key's span has no end of its own
		}
		line = line[:span.Start] + Redacted + line[end:]
	}
	return strings.Split(line, "\x00")
}

// redactOptions deals with the programs that take a password after a single letter.
func redactOptions(words []string) {
	program, option, joined := filepath.Base(words[0]), "", false
	switch {
	case strings.HasPrefix(program, "mysql") || strings.HasPrefix(program, "mariadb"):
		option, joined = "-p", true
	case program == "redis-cli":
		option = "-a"
	case oneOf(program, "sshpass twine mongo mongosh") || slices.Contains(words, "login"):
		option = "-p"
	default:
		return
	}
	for i, word := range words {
		if word == option && !joined && i+1 < len(words) {
			words[i+1] = Redacted
		} else if len(word) > len(option) && strings.HasPrefix(word, option) {
			words[i] = option + Redacted
		}
	}
}
