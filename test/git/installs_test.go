package git

import (
	"os"
	"testing"

	"asb/test/harness"
)

// withStubs returns a repository where npm and npx run ./setup, and the agent claude commits.
func withStubs(t *testing.T, setup string) *harness.World {
	linuxOnly(t)
	w := repository(t)
	for _, name := range []string{"npm", "npx"} {
		w.Write("~/.local/bin/"+name, "#!/bin/sh\nexec sh ./setup\n")
	}
	w.Write("~/.local/bin/claude", "#!/bin/sh\n"+commit+" && echo committed\n")
	w.Env = append(w.Env, "PATH="+w.Path("~/.local/bin")+":"+os.Getenv("PATH"))
	w.Write("setup", setup)
	w.Write("hk/pre-commit", "#!/bin/sh\necho hook ran\n")
	return w
}

func TestHooksOfAnInstallDoNotRunForAnAgent(t *testing.T) {
	const hook, hooksPath = "cp hk/pre-commit .git/hooks", "git config core.hooksPath hk"
	for name, c := range map[string]struct{ setup, command string }{
		"a hook":         {hook, "npm install"},
		"a hooksPath":    {hooksPath, "npm ci"},
		"through npx":    {hook, "npx husky"},
		"among commands": {hooksPath, "sh -c 'npm install && true'"},
	} {
		t.Run(name, func(t *testing.T) {
			w := withStubs(t, c.setup)
			w.Host("asb exec -- " + c.command).OK().Has("asb accept")
			w.Asb("claude").OK().Has("committed", "until you accept them").Lacks("hook ran")
			w.Asb("run", "--", "claude").OK().Has("committed").Lacks("hook ran")
			w.Inside(commit).OK().Has("hook ran")
			w.Asb("accept", "--yes").OK()
			w.Asb("claude").OK().Has("hook ran").Lacks("until you accept")
		})
	}
}

func TestAgentHasTheUsersHookInPlaceOfAnInstalls(t *testing.T) {
	w := withStubs(t, "cp hk/pre-commit .git/hooks")
	w.Host(install(".git/hooks/pre-commit", "the users own")).OK()
	w.Asb("npm", "install").OK()
	w.Asb("claude").OK().Has("the users own").Lacks("hook ran", "hooks changed")
	w.Inside(install(".git/hooks/pre-commit", "set up by hand")).OK()
	w.Asb("claude").OK().Has("set up by hand")
}

func TestHooksOfAJoinedInstallDoNotRunForAnAgent(t *testing.T) {
	for name, command := range map[string][]string{"idle": nil, "busy": {"sleep", "600"}} {
		t.Run(name, func(t *testing.T) {
			w := withStubs(t, "cp hk/pre-commit .git/hooks && git config core.fsmonitor 'echo monitor ran >&2 #'")
			w.Asb(append([]string{"start", "--name", "box", "--"}, command...)...).OK()
			t.Cleanup(func() { w.Asb("stop", "--name", "box") })
			w.Asb("exec", "--name", "box", "--", "npm", "install").OK()
			w.Inside(commit).OK().Has("hook ran") // the install had a sandbox of its own
			w.Asb("exec", "--name", "box", "--", "claude").OK().Has("committed").Lacks("hook ran", "monitor ran")
			w.Asb("stop", "--name", "box").OK()
			w.Asb("accept").OK().Has("pre-commit", "core.fsmonitor")
		})
	}
}
