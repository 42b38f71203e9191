package install

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"asb/internal/rule"
	"asb/internal/tool/known"
)

func TestWhatAnInstallMayChangeInAManifest(t *testing.T) {
	for _, c := range []struct {
		name, before string
		pass, hold   []string
	}{
		{
			"package.json", `{"scripts": {"a": "b"}}`,
			[]string{
				"\ufeff{\r\n\"dependencies\": {\"x\": \"1\"},\r\n\"scripts\": {\"a\": \"b\"}}\r\n",
				`{"scripts": {"a": "b"}, "pnpm": {"overrides": {"x": "2"}}, "packageManager": "pnpm@10.0.0"}`,
			},
			[]string{
				`{"scripts": {"a": "c"}}`, `{}`, ``, `{`, `[]`, `{"scripts": {"a": "b"}, "scripts": {"a": "c"}}`,
				`{"scripts": {"a": "b"}, "lint-staged": {"*": "x"}}`, `{"scripts": {"a": "b"}, "Dependencies": {}}`,
				`{"scripts": {"a": "b"}, "pnpm": {"onlyBuiltDependencies": ["x"]}}`,
				`{"scripts": {"a": "b"}, "publishConfig": {"registry": "x"}}`,
			},
		},
		{"package.json", "", []string{`{"dependencies": {"x": "1"}}`}, []string{`{"scripts": {"a": "b"}}`}},
		{
			"pyproject.toml", "[project]\nname = 'a'\n",
			[]string{"[project]\nname = \"a\"\ndependencies = ['x']\n[tool.uv.sources]\nx = {path = 'x'}\n"},
			[]string{"[project]\nname = 'a'\n[[tool.uv.index]]\nurl = 'x'\n", "[build-system]\n"},
		},
		{
			"pnpm-workspace.yaml", "packages: [a]\n",
			[]string{"packages:\n  - a\ncatalog:\n  x: ^1\n"},
			[]string{"packages: [a]\npnpmfile: x.cjs\n", "packages: [a]\nallowBuilds: {x: true}\n"},
		},
		{
			"Gemfile", "source 'https://gems.test'\r\n",
			[]string{"source 'https://gems.test'\n\ngem \"x\", \"~> 1.0\", group: :test, :groups => [:a, :b]\n"},
			[]string{
				"source 'https://gems.test'\ngem \"#{`id`}\"\n", "source 'https://gems.test'\ngem 'x'; system 'y'\n",
				"source 'https://gems.test'\ngem 'x', system('y')\n", "gem 'x'\n",
			},
		},
		{
			"go.mod", "module a\n",
			[]string{"module a\n\ngo 1.26\n\nrequire (\n\tb.test/c v1.0.0 // indirect\n)\n"},
			[]string{"module a\nreplace b.test/c => ./x\n", "module a\nreplace (\n\tb.test/c v1.0.0 => ./x\n)\n"},
		},
		{
			"requirements.txt", "a==1\n",
			[]string{"# made\na==2 \\\n    --hash=sha256:00\n"},
			[]string{"a==1\n--index-url x\n", "a==1\r-e .\n"},
		},
	} {
		editable, _ := known.EditableIn(c.name)
		for want, versions := range map[bool][]string{true: c.pass, false: c.hold} {
			for _, after := range versions {
				if onlyEdits(editable, []byte(c.before), []byte(after)) != want {
					t.Errorf("%s, from %q to %q: want %v", c.name, c.before, after, want)
				}
			}
		}
	}
}

func TestWhichLockfilesBringAHost(t *testing.T) {
	allowed := func(d rule.Dest) bool { return d.Name == "allowed.test" }
	const before = `{"resolved": "https://old.test/a"}`
	for want, cases := range map[bool][][2]string{
		false: {
			{"package-lock.json", `{"resolved": "https://OLD.test:443/b", "funding": {"url": "https://new.test"}}`},
			{"package-lock.json", `{"resolved": "git+ssh://git@allowed.test:me/a.git#1"}`},
			{"pnpm-lock.yaml", "a:\n  deprecated: |-\n    See\n    https://new.test\n"},
			{"yarn.lock", "# https://new.test\na@1:\n  resolved \"https://allowed.test/a\"\n"},
		},
		true: {
			{"package-lock.json", `{"resolved": "\u0068ttps:\/\/new.test/a"}`},
			{"package-lock.json", `{"support": {"resolved": "https://new.test/a"}}`},
			{"package-lock.json", `{"resolved": "https://allowed.test@new.test/a"}`},
			{"package-lock.json", `{"resolved": "https://new.test\\@allowed.test/a"}`},
			{"package-lock.json", `{"resolved": "http://old.test/a"}`},
			{"pnpm-lock.yaml", "a:\n  resolution: {tarball: 'https://new.test/a'}\n"},
			{"yarn.lock", "a@1:\n  resolved \"https://new.test/a\"\n"},
			{"uv.lock", "[[package]]\nsource = { registry = \"https://new.test/simple\" }\n"},
		},
	} {
		for _, c := range cases {
			if bringsHost(c[0], []byte(before), []byte(c[1]), allowed) != want {
				t.Errorf("%s with %q: want %v", c[0], c[1], want)
			}
		}
	}
}

func FuzzManifest(f *testing.F) {
	f.Add("package.json", `{"dependencies": {"a": "https://a.test/a"}}`)
	f.Add("pnpm-workspace.yaml", "catalog: &a {b: *a}")
	f.Add("pyproject.toml", "[tool.uv.sources]\na = {git = 'ssh://[::1]:2/a'}")
	f.Fuzz(func(t *testing.T, name, text string) {
		if editable, ok := known.EditableIn(name); ok {
			onlyEdits(editable, nil, []byte(text))
		}
		if bringsHost(name, []byte(text), []byte(text), func(rule.Dest) bool { return false }) {
			t.Error("a file brings a host that it had")
		}
	})
}

func TestACopyThatIsUsedAtItsOwnPath(t *testing.T) {
	root, _ := filepath.EvalSymlinks(t.TempDir())
	r := Relocation{Project: "/code/app", Copy: root + "/files/tree"}
	write := func(rel, content string) {
		path := filepath.Join(r.Copy, rel)
		err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o755))
		if err != nil {
			t.Fatal(err)
		}
	}
	read := func(rels ...string) (all string) {
		for _, rel := range rels {
			content, _ := os.ReadFile(filepath.Join(r.Copy, rel))
			all += strings.ReplaceAll(string(content), r.Copy, "COPY") + " "
		}
		return all
	}
	write("env/pyvenv.cfg", "")
	write("env/bin/pip", "#!/code/app/env/bin/python")
	write("bin/script", "/code/app")
	if err := r.Enter(); err != nil || read("env/bin/pip", "bin/script") != "#!COPY/env/bin/python /code/app " {
		t.Fatal(read("env/bin/pip", "bin/script"), err)
	}
	write("env/lib/app.pth", r.Copy+"/src")
	write("env/lib/a.so", "\x00"+r.Copy)
	if err := errors.Join(os.Symlink(r.Copy+"/src", r.Copy+"/link"), r.Leave()); err != nil {
		t.Fatal(err)
	}
	target, _ := os.Readlink(r.Copy + "/link")
	info, _ := os.Stat(r.Copy + "/env/bin/pip")
	got := read("env/bin/pip", "env/lib/app.pth", "env/lib/a.so") + target
	if got != "#!/code/app/env/bin/python /code/app/src \x00COPY /code/app/src" || info.Mode()&0o100 == 0 {
		t.Fatalf("%q, with mode %s", got, info.Mode())
	}
}
