package network

import (
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"asb/test/network/fixture"
)

func TestProxyMode(t *testing.T) {
	w, _ := newWorld(t)
	port := fixture.HTTP(t, ":0", fixture.Hello())
	fixture.Configure(w, "network: {mode: proxy, allow: [allowed.test, loop.test, %s]}", fixture.Addr)
	for way, refusal := range map[string]string{"": "403", "--proxytunnel": "403", `--proxy "$ALL_PROXY"`: "SOCKS5"} {
		for _, denied := range []string{"denied.test", "loop.test"} {
			w.Inside(fmt.Sprintf("curl -fsS %s http://allowed.test:%s http://%s:%[2]s", way, port, denied)).
				Fails().
				Prints("hello").
				Has(refusal)
		}
	}
	url := " http://" + fixture.Addr + ":" + port
	w.Inside("curl -sS" + url + " && curl -sS --noproxy '*'" + url).Exits(7).Prints("hello")
	w.Inside("curl -s --noproxy '' http://127.0.0.1:" + port).OK().Has("blocked 127.0.0.1").Lacks("hello")
}

func TestTunnelKeepsEarlyBytesAndHalfClose(t *testing.T) {
	w, _ := newWorld(t)
	port := fixture.TCP(t, ":0", func(conn *net.TCPConn) {
		data, _ := io.ReadAll(conn)
		fmt.Fprintf(conn, "got %s", data)
	})
	fixture.Configure(w, "network: {mode: proxy, allow: [allowed.test]}")
	python(w, `
s = connect("127.0.0.1", os.environ["HTTP_PROXY"].split(":")[-1])
s.sendall(b"CONNECT allowed.test:`+port+` HTTP/1.1\r\nHost: allowed.test\r\n\r\n1 early"); s.shutdown(socket.SHUT_WR)
print(drain(s).splitlines()[-1])`).OK().Prints("got 1 early")
}

func TestUpstreamPasswordStaysOutside(t *testing.T) {
	w, _ := newWorld(t)
	fixture.HTTP(t, ":80", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintln(w, "via", r.Header["Via"], r.Header["Proxy-Authorization"])
	}))
	proxy := fixture.Tinyproxy(w, "ConnectPort 443")
	w.Env = append(w.Env, "HTTPS_PROXY="+proxy, "http_proxy="+proxy, "YARN_PROXY="+proxy, "NO_PROXY=direct.test")
	for _, mode := range []string{"transparent", "proxy"} {
		fixture.Configure(w, "{network: {mode: %s, allow: [allowed.test, direct.test]}, env: {filter: false}}", mode)
		w.Inside(`curl -sS http://allowed.test http://direct.test; curl -sX TRACE http://allowed.test
		env; cat /proc/*/environ /proc/*/cmdline; true`).
			OK().
			Has("tinyproxy/", ")] []\nvia [] []", "would echo credentials").
			Lacks(fixture.ProxyPassword)
	}
	w.Host("asb exec --dry-run -- true && asb exec --dry-run --json -- true && asb logs && " +
		"! grep -r " + fixture.ProxyPassword + " ~/.local/state").
		OK().
		Lacks(fixture.ProxyPassword)
}

func TestUpstreamRefusalIsExplained(t *testing.T) {
	w, _ := newWorld(t)
	port := fixture.TCP(t, ":0", greeter)
	proxy := fixture.Tinyproxy(w)
	script := `print(refused("allowed.test", ` + port + `))`
	fixture.Configure(w, "network: {upstream_proxy: %q}", proxy)
	python(w, script, allow).OK().Prints("False")
	fixture.Configure(w, "network: {upstream_proxy: %q}",
		strings.Replace(proxy, fixture.ProxyPassword, "wrong-word", 1))
	python(w, script, allow).OK().Prints("True").Has("upstream proxy", "answered 40").Lacks("wrong-word")

	fixture.Configure(w, "")
	w.Env = append(w.Env, "HTTPS_PROXY=http://me:half/word@proxy.test")
	w.Inside("true").Exits(125).Has("HTTPS_PROXY", "hint").Lacks("half", "word@proxy.test")
}

func TestProxysErrorPageCannotShowThePassword(t *testing.T) {
	w, _ := newWorld(t)
	port := fixture.HTTP(t, "127.0.0.1:0", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "could not serve "+r.Header.Get("Proxy-Authorization"), http.StatusBadGateway)
	}))
	fixture.Configure(w, "network: {upstream_proxy: 'http://me:secret@127.0.0.1:%s'}", port)
	w.Inside("curl -s http://allowed.test", allow).OK().Prints("could not serve Basic xxxxxxxxxxxx")
}

func TestUpstreamProxyBehindTLS(t *testing.T) {
	w, _ := newWorld(t)
	certificate, authority := fixture.Certificate(t, "proxy.test")
	w.Write("~/company.pem", authority)
	credentials, plain, _ := strings.Cut(strings.TrimPrefix(fixture.Tinyproxy(w), "http://"), "@")
	port := fixture.TCP(t, ":0", func(conn *net.TCPConn) {
		join(tls.Server(conn, &tls.Config{Certificates: []tls.Certificate{certificate}}), plain)
	})
	fixture.HTTP(t, ":80", fixture.Hello())
	get := "curl -fsS http://allowed.test http://allowed.test:" + fixture.HTTP(t, ":0", fixture.Hello())
	fixture.Configure(w, "network: {upstream_proxy: 'https://%s@proxy.test:%s'}", credentials, port)
	w.Inside(get, allow).Fails().Prints("").Has("certificate")
	fixture.Configure(w, "network: {upstream_proxy: 'https://%s@proxy.test:%s', ca_bundle: ~/company.pem}", credentials,
		port)
	w.Inside(get, allow).OK().Prints("hello\nhello")
}

func TestUpstreamSOCKS(t *testing.T) {
	w, zone := newWorld(t)
	target := "127.0.0.1:" + fixture.TCP(t, ":0", greeter)
	port := fixture.TCP(t, "127.0.0.1:0", func(conn *net.TCPConn) {
		for _, step := range [][2]string{
			{"\x05\x02\x00\x02", "\x05\x02"},
			{"\x01\x02me\x04word", "\x01\x00"},
			{"\x05\x01\x00\x03\x0callowed.test\x00\x16", "\x05\x00\x00\x01\x00\x00\x00\x00\x00\x00"},
		} {
			got := make([]byte, len(step[0]))
			if _, err := io.ReadFull(conn, got); err != nil || string(got) != step[0] {
				return
			}
			fmt.Fprint(conn, step[1])
		}
		join(conn, target)
	})
	w.Env = append(w.Env, "ALL_PROXY=socks5://me:word@127.0.0.1:"+port)
	if python(w, `print(drain(connect("allowed.test", 22)))`, allow).OK().Prints("hello"); zone.Asked("allowed") {
		t.Error("the name was not left to the proxy")
	}
}

// join relays a client to addr until the server hangs up.
func join(client net.Conn, addr string) {
	if server, err := net.Dial("tcp", addr); err == nil {
		defer server.Close()
		go func() { _, _ = io.Copy(server, client) }()
		_, _ = io.Copy(client, server)
	}
}
