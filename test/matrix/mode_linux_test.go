package matrix

import (
	"slices"

	"asb/test/harness"
)

func (features) Mode() dimension {
	return dimension{name: "mode", values: []value{
		{name: "exec", prepare: func(c *cell) { c.launch = c.exec }},
		{name: "run", prepare: func(c *cell) { c.launch = c.runAndApply }},
		{name: "start", prepare: func(c *cell) { c.launch = c.startAndJoin }},
	}}
}

func (c *cell) exec(argv []string) harness.Result {
	return c.Asb(slices.Concat([]string{"exec"}, c.flags, []string{"--"}, argv)...).OK()
}

func (c *cell) runAndApply(argv []string) harness.Result {
	result := c.Asb(slices.Concat([]string{"run"}, c.flags, []string{"--"}, argv)...).OK()
	for _, path := range c.before.differences(c.tree()) {
		inGitDir := c.gitDir != "" && within(path, c.gitDir)
		if within(path, c.Project) || inGitDir {
			c.T.Errorf("%s changed before the run was applied", path)
		}
	}
	c.Asb("apply", "--yes").OK()
	return result
}

func (c *cell) startAndJoin(argv []string) harness.Result {
	start := slices.Concat([]string{"start", "--name", "cell"}, c.flags)
	if c.is("agent=claude") { // there is no command to tell it by
		start = append(start, "--agent", "claude")
	}
	c.T.Cleanup(func() { c.Asb("stop", "--name", "cell") })
	c.Asb(start...).OK()
	result := c.Asb(slices.Concat([]string{"exec", "--name", "cell", "--"}, argv)...).OK()
	c.Asb("status", "--name", "cell").OK()
	c.Asb("stop", "--name", "cell").OK()
	return result
}

// A join that missed its sandbox would make another, with the defaults of exec.
func (features) Tmp(c *cell) {
	const script = `printf '#!/bin/sh\necho ran\n' > "$dir/program" && chmod +x "$dir/program" && ` +
		`{ "$dir/program" || echo "exit $?"; }`
	c.prints("programs run from $TMPDIR", "dir=${TMPDIR:-/tmp}; "+script, "ran")
	if c.is("mode=start") {
		c.prints("/tmp is not executable", "dir=/tmp; "+script, "exit 126")
	}
}
