package agents

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"asb/test/harness"
)

const noteTitle = "You are in an asb sandbox"

// furnish moves the project one level down, and fills the home. It returns what the model must get.
func (u *turn) furnish(h home) (want []string) {
	u.Project = u.Path("~/code/app")
	u.Write("turn.sh", endOfScript)
	u.Host("git init -q && echo hook-ran >> .git/info/exclude").OK() // the hook races with the agent's git status
	for _, dir := range []string{"~/tools", "~/guard"} {
		u.Write(dir+"/package.json", "{}")
		u.Write(dir+"/lib.js", serverLibrary)
	}
	u.Write("~/tools/bin/server.js", serverScript)
	u.Write("~/guard/bin/hook.js", "require('../lib').ran()")
	all := ""
	for path, content := range h.files {
		before, _ := os.ReadFile(u.Path(path))
		if filepath.Ext(path) == ".toml" { // it may point at the model already
			first, rest, _ := strings.Cut(string(before), "\n")
			content = first + "\n" + content + rest
		}
		u.Write(path, strings.NewReplacer("HOME", u.Home, "PROJECT", u.Project).Replace(content))
		all += content
	}
	for i, dir := range h.skills {
		name := fmt.Sprint("linked", i)
		u.Write("~/shelf/"+name+"/SKILL.md", skill(name))
		u.Host(fmt.Sprintf("mkdir -p %[1]s && ln -sr ~/shelf/%[2]s %[1]s/", dir, name)).OK()
		want = append(want, name)
	}
	for name := range strings.FieldsSeq(h.servers) {
		want = append(want, "probe_"+name)
	}
	u.command, u.Env = slices.Concat(u.command, h.args), append(u.Env, h.env...)
	return append(want, regexp.MustCompile(`MARK-[A-Z-]+`).FindAllString(all, -1)...)
}

// received returns every line of text in the model's last request, without what differs between any two turns.
func (u *turn) received() (lines []string) {
	var request any
	harness.Must(u.T, json.Unmarshal(*u.last.Swap(nil), &request))
	// Gemini CLI names its own skills in the order in which it happened to read them.
	list := regexp.MustCompile(`'[\w-]+'(, '[\w-]+')+`)
	sorted := func(names string) string {
		return strings.Join(slices.Sorted(strings.SplitSeq(names, ", ")), ", ")
	}
	var walk func(value any)
	walk = func(value any) {
		switch value := value.(type) {
		case map[string]any:
			for key, item := range value {
				if !slices.Contains([]string{"metadata", "client_metadata", "id"}, key) {
					walk(item)
				}
			}
		case []any:
			for _, item := range value {
				walk(item)
			}
		case string:
			for line := range strings.Lines(value) {
				lines = append(lines, strings.TrimSpace(withoutIDs(list.ReplaceAllStringFunc(line, sorted))))
			}
		}
	}
	walk(request)
	return slices.Compact(slices.Sorted(slices.Values(lines)))
}

var varies = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{16,}|Chunk ID: \w+|\d+`)

func withoutIDs(text string) string { return varies.ReplaceAllString(text, "N") }

func without(lines, others []string) []string {
	return slices.DeleteFunc(slices.Clone(lines),
		func(line string) bool { return line == "" || slices.Contains(others, line) })
}

// reach starts the model where an agent finds it both outside and inside, and returns asb's flags for that.
func (u *turn) reach() []string {
	if u.point != nil {
		return []string{"--host-port", u.onLoopback()}
	}
	u.asProvider()
	u.Env = append(u.Env, "NODE_EXTRA_CA_CERTS="+u.Path("~/.config/asb/mock.pem"))
	return nil
}

// check reads the last request. It ends the test if a part of the home had no effect, so outside it tests the home.
func (u *turn) check(where string, h home, want []string) []string {
	u.T.Helper()
	request := string(*u.last.Load())
	missing := slices.DeleteFunc(slices.Clone(want), func(mark string) bool { return strings.Contains(request, mark) })
	hookSkipped := h.hook && os.Remove(u.Path("hook-ran")) != nil
	if len(missing) > 0 || hookSkipped {
		u.T.Fatalf("%s, the hook did not run or the model did not get %q", where, missing)
	}
	if told := strings.Contains(request, noteTitle); told != (where == "inside") {
		u.T.Errorf("%s, the note is in the request: %v", where, told)
	}
	return u.received()
}

// Line for line, the model gets inside what it gets outside, and the note.
func TestSameAgentInside(t *testing.T) {
	for _, a := range agents() {
		t.Run(a.command[0], func(t *testing.T) {
			u, h := newTurn(t, a), homes()[a.command[0]]
			flags := u.reach()
			want := u.furnish(h)
			// Inside comes first, so that it does not gain from what the agent stores outside.
			u.take("exec", flags...).Lacks("what the command wrote") // of the files that asb carries
			inside := u.check("inside", h, want)
			u.Run(u.Command("env", u.command...)).OK().Has(lastWords)
			outside := u.check("outside", h, want)
			instructions := u.Inside("cat ~/.claude/CLAUDE.md", "--agent", "claude").OK().Stdout
			note := strings.Split(withoutIDs(instructions), "\n")
			note = note[slices.Index(note, "# "+noteTitle):]
			lost, gained := without(outside, inside), without(without(inside, outside), note)
			if len(lost)+len(gained) > 0 {
				t.Errorf("only outside:\n%s\nonly inside:\n%s", strings.Join(lost, "\n"), strings.Join(gained, "\n"))
			}
		})
	}
}

// The real directory cannot take the note, so it comes another way.
func TestAgentWithSharedStateIsTold(t *testing.T) {
	for _, a := range agents() {
		t.Run(a.command[0], func(t *testing.T) {
			u, h := newTurn(t, a), homes()[a.command[0]]
			flags := u.reach()
			want := u.furnish(h)
			u.Host("mkdir -p ~/.config/asb && printf '\nagent: {state: shared}\n' >> ~/.config/asb/config.yaml").OK()
			u.take("exec", flags...)
			u.check("inside", h, want)
			u.Host("! grep -rl --include='*.md' '" + noteTitle +
				"' . ~/.claude ~/.codex ~/.gemini ~/.agents ~/.config ~/.copilot ~/.pi ~/.qwen 2> /dev/null | grep .").
				OK()
		})
	}
}
