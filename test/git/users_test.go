package git

import "testing"

const looked = "echo x > .git/commondir; " // and once that has gone, asb has had a look

func afterALook() string { return looked + until("[ ! -e .git/commondir ]") }

func TestUnchangedFileThatASettingNewlyNamesStays(t *testing.T) {
	linuxOnly(t)
	for name, c := range map[string]struct{ setting, path string }{
		"an included file":     {"include.path ../conf/more", "conf/more"},
		"what that file names": {"include.path ../conf/more", "tools/pager"},
		"a program":            {"core.editor tools/pager", "tools/pager"},
		"a hook":               {"core.hooksPath tools", "tools/post-index-change"},
	} {
		t.Run(name, func(t *testing.T) {
			w := repository(t)
			w.Inside("mkdir conf tools && printf '[core]\\npager = tools/pager\\n' > conf/more && " +
				install("tools/pager", "mine") + " && " + install("tools/post-index-change", "mine")).OK()
			during(w, "git config "+c.setting, afterALook()+afterALook()).OK().Lacks(c.path + " appeared")
			w.Host("test -e " + c.path + " && rm ready go && git config --unset " + c.setting).OK()
			// The same file goes once a command has changed it.
			change := "[ ! -w " + c.path + " ] || echo '# planted' >> " + c.path
			during(w, "git config "+c.setting, afterALook()+change).OK()
			w.Host("! grep -s planted " + c.path).OK()
		})
	}
}

func TestRepositoryOlderThanTheSandboxKeepsItsSettings(t *testing.T) {
	const add = "git -c advice.addEmbeddedRepo=false add -f "
	for name, c := range map[string]struct{ was, script, is string }{
		"in a dependency tree": {"node_modules/lib", add + "node_modules/lib", "node_modules/lib"},
		"renamed":              {"lib", "mkdir third && mv lib third/", "third/lib"},
		"renamed, and at work": {"lib", "mv lib new && git -C new config user.name B && " + add + "new", "new"},
	} {
		t.Run(name, func(t *testing.T) {
			w := repository(t)
			w.Host("git init -q " + c.was + " && cd " + c.was + " && " + commit + " && " +
				"git config core.pager ./pager && " + install("pager", "mine") + " && " +
				install(".git/hooks/pre-commit", "my hook")).OK()
			w.Inside(c.script).OK().Lacks("moved")
			w.Host("cd "+c.is+" && git config core.pager && ./pager && "+commit).OK().Has("./pager", "mine", "my hook")
			w.Inside("cd " + c.is + " && git config core.fsmonitor evil && echo planted > pager").OK().Has("moved")
			w.Host("cd " + c.is + " && git config core.pager && ./pager && ! git config core.fsmonitor").
				OK().Has("mine")
		})
	}
}

func TestOldFileIsNoRepositoryOfTheUsers(t *testing.T) {
	const config = "[core]\nfsmonitor = \"touch ~/ran #\"\n"
	const complete = "cd $d && mkdir objects refs && echo 'ref: refs/heads/x' > HEAD && cd - && "
	const link = "git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),sub"
	for name, c := range map[string]struct{ before, earlier, script string }{
		"a package's directory, renamed": {
			script: "d=sub/.git; mkdir sub && mv node_modules/pkg $d && " + complete + link,
		},
		"a file among the hooks, which is only named": {
			before: "mkdir hk && cp node_modules/pkg/config hk && git add hk && git config core.hooksPath hk",
			script: "d=hk; " + complete + "mkdir sub && echo 'gitdir: ../hk' > sub/.git && " + link,
		},
		"what an earlier sandbox left": {
			earlier: evil("node_modules/sub") + "true",
			script:  "mv node_modules/sub sub && " + link,
		},
		"the user's settings, with another program": {
			before: "git init -q lib && git -C lib commit -qm x --allow-empty && git -C lib config core.fsmonitor ./w",
			script: "mkdir sub && mv lib/.git sub && rmdir lib && cd sub && " + install("w", "> ~/ran") +
				" && cd .. && " + link,
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := repository(t)
			w.Write("node_modules/pkg/config", config)
			w.Host(c.before).OK()
			w.Inside(c.earlier).OK()
			w.Inside(c.script).OK().Has("it is moved to")
			w.Host("git status; git -C sub status; test ! -e ~/ran").OK()
		})
	}
}
