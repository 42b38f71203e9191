package sandbox

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"

	"asb/internal/plan"
	"asb/internal/store"
)

// The plan allows nothing, so the only connections are those to the proxy itself.
func TestProxyOnSharedLoopbackNeedsItsPassword(t *testing.T) {
	p := plan.Plan{Platform: plan.Darwin, Network: plan.Network{Enabled: true, Mode: plan.ModeProxy}}
	shared, err := openSharedProxy()
	if err != nil {
		t.Fatal(err)
	}
	n, err := newNetwork(p, store.Dir(t.TempDir()), shared, networkHooks{})
	if err != nil {
		t.Fatal(err)
	}
	defer shared.listener.Close()
	defer func() { _ = n.close() }()
	for scheme, want := range map[string]string{"http": "[403 407 407]", "socks5h": "[refused stopped stopped]"} {
		proxy, err := url.Parse(fmt.Sprintf("%s://asb:%s@127.0.0.1:%d", scheme, shared.Password, shared.Port))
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
			t.Errorf("%s: %v, want %s", scheme, got, want)
		}
	}
}
