package config

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"unicode/utf16"
)

func TestBadConfigs(t *testing.T) {
	for _, c := range [][]string{ // the file, then what the error and its hints must say
		{"\n\nnetwork:\n  alow: [a.test]", `.asb.yaml:4: unknown key "network.alow"`, `did you mean "network.allow"?`},
		{"netowkr: {}", `did you mean "network"?`},
		{"network: {deny: []}", `did you mean "network.deny_list"?`},
		{"network:\nallow: []", `:2: unknown key "allow"`, `did you mean "network.allow"?`},
		{"env: {cwd: ro}", `did you mean "filesystem.cwd"?`},
		{"filesystem: {denyRead: []}", `did you mean "filesystem.deny_read"?`},
		{"ssh: {zzz: 1}", "choose from: ssh.agent, ssh.keys"},
		{"network.allow: []", "nest it: network: {allow: …}"},
		{"name: x", "set ASB_NAME"},
		{
			"network: {allow: a.test}",
			":1: network.allow: expected a list, found a single value", "for example: allow: [api",
		},
		{"network: true", "network: expected keys and values", "for example: network: {enabled: true}"},
		{"- a", ":1: the file: expected keys and values, found a list"},
		{"resources: {cpus: [1]}", "expected a single value, found a list"},
		{"network: {enabled: maybe}", `network.enabled: "maybe" is not a boolean`, "true or false"},
		{"network: {presets: [pakages]}", `did you mean "packages"?`},
		{"network:\n  presets:\n", "network.presets has no value", "[]"},
		{"env: {}\n\nenv: {}", `:3: duplicate key "env"`, "line 1"},
		{"network:\n  allow:\n    - a.test\n    - https://b.test/v1", ":4: network.allow:", "write it as b.test"},
		{"network: {deny_list: ['a.*.test']}", "* can only be"},
		{"network:\n  allow:\n    - *.a.test", ":3: not valid YAML", "quote a value that starts with *: '*.a.test'"},
		{"network:\n\tallow: []", ":2: not valid YAML", "spaces, not tabs"},
		{"env:\n  filter:\u00a0true\n  allow: []", ":2: not valid YAML", "no-break space"},
		{"```yaml\nenv: {}\n```", ":1: not valid YAML", "Markdown fence"},
		{"filesystem: {deny_read: [“secrets/**”]}", "typographic quotes"},
		{"filesystem:\n  deny_read:\n    - a.key, b.key", "several patterns"},
		{"network: {allow: [a.test}", "not valid YAML"},
		{"env: {}\n---\nssh: {}", ":2: a second document"},
		{"env: &e {}\nssh: {<<: *e}", "merge keys"},
		{"filesystem:\n  deny_read:\n    - !keep", "quote a value that starts with !"},
		{"filesystem: {deny_read: ['[a']}", "not a valid pattern"},
		{"filesystem: {deny_read: [$HOME/x]}", "$HOME", "write ~/"},
		{"filesystem: {shares: [~/x]}", "for example: shares: [{path:"},
		{"filesystem: {shares: [{mode: rw}]}", `"path" is missing`},
		{"filesystem:\n  shares:\n    - path: x\n      mdoe: rw", `:4: unknown key "mdoe"`, `did you mean "mode"?`},
		{"filesystem: {shares: [{path: x, mode: write}]}", "choose from: ro, rw"},
		{"network: {http: [{host: a.test, methods: []}]}", `"methods" is empty`},
		{"network: {http: [{host: a.test, paths: [v1]}]}", "cannot match"},
		{"network: {publish: [0]}", "not [HOSTPORT:]PORT"},
		{"network: {publish: ['0.0.0.0:80:80']}", "loopback"},
		{"network: {publish: ['1-2:80']}", "not equally many"},
		{"network: {host_ports: [9-1]}", "not a port"},
		{"network: {hosts: {a.test: b.test}}", "not an IP address"},
		{"resources: {memory: 512}", "less than 4m", "with a unit"},
		{"resources: {cpus: nan}", "not a number"},
		{"resources: {cpus: '1,5'}", "not a number"},
		{"resources: {pids: -1}", "less than 1"},
		{"resources: {timeout: soon}", "not a duration"},
		{"env: {allow: [$TOKEN]}", "no $"},
		{"secrets: [{env: T}]", `"hosts" is missing`},
		{"shell: {blocked_commands: ['']}", "shell.blocked_commands"},
		{"# " + strings.Repeat("x", maxFileSize), "larger than 1 MB"},
		{"network: {publish: [" + strings.Repeat("1-1000,", 100) + "]}", "more than 50000 values"},
		{"network: {http: [&a {host: a, paths: [" + strings.Repeat("/a,", 1000) + "]}" +
			strings.Repeat(",*a", 1000) + "]}", "with aliases expanded"},
		{"image: {setup: [&a " + strings.Repeat("x", 100_000) +
			strings.Repeat(",*a", 1000) + "]}", "with aliases expanded"},
		{"network: &a {allow: [*a]}", "expected a single value"},
		{billionLaughs(), "expected a single value"},
	} {
		t.Run(c[1], func(t *testing.T) {
			w := newWorld(t)
			w.write(w.project, c[0])
			_, err := w.try()
			refused(t, err, c[1:]...)
		})
	}
}

func billionLaughs() string {
	s := "image:\n  setup:\n    - &a0 lol\n"
	for i := range 9 {
		s += fmt.Sprintf("    - &a%d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 10))
	}
	return s
}

func TestPasswordsAreNeverShown(t *testing.T) {
	w := newWorld(t)
	for content, valid := range map[string]bool{
		"network: {upstream_proxy: 'http://me:hunter2@proxy.test:8080'}":  true,
		"network: {upstream_proxy: 'http://hunter2@proxy.test'}":          true,
		"network: {upstream_proxy: 'me:hunter2@proxy.test'}":              false,
		"network: {upstream_proxy: 'http://me:1/hunter2@proxy.test'}":     false,
		"network: {upstream_proxy: 'http://me:hunter2%@proxy.test:8080'}": false,
		"env: {allow: [TOKEN=hunter2]}":                                   false,
	} {
		w.write(w.user, content)
		l, err := w.try()
		said := fmt.Sprint(err)
		if err == nil {
			said = fmt.Sprint(l.Values())
		}
		if (err == nil) != valid || strings.Contains(said, "hunter2") {
			t.Errorf("%s: %s", content, said)
		}
	}
}

const cleanConfig = `network:
  enabled: false
  allow:
    - xn--bcher-kva.example
    - api.example.com:443
resources:
  memory: 1536m
  timeout: 90s
`

func TestSavedAnotherWay(t *testing.T) {
	w := newWorld(t)
	w.write(w.user, cleanConfig)
	want := w.load().Settings
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(cleanConfig)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for _, content := range []string{
		strings.ReplaceAll(cleanConfig, "\n", "\r\n"),
		"\ufeff" + cleanConfig,
		"\ufeff# a comment\r\n" + cleanConfig,
		string(wide),
		"---\n" + cleanConfig + "---\n",
		cleanConfig + "  cpus:\nenv:\n  allow:\n  set:\nssh: {}\nsecrets:\n  -\nfilesystem: null\n",
		strings.NewReplacer("xn--bcher-kva.example", "BÜCHER.example.", "api.example.com", "API.Example.COM.").
			Replace(cleanConfig),
		strings.NewReplacer("false", "No", "1536m", "1.5 GiB", "90s", "1m 30s").Replace(cleanConfig),
		strings.NewReplacer("false", `"false"`, "1536m", "1536MB", "90s", "90").Replace(cleanConfig),
	} {
		w.write(w.user, content)
		equal(t, w.load().Settings, want)
	}
}

func TestLoneTildeIsTheHome(t *testing.T) {
	w := newWorld(t)
	w.write(w.user, "filesystem: {shares: [{path: ~}]}")
	equal(t, w.load().Settings.Filesystem.Shares, []Share{{Path: w.home}})
}

func uncommented() string {
	return regexp.MustCompile(`(?m)^( *)# ([a-z_]+:)`).ReplaceAllString(Template(LayerUser), "$1$2")
}

func TestTemplate(t *testing.T) {
	w := newWorld(t)
	want := w.load().Settings
	path, err := Create(w.Sources, LayerUser)
	must(t, err)
	equal(t, w.load().Settings, want)
	_, err = Create(w.Sources, LayerUser)
	refused(t, err, path+" already exists")

	w.write(path, uncommented())
	set := map[string]bool{}
	for _, v := range w.load().Values() {
		set[v.Key] = v.Origin.Layer == LayerUser
	}
	for _, k := range keys(new(Settings)).inFiles() {
		if !set[k.name] {
			t.Errorf("the template does not set %s", k.name)
		}
	}
}

// FuzzConfig checks that no file, unapproved, does more than take away.
func FuzzConfig(f *testing.F) {
	for _, seed := range []string{cleanConfig, uncommented(), billionLaughs(), "resources: {pids: 5000, cpus: .5}"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		file := &File{Path: "/p/.asb.yaml", Exists: true, Exposed: true}
		l := &Loaded{Files: []*File{file}, sources: Sources{LongLived: true}}
		must(t, l.Merge())
		want := l.Settings
		if file.parse(data) != nil || l.Merge() != nil {
			return
		}
		got := l.Settings
		if r := got.Resources; r.CPUs.Value <= 0 || r.CPUs.Value > 4 || r.Memory.Value <= 0 ||
			r.Memory.Value > 16<<30 ||
			r.Pids.Value <= 0 ||
			r.Pids.Value > 2048 {
			t.Errorf("caps %+v", r)
		}
		got.Resources, got.Network.Enabled, got.Filesystem.ReadOnly = want.Resources, true, false
		got.Network.DenyList, got.Filesystem.DenyRead, got.Shell.BlockedCommands = nil, nil, nil
		equal(t, got, want)
	})
}
