package guardian

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"asb/guardian/audit"
	"asb/guardian/broker"
	"asb/guardian/policy"
	"asb/internal/rule"
	"asb/internal/store"
)

// These tests open no socket: their only destinations are sandboxes, which are pipes here.

func allowing(t testing.TB, rules ...string) policy.Policy {
	p := policy.Policy{Default: policy.Deny}
	for _, s := range rules {
		h, err := rule.ParseHost(s)
		if err != nil {
			t.Fatal(err)
		}
		p.Allow = append(p.Allow, policy.Rule{Host: h, Origin: "test"})
	}
	return p
}

func newGuardian(t testing.TB, config Config) (*Guardian, *fakeResolver) {
	config.Log = audit.Open(store.Dir(t.TempDir()), "box", "test")
	config.Broker, _ = broker.New(nil, nil, nil)
	if config.DialSandbox == nil {
		config.DialSandbox = echoPipe
	}
	g, err := New(config)
	if err != nil {
		t.Fatal(err)
	}
	r := &fakeResolver{}
	g.host = newHostNetwork(r)
	t.Cleanup(func() { g.Close(); config.Log.Close() })
	return g, r
}

func echoPipe(context.Context, string, uint16) (net.Conn, error) {
	near, far := net.Pipe()
	go func() { _, _ = io.Copy(far, far); far.Close() }()
	return near, nil
}

func connect(g *Guardian, name string) (net.Conn, error) {
	serve, err := g.Connect(context.Background(), netip.AddrPortFrom(g.aliases.address(sighted{name: name}), 3000))
	if err != nil {
		return nil, err
	}
	near, far := net.Pipe()
	go serve(far)
	return near, nil
}

func echoes(conn net.Conn) bool {
	if conn == nil {
		return false
	}
	_, writeErr := conn.Write([]byte{0})
	_, readErr := conn.Read(make([]byte, 1))
	return writeErr == nil && readErr == nil
}

func TestNewRulesCloseOnlyWhatTheyRefuse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := allowing(t, "a.asb", "b.asb")
		g, _ := newGuardian(t, Config{Policy: p})
		a, _ := connect(g, "a.asb")
		b, _ := connect(g, "b.asb")
		if _, err := connect(g, "c.asb"); err == nil || !echoes(a) {
			t.Fatal("the first rules do not hold")
		}
		p = allowing(t, "*.asb")
		p.Deny = allowing(t, "a.asb").Allow
		g.SetPolicy(p)
		time.Sleep(24 * time.Hour) // and silence closes nothing
		if c, _ := connect(g, "c.asb"); echoes(a) || !echoes(b) || !echoes(c) {
			t.Fatal("the new rules do not hold")
		}
	})
}

func TestConnectionsShareAQuestion(t *testing.T) {
	for answer, want := range map[Answer]struct{ passed, asked int32 }{
		Deny: {0, 1}, Once: {20, 2}, ThisRun: {20, 1}, Always: {20, 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			var asked, passed atomic.Int32
			g, _ := newGuardian(
				t,
				Config{Policy: policy.Policy{Default: policy.Ask}, Ask: func(_ context.Context, dest string) Answer {
					if asked.Add(1); dest != "web.asb:3000" {
						t.Errorf("asked about %q", dest)
					}
					time.Sleep(time.Second)
					return answer
				}},
			)
			for range 2 {
				var wg sync.WaitGroup
				for range 10 {
					wg.Go(func() {
						if conn, _ := connect(g, "web.asb"); echoes(conn) {
							passed.Add(1)
						}
					})
				}
				wg.Wait()
			}
			if passed.Load() != want.passed || asked.Load() != want.asked {
				t.Errorf("answer %d: %d passed after %d questions, want %+v", answer, passed.Load(), asked.Load(), want)
			}
		})
	}
}

func TestQuestionsAreBoundedAndComeOneAtATime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var open, asked atomic.Int32
		g, _ := newGuardian(
			t,
			Config{Policy: policy.Policy{Default: policy.Ask}, Ask: func(context.Context, string) Answer {
				defer open.Add(-1)
				if asked.Add(1); open.Add(1) > 1 {
					t.Error("two questions at once")
				}
				time.Sleep(time.Second)
				return Deny
			}},
		)
		var wg sync.WaitGroup
		for i := range 200 {
			wg.Go(func() { _, _ = connect(g, fmt.Sprintf("n%d.asb", i)) })
		}
		if wg.Wait(); asked.Load() != maxQuestions {
			t.Errorf("%d questions, want %d", asked.Load(), maxQuestions)
		}
	})
}

func TestRuleReleasesAConnectionThatWaitsForAnAnswer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, _ := newGuardian(
			t,
			Config{Policy: policy.Policy{Default: policy.Ask}, Ask: func(ctx context.Context, _ string) Answer {
				<-ctx.Done()
				return Deny
			}},
		)
		time.AfterFunc(time.Second, func() { g.SetPolicy(allowing(t, "web.asb")) })
		if conn, err := connect(g, "web.asb"); !echoes(conn) {
			t.Fatal(err)
		}
	})
}

func TestSilentHostCannotTakeEveryConnection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, _ := newGuardian(
			t,
			Config{
				Policy: allowing(t, "*.asb"),
				DialSandbox: func(ctx context.Context, name string, _ uint16) (net.Conn, error) {
					if name == "silent" {
						<-ctx.Done()
						return nil, ctx.Err()
					}
					return echoPipe(ctx, name, 0)
				},
			},
		)
		for range maxFlows {
			go func() { _, _ = connect(g, "silent.asb") }()
		}
		synctest.Wait()
		var last net.Conn
		for range maxFlows - maxOpening {
			if last, _ = connect(g, "web.asb"); !echoes(last) {
				t.Fatal("a silent host got in the way of another")
			}
		}
		if _, err := connect(g, "web.asb"); !errors.As(err, new(*refusal)) || !strings.Contains(err.Error(), "limit") {
			t.Fatalf("over the limit: %v", err)
		}
		last.Close()
		synctest.Wait()
		if conn, err := connect(g, "web.asb"); !echoes(conn) {
			t.Fatalf("a closed connection made no room: %v", err)
		}
	})
}

func TestFloodOfNamesIsBounded(t *testing.T) {
	g, _ := newGuardian(t, Config{Policy: allowing(t)})
	kept := g.aliases.address(sighted{name: "kept.test"})
	for i := range 5 * maxAliases {
		addr := g.aliases.address(sighted{name: fmt.Sprintf("n%d.test", i)})
		if name, _ := g.aliases.name(kept); name.name != "kept.test" || addr == kept {
			t.Fatalf("after %d names the address in use means %q", i, name.name)
		}
		if i < 2*maxTallied {
			_, _ = g.Connect(t.Context(), netip.AddrPortFrom(addr, 443))
		}
	}
	traffic := g.Traffic()
	if len(g.aliases.byAddr) != maxAliases || len(traffic.Blocked) != maxTallied {
		t.Fatalf("%d names, %d listed", len(g.aliases.byAddr), len(traffic.Blocked))
	}
}

func FuzzSOCKS(f *testing.F) {
	f.Add([]byte("\x05\x01\x02\x01\x01u\x02pw\x05\x01\x00\x03\x06a.test\x01\xbb"))
	f.Fuzz(func(t *testing.T, sent []byte) {
		s := &socksConn{rw: struct {
			io.Reader
			io.Writer
		}{strings.NewReader(string(sent)), io.Discard}}
		if !(&proxyClient{password: "pw"}).greet(s) {
			return
		}
		d, status := s.request()
		again, err := rule.ParseDest(d.String(), 0)
		misread := status == socksOK && (err != nil || again != d)
		if misread || !strings.Contains(string(sent), "\x02pw") {
			t.Fatalf("%q was taken as %#v", sent, d)
		}
	})
}
