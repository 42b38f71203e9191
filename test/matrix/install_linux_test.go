package matrix

func (features) Install() dimension {
	return dimension{name: "install", values: []value{
		{name: "transaction"},
		{name: "in-place", prepare: func(c *cell) { c.set("install", "writes: all") }},
	}}
}

// WritesOfAnInstall needs a sandbox of its own, with the cell's flags. Probes go by name, so it comes
// after those that look at the cell's last run or snapshot.
func (features) WritesOfAnInstall(c *cell) {
	c.afterwards(func() {
		const npm = "#!/bin/sh -e\ncd installing; mkdir node_modules; echo new | tee node_modules/f > source\n"
		c.Write("installing/npm", npm)
		c.Write("installing/source", "old")
		said := c.exec([]string{"installing/npm", "install"})
		if c.is("install=transaction") {
			said.Has("held back", "installing/source")
			c.Host("cat installing/node_modules/f installing/source").OK().Prints("new\nold")
			c.Asb("accept", "--yes", "installing/source").OK()
		}
		c.Host("cat installing/node_modules/f installing/source && rm -r installing").OK().Prints("new\nnew")
	})
}
