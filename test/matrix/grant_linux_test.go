package matrix

import "asb/test/harness"

func (features) Grant() dimension {
	// For another user, your home lies outside the sandbox's, where nothing can be added live.
	return dimension{name: "grant", values: []value{{name: "none"}, {name: "live", never: []string{"user=other"}}}}
}

// A repository is granted from outside while the probes run.
func (features) Granted(c *cell) {
	c.prints("asb inside answers for this sandbox", "asb why . | grep -c writable; asb exec echo here", "1\nhere")
	c.Write("~/granted/file", "granted")
	dir := c.Path("~/granted")
	if c.is("grant=none") {
		c.refuses("what is not granted is absent", "cat "+dir+"/file")
		return
	}
	c.Host("git init -q " + dir).OK()
	granter := c.Start(
		c.Command("sh", "-c", `until "$0" status >/dev/null 2>&1; do sleep 0.1; done; exec "$0" grant --rw "$1"`,
			harness.Binary(), dir),
	)
	c.prints("a granted path appears",
		"for i in $(seq 600); do test -e "+dir+"/file || sleep 0.1; done; cat "+dir+"/file", "granted")
	c.prints("its git config is private",
		"cd "+dir+" && touch made && git config core.pager planted && git config core.pager", "planted")
	c.changes(dir + "/made")
	c.afterwards(func() {
		granter.Wait().OK()
		c.Host("cat " + dir + "/made " + dir + "/.git/config").OK().Lacks("planted")
	})
}
