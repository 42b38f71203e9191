package matrix

import (
	"fmt"
	"net/http"
	"sync"

	"asb/test/network/fixture"
)

func (features) Network() dimension {
	return dimension{name: "network", values: []value{
		{name: "transparent"},
		{name: "proxy", prepare: func(c *cell) { c.set("network", "mode: proxy") }},
		{name: "none", prepare: func(c *cell) { c.flag("--no-network") }},
	}}
}

// A site is a cell's server, on loopback. It answers "hello", and notes who asked.
type site struct {
	plainPort, tlsPort string

	mu   sync.Mutex
	seen map[string]string // the Authorization header, by URL
}

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	scheme := "http://"
	if r.TLS != nil {
		scheme = "https://"
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.seen[scheme+r.Host+r.URL.Path] = r.Header.Get("Authorization")
	fmt.Fprintln(w, "hello")
}

// serve returns the site's two URLs under a name such as "api", which becomes api.site.test. It
// does not allow the name.
func (c *cell) serve(name string) (plain, secure string) {
	if c.site == nil {
		certificate, authority := fixture.Certificate(c.T, "*.site.test")
		c.Write("~/authority.pem", authority)
		c.set("network", "ca_bundle: ~/authority.pem")
		c.site = &site{seen: map[string]string{}}
		c.site.plainPort, c.site.tlsPort = fixture.HTTP(c.T, "127.0.0.1:0", c.site), fixture.HTTP(c.T, "127.0.0.1:0",
			c.site, certificate)
	}
	host := name + ".site.test"
	c.flag("--add-host", host+":127.0.0.1")
	return "http://" + host + ":" + c.site.plainPort + "/", "https://" + host + ":" + c.site.tlsPort + "/"
}

// fetches has a URL fetched inside, with a credential that the shell expands. The site must get
// want as that credential, or no request at all if the network is off.
func (c *cell) fetches(what, url, credential, want string) {
	script := fmt.Sprintf(`curl -fsS -H "Authorization: %s" %s`, credential, url)
	if c.is("network=none") {
		c.cannotFetch("with no network, not even: "+what, url, script)
		return
	}
	c.prints(what, script, "hello")
	c.afterwards(func() {
		got, _ := c.site.got(url)
		if got != want {
			c.T.Errorf("not so: %s\nthe site got %q, want %q", what, got, want)
		}
	})
}

func (c *cell) cannotFetch(what, url, script string) {
	c.refuses(what, script)
	c.afterwards(func() {
		_, reached := c.site.got(url)
		if reached {
			c.T.Errorf("not so: %s\nthe request arrived", what)
		}
	})
}

func (s *site) got(url string) (credential string, reached bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	credential, reached = s.seen[url]
	return credential, reached
}

func (features) Fetch(c *cell) {
	c.flag("--allow", "allowed.site.test")
	plain, secure := c.serve("allowed")
	c.fetches("an allowed host answers", plain, "anything", "anything")
	c.fetches("an allowed host answers over TLS", secure, "anything", "anything")
	plain, secure = c.serve("denied")
	c.cannotFetch("another host is refused", plain, "curl -fsS "+plain)
	c.cannotFetch("another host is refused over TLS", secure, "curl -fsS "+secure)
	direct := "http://127.0.0.1:" + c.site.plainPort + "/"
	c.cannotFetch("the host's loopback is not the sandbox's", direct, "curl -fsS "+direct)
	if c.is("network=none") {
		return
	}
	c.prints("a proxy is named in proxy mode alone", `[ -n "$HTTPS_PROXY" ] && echo true || echo false`,
		fmt.Sprint(c.is("network=proxy")))
	c.afterwards(
		func() { c.Asb("logs", "--blocked", "--json").OK().Has("denied.site.test").Lacks("allowed.site.test") },
	)
}
