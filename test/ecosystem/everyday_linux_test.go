package ecosystem

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"asb/test/harness"
)

// A tutorial is the everyday use of one tool.
type tutorial struct {
	manager          // its name, what it needs, and what is not compared
	files    files   // of the project
	commands []typed // in order
}

// A typed is a line at the user's shell. asb stands before it, or in the place of ASB.
type typed struct {
	line string
	told string // if the result differs inside: what asb's own lines must say
}

func lines(text string) (commands []typed) {
	for line := range strings.Lines(strings.TrimSpace(text)) {
		line, told, _ := strings.Cut(strings.TrimSpace(line), " ## ")
		commands = append(commands, typed{line, told})
	}
	return commands
}

// A trace is all that a user can see of one command.
type trace struct {
	output []string // with the status
	files  files
	said   string // by asb
}

// TestEveryday types each tutorial on a twin that never met asb, and then under asb. A difference must be
// one that the tutorial expects and that asb announces, and one that is expected must be there.
func TestEveryday(t *testing.T) {
	if os.Getenv("ASB_TEST_EVERYDAY") == "" {
		t.Skip("run make test-everyday")
	}
	for _, tutorial := range tutorials() {
		t.Run(tutorial.name, func(t *testing.T) {
			t.Parallel()
			tutorial.test(t)
		})
	}
}

func (tu tutorial) test(t *testing.T) {
	harness.Need(t, strings.Fields(tu.programs)...)
	fresh := account{manager: tu.manager, World: harness.New(t), mirror: &mirror{}}
	fresh.sources = func(int) files { return tu.files }
	fresh.configure = func(w *harness.World, _ *mirror) { liveIn(w) }
	fresh.scratch = strings.TrimSuffix(`^\.git$|`+tu.scratch, "|") // git's own commands show what is in it
	outside, inside := tu.follow(fresh.open(t), ""), tu.follow(fresh.open(t), "asb exec -- ")
	for i, command := range tu.commands {
		want, got := outside[i], inside[i]
		if !slices.Contains(want.output, "status 0") {
			t.Errorf("%s fails outside, and so shows nothing: %q", command.line, want.output)
		}
		switch differs := !slices.Equal(want.output, got.output) || !maps.Equal(want.files, got.files); {
		case command.told == "":
			fresh.same(command.line+": the output", want.output, got.output)
			fresh.sameFiles(command.line+": what changed", want.files, got.files)
			if differs {
				t.Logf("asb said: %s", got.said)
			}
		case !differs:
			t.Errorf("%s is the same inside: take it off the list of differences", command.line)
		case !strings.Contains(got.said, command.told):
			t.Errorf("%s differs inside, and asb did not say %q, but: %s", command.line, command.told, got.said)
		}
	}
	t.Logf("%d commands", len(tu.commands))
}

func (tu tutorial) follow(a account, prefix string) (traces []trace) {
	before := a.everything()
	for _, command := range tu.commands {
		line := prefix + command.line
		if strings.Contains(command.line, "ASB ") {
			line = strings.ReplaceAll(command.line, "ASB ", prefix)
		}
		result := a.Run(a.Command("bash", "-o", "pipefail", "-c", line))
		var tr trace
		var stderr strings.Builder
		for line := range strings.Lines(result.Stderr) {
			if strings.HasPrefix(line, "asb: ") {
				tr.said += line
			} else {
				stderr.WriteString(line)
			}
		}
		tr.output = slices.Concat([]string{fmt.Sprint("status ", result.Status)},
			a.lines("stdout: ", result.Stdout), a.lines("stderr: ", stderr.String()))
		after := a.everything()
		tr.files, before = changes(before, after), after
		traces = append(traces, tr)
	}
	return traces
}

// everything returns the project, and what the user keeps in the home. The rest of that is caches.
func (a account) everything() files {
	all := a.tree()
	cache := func(path string) bool {
		_, setting := homeFiles()["~/"+path]
		return path != "." && !setting && (path[0] == '.' || path == "project" || path == "go")
	}
	content := func(_ string, _ os.FileInfo, content string) string { return content }
	for path, file := range a.walk(a.Home, cache, content) {
		all["~/"+path] = file
	}
	return all
}

// changes leaves out what an earlier command did, so that each difference is counted once.
func changes(before, after files) files {
	changed := files{}
	for path, file := range after {
		if before[path] != file {
			changed[path] = file
		}
	}
	for path := range before {
		if _, there := after[path]; !there {
			changed[path] = "removed"
		}
	}
	return changed
}

func TestUvToolsOfBothSides(t *testing.T) {
	if !everything() {
		t.Skip("run make test-ecosystem")
	}
	m := manager{tools: "uv", sources: func(int) files { return nil }, configure: func(*harness.World, *mirror) {}}
	a := account{manager: m, World: harness.New(t), mirror: &mirror{t: t}}.open(t)
	for _, name := range []string{"mine", "added"} {
		a.Write(name+"-1-py3-none-any.whl", a.mirror.zip(pkg{name: name}.files(files{
			"NAME.py":                           "def main(): print('NAME ran')\n",
			"NAME-1.dist-info/METADATA":         "Metadata-Version: 2.1\nName: NAME\nVersion: 1\n",
			"NAME-1.dist-info/WHEEL":            "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
			"NAME-1.dist-info/entry_points.txt": "[console_scripts]\nNAME = NAME:main\n",
			"NAME-1.dist-info/RECORD":           "",
		})))
	}
	addToPath(a.World, a.Path("~/.local/bin"))
	a.Host("uv tool install --offline --no-index -f . mine").OK()
	a.Host("asb mine && asb uv tool list").OK().Has("mine ran", "mine v1")
	a.Host("asb uv tool install --offline --no-index -f . added && asb added").OK().Has("added ran")
	a.Host("asb uv tool list").OK().Has("mine v1", "added v1")
	a.Host("uv tool list").OK().Lacks("added")
}
