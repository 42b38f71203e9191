package hostrun

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"asb/internal/document"
	"asb/internal/lend/autoload"
)

// Part returns as much of a file's content as the host runs or obeys. That is all of it, but for a
// package.json: there it is the scripts and the hooks, and "" if it has none. A change outside it
// needs no warning.
func Part(rel string, content []byte) string {
	if !strings.EqualFold(path.Base(rel), Manifest) {
		return string(content)
	}
	return partOf(&autoload.Row{
		Form:     autoload.JSON,
		Runs:     "scripts lint-staged simple-git-hooks pnpm.configDependencies",
		Versions: "packageManager",
	}, string(content))
}

// Unasked returns what the host runs of the file at rel with no one asking, or "". Two contents that
// give the same result make it run the same. What cannot be understood counts whole.
func Unasked(rel string, content []byte) string {
	if a := lookUp(rel, false, true).autoload; a != nil {
		return partOf(a, string(content))
	}
	return ""
}

func partOf(a *autoload.Row, content string) string {
	entries, err := parse(a, strings.TrimPrefix(content, "\ufeff"))
	if err != nil {
		return content
	}
	runs, harmless, versions := keys(a.Runs), keys(a.Harmless), keys(a.Versions)
	var all, part strings.Builder
	for _, e := range entries {
		counts := harmless != nil
		switch key := strings.ToLower(e.key); {
		case runs.has(key):
			counts = true
		case a.Form == autoload.VersionList, versions.has(key):
			counts = !onlyVersions(e.key + e.value)
		case harmless.has(key), a.Switches && e.isSwitch:
			counts = false
		}
		line := fmt.Sprintf("%s=%q\n", e.place, e.value)
		if all.WriteString(line); counts {
			part.WriteString(line)
		}
	}
	if a.Whole && part.Len() > 0 {
		return all.String()
	}
	return part.String()
}

type keyList []string

func keys(list string) keyList {
	if list == "" {
		return nil
	}
	return strings.Fields(strings.ToLower(list))
}

func (l keyList) has(key string) bool {
	return slices.ContainsFunc(l, func(pattern string) bool {
		return matches(pattern, key) || matches(pattern+".*", key)
	})
}

// onlyVersions is false for a path, a URL, a template, and a tool from a source of its own.
func onlyVersions(text string) bool { return !strings.ContainsAny(text, `/\:{$~`) }

// An entry is one value of a file.
type entry struct {
	key      string // the names that lead to it, joined by dots
	place    string // the same with its place in each list, so that no two values have one
	value    string
	isSwitch bool
}

var errCode = errors.New("it is code")

func parse(a *autoload.Row, content string) ([]entry, error) {
	var doc document.Document
	var err error
	switch a.Form {
	case autoload.Code:
		return nil, errCode
	case autoload.KeyValue, autoload.VersionList:
		return lines(content), nil
	case autoload.JSON:
		doc, err = document.Parse(".json", content)
		if err != nil { // Zed's tasks are a list
			doc, err = document.Parse(".json", `{"":`+content+"\n}")
		}
	case autoload.TOML:
		doc, err = document.Parse(".toml", content)
	case autoload.YAML:
		doc, err = parseYAML(content)
	case autoload.FrontMatter:
		doc, err = frontMatter(content, strings.Fields(a.Runs))
	}
	if err != nil {
		return nil, err
	}
	return flatten(nil, entry{}, map[string]any(doc)), nil
}

func parseYAML(content string) (document.Document, error) {
	var doc, second map[string]any
	decoder := yaml.NewDecoder(strings.NewReader(content))
	if err := decoder.Decode(&doc); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if !errors.Is(decoder.Decode(&second), io.EOF) {
		return nil, errors.New("it has several documents")
	}
	return doc, nil
}

// frontMatter is often not quite YAML, and agents read it all the same. That is no reason to hold it,
// unless it has one of the words, or an escape that could spell one.
func frontMatter(content string, words []string) (document.Document, error) {
	matter, opens := strings.CutPrefix(strings.TrimSpace(content), "---")
	if !opens {
		return nil, nil
	}
	matter, _, _ = strings.Cut(matter, "\n---")
	doc, err := parseYAML(matter)
	has := func(word string) bool { return strings.Contains(matter, word) }
	if err != nil && !has(`\`) && !slices.ContainsFunc(words, has) {
		return nil, nil
	}
	return doc, err
}

// lines leaves out comments, but for one that a template could make something of.
func lines(content string) (entries []entry) {
	for _, line := range strings.FieldsFunc(content, func(r rune) bool { return r == '\n' || r == '\r' }) {
		line = strings.TrimSpace(line)
		isComment := strings.IndexAny(line, "#;") == 0 && !strings.Contains(line, "{")
		if line == "" || isComment {
			continue
		}
		key := line[:strings.IndexAny(line+"=", "= \t")]
		value := strings.TrimLeft(line[len(key):], "= \t")
		entries = append(entries, entry{key: key, place: fmt.Sprintf("%q", key), value: value})
	}
	return entries
}

// flatten adds the values in v, which is as a decoder left it, and lies at the key of at.
func flatten(entries []entry, at entry, v any) []entry {
	switch v := v.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(v)) {
			below := entry{key: strings.TrimPrefix(at.key+"."+name, "."), place: fmt.Sprintf("%s%q", at.place, name)}
			entries = flatten(entries, below, v[name])
		}
		return entries
	case []any:
		for i, item := range v {
			entries = flatten(entries, entry{key: at.key, place: fmt.Sprint(at.place, i, " ")}, item)
		}
		return entries
	case bool, json.Number, int, int64, float64:
		at.isSwitch = true
	}
	at.value = fmt.Sprint(v)
	return append(entries, at)
}
