package compat

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"asb/test/harness"
)

// A names is a set of lines, each of which names one thing that asb offers.
type names map[string]bool

func (n names) add(words ...string) { n[strings.Join(words, " ")] = true }

func (n names) String() string { return strings.Join(slices.Sorted(maps.Keys(n)), "\n") + "\n" }

// lists returns, by the name of a release's list, how to ask the binary for the same list.
func lists() map[string]func(*harness.World, names) {
	return map[string]func(*harness.World, names){
		"commands.txt":  listCommands,
		"settings.txt":  listSettings,
		"variables.txt": listVariables,
		"json.txt":      listFields,
	}
}

func offered(t *testing.T, list string) names {
	t.Helper()
	w, found := account(t), names{}
	lists()[list](w, found)
	return found
}

func TestNothingReleasedIsGone(t *testing.T) {
	for list := range lists() {
		t.Run(list, func(t *testing.T) {
			eachRelease(t, list, func(t *testing.T, released []byte) {
				today := offered(t, list)
				for name := range strings.SplitSeq(strings.TrimSpace(string(released)), "\n") {
					if !today[name] {
						t.Errorf("gone: %s", name)
					}
				}
			})
		})
	}
}

// listCommands names each command and flag that the shell's completion offers.
func listCommands(w *harness.World, found names) {
	var visit func(command ...string)
	visit = func(command ...string) {
		full := strings.TrimSpace("asb " + strings.Join(command, " "))
		found.add(full)
		for _, flag := range completions(w, command, "-") {
			found.add(full, flag)
		}
		if full != "asb" && full != "asb completion" {
			return // the others complete arguments
		}
		for _, name := range completions(w, command, "") {
			visit(append(slices.Clone(command), name)...)
		}
	}
	visit()
}

func completions(w *harness.World, command []string, prefix string) (words []string) {
	for line := range strings.Lines(w.Asb(slices.Concat([]string{"__complete"}, command, []string{prefix})...).OK().
		Stdout) {
		word, _, described := strings.Cut(line, "\t")
		if described {
			words = append(words, word)
		}
	}
	return words
}

type schema struct {
	Properties map[string]schema
	Items      *schema
	Enum       []json.RawMessage
}

// listSettings names each key of a config, and each word that a key takes.
func listSettings(w *harness.World, found names) {
	var visit func(key string, s schema)
	visit = func(key string, s schema) {
		for _, word := range s.Enum {
			found.add(key, string(word))
		}
		if s.Items != nil {
			visit(key+"[]", *s.Items)
		}
		for name, child := range s.Properties {
			name = strings.TrimPrefix(key+"."+name, ".")
			found.add(name)
			visit(name, child)
		}
	}
	var top schema
	harness.Must(w.T, json.Unmarshal([]byte(w.Asb("config", "--schema").OK().Stdout), &top))
	visit("", top)
}

// listVariables names each variable that takes effect, with its setting, and those that asb sets inside.
func listVariables(w *harness.World, found names) {
	w.Write("~/other.yaml", "network: {allow: [other.test]}\n")
	for _, pair := range []string{
		"ASB_CPUS=1", "ASB_GID=7", "ASB_HOME=tmp", "ASB_IMAGE=./root.tar", "ASB_MEMORY=1g", "ASB_NAME=box",
		"ASB_NETWORK=none", "ASB_NETWORK=proxy", "ASB_PIDS_LIMIT=99", "ASB_PORTS=8080", "ASB_READONLY=1",
		"ASB_TMPFS_EXEC=0", "ASB_UID=7", "ASB_USER=someone", "ASB_WORKSPACE=/usr",
	} {
		var config struct {
			Values []struct {
				Key    string
				Origin struct{ Layer string }
			}
		}
		harness.Must(w.T, json.Unmarshal([]byte(w.Host(pair+" asb config --json").OK().Stdout), &config))
		for _, value := range config.Values {
			if value.Origin.Layer == "variable" {
				found.add(pair, "sets", value.Key)
			}
		}
	}
	if w.Host("ASB_CONFIG=~/other.yaml asb why other.test").Status == 0 {
		found.add("ASB_CONFIG names the config")
	}
	for line := range strings.Lines(w.Inside("env").OK().Stdout) {
		name, _, _ := strings.Cut(line, "=")
		if strings.HasPrefix(name, "ASB_") {
			found.add(name, "is set inside")
		}
	}
}
