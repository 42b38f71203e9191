package matrix

import "asb/test/network/fixture"

func (features) Uploads() dimension {
	set := func(name string) value {
		return value{name: name, never: []string{"network=none"}, prepare: func(c *cell) { c.flag("--uploads", name) }}
	}
	return dimension{name: "uploads", values: []value{{name: "auto"}, set("allow"), set("deny")}}
}

// Post goes to a name that only a preset allows, and that leads to loopback.
func (features) Post(c *cell) {
	if c.is("network=none") {
		return
	}
	certificate, authority := fixture.Certificate(c.T, "codeberg.org")
	c.Write("~/forge.pem", authority)
	c.setenv("GIT_SSL_CAINFO", c.Path("~/forge.pem"))
	c.flag("--add-host", "codeberg.org:127.0.0.1")
	url := "https://codeberg.org:" + fixture.HTTP(c.T, "127.0.0.1:0", fixture.Hello(), certificate)
	c.prints("a public host can be read", "curl -fsS "+url, "hello")
	const post = "curl -s --http1.1 -o /dev/null -w '%{http_code}' -d "
	upload, query := "403", "200"
	switch {
	case c.is("uploads=allow"):
		upload = "200"
	case c.is("uploads=deny"):
		query = "403"
	}
	c.prints("it takes a query unless uploads are denied", post+`'{"query": "{ a }"}' `+url+"/api/graphql", query)
	c.prints("it takes an upload only if that is allowed", post+"x "+url, upload)
}
