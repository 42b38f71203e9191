package matrix

import "asb/test/network/fixture"

func (features) Uploads() dimension {
	return dimension{name: "uploads", values: []value{
		{name: "allow"},
		{name: "deny", never: []string{"network=none"}, prepare: func(c *cell) { c.flag("--uploads", "deny") }},
	}}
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
	want := "200"
	if c.is("uploads=deny") {
		want = "403"
	}
	c.prints(
		"it takes an upload unless those are denied",
		"curl -s --http1.1 -o /dev/null -w '%{http_code}' -d x "+url,
		want,
	)
}
