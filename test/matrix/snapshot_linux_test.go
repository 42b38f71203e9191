package matrix

import "regexp"

// A snapshot must leave no trace in the project, whatever the other features make of it.
func (features) Snapshot() dimension {
	return dimension{name: "snapshot", values: []value{
		{name: "default"},
		{name: "always", never: []string{"mode=run"}, prepare: func(c *cell) { c.flag("--snapshot") }},
	}}
}

// With no flag the snapshot is a routine one, of which asb tells only because a file goes missing.
func (features) Snapshotted(c *cell) {
	if c.is("mode=run") || (!c.is("snapshot=always") && !c.Exists(".git")) {
		return
	}
	c.Write("unsaved", "the user's own")
	c.prints("a file can be made and one removed under a snapshot", "echo made > snapshotted; rm unsaved", "")
	c.changes("snapshotted")
	c.changes("unsaved")
	c.afterwards(func() {
		said := c.Asb("undo", "--yes", "--", "snapshotted", "unsaved").OK().Stderr
		c.Host("test ! -e snapshotted && cat unsaved").OK().Prints("the user's own")
		c.Asb("apply", "--yes", regexp.MustCompile(`undid (snap_\d+)`).FindStringSubmatch(said)[1]).OK()
		c.Host("test ! -e unsaved && cat snapshotted").OK().Prints("made")
	})
}
