package matrix

import "slices"

// InstallHome starts an install after the cell's own command, with the same flags.
func (features) InstallHome(c *cell) {
	c.Write("manager/npm", "#!/bin/sh\nexec sh -c \"$2\"\n")
	c.afterwards(func() {
		npm := func(verb, script, want string) {
			args := slices.Concat([]string{"exec"}, c.flags, []string{"--", "manager/npm", verb, script})
			c.Asb(args...).OK().Prints(want)
		}
		seen, left, browser := "", "", "browser"
		switch {
		case c.is("home=named"): // the user's choice, for every command
			seen, left = "stored", "left"
		case c.is("home=tmp"):
			browser = ""
		}
		npm("test", "echo stored > ~/.stored", "")
		npm("ci", `cat ~/.stored 2>/dev/null; echo left > ~/.left
			mkdir -p ~/.cache/ms-playwright && echo browser > ~/.cache/ms-playwright/a`, seen)
		npm("test", "echo $(cat ~/.left 2>/dev/null),$(cat ~/.cache/ms-playwright/a 2>/dev/null)", left+","+browser)
	})
}
