package darwin

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"asb/internal/config"
	"asb/internal/fspath"
	"asb/internal/hint"
	"asb/internal/host"
	"asb/internal/plan"
	"asb/internal/planner"
	"asb/internal/store"
)

const project = `src/my "app" (1)`

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// account makes a home with awkward names in it, enters its project, and returns every file.
func account(t *testing.T) (home string, files []string) {
	root, err := os.MkdirTemp("/tmp", "") // t.TempDir is too long for a socket's path
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(root) })
	root, err = filepath.EvalSymlinks(root)
	must(t, err)
	home = filepath.Join(root, "me")
	for _, name := range []string{
		project + "/main.go", project + "/.env", project + "/.env.example", project + "/a\nb/.env", project + "/docs/x",
		project + "/.git/HEAD", project + "/.git/config", project + "/.git/objects/x", project + "/.git/refs/x",
		project + "/.git/hooks/pre-commit",
		project + "2/x", ".ssh/id", ".config/gcloud/token", ".config/tool/rc", ".config/asb/config.yaml",
		".cargo/bin/cargo", ".cargo/credentials.toml",
		".nvm/nvm.sh", ".nvm/versions/node/v1/bin/node", ".nvm/.cache/x",
		".claude/agents/x.md", ".claude/projects/x", ".local/state/asb/shims/npm",
		".local/state/asb/trust.json", "notes", "../neighbour/x",
	} {
		path := filepath.Join(home, name)
		must(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, nil, 0o700)))
		files = append(files, path)
	}
	for name, value := range map[string]string{
		"HOME": home, "PATH": home + "/.cargo/bin:" + home + "/.nvm/versions/node/v1/bin",
		"NVM_DIR": "", "CLAUDE_CONFIG_DIR": "", "XDG_STATE_HOME": "", "XDG_CONFIG_HOME": "", "CARGO_HOME": "",
	} {
		t.Setenv(name, value)
	}
	t.Chdir(filepath.Join(home, project))
	return home, files
}

func build(t *testing.T, platform plan.Platform, copyDir string, args ...string) (plan.Plan, error) {
	flags, set := new(config.Flags), pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.Register(set)
	state, err := store.Open()
	must(t, errors.Join(err, set.Parse(args)))
	found, err := host.FindProject(state)
	must(t, err)
	loaded, err := config.Load(config.Sources{State: state, Project: found.Path, Flags: flags})
	must(t, err)
	facts, err := host.Gather(platform, state, found, loaded.Settings, set.Args())
	must(t, err)
	return planner.Build(
		planner.Request{Platform: platform, Name: "a", Scratch: state.Sandbox("a"), Copy: copyDir, Command: set.Args()},
		loaded.Settings,
		facts,
	)
}

func mustBuild(t *testing.T, platform plan.Platform, copyDir string, args ...string) plan.Plan {
	p, err := build(t, platform, copyDir, args...)
	must(t, err)
	return p
}

func (e evaluator) reads(path string) bool {
	return e.allows(access{op: "file-read-data", target: path})
}
func (e evaluator) writes(path string) bool {
	return e.allows(access{op: "file-write-data", target: path})
}

func TestMacOSReachesWhatLinuxDoes(t *testing.T) {
	home, files := account(t)
	for _, args := range [][]string{
		nil, {"--read-only"}, {"--ro", "docs"}, {"--hide", "docs/**"}, {"--show", ".env"}, {"--home", "tmp"},
		{"--rw", home + "/.config"}, {"--ro", home + "/.local"}, {"--rw", home + "/src"}, {"--ro", filepath.Dir(home)},
	} {
		linux, mac := mustBuild(t, plan.Linux, "", args...), mustBuild(t, plan.Darwin, "", args...)
		e := newEvaluator(t, mustProfile(t, mac))
		for _, file := range files {
			want := planner.ExplainPath(linux, file)
			if e.reads(file) != want.Allowed() || e.writes(file) != (want.Access == planner.Writable) {
				t.Errorf("%q: %q can be read: %v, written: %v; on Linux it is %s", args, file, e.reads(file),
					e.writes(file), want.Access)
			}
		}
		for _, name := range []string{"HOME", "TMPDIR"} {
			if dir, _ := mac.Getenv(name); !e.writes(dir+"/x") || !fspath.Within(dir, home+"/.local/state/asb") {
				t.Errorf("%q: $%s is %q, which is not private and writable", args, name, dir)
			}
		}
	}
}

func TestACopyKeepsTheProjectOutOfReach(t *testing.T) {
	home, _ := account(t)
	original, copyDir := filepath.Join(home, project), home+"/.local/state/asb/copies/1"
	for _, args := range [][]string{nil, {"--rw", home + "/src"}} {
		p := mustBuild(t, plan.Darwin, copyDir, args...)
		e := newEvaluator(t, mustProfile(t, p))
		if p.Dir != copyDir || !e.writes(copyDir+"/main.go") || e.writes(copyDir+"/.git/hooks/pre-commit") {
			t.Errorf("%q: the copy is not the project, with its guards", args)
		}
		if e.writes(original+"/main.go") || e.reads(original+"/.env") {
			t.Errorf("%q: the real project is in reach", args)
		}
	}
}

func TestOwnFilesAreWhereTheVariablesSay(t *testing.T) {
	home, _ := account(t)
	p := mustBuild(t, plan.Darwin, "")
	for _, f := range p.Files {
		if f.Source != "" { // the host writes it before the backend starts
			must(t, errors.Join(os.MkdirAll(filepath.Dir(f.Source), 0o700), os.WriteFile(f.Source, nil, 0o600)))
		}
	}
	must(t, errors.Join(os.MkdirAll(p.Home.Source, 0o700), Prepare(p)))
	e := newEvaluator(t, mustProfile(t, p))
	browser, _ := p.Getenv("BROWSER")
	self := plan.OnDarwin(home+"/.local/state/asb/sandboxes/a", plan.Self)
	for _, path := range []string{browser, self, p.User.Home + "/.cargo/bin/cargo"} {
		target, err := filepath.EvalSymlinks(path)
		if err != nil || !e.reads(path) || !e.reads(target) || e.writes(target) {
			t.Errorf("%s leads to %q, which should be read-only: %v", path, target, err)
		}
	}
}

func TestWhatMacOSCannotDoIsRefusedByName(t *testing.T) {
	account(t)
	for _, arg := range []string{
		"--cpus=1", "--memory=1g", "--pids=99", "--publish=8080:80", "--image=example.com/base",
		"--trace", "--clipboard", "--publish=auto",
	} {
		mustBuild(t, plan.Linux, "", arg)
		name, _, _ := strings.Cut(arg, "=")
		if _, err := build(t, plan.Darwin, "", arg); !strings.Contains(strings.Join(hint.Of(err), ""), name) {
			t.Errorf("%s: got %v", arg, err)
		}
	}
}
