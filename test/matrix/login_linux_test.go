package matrix

func (features) Login(c *cell) {
	if c.is("agent=none") {
		return
	}
	const file = "~/.claude/.credentials.json"
	c.prints("a token in the agent's login gives way to a stand-in",
		`echo '{"claudeAiOauth": {"accessToken": "from-inside"}}' > `+file+`
		for i in $(seq 600); do grep -q from-inside `+file+` || break; sleep 0.1; done
		grep -c '"accessToken": "asb-stand-in' `+file, "1")
}
