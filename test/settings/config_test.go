package settings

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"asb/internal/config"
	"asb/test/harness"
)

func TestConfigNamesEachOrigin(t *testing.T) {
	w := newWorld(t)
	w.Write(userConfig, "network:\n  upstream_proxy: http://me:hunter2@proxy.test:8080\n")
	w.Write(".asb.yaml", "network:\n  deny_list: [D.test.]\n  allow: [waiting.test]\n")
	w.Env = append(w.Env, "ASB_MEMORY=1g")
	w.Asb("config").OK().Has("(not approved)", "asb trust", "me:xxxxx@proxy.test").Lacks("hunter2", "waiting.test")

	var report struct{ Values []config.Value }
	harness.Must(t,
		json.Unmarshal([]byte(w.Asb("config", "--json", "--cpus", "2").OK().Lacks("hunter2").Stdout), &report))
	for _, want := range []config.Value{
		{Key: "network.deny_list", Text: "d.test", Origin: config.Origin{Layer: "project", Source: ".asb.yaml",
			Line: 2}},
		{Key: "resources.memory", Text: "1g", Origin: config.Origin{Layer: "variable", Source: "ASB_MEMORY"}},
		{Key: "resources.cpus", Text: "2", Origin: config.Origin{Layer: "flag", Source: "--cpus"}},
		{Key: "resources.pids", Text: "2048", Origin: config.Origin{Layer: "default"}},
	} {
		if !slices.Contains(report.Values, want) {
			t.Errorf("want %v in %v", want, report.Values)
		}
	}
}

func TestInitNeverOverwrites(t *testing.T) {
	w := newWorld(t)
	for path, args := range map[string][]string{userConfig: {"init"}, ".asb.yaml": {"init", "--project"}} {
		w.Asb(append(args, "--dry-run")...).OK().Has("# allow:")
		if w.Exists(path) {
			t.Errorf("a dry run wrote %s", path)
		}
		w.Asb(args...).OK().Has(w.Path(path))
		w.Inside("true").OK().Silent()
		w.Write(path, "# mine\n")
		w.Asb(args...).Exits(125).Has("already exists")
		w.Host("cat " + w.Path(path)).Prints("# mine")
	}
}

func TestBrokenConfigStopsTheRun(t *testing.T) {
	w := newWorld(t)
	w.Write(".asb.yaml", "# ours\n\nnetwork:\n  alow: [a.test]\n")
	got := w.Inside("touch ran").Exits(125).Stderr
	if want := "asb: error: .asb.yaml:4: unknown key \"network.alow\"\n" +
		"asb: hint: did you mean \"network.allow\"?\n"; got != want ||
		w.Exists("ran") {
		t.Errorf("got %q", got)
	}
	w.Write(".asb.yaml", "\ufeffnetwork:\r\n  deny_list:\r\n")
	w.Inside("true").OK()
	w.Inside("true", "--allow", "https://a.test/v1").Exits(125).Has("--allow", "write it as a.test")
	w.Inside("true", "--config", "~/none.yaml").Exits(125).Has("does not exist")
	w.Host("ASB_MEMORY=lots asb true").Exits(125).Has(`ASB_MEMORY: "lots" is not a size`)
}

func TestConfigFromAPipe(t *testing.T) {
	newWorld(t).Host(`bash -c 'asb exec --config <(echo "env: {set: {A: piped}}") printenv A'`).OK().Prints("piped")
}

func TestEditorsTakeEffect(t *testing.T) {
	w := newWorld(t)
	w.Env = append(w.Env, "MYAPP_TOKEN=test")
	w.Write("a.pem", "private")
	w.Write(userConfig, "# mine\n\nenv: # keep\n  allow: []\n")
	const look = `echo "$MYAPP_TOKEN/$(cat a.pem)"`
	w.Asb("allow-env", "--dry-run", "MYAPP_*").OK().Has("would add")
	w.Inside(look).Prints("/private")

	w.Asb("allow-env", "MYAPP_*").OK().Has("added 'MYAPP_*' to env.allow")
	w.Asb("block-path", "--project", "*.pem").OK()
	w.Inside(look).Prints("test/")
	w.Asb("block-path", "--remove", "*.pem").OK().Has("is not in", "asb block-path --project --remove '*.pem'")

	w.Asb("allow-env", "--remove", "MYAPP_*").OK()
	w.Asb("block-path", "--project", "--remove", "*.pem").OK()
	w.Inside(look).Prints("/private")
	w.Host("cat " + userConfig).Prints("# mine\n\nenv: # keep\n  allow: []")
}

func TestAllowCommand(t *testing.T) {
	w := newWorld(t)
	w.Asb("allow-command", "echo", "a").OK().Has("added 'echo a'", "only these commands")
	w.Asb("echo", "a").OK()
	w.Asb("echo", "b").Exits(125)
	w.Asb("allow-command", "--remove", "echo a").OK().Has("starts any command")
	w.Asb("echo", "b").OK()
}

func TestAllowAndDeny(t *testing.T) {
	w := newWorld(t)
	w.Host("cd && asb allow --domain A.test --cidr 192.0.2.9/24").OK().Has("added a.test", "added 192.0.2.0/24")
	w.Asb("allow", "a.test.").OK().Has("already in")
	w.Asb("allow", "--cidr", "a.test").Exits(125).Has("use --domain")
	w.Asb("allow", "--from-log").Exits(125).Has("no blocked destination")
	w.Asb("allow").Exits(125).Has("for example: asb allow ")
	w.Asb("deny", "--project", "*.b.test").OK()
	w.Asb("allow", "x.b.test").OK().Has("stays denied", "asb deny --project --remove '*.b.test'")
}

func TestEditorsAtOnce(t *testing.T) {
	w := newWorld(t)
	w.Host(`for i in $(seq 12); do asb allow --project h$i.test & done; wait`).OK().Silent()
	if n := strings.Count(w.Asb("config").OK().Silent().Stdout, "network.allow"); n != 12 {
		t.Errorf("%d of 12 rules are in force", n)
	}
	w.Host("ls -A").Prints(".asb.yaml")
}
