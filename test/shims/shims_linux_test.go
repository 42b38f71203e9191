package shims

import (
	"encoding/json"
	"testing"

	"asb/test/harness"
)

const shimsDir = "~/.local/state/asb/shims"

func TestShimStartsTheCommandInASandbox(t *testing.T) {
	w := world(t)
	w.Write("~/private", "mine")
	shimmed(w, "tool; cat ~/private").OK().Prints("bin side[]\nmine")
	w.Asb("shim", "add", "tool", "cat").OK().Has("not on PATH", "asb shim env")
	shimmed(w, `tool --help -C 'a b' '' -- '$x'`).OK().Prints("bin inside[--help|-C|a b||--|$x]").Silent()
	shimmed(w, "cat ~/private").Exits(1).Lacks("mine")
	shimmed(w, "echo piped | cat").OK().Prints("piped")
	shimmed(w, "ASB_OFF=1 cat ~/private; ASB_OFF=1 tool; ASB_OFF=0 tool").OK().Prints("minebin side[]\nbin inside[]")
	shimmed(w, "ASB_OFF=maybe tool").Exits(125).Has(`ASB_OFF is "maybe"`)
	shimmed(w, `asb exec -- sh -c 'tool; case $PATH in *asb/shims*) echo on PATH ;; esac'`).OK().Prints("bin inside[]")
}

func TestShimsStayFirstInEachShell(t *testing.T) {
	eachShell(t, func(w *harness.World, sh shell) {
		w.Env = append(w.Env, "XDG_STATE_HOME="+w.Path("~/it's $a [state]"))
		w.Write("~/manager/tool", tool)
		w.Write("script", "#!/bin/sh\ntool from a script\n")
		w.Write(sh.startup, sh.prompt+"\n")
		w.Host("asb shim add tool && asb shim env >> " + sh.startup).OK()
		term := w.Terminal(w.Command(sh.name, "-i"))
		term.Expect("own0> ")
		for _, step := range [][2]string{
			{"tool 1", "bin inside[1]"},
			{sh.prepend + " && tool 2", "manager inside[2]"},
			{sh.prepend, ""},
			{"./script", "manager inside[from|a|script]"},
			{"ASB_OFF=1 tool 3", "manager side[3]"},
			{"tool 4", "manager inside[4]"},
			{"printenv PATH | tr : '\\n' | grep -c asb/shims | sed 's/.*/count=&./'", "count=1."},
			{"asb shim remove tool", "removed"},
			{"tool 5", "manager side[5]"},
		} {
			term.Type(step[0] + "\n")
			term.Expect(step[1])
			term.Expect("own0> ")
		}
		term.Type("false\n")
		term.Expect("own1> ")
		term.Type("exit\n")
		term.Wait()
	})
}

// Such a manager has shims of its own, which look along PATH for the system's version.
func TestShimBehindAnotherManagersShim(t *testing.T) {
	w := world(t)
	w.Write("~/other/tool", "#!/bin/sh\nPATH=$(echo \"$PATH\" | sed \"s|$HOME/other:||\") exec tool via \"$@\"\n")
	w.Asb("shim", "add", "tool").OK()
	w.Host(`PATH=~/other:$PATH; eval "$(asb shim env sh)"; tool; ASB_OFF=1 tool`).
		OK().
		Prints("bin inside[via]\nbin side[via]")
}

func TestLoopOfShimsEnds(t *testing.T) {
	w := world(t)
	w.Asb("shim", "add", "tool").OK()
	w.Write("~/wrappers/tool", "#!/bin/sh\nexec asb exec -- tool \"$@\"\n")
	shimmed(w, "PATH=~/wrappers:$PATH tool").Exits(125).Has("a loop of shims: tool")
	shimmed(w, "mkdir ~/links; ln -s "+shimsDir+"/tool ~/links; PATH=~/links:$PATH; tool; ASB_OFF=1 tool").
		Exits(125).Prints("bin inside[]").Has("a loop of shims: tool")
}

func TestSecretCommandDoesNotComeBackToAShim(t *testing.T) {
	w := world(t)
	w.Write("~/bin/vault", "#!/bin/sh\ncat ~/token\n")
	w.Write("~/token", "Zk3v9QpLw27XbT5m")
	w.Write("~/.config/asb/config.yaml",
		"network: {allow: [api.site.test]}\nsecrets: [{env: API_TOKEN, hosts: [api.site.test], command: [vault]}]")
	w.Asb("shim", "add", "vault").OK()
	shimmed(w, `asb exec -- sh -c 'echo ${#API_TOKEN}'`).OK().Prints("16")
}

func TestShimsCannotBeWrittenFromInside(t *testing.T) {
	w := world(t)
	w.Asb("shim", "add", "tool").OK()
	before := w.Read(shimsDir + "/tool")
	write := "echo x > ~/.local/control; mkdir -p " + shimsDir + "; echo x > " + shimsDir + "/tool; echo x > " +
		shimsDir + "/new; true"
	w.Inside(write).OK()
	w.Inside(write, "--rw", w.Path("~/.local")).OK()
	w.Inside("asb shim remove tool").Exits(125).Has("does not work inside")
	if !w.Exists("~/.local/control") || w.Read(shimsDir+"/tool") != before || w.Exists(shimsDir+"/new") {
		t.Error("want the control written, and the shims as they were")
	}
	w.Host("cp $(command -v asb) . && ./asb shim add tool").Exits(125).Has("which a sandbox could write")
}

func TestShimWhereNoProjectCanBe(t *testing.T) {
	w := world(t)
	w.Asb("shim", "add", "ls").OK()
	w.Write("file", "")
	shimmed(w, "ls -A").OK().Prints("file").Silent()
	shimmed(w, "cd && ls -A").OK().
		Prints("").
		Has("your home directory cannot be a project, so ls runs with none", "ASB_OFF=1 ls")
	shimmed(w, "cd / && ls -A").OK().Prints("").Has("the root directory cannot be a project")
}

func TestBadShims(t *testing.T) {
	w := world(t)
	w.Host("ln -s $(command -v asb) ~/bin/box").OK()
	for name, want := range map[string]string{
		"asb": "asb itself", "box": "asb itself", "absent": "there is no absent on PATH",
		"/bin/ls": "not the name", "npm install": "not the name", "": "not the name", "..": "not the name",
		"a;b": "not the name",
	} {
		w.Asb("shim", "add", "tool", name).Exits(125).Has(want)
	}
	w.Asb("shim", "add", "--dry-run", "tool").OK().Has("would add")
	if w.Exists(shimsDir) {
		t.Fatal("a refusal or a dry run made a shim")
	}
	w.Asb("shim", "env", "tcsh").Exits(125).Has(`no line for the shell "tcsh"`)
	w.Host("XDG_STATE_HOME=~/a:b asb shim add tool").Exits(125).Has("cannot be put on PATH")
	w.Asb("shim", "ad").Exits(125)
	w.Asb("shim", "add", "tool").OK()
	w.Asb("shim", "remove").Exits(125).Has("--all")
	w.Asb("shim", "remove", "tool", "../seed.json").Exits(125).Has("there is no shim")
	w.Asb("shim", "remove", "--all", "--dry-run").OK().Has("would remove the shim for tool")

	w.Write("~/.config/asb/config.yaml", "profiles: {a: {commands: [tool x]}, b: {commands: [tool *]}}")
	shimmed(w, "tool x").Exits(125).Has("more than one profile: a, b")
	shimmed(w, "ASB_PROFILE=c tool x").Exits(125).Has(`unknown profile "c"`)
	shimmed(w, "ASB_PROFILE=a tool x").OK().Prints("bin inside[x]")
	shimmed(w, "rm ~/bin/tool; tool").Exits(127).Has("tool", "not found")
	shimmed(w, "asb shim list").OK().Has("not installed")
}

func TestDoctorSaysWhenAShimIsShadowed(t *testing.T) {
	w := world(t)
	w.Asb("shim", "add", "tool", "cat").OK()
	var report struct {
		Checks []struct{ Name, Status, Detail string }
	}
	harness.Must(t, json.Unmarshal([]byte(shimmed(w, "PATH=~/bin:$PATH asb doctor --json").OK().Stdout), &report))
	got := map[string]string{}
	for _, c := range report.Checks {
		got[c.Name] = c.Status + ": " + c.Detail
	}
	if got["shim tool"] != "warning: shadowed by "+w.Path("~/bin/tool") ||
		got["shim cat"] != "ok: starts /usr/bin/cat in a sandbox" {
		t.Errorf("got %q", got)
	}
	shimmed(w, "asb shim list --json").OK().Has(`"program": "` + w.Path("~/bin/tool")).Lacks("problem")
	shimmed(w, "cp $(command -v asb) ~/bin; ~/bin/asb shim list").OK().Has("does not start this asb")
}
