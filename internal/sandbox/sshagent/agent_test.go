package sshagent

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"asb/internal/plan"
)

func check[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func listen(t testing.TB) net.Listener {
	dir := check(os.MkdirTemp("", "s")) // a test's own directory is too long for a socket
	l := check(net.Listen("unix", filepath.Join(dir, "s")))
	t.Cleanup(func() { l.Close(); os.Remove(dir) })
	return l
}

// realAgent holds three keys, with the comments a, b and c.
func realAgent(t testing.TB) (ring agent.Agent, socket string) {
	ring, l := agent.NewKeyring(), listen(t)
	for _, comment := range []string{"a", "b", "c"} {
		private := ed25519.NewKeyFromSeed(bytes.Repeat([]byte(comment), ed25519.SeedSize))
		check(0, ring.Add(agent.AddedKey{PrivateKey: private, Comment: comment}))
	}
	go func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			go func() { _ = agent.ServeAgent(ring, conn); conn.Close() }()
		}
	}()
	return ring, l.Addr().String()
}

func connect(t *testing.T, p plan.SSH) (net.Conn, <-chan string) {
	l, log := listen(t), make(chan string, 100)
	go Serve(l, p, func(key string, allowed bool, reason string) { log <- fmt.Sprint(key, " ", allowed, " ", reason) })
	conn := check(net.Dial("unix", l.Addr().String()))
	t.Cleanup(func() { conn.Close() })
	return conn, log
}

func TestOnlyChosenKeysAreListedAndSign(t *testing.T) {
	ring, socket := realAgent(t)
	all := check(ring.List())
	conn, log := connect(t, plan.SSH{Source: socket, Keys: []string{"a", ssh.FingerprintSHA256(all[1])}})
	client := agent.NewClient(conn)
	if listed := check(client.List()); len(listed) != 2 || listed[0].Comment != "a" || listed[1].Comment != "b" {
		t.Fatalf("listed %v", listed)
	}
	for i, key := range all {
		signature, err := client.Sign(key, []byte("data"))
		signed := err == nil && key.Verify([]byte("data"), signature) == nil
		if line := <-log; signed != (i < 2) ||
			!strings.HasPrefix(line, fmt.Sprint(ssh.FingerprintSHA256(key), " ", i < 2)) {
			t.Errorf("key %s: signed %v, logged %q", key.Comment, signed, line)
		}
	}
}

func TestEverythingElseIsRefused(t *testing.T) {
	ring, socket := realAgent(t)
	conn, log := connect(t, plan.SSH{Source: socket})
	client := agent.NewClient(conn)
	_, extension := client.Extension("query", nil)
	for i, err := range []error{
		extension,
		client.Add(agent.AddedKey{PrivateKey: ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))}),
		client.Remove(check(ring.List())[0]),
		client.RemoveAll(),
		client.Lock([]byte("x")),
	} {
		if line := <-log; err == nil || !strings.Contains(line, "is refused") {
			t.Errorf("request %d: error %v, logged %q", i, err, line)
		}
	}
	if keys := check(client.List()); len(keys) != 3 {
		t.Errorf("the agent now holds %v", keys)
	}
}

func TestTroubleIsLogged(t *testing.T) {
	_, socket := realAgent(t)
	for want, p := range map[string]plan.SSH{
		"does not answer": {Source: socket + "-gone"},
		"names none":      {Source: socket, Keys: []string{"d"}},
	} {
		conn, log := connect(t, p)
		_, err := agent.NewClient(conn).List()
		if line := <-log; err == nil || !strings.Contains(line, want) {
			t.Errorf("error %v, logged %q; want %q", err, line, want)
		}
	}
}

func TestHugeMessageEndsTheConnection(t *testing.T) {
	conn, _ := connect(t, plan.SSH{})
	check(conn.Write([]byte{0xff, 0xff, 0xff, 0xff}))
	if reply := check(io.ReadAll(conn)); len(reply) > 0 {
		t.Errorf("got %q", reply)
	}
}

func TestCertificateHasItsKeysFingerprint(t *testing.T) {
	for _, signer := range []ssh.Signer{
		check(ssh.NewSignerFromKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))),
		check(ssh.NewSignerFromKey(check(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)))),
		check(ssh.NewSignerFromKey(check(rsa.GenerateKey(rand.Reader, 1024)))),
	} {
		cert := &ssh.Certificate{Key: signer.PublicKey(), ValidPrincipals: []string{"git"}}
		check(0, cert.SignCert(rand.Reader, signer))
		if got, want := fingerprint(cert.Marshal()), ssh.FingerprintSHA256(cert.Key); got != want {
			t.Errorf("%s: got %s, want %s", cert.Type(), got, want)
		}
	}
}

// FuzzAnswer checks that no request changes the real agent, or shows or uses a key that was not chosen.
func FuzzAnswer(f *testing.F) {
	ring, socket := realAgent(f)
	all := check(ring.List())
	f.Add([]byte{msgList})
	f.Add([]byte{19})
	for _, key := range all {
		f.Add(
			append(appendField(appendField([]byte{msgSign}, key.Blob), []byte("SSHSIG\x00\x00\x00\x03git")), 0, 0, 0,
				0),
		)
	}
	s := &session{SSH: plan.SSH{Source: socket, Keys: []string{"a"}}, log: func(string, bool, string) {}}
	f.Fuzz(func(t *testing.T, request []byte) {
		if len(request) == 0 {
			return
		}
		reply, err := s.answer(request)
		signedOther := err == nil && reply[0] == msgSignature &&
			!slices.Equal(new(fields(request[1:])).next(), all[0].Blob)
		if signedOther || bytes.Contains(reply, all[1].Blob) || len(check(ring.List())) != 3 {
			t.Errorf("reply %q", reply)
		}
	})
}
