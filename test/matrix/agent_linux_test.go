package matrix

import "os"

const (
	agentStub = "#!/bin/sh\nwhile case $1 in --*) shift 2 ;; *) false ;; esac; do :; done\nRUN_BY=claude exec \"$@\"\n"
	agentKey  = "sk-ant-api03-Vb27KqLm90XcTr15HyUu83NnWe46PaZs"
)

func (features) Agent() dimension {
	return dimension{name: "agent", values: []value{
		{name: "none"},
		{name: "claude", prepare: func(c *cell) {
			c.Write("~/.local/bin/claude", agentStub)
			c.setenv("PATH", c.Path("~/.local/bin")+":"+os.Getenv("PATH"))
			c.wrapper = []string{"claude"}
		}},
	}}
}

func (features) AgentState(c *cell) {
	_, model := c.serve("model")
	c.setenv("ANTHROPIC_BASE_URL", model)
	c.setenv("ANTHROPIC_API_KEY", agentKey)
	c.Write("~/.claude/CLAUDE.md", "instructions\n@style.md")
	c.Write("~/.claude/style.md", "an import")
	c.Write("~/shelf/linked/SKILL.md", "a skill")
	c.Host("mkdir ~/.claude/skills && ln -s ../../shelf/linked ~/.claude/skills/").OK()
	c.Write("~/.claude/commands/review.md", "a command")
	c.Write("~/.claude/.credentials.json", `{"token": "`+planted+`"}`)
	c.refuses("the login made outside stays there", "grep "+planted[:7]+" ~/.claude/.credentials.json")
	if c.is("agent=none") {
		c.prints("the agent's key stays out", `echo "$ANTHROPIC_API_KEY"`, "")
		c.refuses("the agent's settings stay out", "cat ~/.claude/CLAUDE.md")
		c.cannotFetch("the agent's model is refused", model, "curl -fsS "+model)
		return
	}
	c.prints("the agent runs, with its settings",
		`echo $RUN_BY $(head -n 1 ~/.claude/CLAUDE.md) $(cat ~/.claude/commands/review.md)`,
		"claude instructions a command")
	c.prints("its imports and linked skills come",
		`echo $(cat ~/.claude/style.md) $(cat ~/.claude/skills/linked/SKILL.md)`, "an import a skill")
	c.refuses("a linked skill is read-only", "touch ~/.claude/skills/linked/new.md")
	c.prints("the agent keeps state", "echo said > ~/.claude/history && cat ~/.claude/history", "said")
	c.refuses("the agent's commands are read-only", "touch ~/.claude/commands/new.md")
	c.standsIn("ANTHROPIC_API_KEY", agentKey)
	c.fetches("the model gets the real key", model, "Bearer $ANTHROPIC_API_KEY", "Bearer "+agentKey)
}
