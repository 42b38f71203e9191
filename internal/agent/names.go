package agent

import (
	"path"
	"slices"
	"strings"

	"asb/internal/document"
)

// Imports returns the files that instructions name as @PATH, outside blocks of code.
func Imports(instructions string) (names []string) {
	fenced := false
	for line := range strings.Lines(strings.TrimPrefix(instructions, "\ufeff")) {
		fenced = fenced != strings.HasPrefix(strings.TrimSpace(line), "```")
		for word := range strings.FieldsSeq(strings.ReplaceAll(line, `\ `, "\x00")) {
			word, _, _ = strings.Cut(strings.TrimRight(word, ".,;:)"), "#")
			if len(word) > 1 && word[0] == '@' && !fenced {
				names = append(names, strings.ReplaceAll(word[1:], "\x00", " "))
			}
		}
	}
	return names
}

// Loads reports whether a setting of that name lists instructions, skills or extensions by their paths.
func Loads(key string) bool {
	return slices.Contains(
		strings.Fields("instructions model_instructions_file skills extensions prompts themes plugin"),
		key,
	)
}

// Words returns what may be paths in a setting: those that the agent loads, or the words of a command.
func Words(table document.Document, key string) (words []string) {
	if Loads(key) {
		return table.Texts(key)
	}
	if !slices.Contains(strings.Fields("command args cwd bash notify apiKeyHelper"), key) {
		return nil
	}
	for _, value := range table.Texts(key) {
		words = append(words, Split(value)...)
	}
	return words
}

// Split returns the words of a shell command, with ~ for $HOME. Since one argument may have spaces
// and no quotes, a value that starts like a path is also a word as a whole.
func Split(command string) (words []string) {
	command = strings.NewReplacer("$HOME", "~", "${HOME}", "~").Replace(command)
	var quote rune
	for word := range strings.FieldsFuncSeq(command, func(r rune) bool {
		if r == quote {
			quote = 0
		} else if quote == 0 && (r == '"' || r == '\'') {
			quote = r
		}
		return quote == 0 && strings.ContainsRune(" \t\n;|&()=", r)
	}) {
		bare := strings.NewReplacer(`"`, "", "'", "").Replace(word)
		words = append(words, bare)
		if bare != word && strings.Contains(bare, " ") { // as in sh -c '…'
			words = append(words, Split(bare)...)
		}
	}
	if len(words) > 1 && strings.ContainsAny(command[:1], "/~") {
		words = append(words, command)
	}
	return slices.DeleteFunc(words, func(word string) bool { return word == "" })
}

// RunsIn reports whether a program's option names the package that it runs.
func RunsIn(program, option string) bool {
	program, _, _ = strings.Cut(program, " ")
	return slices.Contains(strings.Fields("uv uvx poetry npm npx pnpm bun"), path.Base(program)) &&
		slices.Contains(strings.Fields("--directory --project --from --prefix --dir --cwd -C"), option)
}
