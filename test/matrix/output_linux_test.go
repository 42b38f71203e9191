package matrix

import (
	"regexp"
	"strings"
)

// What a command writes at a path that it names, and that only the sandbox has, must not be lost.
func (features) Output(c *cell) {
	c.prints("a file can be made in /var/tmp", "echo result > /var/tmp/result", "")
	c.afterwards(func() {
		kept := regexp.MustCompile(`it is kept for \d+ days at ([^;]+);`).FindStringSubmatch(c.result.Stderr)
		if kept == nil {
			c.T.Errorf("the output is not named: %s", c.result.Stderr)
			return
		}
		c.Host("find " + strings.TrimSpace(kept[1]) + " -name result -exec cat {} +").OK().Prints("result")
	})
}

func (features) PublicKeys(c *cell) {
	c.Write("web/.env.production", "VITE_API=public\nDB="+planted+"\n")
	c.prints("a hidden .env shows its public keys alone", "cat web/.env.production", "VITE_API=public")
}
