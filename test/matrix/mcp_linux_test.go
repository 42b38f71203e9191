package matrix

func (features) MCPServer(c *cell) {
	if c.is("agent=none") {
		return
	}
	const token = "Mc41pTok90enXy27Zq"
	_, url := c.serve("mcp")
	c.flag("--allow", "mcp.site.test")
	c.Write("~/.claude.json",
		`{"mcpServers": {"notes": {"url": "`+url+`", "headers": {"Authorization": "Bearer `+token+`"}}}}`)
	c.prints("the agent has its MCP server", "grep -c Bearer ~/.claude.json", "1")
	c.refuses("the server's token stays out", "grep "+token[:9]+" ~/.claude.json")
	c.fetches("the server gets its token", url, `Bearer $(sed -n 's/.*Bearer \(.*\)"/\1/p' ~/.claude.json)`,
		"Bearer "+token)
}
