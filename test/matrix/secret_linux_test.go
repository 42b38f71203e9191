package matrix

import "strings"

const token = "ghp_Zq81mXv4Lk02TtYb7Rw5NcEe93HdUuPa6GsJ"

func (features) Secret() dimension {
	return dimension{name: "secret", values: []value{
		{name: "none"},
		{
			name:    "token",
			prepare: func(c *cell) { c.flag("--secret", "TOKEN@api.site.test", "--allow", "api.site.test") },
		},
	}}
}

func (features) StandIn(c *cell) {
	c.setenv("TOKEN", token)
	if c.is("secret=none") {
		c.prints("a token that is not named stays out", `echo "$TOKEN"`, "")
		return
	}
	c.standsIn("TOKEN", token)
	_, api := c.serve("api")
	c.fetches("the secret's host gets the real value", api, "Bearer $TOKEN", "Bearer "+token)

	_, other := c.serve("other")
	c.flag("--allow", "other.site.test")
	if c.is("network=none") {
		return
	}
	c.prints("another host can be sent the stand-in", `curl -fsS -H "Authorization: $TOKEN" `+other, "hello")
	c.afterwards(func() {
		got, _ := c.site.got(other)
		if got == token || len(got) != len(token) {
			c.T.Errorf("another host got %q, want the stand-in", got)
		}
	})
}

// standsIn checks that a variable looks like its value inside, and that the value is nowhere in the
// environment. The script cannot hold the value, so the host does the looking.
func (c *cell) standsIn(name, value string) {
	c.prints(name+" has a stand-in", `env >&2; printf %s "$`+name+`" | sed 's/./x/g'`, strings.Repeat("x", len(value)))
	c.afterwards(func() { c.result.Has(name + "=" + value[:4]).Lacks(value) })
}
