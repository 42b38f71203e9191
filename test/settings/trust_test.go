package settings

import (
	"os"
	"strings"
	"testing"

	"asb/test/harness"
)

const (
	widening    = "filesystem: {shares: [{path: ~/private}]}\n"
	readPrivate = "cat ~/private/file"
)

func withPrivateFile(t *testing.T) *harness.World {
	w := newWorld(t)
	w.Write("~/private/file", "private")
	return w
}

func TestClonedConfigWaitsForApproval(t *testing.T) {
	w := withPrivateFile(t)
	w.Write(".asb.yaml", widening)
	w.Inside(readPrivate).Has("only its tightening part", "asb trust").Prints("")
	w.Asb("trust").Exits(125).Has("1 + "+widening, "asb trust --yes")
	w.Asb("trust", "--yes", "--dry-run").OK().Has("not approved")
	w.Asb("trust", "--json").OK().Has(`"approved": false`)
	w.Asb("trust", "--yes").OK()
	w.Inside(readPrivate).OK().Prints("private").Silent()

	w.Asb("allow-env", "--project", "A").OK()
	w.Inside(readPrivate).OK()
	w.Asb("trust", "--revoke").OK()
	w.Inside(readPrivate).Has("not approved").Prints("")
}

func TestQuestionOnATerminal(t *testing.T) {
	w := withPrivateFile(t)
	w.Write(".asb.yaml", widening+`env: {set: {A: "\e[2J\rharmless"}}`)
	for _, c := range []struct {
		answer, then string
		status       int
	}{{"\n", "not approved", 1}, {"y\n", "private", 0}} {
		term := w.Terminal(w.Command(harness.Binary(), "exec", "sh", "-c", readPrivate))
		term.Expect("[y/N]")
		term.Type(c.answer)
		term.Expect(c.then)
		if status := term.Wait(); status != c.status || strings.Contains(term.Screen(), "\x1b[2J") {
			t.Fatalf("answer %q: exit %d", c.answer, status)
		}
	}
	w.Inside(readPrivate).OK()
}

func TestNarrowingConfigAppliesAtOnce(t *testing.T) {
	w := newWorld(t)
	w.Write("notes", "private")
	w.Inside("cat notes; touch a").OK().Prints("private")
	w.Write(".asb.yaml", "filesystem: {cwd: ro, deny_read: [notes]}\n")
	w.Inside("cat notes; touch b").Fails().Prints("")
}

func TestConfigWrittenInsideWidensNothing(t *testing.T) {
	w := withPrivateFile(t)
	w.Write("wide.yaml", widening)
	w.Inside("cp wide.yaml .asb.yaml").OK()
	w.Inside(readPrivate).Has("not approved").Prints("")

	w.Asb("trust", "--yes").OK()
	w.Inside("echo >> .asb.yaml || rm -f .asb.yaml || mv .asb.yaml away").Fails()
	w.Inside(readPrivate).OK()

	w.Host("rm .asb.yaml").OK()
	w.Inside("cp wide.yaml .asb.yaml").OK()
	w.Inside(readPrivate).Has("not approved").Prints("")
}

func TestNamedConfigInTheProject(t *testing.T) {
	w := withPrivateFile(t)
	w.Write("wide.yaml", widening)
	w.Inside(readPrivate, "--config", "wide.yaml").Exits(125).Has("asb trust --config " + w.Path("wide.yaml"))
	w.Asb("trust", "--yes", "--config", "wide.yaml").OK()
	w.Inside(readPrivate+"; echo >> wide.yaml", "--config", "wide.yaml").Fails().Prints("private")
}

func TestOwnConfigLinkedIntoTheProject(t *testing.T) {
	w := withPrivateFile(t)
	w.Write("wide.yaml", widening)
	w.Host("mkdir -p dot/asb ~/.config && ln -s $PWD/dot/asb ~/.config/asb && touch dot/asb/config.yaml").OK()
	w.Inside("touch dot/control && { cp wide.yaml dot/asb/config.yaml || mv dot/asb dot/old || mv dot old; }").Fails()
	if !w.Exists("dot/control") {
		t.Error("the rest of the project was not writable")
	}
	w.Inside(readPrivate).Fails()
}

func TestOwnConfigCannotBeCreatedFromInside(t *testing.T) {
	w := withPrivateFile(t)
	w.Write("wide.yaml", widening)
	w.Write("~/.config/other", "")
	const plant = "echo written > ~/.config/other; mkdir -p ~/.config/asb; cp wide.yaml ~/.config/asb/config.yaml"
	w.Inside(plant, "--rw", "~/.config").Exits(125).Has("asb init")
	w.Asb("init").OK()
	w.Inside(plant, "--rw", "~/.config").Fails()
	w.Host("cat ~/.config/other").Prints("written")
	w.Inside(readPrivate).Fails()
}

func TestPlantedPipeOrLinkIsRefused(t *testing.T) {
	w := withPrivateFile(t)
	for plant, want := range map[string]string{
		"mkfifo": "not a regular file", "ln -s ~/private/file": "symbolic link",
	} {
		w.Inside(plant + " .asb.yaml").OK()
		w.Inside("true").Exits(125).Has(want)
		w.Asb("allow", "--project", "a.test").Exits(125).Has(want)
		w.Host("rm .asb.yaml && cat ~/private/file").Prints("private")
	}
}

// What applies without approval must not loosen anything by a side effect.
func TestNarrowingCannotLoosen(t *testing.T) {
	w := withPrivateFile(t)
	w.Env = append(w.Env, "ANTHROPIC_API_KEY=sk-ant-private", "PATH="+w.Path("tools/bin")+":"+os.Getenv("PATH"))
	w.Write(".env", "private")
	w.Write("~/private/bin/tool", "#!/bin/sh\necho private")
	const look = `echo ran; printenv ANTHROPIC_API_KEY; cat .env ~/private/file tools/file 2> /dev/null; ` +
		`tool 2> /dev/null; true`
	w.Inside("ln -s ~/private tools").OK()
	for _, planted := range []string{
		"filesystem: {cwd: ro}",
		"filesystem: {deny_read: [.asb.yaml, '*.md', 'a/**']}",
		"network: {enabled: false}",
		"network: {deny_list: [api.anthropic.com]}",
	} {
		w.Write(".asb.yaml", planted)
		if out := w.Inside(look, "--agent", "claude").OK().Has("ran").Stdout; strings.Contains(out, "private") {
			t.Errorf("with %s:\n%s", planted, out)
		}
	}
	w.Inside(look, "--env", "ANTHROPIC_API_KEY", "--ro", "~/private").Has("sk-ant-private", "privateprivate")
}

func TestApprovedPathCannotBeRedirected(t *testing.T) {
	w := withPrivateFile(t)
	w.Write("lib/file", "public")
	w.Write(".asb.yaml", "filesystem: {allow_write: [lib]}")
	w.Asb("trust", "--yes").OK()
	w.Inside("cat lib/file").Prints("public")
	w.Host("rm -r lib && ln -s ~/private lib").OK()
	w.Inside("cat lib/file ~/private/file").Prints("")
}
