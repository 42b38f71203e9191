package matrix

func (features) AgentsOwnDenials(c *cell) {
	c.Write(".claude/settings.local.json",
		`{"sandbox": {"enabled": true, "filesystem": {"denyRead": ["./denied.txt"]}}}`)
	c.Write("denied.txt", "text")
	want := "text"
	if c.is("agent=claude") {
		want = ""
	}
	c.prints("what an agent's own sandbox denies is denied to it", "cat denied.txt 2>/dev/null; true", want)
}
