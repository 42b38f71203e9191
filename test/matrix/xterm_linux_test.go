package matrix

import (
	"slices"
	"strings"

	"asb/internal/text"
	"asb/test/harness"
)

// XtermAndLoop needs a terminal, and ends its command. So it has a sandbox of its own, after the others' checks.
func (features) XtermAndLoop(c *cell) {
	script := `printf 'before\033]52;c;eA==\007after\n'`
	loops := c.gitDir != "" && !c.is("mode=run") // a run's repository is not the host's
	if loops {
		script += "; for i in $(seq 9000); do echo ../e > " + c.gitDir + "/commondir; sleep 0.01; done"
	}
	c.afterwards(func() {
		term := c.Terminal(c.Command("sh", "-c", c.commandLine(slices.Concat(c.wrapper, []string{"sh", "-c", script}))))
		if c.is("agent=claude") {
			term.Expect("before\x1b]52;c;eA==\aafter")
		} else {
			term.Expect("beforeafter")
		}
		if loops {
			term.Expect("again and again")
		}
		term.Wait()
		harness.Eventually(c.T, "the last look", func() bool { return !loops || !c.Exists(c.gitDir+"/commondir") })
	})
}

// commandLine returns a script that runs argv in the cell's mode.
func (c *cell) commandLine(argv []string) string {
	flags, command := text.Command(c.flags), " -- "+text.Command(argv)
	switch {
	case c.is("mode=run"):
		return "asb run " + flags + command
	case c.is("mode=start"):
		lines := []string{"asb start --name last " + flags, "asb exec --name last" + command, "asb stop --name last"}
		return strings.Join(lines, "; ")
	}
	return "asb exec " + flags + command
}
