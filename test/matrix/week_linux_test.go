package matrix

// A grant that was saved with no sandbox running holds however the command is started.
func (features) SavedGrant(c *cell) {
	c.Write("~/saved/file", "beside")
	c.Asb("grant", "--save", "--ro", c.Path("~/saved")).OK()
	c.prints("a saved share is in view", "cat "+c.Path("~/saved/file"), "beside")
	c.refuses("a saved share stays read-only", "touch "+c.Path("~/saved/new"))
}
