package review_test

import (
	"runtime"
	"testing"

	"asb/test/harness"
)

func TestAllowedCommands(t *testing.T) {
	w := plain(t, "")
	w.Asb("allow-command", "echo test").OK()
	for _, mode := range []string{"exec", "run"} {
		w.Asb(mode, "--", "echo", "test", "src/").OK().Prints("test src/")
		w.Asb(mode, "--", "sh", "-c", "echo test && echo test b").OK().Prints("test\ntest b")
		w.Asb(mode, "--", "echo", "test", "--evil").Exits(125).Prints("").Has("asb allow-command 'echo test --evil'")
		w.Asb(mode, "--", "echo", "testx").Exits(125).Prints("")
		w.Asb(mode, "--", "sh", "-c", "echo test;touch x").Exits(125).Prints("").Has("asb allow-command 'touch x'")
	}
	if r := w.record("latest"); r.Result != "blocked" || len(r.BlockedActions) != 1 {
		t.Errorf("the record says %+v", r)
	}
	w.Asb("diff").OK().Prints("")
	w.apply().OK().Has("nothing to apply")
	w.sh(`eval "$(asb exec -- echo "it's" -x 2>&1 | sed -n 's/^asb: hint: //p')" >&2; asb exec -- echo "it's" -x`).
		Prints("it's -x")
}

func TestBlockedCommands(t *testing.T) {
	w := plain(t, "mkdir x y")
	w.Write("agent", "#!/bin/sh\nrm -r y\n/bin/rm -fr x\n")
	w.Write("~/.config/asb/config.yaml", "shell: {allowed_commands: [./agent, rm *], blocked_commands: [rm -rf]}")
	w.Asb("exec", "--", "rm", "-f", "-r", "x").Exits(125).Has(`blocked by the rule "rm -rf"`)
	if runtime.GOOS != "linux" {
		harness.Skip(t, "only Linux watches the programs started inside")
	}
	w.Asb("run", "--", "./agent").Fails().Has("blocked the command /bin/rm -fr x", "run_001 blocked")
	w.Asb("diff").OK().Has("directory y is removed").Lacks("directory x")
	w.Asb("exec", "--", "./agent").Fails().Has("blocked the command /bin/rm -fr x")
	w.sh("ls").Prints("agent\nx")
}

func TestDestructiveCommandsAreWarnedOf(t *testing.T) {
	w := repo(t, "")
	w.Write("agent", "#!/bin/sh\ngit reset -q --hard\n")
	w.Inside("rm -rf x").OK().Has("warning: destructive command: rm -rf")
	w.Inside("rm -f x").OK().Silent()
	w.Asb("run", "--trace", "--", "./agent").OK().Has("warning: destructive commands were run: git reset --hard")
}
