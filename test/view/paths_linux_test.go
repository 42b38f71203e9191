package view

import (
	"strings"
	"testing"

	"asb/test/harness"
)

func TestTraceListsWhatOnlyTheHostHas(t *testing.T) {
	w := harness.New(t)
	private := []string{
		"~/.ssh/id_ed25519",
		"~/.aws/config",
		"~/.claude/notes",
		"~/work/.env",
		"~/work/id_rsa",
		"~/diary/day",
	}
	for _, path := range append(private, "~/lib/src/a", "~/lib/src/b c", "~/.config/tool/rc", "~/linked/x",
		"~/shown/x", "~/unasked/x") {
		w.Write(path, "x\n")
	}
	w.Host("ln -s ../linked link").OK()
	w.Asb("block-path", "~/diary").OK()
	script := `cat ../lib/src/a; (cd ..; test -e "lib/src/b c"); ` +
		`ls ~/.config/tool/rc link/x ../shown/x ~/absent/x ~ ~/.config; cat ` + strings.Join(private, " ")
	got := w.Inside("("+script+") >/dev/null 2>&1; true", "--trace", "--ro", "../shown").OK().
		Has("--ro "+w.Path("~/lib/src")+"\n", "(a, b c)", "--ro "+w.Path("~/.config/tool/rc"),
			"--ro "+w.Path("~/linked/x"))
	if strings.Count(got.Stderr, "--ro") != 3 {
		t.Errorf("want three suggestions:\n%s", got.Stderr)
	}
	w.Inside("cat ../lib/src/a", "--trace", "--ro", w.Path("~/lib/src")).OK().Prints("x").Lacks("--ro")
	w.Inside(`[ "$(cat ../lib/src/a 2>&1 | cut -d: -f3)" = "$(cat ../lib/src/none 2>&1 | cut -d: -f3)" ]`, "--trace").
		OK()
}

func TestManifestsThatLeadOut(t *testing.T) {
	for name, content := range map[string]string{
		"package.json":   "\ufeff{\"dependencies\": {\"lib\": \"file:../lib\"}}\r\n",
		"Cargo.toml":     "[dependencies]\nlib = { path = \"../lib\" }\n",
		"go.mod":         "module m\nreplace lib => ../lib // not ../other\n",
		"go.work":        "use (\r\n\t.\r\n\t../lib\r\n)\r\n",
		"pyproject.toml": "[tool.uv.sources]\nlib = [{ path = '../lib' }]\n",
	} {
		t.Run(name, func(t *testing.T) {
			w := harness.New(t)
			w.Write("~/lib/"+name, "")
			w.Write("~/other/"+name, "")
			w.Write(name, content)
			w.Inside("true", "--ro", "../lib").OK().Lacks("cannot see")
			w.Inside("true").OK().Has(name+" leads to", "--ro "+w.Path("~/lib")).Lacks("other")
			w.Inside("false").Lacks("cannot see")
		})
	}
}

func TestArgumentsAndLinksThatLeadOut(t *testing.T) {
	w := harness.New(t)
	for _, path := range []string{"~/data/x", "~/notes/x", "~/lib/package.json", "~/.ssh/config"} {
		w.Write(path, "x")
	}
	w.Host("ln -s ../data data; ln -s ../.ssh keys; mkdir -p node_modules/@a; ln -s ../../../lib node_modules/@a/lib").
		OK()
	w.Asb("true", "--in=../notes/x", "../absent", "../.ssh/config", "../").OK().
		Has("--ro "+w.Path("~/data"), "--ro "+w.Path("~/notes/x")).Lacks("absent", ".ssh", "--ro "+w.Home+"\n")
	w.Inside("cat '../notes/x'").Fails().Has("--ro "+w.Path("~/notes/x"), "--ro "+w.Path("~/lib"))
}

func TestASandboxCannotHaveAShareRecommended(t *testing.T) {
	const plant = `ln -s ../taxes link; echo '{"dependencies": {"a": "file:../secret-work"}}' >package.json`
	for _, way := range []string{"in place", "by an apply", "by a checkout"} {
		t.Run(way, func(t *testing.T) {
			w := harness.New(t)
			w.Write("~/taxes/2020", "x")
			w.Write("~/secret-work/package.json", "{}")
			switch way {
			case "in place":
				w.Inside(plant).OK()
			case "by an apply":
				w.Asb("run", "--", "sh", "-c", plant).OK()
				w.Asb("apply", "--yes").OK()
			default:
				w.Inside("true").OK()
				w.Host("ln -s ../taxes link").OK()
			}
			w.Asb("cat", "link/2020").Fails().Has("a sandbox may have chosen").Lacks("--ro")
		})
	}
}

func TestFilesBesideTheProjectAreNamed(t *testing.T) {
	w := harness.New(t)
	w.Write("job.sh", "echo x >../report.txt; mkdir ../out ~/.cache/tool ~/go -p; touch inside")
	w.Inside("sh job.sh").OK().Has("private home", ": out, report.txt\n", "--rw")
	w.Inside("cat ../report.txt").OK().Prints("x").Silent()
	w.Write("job.sh", "touch ../lost")
	w.Inside("sh job.sh", "--home", "tmp").OK().Has("lost", "goes with the sandbox")
}
