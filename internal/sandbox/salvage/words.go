package salvage

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const maxWords = 4096 // of a command line, that are tried as paths

// Words returns what may be a path on a command line: each argument, each word of one that is a
// shell's string, and the value in either, as in --out=PATH, -oPATH or sqlite:///PATH.
func Words(argv []string) (words []string) {
	var quoted []string
	for _, arg := range argv {
		if strings.ContainsAny(arg, `"'`) {
			quoted = append(quoted, regexp.MustCompile(`"[^"]*"|'[^']*'`).FindAllString(arg, maxWords)...)
		}
	}
	for i, word := range quoted {
		quoted[i] = word[1 : len(word)-1]
	}
	all := slices.Concat(argv, Pieces(argv), quoted)
	for _, word := range all[:min(len(all), maxWords)] {
		words = append(words, word, valueIn(word))
	}
	slices.Sort(words)
	return slices.DeleteFunc(slices.Compact(words), func(word string) bool { return word == "" })
}

func valueIn(word string) string {
	if _, value, ok := strings.Cut(word, "="); ok {
		word = value
	}
	if _, value, ok := strings.Cut(word, ":"); ok {
		return value
	}
	if len(word) > 2 && word[0] == '-' && word[1] != '-' {
		return word[2:]
	}
	return word
}

// absolute reads a word as a shell in dir would.
func absolute(word, dir, home string) string {
	for _, name := range []string{"~", "$HOME", "${HOME}"} {
		if word == name || strings.HasPrefix(word, name+"/") {
			return filepath.Join(home, word[len(name):])
		}
	}
	if filepath.IsAbs(word) {
		return filepath.Clean(word)
	}
	return filepath.Join(dir, word)
}

// literal cuts a path where a shell or the command fills in a part, as in frame%03d.png or $name.log.
// What the command then writes lies in dir, under a name that begins with stem.
func literal(path string) (dir, stem string) {
	if at := strings.IndexAny(path, "%$*?[{"); at >= 0 {
		path = path[:at]
	}
	dir, stem = filepath.Split(path)
	return filepath.Clean(dir), stem
}

// Pieces splits each argument where a shell's syntax could.
func Pieces(argv []string) []string {
	separates := func(r rune) bool { return strings.ContainsRune(" \t\n\"'`;|&<>(),", r) }
	return strings.FieldsFunc(strings.Join(argv, " "), separates)
}
