package live

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"asb/test/harness"
)

func TestLogsByProjectAndHost(t *testing.T) {
	w := world(t)
	w.Inside("curl -fs old.test", "--name", "box").Fails()
	w.Inside("curl -fs a.test; curl -fs b.test; curl -fs a.test:81; curl -fs c.test; curl -s "+site(t),
		"--name", "box", pinSite, "--allow", "site.test").
		OK()
	w.Host("mkdir ~/other; cd ~/other; asb curl -fs theirs.test").Fails()
	w.Asb("logs").OK().Has("theirs.test")
	w.Asb("logs", "--project").OK().Has("old.test").Lacks("theirs.test")
	w.Host("asb logs --project --summary | awk '{print $1, $2, ($3 > 0)}'").
		OK().
		Has("a.test 0 1", "site.test 1 0").
		Lacks("theirs", ":")
	w.Asb("logs", "--summary", "--json").OK().Has(`{"host":"site.test","allowed":1,"blocked":0,`)

	w.Asb("allow", "--from-log", "-n").OK().Has("would add c.test", "also refused", "--yes").Lacks("add a.test")
	w.Asb("allow", "--from-log", "-n", "--yes").
		OK().
		Has("add a.test", "add b.test", "add c.test").
		Lacks("old.test", "theirs.test")
	w.Inside("curl -fs a.test; curl -fs b.test").Fails()
	term := w.Terminal(w.Command(harness.Binary(), "allow", "--from-log"))
	term.Expect("allow a.test")
	term.Type("y\r")
	term.Expect("allow b.test")
	term.Type("n\r")
	term.Wait()
	w.Host("cat ~/.config/asb/config.yaml").Has("a.test").Lacks("b.test")
}

func TestDenyTakesWhateverElseHasChanged(t *testing.T) {
	const config = "~/.config/asb/config.yaml"
	for name, change := range map[string]string{
		"a setting that needs the host": "echo 'ssh: {agent: true}' >>" + config,
		"a secret with no value":        "echo 'secrets: [{env: UNSET, hosts: [a.test]}]' >>" + config,
		"a removed share":               "rmdir ~/share",
		"a removed config":              "rm " + config,
	} {
		t.Run(name, func(t *testing.T) {
			w := world(t)
			fetch := "curl -fs " + site(t)
			w.Host("mkdir ~/share").OK()
			w.Write(config, "filesystem: {allow_write: [~/share]}\n")
			start(w, "web", pinSite, "--allow", "site.test").OK()
			w.Host(change).OK()
			w.Inside(fetch, "--name", "web").OK()
			w.Asb("deny", "site.test").OK()
			w.Inside(fetch, "--name", "web").Fails()
		})
	}
}

func TestDenyWithABrokenConfigSaysSo(t *testing.T) {
	w := world(t)
	start(w, "web").OK()
	w.Write("~/.config/asb/config.yaml", "unknown: {}\n")
	w.Asb("deny", "site.test").Exits(125).Has("config.yaml:1").Lacks("added")
}

func TestADamagedStateFileHealsOrHasAHint(t *testing.T) {
	w := world(t)
	w.Write(".asb.yaml", "network: {allow: [a.test]}")
	w.Host("git init -q && asb trust --yes && asb true").OK()
	seen := ""
	harness.Must(
		t,
		filepath.WalkDir(w.Path("~/.local/state/asb"), func(path string, entry fs.DirEntry, err error) error {
			whole, _ := os.ReadFile(path)
			if err != nil || len(whole) == 0 || strings.Contains(path, "/asb/homes/") {
				return nil
			}
			seen += " " + entry.Name()
			harness.Must(t, os.WriteFile(path, whole[:len(whole)/2], 0o600))
			r := w.Asb("true")
			if entry.Name() == "seed.json" {
				r.OK()
			} else if r.Status != 0 {
				r.Has("hint:", entry.Name())
			}
			return os.WriteFile(path, whole, 0o600)
		}),
	)
	if !strings.Contains(seen, "seed.json") {
		t.Errorf("only these were tried:%s", seen)
	}
}
