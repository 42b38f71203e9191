package matrix

import (
	"fmt"
	"os"

	"asb/test/network/fixture"
)

func (features) Desktop() dimension {
	return dimension{name: "desktop", values: []value{
		{name: "apart"},
		{name: "linked", prepare: func(c *cell) { c.flag("--ide", "--clipboard") }},
	}}
}

func (features) EditorAndClipboard(c *cell) {
	port := fixture.HTTP(c.T, "127.0.0.1:0", fixture.Hello())
	lock := "~/.claude/ide/" + port + ".lock"
	c.Write(lock,
		fmt.Sprintf(`{"pid": %d, "workspaceFolders": [%q], "authToken": "editor-key"}`, os.Getpid(), c.Project))
	if c.is("desktop=linked") {
		c.prints("the clipboard waits for the paste key", "xclip -o -t image/png 2>&1 | grep -o Ctrl-V", "Ctrl-V")
	}
	if !c.is("desktop=linked") || c.is("agent=none") {
		c.refuses("the editor's key stays out", "grep editor-key "+lock)
		c.refuses("the editor's port is closed", "curl -fs localhost:"+port)
		return
	}
	c.prints("the editor's key comes in", "grep -o editor-key "+lock, "editor-key")
	if !c.is("network=none") {
		c.prints("the editor answers", "curl -fsS localhost:"+port, "hello")
	}
}

func (features) GitCredential(c *cell) {
	const fill = "echo url=https://api.site.test | GIT_TERMINAL_PROMPT=0 git credential fill"
	if c.is("secret=none") {
		c.prints("git says how to give it a token", fill+" 2>&1 | grep -c '^secrets:'", "1")
		return
	}
	c.prints("git finds the stand-in", fill+` | grep -cx "password=$TOKEN"`, "1")
}
