package matrix

func (features) TokenInAFile(c *cell) {
	c.Write(".cursor/mcp.json",
		`{"mcpServers": {"a": {"url": "https://mcp.test", "headers": {"Authorization": "Bearer `+planted+`"}}}}`)
	c.refuses("a token in the project's settings stays out", "grep "+planted[:7]+" .cursor/mcp.json")
	c.prints("the rest of those settings is there", "grep -c mcpServers .cursor/mcp.json", "1")
}

func (features) IgnoredSecret(c *cell) {
	c.Write("private/.gitignore", "*\n")
	c.Write("private/prod.tfstate", "state")
	want := "state"
	if c.is("agent=claude") {
		want = "closed"
	}
	c.prints("an ignored secret store is closed to an agent",
		"cat private/prod.tfstate 2>/dev/null || echo closed", want)
}
