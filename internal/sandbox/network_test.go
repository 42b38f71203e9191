package sandbox

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"

	"asb/internal/config"
	"asb/internal/plan"
	"asb/internal/store"
)

// The plan allows nothing, so the only connections are those to the proxy itself.
func TestProxyOnSharedLoopbackNeedsItsPassword(t *testing.T) {
	p := plan.Plan{Platform: plan.Darwin, Network: plan.Network{Enabled: true, Mode: config.ModeProxy}}
	n, err := newNetwork(&p, store.Dir(t.TempDir()), networkHooks{})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = n.close() }()
	for variable, want := range map[string]string{"HTTP_PROXY": "[403 407 407]", "ALL_PROXY": "[refused stopped stopped]"} {
		value, _ := p.Getenv(variable)
		proxy, err := url.Parse(value)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, user := range []*url.Userinfo{proxy.User, url.UserPassword("asb", "wrong"), nil} {
			through, before := *proxy, fmt.Sprint(n.summary().Blocked)
			through.User = user
			client := http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(&through), DisableKeepAlives: true}}
			if response, err := client.Get("http://denied.test"); err == nil {
				response.Body.Close()
				got = append(got, fmt.Sprint(response.StatusCode))
			} else if fmt.Sprint(n.summary().Blocked) != before {
				got = append(got, "refused") // by the rules, so the password was taken
			} else {
				got = append(got, "stopped")
			}
		}
		if fmt.Sprint(got) != want {
			t.Errorf("%s: %v, want %s", variable, got, want)
		}
	}
}
