package config

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"asb/internal/lend/exposure"
)

func (w *world) read(path string) string {
	data, err := os.ReadFile(path)
	must(w, err)
	return string(data)
}

func (w *world) edit(e Edit) Edited {
	w.Helper()
	result, err := e.Apply(w.Sources)
	must(w, err)
	return result
}

func allow(layer Layer, rules ...string) Edit {
	return Edit{Layer: layer, Key: KeyAllow, Values: rules}
}

// layouts holds files before and after n.test is allowed.
func layouts() [][2]string {
	return [][2]string{
		{"", "network:\n  allow:\n    - n.test\n"},
		{"# mine", "# mine\nnetwork:\n  allow:\n    - n.test\n"},
		{"env: {} # é\n\n# end\n", "env: {} # é\n\n# end\nnetwork:\n  allow:\n    - n.test\n"},
		{"network: # why\n  # allow: []\nenv:\n", "network: # why\n  allow:\n    - n.test\n  # allow: []\nenv:\n"},
		{"network:\n    mode: proxy\n", "network:\n    allow:\n      - n.test\n    mode: proxy\n"},
		{"network:\n  allow:\n\n  mode: proxy", "network:\n  allow:\n    - n.test\n\n  mode: proxy"},
		{
			"network:\n  allow:\n  - a.test   # a\n\n  # b\n  mode: proxy",
			"network:\n  allow:\n  - a.test   # a\n  - n.test\n\n  # b\n  mode: proxy",
		},
		{
			"\ufeffnetwork:\r\n  allow:\r\n    - a.test",
			"\ufeffnetwork:\r\n  allow:\r\n    - a.test\r\n    - n.test\r\n",
		},
		{"network:\n  allow: [] # none\n", "network:\n  allow: [n.test] # none\n"},
		{
			"network:\n  allow: [é.test, \"*.a.test\"] # two\n",
			"network:\n  allow: [é.test, \"*.a.test\", n.test] # two\n",
		},
		{"network:\n  allow: [\n    'a.test', # a\n  ]\n", "network:\n  allow: [\n    'a.test', n.test, # a\n  ]\n"},
		{"network: {mode: proxy}", "network: {allow: [n.test], mode: proxy}"},
		{"network: null # later", "network: {allow: [n.test]} # later"},
		{"{}", "{network: {allow: [n.test]}}"},
	}
}

func TestAddKeepsTheLayout(t *testing.T) {
	w := newWorld(t)
	for _, c := range layouts() {
		w.write(w.user, c[0])
		equal(t, w.edit(allow(LayerUser, "N.test.")).Changed, []string{"n.test"})
		equal(t, w.edit(allow(LayerUser, "n.test")).Unchanged, []string{"n.test"})
		equal(t, w.read(w.user), c[1])
	}
}

func TestRemoveKeepsTheLayout(t *testing.T) {
	w := newWorld(t)
	for before, after := range map[string]string{
		"\n    - n.test\n    - a.test\n    - N.TEST\n": "\n    - a.test\n",
		"\n    - n.test # why\n":                       "\n    # why\n",
		" [n.test, a.test] # c":                        " [a.test] # c",
		" [a.test, 'n.test']":                          " [a.test]",
		" [n.test]":                                    " []",
	} {
		w.write(w.user, "network:\n  allow:"+before)
		w.edit(Edit{Layer: LayerUser, Key: KeyAllow, Values: []string{"n.test"}, Remove: true})
		equal(t, w.read(w.user), "network:\n  allow:"+after)
	}
}

func TestEditsAgreeWithAList(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	values := []string{"a", "null", "- b", "it's", `"q"`, "x: y", "# z", "*", "é\t1", "[1], {2}", "1", "~"}
	for _, layout := range append(layouts(), [2]string{Template(LayerUser)}, [2]string{"ssh: {keys: [a]} # c"}) {
		f, model := &File{Path: "/c.yaml"}, []string{}
		must(t, f.parse([]byte(layout[0])))
		for range 40 {
			value, remove := values[random.IntN(len(values))], random.IntN(2) == 0
			_, err := Edit{Key: "ssh.keys", Values: []string{value}, Remove: remove}.change(f)
			must(t, err)
			if model = slices.DeleteFunc(model, func(s string) bool { return s == value }); !remove {
				model = append(model, value)
			}
		}
		var s Settings
		must(t, new(Loaded).apply(keys(&s), f.items...))
		equal(t, slices.Sorted(slices.Values(s.SSH.Keys)), slices.Sorted(slices.Values(model)))
		for line := range strings.Lines(layout[0]) {
			if _, comment, ok := strings.Cut(line, "#"); ok && !strings.Contains(string(f.Content), "#"+comment) {
				t.Errorf("lost the comment %q", comment)
			}
		}
	}
}

func TestFailedEditChangesNothing(t *testing.T) {
	w := newWorld(t)
	for _, c := range [][3]string{
		{"network:\n  allow: &both [a.test]\n  deny_list: *both\n", "b.test", "edit it by hand"},
		{"network: {alow: []}", "b.test", "unknown key"},
		{"# fine\n", "https://b.test/", "write it as b.test"},
	} {
		w.write(w.user, c[0])
		_, err := allow(LayerUser, "ok.test", c[1]).Apply(w.Sources)
		refused(t, err, c[2])
		equal(t, w.read(w.user), c[0])
	}
}

func TestEditFollowsTheUsersLinkAndKeepsTheMode(t *testing.T) {
	w := newWorld(t)
	target := w.home + "/dotfiles/asb.yaml"
	w.write(target, "")
	must(t, os.Chmod(target, 0o640))
	must(t, os.MkdirAll(w.home+"/.config/asb", 0o755))
	must(t, os.Symlink(target, w.user))
	must(t, Remember(w.Sources, LayerUser, KeyAllow, "a.test"))
	info, err := os.Lstat(target)
	must(t, err)
	equal(t, info.Mode(), 0o640)
	equal(t, strings.Contains(w.read(target), "a.test"), true)
	equal(t, w.load().Settings.Files, []string{w.user, target, w.project})
}

func TestEditKeepsApprovalAndGrantsNone(t *testing.T) {
	w := newWorld(t)
	w.write(w.project, "network: {deny_list: [d.test]}")
	w.edit(allow(LayerProject, "a.test"))
	first := w.read(w.project)
	w.edit(allow(LayerProject, "b.test"))
	equal(t, w.load().Settings.Network.Allow, hosts("a.test", "b.test"))

	lease, err := exposure.Lend(w.State, []string{w.Project})
	must(t, err)
	defer lease.Close()
	for _, planted := range []string{first, "ssh: {agent: true}\n"} {
		w.write(w.project, planted)
		equal(t, w.load().Files[1].Pending(), true)
		w.edit(allow(LayerProject, "c.test"))
		equal(t, w.load().Files[1].Pending(), true)
	}
}

func TestEditsAtOnce(t *testing.T) {
	w := newWorld(t)
	var group sync.WaitGroup
	for i := range 16 {
		group.Go(func() {
			if _, err := allow(LayerProject, fmt.Sprintf("h%d.test", i)).Apply(w.Sources); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	equal(t, len(w.load().Settings.Network.Allow), 16)
}

func TestPatternFromASubdirectory(t *testing.T) {
	w := newWorld(t)
	w.write(w.Project+"/sub/key", "")
	t.Chdir("sub")
	for layer, want := range map[Layer]string{LayerUser: w.Project + "/sub/key", LayerProject: "./sub/key"} {
		equal(t, w.edit(Edit{Layer: layer, Key: KeyDenyRead, Values: []string{"./key", "~/x", "*.pem"}}).Changed,
			[]string{want, "~/x", "*.pem"})
	}
}

// FuzzEdit checks that an edit is refused, or else can be made only once and then undone.
func FuzzEdit(f *testing.F) {
	for _, layout := range layouts() {
		f.Add(layout[0], "a.test")
	}
	f.Fuzz(func(t *testing.T, content, value string) {
		file := &File{Path: "/c.yaml"}
		if file.parse([]byte(content)) != nil {
			return
		}
		for _, remove := range []bool{false, true} {
			edit := Edit{Key: KeyAllow, Values: []string{value}, Remove: remove}
			if _, err := edit.change(file); err != nil {
				return
			}
			if again, err := edit.change(file); err != nil || len(again.Changed) > 0 {
				t.Errorf("again: %v, %v", again.Changed, err)
			}
		}
	})
}
