package guardian

import (
	"context"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"

	"golang.org/x/net/dns/dnsmessage"

	"asb/guardian/policy"
)

// A zone gives each name the addresses listed for it, and fails for any other.
type zone struct {
	fakeResolver
	addrs map[string]string
}

func (z *zone) LookupNetIP(_ context.Context, _, name string) (addrs []netip.Addr, err error) {
	for addr := range strings.FieldsSeq(z.addrs[name]) {
		addrs = append(addrs, netip.MustParseAddr(addr))
	}
	if addrs == nil {
		err = context.DeadlineExceeded
	}
	return addrs, err
}

func aliasOf(t *testing.T, g *Guardian, name string) netip.Addr {
	reply := unpack(t, g.Resolve(t.Context(), query(name, dnsmessage.TypeA)))
	return netip.AddrFrom4(reply.Answers[0].Body.(*dnsmessage.AResource).A)
}

// Only lookups are made here.
func TestAliasIsGlobalUnlessTheNameIsPrivate(t *testing.T) {
	p := allowing(t, "*.a.test")
	p.Hosts = map[string]netip.Addr{"pinned.b.test": netip.MustParseAddr("127.0.0.1")}
	g, _ := newGuardian(t, Config{Policy: p})
	g.host = newHostNetwork(&zone{addrs: map[string]string{
		"four.a.test":    "11.0.0.1",
		"six.a.test":     "2a00::1",
		"private.a.test": "10.0.0.1",
		"mixed.a.test":   "11.0.0.1 fd00::1",
		"denied.b.test":  "10.0.0.1",
	}})
	for name, want := range map[string]bool{
		"four.a.test": true, "six.a.test": true, "denied.b.test": true,
		"private.a.test": false, "mixed.a.test": false, "failing.a.test": false,
		"pinned.b.test": false, "web.asb": false,
	} {
		alias := aliasOf(t, g, name)
		if netip.MustParsePrefix(policy.GlobalAliases).Contains(alias) != want || policy.Global(alias) {
			t.Errorf("%s has the alias %s", name, alias)
		}
	}
}

func TestPublicAliasNeverLeadsToAPrivateAddress(t *testing.T) {
	p := allowing(t, "a.test")
	p.Hosts = map[string]netip.Addr{"a.test": netip.MustParseAddr("11.0.0.1")}
	g, _ := newGuardian(t, Config{Policy: p})
	public := aliasOf(t, g, "a.test")
	p.Hosts = map[string]netip.Addr{"a.test": netip.MustParseAddr("127.0.0.1")}
	g.SetPolicy(p)
	server := httptest.NewServer(nil)
	defer server.Close()
	port := netip.MustParseAddrPort(server.Listener.Addr().String()).Port()
	if _, err := g.Connect(t.Context(), netip.AddrPortFrom(public, port)); err == nil ||
		!strings.Contains(err.Error(), "now has a private one") {
		t.Errorf("through the public alias: %v", err)
	}
	serve, err := g.Connect(t.Context(), netip.AddrPortFrom(aliasOf(t, g, "a.test"), port))
	if err != nil {
		t.Fatalf("through the private alias: %v", err)
	}
	serve(nil)
}
