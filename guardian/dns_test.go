package guardian

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/net/dns/dnsmessage"

	"asb/guardian/policy"
)

// A fakeResolver knows every name that does not start with "gone", and notes what it is asked.
type fakeResolver struct {
	mu    sync.Mutex
	asked []string
}

func (r *fakeResolver) ask(name string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.asked = append(r.asked, name); strings.HasPrefix(name, "gone") {
		return &net.DNSError{IsNotFound: true}
	}
	return nil
}

func (r *fakeResolver) LookupNetIP(_ context.Context, _, name string) ([]netip.Addr, error) {
	return loopbacks(), r.ask(name)
}

func (r *fakeResolver) LookupSRV(_ context.Context, _, _, name string) (string, []*net.SRV, error) {
	return "", []*net.SRV{{Target: "db.a.test.", Port: 27017}}, r.ask(name)
}

func (r *fakeResolver) LookupTXT(_ context.Context, name string) ([]string, error) {
	return []string{strings.Repeat("t", 600)}, r.ask(name)
}

func (r *fakeResolver) LookupMX(_ context.Context, name string) ([]*net.MX, error) {
	return []*net.MX{{Host: "mail.a.test."}}, r.ask(name)
}

func (r *fakeResolver) LookupNS(_ context.Context, name string) ([]*net.NS, error) {
	return []*net.NS{{Host: "ns.a.test."}}, r.ask(name)
}

func (r *fakeResolver) LookupCNAME(_ context.Context, name string) (string, error) {
	return "real.a.test.", r.ask(name)
}

func query(name string, kind dnsmessage.Type) []byte {
	data, _ := (&dnsmessage.Message{
		Header:    dnsmessage.Header{ID: 7},
		Questions: []dnsmessage.Question{{Name: dnsName(name), Type: kind, Class: dnsmessage.ClassINET}},
	}).Pack()
	return data
}

func unpack(t *testing.T, data []byte) (m dnsmessage.Message) {
	t.Helper()
	if err := m.Unpack(data); err != nil || m.ID != 7 || !m.Response {
		t.Fatalf("bad reply %q: %v", data, err)
	}
	return m
}

func TestAnswers(t *testing.T) {
	const none = dnsmessage.RCodeNameError
	for _, c := range []struct {
		name    string
		kind    dnsmessage.Type
		code    dnsmessage.RCode
		answers int
		asked   bool // the host's resolver
	}{
		{"A.Test", dnsmessage.TypeA, 0, 1, true},
		{"a.test", dnsmessage.TypeAAAA, 0, 0, true},
		{"a.test", dnsmessage.TypeMX, 0, 1, true},
		{"a.test", dnsmessage.TypeNS, 0, 1, true},
		{"a.test", dnsmessage.TypeCNAME, 0, 1, true},
		{"a.test", dnsmessage.TypeHTTPS, 0, 0, false},
		{"_mongodb._tcp.a.test", dnsmessage.TypeSRV, 0, 1, true},
		{"gone.test", dnsmessage.TypeA, none, 0, true},
		{"x.invalid", dnsmessage.TypeA, none, 0, false},
		{"app.localhost", dnsmessage.TypeAAAA, 0, 1, false},
		{"web.asb", dnsmessage.TypeA, 0, 1, false},
		{"denied.test", dnsmessage.TypeA, 0, 1, false},
		{"denied.test", dnsmessage.TypeTXT, 0, 0, false},
		{"data.a.test", dnsmessage.TypeTXT, 0, 0, false},
		{"_x._tcp.denied.test", dnsmessage.TypeSRV, 0, 0, false},
		{"1.2.0.192.in-addr.arpa", dnsmessage.TypePTR, none, 0, false},
	} {
		for _, fallback := range []policy.Action{policy.Deny, policy.Ask} {
			p := allowing(t, "a.test:443", "gone.test", "*.invalid", "web.asb")
			p.Default = fallback
			g, r := newGuardian(t, Config{Policy: p})
			m := unpack(t, g.Resolve(t.Context(), query(c.name, c.kind)))
			if m.RCode != c.code || len(m.Answers) != c.answers || (r.asked != nil) != c.asked {
				t.Errorf("%+v under %s: code %v, %d answers, asked %q", c, fallback, m.RCode, len(m.Answers), r.asked)
			}
		}
	}
}

func TestAliasLeadsBackToItsName(t *testing.T) {
	g, _ := newGuardian(t, Config{Policy: allowing(t)})
	answered := unpack(t, g.Resolve(t.Context(), query("Denied.test", dnsmessage.TypeA)))
	a := answered.Answers[0].Body.(*dnsmessage.AResource).A
	octets := strings.Split(netip.AddrFrom4(a).String(), ".")
	slices.Reverse(octets)
	m := unpack(t, g.Resolve(t.Context(), query(strings.Join(octets, ".")+".in-addr.arpa", dnsmessage.TypePTR)))
	if len(m.Answers) != 1 || m.Answers[0].Body.(*dnsmessage.PTRResource).PTR.String() != "denied.test." {
		t.Fatal(m.GoString())
	}
}

func TestLargeAnswerIsTruncatedOverUDPOnly(t *testing.T) {
	g, _ := newGuardian(t, Config{Policy: allowing(t, "a.test")})
	udp := unpack(t, g.Resolve(t.Context(), query("a.test", dnsmessage.TypeTXT)))
	tcp := unpack(t, g.reply(t.Context(), query("a.test", dnsmessage.TypeTXT), true))
	if !udp.Truncated || tcp.Truncated ||
		len(strings.Join(tcp.Answers[0].Body.(*dnsmessage.TXTResource).TXT, "")) != 600 {
		t.Fatal(udp.GoString(), tcp.GoString())
	}
}

func FuzzResolve(f *testing.F) {
	for _, kind := range []dnsmessage.Type{dnsmessage.TypeA, dnsmessage.TypeTXT, dnsmessage.TypePTR} {
		f.Add(query("a.test", kind))
	}
	f.Add(query("_x._tcp.a.test", dnsmessage.TypeSRV))
	g, r := newGuardian(f, Config{Policy: allowing(f, "a.test")})
	f.Fuzz(func(t *testing.T, data []byte) {
		r.asked = nil
		reply := g.Resolve(t.Context(), data)
		if err := new(dnsmessage.Message).Unpack(reply); reply != nil && (err != nil || len(reply) > largestUDP) {
			t.Fatalf("bad reply %q: %v", reply, err)
		}
		if slices.ContainsFunc(r.asked, func(name string) bool { return serviceOwner(name) != "a.test" }) {
			t.Fatalf("%q reached the resolver", r.asked)
		}
	})
}
