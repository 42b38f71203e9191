package tool

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"asb/internal/lend/exposure"
	"asb/internal/lend/sight"
	"asb/internal/store"
)

// An ageCase is one start: a command, the manager's version, and the user's and the project's files.
type ageCase struct {
	command, version string
	age              time.Duration // a day, if it is not given
	user, project    map[string]string
	env              string
	published        []string

	want   string // the additions
	speaks bool
}

// hostWith returns a host with those files under one directory, which holds bin and project.
func hostWith(t *testing.T, files map[string]string) sight.Host {
	top, _ := filepath.EvalSymlinks(t.TempDir())
	for path, content := range files {
		path = filepath.Join(top, path)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	read := exposure.NewReader(exposure.History{}, map[string]string{"PATH": top + "/bin"})
	return sight.Host{Reader: read, Project: top + "/project", Cwd: top + "/project"}
}

func (c ageCase) run(t *testing.T) {
	argv := strings.Fields(c.command)
	name := strings.NewReplacer("npx", "npm", "make", "npm").Replace(argv[0])
	manifest := fmt.Sprintf(`{"name": %q, "version": %q}`, name, c.version)
	files := map[string]string{"bin/" + name: "", "package.json": manifest}
	for path, content := range c.project {
		files["project/"+path] = content
	}
	h, spoke := hostWith(t, files), false
	h.Tell, h.Once = func(string, string) { spoke = true }, func(_, _, _ string) {}
	if name, value, ok := strings.Cut(c.env, "="); ok {
		h.Env[name] = value
	}
	s := AgeSearch{
		Age: cmp.Or(c.age, 24*time.Hour), Now: time.Date(2030, 1, 2, 0, 0, 0, 0, time.UTC),
		Command: recognise(argv...), Settings: c.user, Published: c.published,
	}
	var got []string
	for _, a := range ReleaseAges(h, s) {
		got = append(got, fmt.Sprint(a.Key, "=", a.Value))
	}
	if strings.Join(got, " ") != c.want || spoke != c.speaks {
		t.Errorf("%+v: got %q, and spoke: %v", c, got, spoke)
	}
}

func TestTheAgeSuitsTheManager(t *testing.T) {
	const date = "before=2030-01-01T00:00:00Z"
	mirror := map[string]string{".npmrc": "@a:registry=https://mirror.test/\n"}
	for _, c := range []ageCase{
		{command: "npm i a", version: "11.19.1", want: "min-release-age=1", speaks: true},
		{command: "npm i a", version: "12.0.0", age: 6 * time.Hour, want: "min-release-age=0.25", speaks: true},
		{command: "make", version: "11.19.1", want: "min-release-age=1"},
		{command: "npm i a", version: "10.9.2", user: mirror, want: date, speaks: true},
		{command: "npx a", want: date},
		{command: "make", version: "10.9.2"},
		{command: "pnpm add a", version: "10.34.0", want: "minimum-release-age=1440", speaks: true},
		{command: "pnpm add a", version: "10.15.0"},
		{command: "pnpm add a", version: "10.34.0", user: mirror},
		{command: "pnpm add a", version: "10.34.0", project: mirror},
		{command: "pnpm add a", version: "10.34.0", env: "NPM_CONFIG_REGISTRY=https://mirror.test"},
		{command: "pnpm add a --registry https://mirror.test", version: "10.34.0"},
		{
			command: "pnpm add a", version: "10.34.0", want: "minimum-release-age=1440", speaks: true,
			user: map[string]string{".npmrc": "# registry=https://old.test\nhttps-proxy=http://proxy.test\n"},
		},
		{command: "pnpm add a", version: "11.29.0"},
		{command: "pnpm add a", version: "10.34.0",
			project: map[string]string{"package.json": `{"packageManager": "pnpm@12.1.0"}`}},
		{command: "pnpm up", version: "12.1.0", age: 48 * time.Hour,
			want: "minimumReleaseAge=2880 trustLockfile=true", speaks: true},
		{command: "yarn add a", version: "1.22.22"},
		{command: "yarn add a", version: "4.12.0", want: "npmMinimalAgeGate=1440", speaks: true},
		{command: "yarn add a", version: "4.19.0", age: time.Hour},
		{command: "yarn add a", version: "4.19.0", age: 48 * time.Hour, user: mirror},
		{command: "bun add a", user: mirror, want: "install.minimumReleaseAge=86400", speaks: true},
	} {
		c.run(t)
	}
}

func TestTheUsersOwnAgeIsLeftAlone(t *testing.T) {
	for _, c := range []ageCase{
		{command: "npm i a", user: map[string]string{".npmrc": "\ufeffmin-release-age = 0\r\n"}},
		{command: "npm i a", user: map[string]string{".asb/npmrc": "before=2020-01-01"}},
		{command: "npm i a", project: map[string]string{".npmrc": "\ufeff\"min-release-age\"=7"}},
		{command: "npm i a", env: "npm_config_min_release_age=3"},
		{command: "npm i a --min-release-age 0"},
		{command: "npm i a --before=2020-01-01"},
		{command: "bun add a", user: map[string]string{".bunfig.toml": "install = { minimumReleaseAge = 1 }"}},
		{command: "bun add a", project: map[string]string{"bunfig.toml": "install.minimumReleaseAge = 1"}},
		{command: "pnpm add a", age: 48 * time.Hour,
			project: map[string]string{"pnpm-workspace.yaml": "minimumReleaseAge: 0"}},
		{ // neither another manager's setting, a comment, a list of exceptions nor a package's name
			command: "npm i before", version: "11.19.1", want: "min-release-age=1", speaks: true,
			user: map[string]string{".npmrc": "minimum-release-age=1\n; before=x\nmin-release-age-exclude[]=a"},
		},
		{ // pnpm's setting is not Bun's
			command: "bun add a", want: "install.minimumReleaseAge=86400", speaks: true,
			user: map[string]string{".config/pnpm/config.yaml": "minimumReleaseAge: 1"},
		},
	} {
		c.run(t)
	}
}

func TestOnlyAnInstallThatChoosesVersionsSpeaks(t *testing.T) {
	const manifest = `{"dependencies": {"a": "^1.0.0", "b": "file:../b"}}`
	locked := map[string]string{"package.json": manifest, "package-lock.json": manifest}
	stale := map[string]string{"package.json": manifest, "package-lock.json": `{"a": "^0.9.0"}`}
	for _, c := range []ageCase{
		{command: "npm install", project: locked},
		{command: "npm install", project: stale, speaks: true},
		{command: "npm install", project: map[string]string{"package.json": manifest}, speaks: true},
		{command: "npm install", project: map[string]string{"package.json": `{"dependencies": {"b": "file:b.tgz"}}`}},
		{command: "npm ci", project: stale},
		{command: "npm rm a", project: locked},
		{command: "npm update", project: locked, speaks: true},
		{command: "npm i ./a.tgz b.tgz . ../c me/d git+https://example.test/e", project: locked},
		{command: "npm i -g @scope/a@1", speaks: true},
	} {
		c.version, c.want = "11.19.1", "min-release-age=1"
		c.run(t)
	}
}

func TestWhatWasPublishedIsExempt(t *testing.T) {
	for _, c := range []ageCase{
		{command: "npm i x", version: "11.19.1", want: "min-release-age=1 min-release-age-exclude=[@me/a]",
			speaks: true},
		{command: "npm i @me/a@2", version: "10.9.2"},
		{command: "npx @me/a", version: "10.9.2"},
		{command: "npm i x", version: "10.9.2", want: "before=2030-01-01T00:00:00Z", speaks: true},
	} {
		c.published = []string{"@me/a"}
		c.run(t)
	}
	state, now := store.Dir(t.TempDir()), time.Now()
	for name, age := range map[string]time.Duration{"old": 30 * time.Hour, "new": time.Hour} {
		if err := NotePublished(state, []string{name}, now.Add(-age)); err != nil {
			t.Fatal(err)
		}
	}
	if got := PublishedSince(state, now.Add(-24*time.Hour)); fmt.Sprint(got) != "[new]" {
		t.Errorf("got %v", got)
	}
}

func TestWhatACommandPublishes(t *testing.T) {
	h := hostWith(t, map[string]string{
		"project/package.json":       "\ufeff" + `{"name": "top", "workspaces": ["./all/*", "../*"]}`,
		"project/all/a/package.json": `{"name": "@me/a"}`,
		"project/all/b/package.json": `{"name": "b", "private": true}`,
		"project/all/c/package.json": `{"name": "*"}`,
		"beside/package.json":        `{"name": "beside"}`,
	})
	for line, want := range map[string]string{
		"npm pub": "top", "yarn npm publish": "top", "npm publish all/a": "@me/a", "pnpm -r publish": "top @me/a",
		"npm publish --dry-run": "", "npm unpublish": "", "npm run publish": "", "cargo publish": "",
	} {
		if got := strings.Join(Publishing(h, recognise(strings.Fields(line)...)), " "); got != want {
			t.Errorf("%s publishes %q, want %q", line, got, want)
		}
	}
}
