package network

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	"asb/test/harness"
	"asb/test/network/fixture"
)

func TestRules(t *testing.T) {
	w, _ := newWorld(t)
	a, b := fixture.TCP(t, ":0", greeter), fixture.TCP(t, ":0", greeter)
	for _, c := range []struct{ settings, reached, refused string }{
		{"allow: ['*.Corp.TEST.']", "x.corp.test:$a x.y.corp.test:$b", "corp.test:$a xcorp.test:$a"},
		{"allow: ['db.test:" + a + "']", "db.test:$a", "db.test:$b"},
		{"allow: ['*.test'], deny_list: [bad.test]", "good.test:$a", "bad.test:$a"},
		{"allow: [192.0.2.0/24]", "192.0.2.1:$a", "name.test:$a"},
		{"allow: ['*.test'], deny_list: [192.0.2.0/24]", "v6.test:$a", "name.test:$a"},
		{"allow: ['[2001:db8::1]:" + a + "']", "2001:db8::1:$a", "v6.test:$a"},
		{"allow: ['*.test']", "name.test:$a", "loop.test:$a"},
		{"allow: [loop.test, '127.0.0.1:" + a + "']", "loop.test:$a", "loop.test:$b"},
		{"allow: [app.test], hosts: {app.test: 127.0.0.1, other.test: 127.0.0.1}", "app.test:$a", "other.test:$a"},
		{"default_policy: allow, allow: [mirror.test]", "mirror.test:$a", "name.test:$a loop.test:$a"},
		{"default_policy: ask, allow: [known.test]", "known.test:$a", "new.test:$a"},
		{"presets: [git-hosts], uploads: allow, hosts: {github.com: 127.0.0.1, pypi.org: 127.0.0.1}",
			"github.com:$a", "pypi.org:$a"},
	} {
		fixture.Configure(w, "network: {%s}", c.settings)
		python(w, fmt.Sprintf(`
def each(dests): return [d.replace("$a", %q).replace("$b", %q).rsplit(":", 1) for d in dests.split()]
for host, port in each(%q): assert drain(connect(host, port)) == "hello\n", host
for host, port in each(%q): assert refused(host, port), host`, a, b, c.reached, c.refused)).OK()
	}
}

func TestNoNetwork(t *testing.T) {
	w, zone := newWorld(t)
	get := "curl -sS http://allowed.test:" + fixture.HTTP(t, ":0", fixture.Hello())
	w.Inside(get, "--allow", "allowed.test", "--no-network").Fails()
	if zone.Asked("allowed") {
		t.Error("a name was looked up with the network off")
	}
	w.Inside(get, "--allow", "allowed.test").OK().Prints("hello").Silent()
}

func TestPort80ExplainsARefusal(t *testing.T) {
	w, _ := newWorld(t)
	fixture.HTTP(t, ":80", fixture.Hello())
	w.Inside("curl -s http://allowed.test", "--allow", "allowed.test").OK().Prints("hello")
	w.Inside("curl -sw '%{http_code}' http://denied.test").OK().
		Prints("asb: blocked denied.test:80: no rule allows it\n" +
			"asb: hint: to ask the user for it, run: asb allow denied.test\n403")
}

func TestVisibleNameMustBeAllowedToo(t *testing.T) {
	w, _ := newWorld(t)
	var strays atomic.Int32
	site := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/denied" {
			strays.Add(1)
		}
		fmt.Fprintln(w, "hello")
	})
	certificate, _ := fixture.Certificate(t, "allowed.test")
	secure, plain := fixture.HTTP(t, ":0", site, certificate), fixture.HTTP(t, ":0", site)
	fixture.Configure(w, "network: {allow: [allowed.test, also.test]}")

	w.Inside("curl -sSk --connect-to ::allowed.test:" + secure + " https://also.test/ https://denied.test/denied").
		Fails().Prints("hello").Has("named on a connection to allowed.test")
	python(w, `
import http.client
c = http.client.HTTPConnection("allowed.test", `+plain+`)
for host in "allowed", "also", "denied":
    c.request("POST", "/" + host, b"x" * 100000, {"Host": host + ".test"})
    r = c.getresponse()
    print(r.status, r.read().decode().split("run: ")[-1].strip())`).
		OK().Prints("200 hello\n200 hello\n403 asb allow denied.test:" + plain)
	python(w, `
import ssl
def shake(name):
    s, sent, received = connect("allowed.test", `+secure+`), ssl.MemoryBIO(), ssl.MemoryBIO()
    s.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    try: ssl.create_default_context().wrap_bio(received, sent, server_hostname=name).do_handshake()
    except ssl.SSLWantReadError: pass
    while sent.pending: s.sendall(sent.read(9)); time.sleep(0.001)
    try: return s.recv(1).hex()
    except ConnectionResetError: return "reset"
print(shake("also.test"), shake("denied.test"))`).OK().Prints("16 reset")
	if strays.Load() > 0 {
		t.Error("a request for the denied name reached the server")
	}
}

func TestNamesResolveAsOnTheHost(t *testing.T) {
	w, zone := newWorld(t)
	fixture.Configure(w, "network: {allow: [wiki, in-hosts-file.example, allowed.test, gone.test]}")
	python(w, `
for name in "wiki", "in-hosts-file.example", "Allowed.Test.":
    assert drain(connect(name, `+fixture.TCP(t, ":0", greeter)+`)) == "hello\n", name
for name in "gone.test", "x.invalid":
    try: sys.exit(name + " is " + socket.gethostbyname(name))
    except socket.gaierror as e: assert e.errno == socket.EAI_NONAME, e
assert socket.gethostbyname(socket.gethostname()).startswith("127.")
assert socket.gethostbyname("secret.denied.test").startswith("25.77.")`).OK()
	if !zone.Asked("wiki.corp.test") || zone.Asked("secret") {
		t.Error("the host's resolver was not asked just the allowed names")
	}
}

func TestOtherRecordsOverUDPAndTCP(t *testing.T) {
	harness.Need(t, "dig")
	w, zone := newWorld(t)
	for _, transport := range []string{"+notcp", "+tcp"} {
		w.Inside("dig +short "+transport+" _db._tcp.allowed.test SRV allowed.test TXT secret.denied.test TXT",
			"--allow", "allowed.test").
			OK().
			Prints("0 0 27017 db.allowed.test.\n\"replicaSet=rs0\"").
			Has("secret.denied.test")
	}
	if zone.Asked("secret") {
		t.Error("a denied name reached the host's resolver")
	}
}
