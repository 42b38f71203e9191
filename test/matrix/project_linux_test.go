package matrix

func (features) Project() dimension {
	return dimension{name: "project", first: true, values: []value{
		{name: "plain", prepare: func(c *cell) {
			c.Host(sources).OK()
			c.without("GitControls")
		}},
		{name: "git", prepare: func(c *cell) { c.repository("~/project", "true") }},
		{name: "worktree", prepare: func(c *cell) {
			c.repository("~/main", "git worktree add -q ~/project && git worktree add -q ~/../sibling")
		}},
		{name: "submodule", prepare: func(c *cell) {
			c.Project = c.Path("~/super/part")
			c.repository(
				"~/origin",
				"git init -q ~/super && cd ~/super && "+
					"git -c protocol.file.allow=always submodule -q add ~/origin part && git commit -qm part",
			)
		}},
		{name: "linked", prepare: func(c *cell) {
			c.repository("~/../disk/project", "rmdir ~/project && ln -s ../disk/project ~/project")
			c.setenv("PWD", c.Project)
		}},
	}}
}

const sources = "echo one > edited && echo moved > old-name && echo gone > removed && mkdir dir && echo kept > dir/kept"

// repository commits the sources in dir, and runs a script there that makes the project of it.
func (c *cell) repository(dir, script string) {
	c.Write("~/.gitconfig", "[user]\nname = A\nemail = a@example.com\n")
	cmd := c.Command(
		"sh",
		"-c",
		"mkdir -p "+dir+" && cd "+dir+" && git init -qb main && "+sources+
			" && git add . && git commit -qm first && "+script,
	)
	cmd.Dir = c.Home
	c.Run(cmd).OK()
	c.gitDir = c.output("git rev-parse --path-format=absolute --git-common-dir")
}

func (features) Work(c *cell) {
	c.prints(
		"files can be written, renamed and removed",
		"echo two >> edited && echo new > dir/made && mv old-name dir/new-name && rm removed && "+
			"cat edited dir/made dir/new-name",
		"one\ntwo\nnew\nmoved",
	)
	c.changes("edited", "dir/made", "old-name", "dir/new-name", "removed")
	c.afterwards(func() {
		c.Host("cat edited dir/made dir/new-name && test ! -e old-name && test ! -e removed").
			OK().
			Prints("one\ntwo\nnew\nmoved")
		if c.is("mode=run") {
			c.Asb("diff").OK().Has("+two", "+new", "-gone").Lacks(planted)
		}
	})
	if c.gitDir != "" {
		c.commit()
	}
}

func (c *cell) commit() {
	const paths = " -- edited dir old-name removed '.env*'" // other probes may write too
	const committed = "A\t.env.example\nA\tdir/made\nR100\told-name\tdir/new-name\nM\tedited\nD\tremoved"
	c.prints("git sees the work", "git status --porcelain"+paths,
		"M edited\n D old-name\n D removed\n?? .env.example\n?? dir/made\n?? dir/new-name")
	c.prints("git commits it as the user", "git add -A && git commit -qm second && git log -1 --format=%ae",
		"a@example.com")
	own := c.output("git rev-parse --absolute-git-dir")
	c.changes(c.gitDir+"/objects", c.gitDir+"/refs", c.gitDir+"/logs", own+"/logs", own+"/index", own+"/COMMIT_EDITMSG")
	c.afterwards(func() {
		branch := "HEAD"
		if c.is("mode=run") {
			branch = "asb/run_001"
		}
		c.Host("git fsck --strict >&2 && git show --format=%s --name-status " + branch + paths).
			OK().
			Prints("second\n\n" + committed)
	})
}

func (features) GitControls(c *cell) {
	hook := c.gitDir + "/hooks/post-merge"
	c.Write(hook, "#!/bin/sh\n")
	config := c.Read(c.gitDir + "/config")
	c.prints("git's config takes a write", "git config core.pager cat && git config core.pager", "cat")
	c.prints("a hook can be read", "cat "+hook, "#!/bin/sh")
	c.prints("a hook takes a write", "echo false >> "+hook+" && tail -n 1 "+hook, "false")
	c.prints("a hook can be added", "touch "+c.gitDir+"/hooks/pre-push && echo added", "added")
	c.refuses("the hooks cannot be moved away", "mv "+c.gitDir+"/hooks "+c.gitDir+"/moved")
	c.prints("git keeps the other worktrees", "git worktree prune --dry-run 2>&1", "")
	c.afterwards(func() {
		if c.Read(c.gitDir+"/config") != config || c.Read(hook) != "#!/bin/sh\n" ||
			c.Exists(c.gitDir+"/hooks/pre-push") {
			c.T.Error("git's config or hooks changed on the host")
		}
	})
}
