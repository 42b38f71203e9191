package network

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"asb/test/harness"
	"asb/test/network/fixture"
)

func fetch(addr string) string {
	conn, err := net.Dial("tcp", addr)
	if err != nil {
		return "refused"
	}
	defer conn.Close()
	data, _ := io.ReadAll(conn)
	return string(data)
}

func TestPublishedPorts(t *testing.T) {
	for _, network := range []string{allow, "--no-network"} {
		t.Run(network, func(t *testing.T) { testPublishedPorts(t, network) })
	}
}

func testPublishedPorts(t *testing.T, network string) {
	w, _ := newWorld(t)
	asb := w.Start(w.Command(harness.Binary(), pythonArgs(`
import threading
def serve(s, port):
    while True: c, _ = s.accept(); c.sendall(b"%d" % port); c.close()
for host, port in ("127.0.0.1", 5173), ("::1", 5174), ("0.0.0.0", 80), ("0.0.0.0", 5175):
    s = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    threading.Thread(target=serve, args=(s, port), daemon=True).start()
open("ready", "w"); await_file("done")`, "--publish", "5173-5174", "--publish", "8080:80", network)...))
	w.Await("ready")
	harness.Eventually(t, "the last port is published", func() bool { return fetch("127.0.0.1:8080") == "80" })
	for addr, want := range map[string]string{
		"127.0.0.1:5173": "5173", "[::1]:5173": "5173", "127.0.0.1:5174": "5174", "127.0.0.1:8080": "80",
		"127.0.0.1:5175": "refused", fixture.Addr + ":5173": "refused",
	} {
		if got := fetch(addr); got != want {
			t.Errorf("%s gave %q, want %q", addr, got, want)
		}
	}
	w.Inside("touch ran", "--publish", "5174").Exits(125).Has("port 5174", "in use", "hint")
	w.Write("done", "")
	if asb.Wait().OK(); w.Exists("ran") || fetch("127.0.0.1:5173") != "refused" {
		t.Error("a refused run started, or a port outlived its sandbox")
	}
}

func TestHostPorts(t *testing.T) {
	w, _ := newWorld(t)
	v4, v6, other := fixture.TCP(t, "127.0.0.1:0", greeter), fixture.TCP(t, "[::1]:0", greeter), fixture.TCP(t,
		"127.0.0.1:0", greeter)
	for _, mode := range []string{"transparent", "proxy"} {
		fixture.Configure(w, "network: {mode: %s}", mode)
		python(w, fmt.Sprintf(`
for host in "localhost", "127.0.0.1", "::1":
    for port in %s, %s: assert drain(connect(host, port)) == "hello\n", (host, port)
assert refused("localhost", %s)`, v4, v6, other), "--host-port", v4, "--host-port", v6).OK()
	}
	w.Inside("true", "--host-port", v4, "--publish", "9000:"+v4).Exits(125).Has("either published or a host port")
}

// server is Python that serves each port's number at it, and returns the socket.
const server = `
import threading
def listen(port, host="127.0.0.1"):
    s = socket.create_server((host, port))
    def serve():
        while True:
            try: c, _ = s.accept()
            except OSError: return
            c.sendall(b"%d" % port); c.close()
    threading.Thread(target=serve, daemon=True).start()
    return s
def until(done):
    for _ in range(6000):
        if done(): return
        time.sleep(0.01)
    raise TimeoutError()
`

func eachMode(t *testing.T, test func(t *testing.T, w *harness.World)) {
	for _, mode := range []string{"transparent", "proxy"} {
		t.Run(mode, func(t *testing.T) {
			w, _ := newWorld(t)
			fixture.Configure(w, "network: {mode: %s}", mode)
			test(t, w)
		})
	}
}

func TestRangeOfHostPorts(t *testing.T) {
	eachMode(t, func(t *testing.T, w *harness.World) {
		early := fixture.TCP(t, "[::1]:0", greeter)
		fixture.TCP(t, "127.0.0.1:7000", greeter)
		asb := w.Start(w.Command(harness.Binary(), pythonArgs(server+fmt.Sprintf(`
assert drain(connect("localhost", %s)) == "hello\n"
assert refused("localhost", 7000), "a port beside the range is open"
assert refused("localhost", 7001), "a port with nothing behind it is open"
own, any = listen(7002), listen(0)
assert drain(connect(*any.getsockname())) == "0"
open("ready", "w")
until(lambda: not refused("localhost", 7001))
assert drain(connect("localhost", 7001)) == "hello\n"
assert drain(connect("127.0.0.1", 7002)) == "7002", "the host took a port that was in use"
open("reached", "w")
def free():
    try: return listen(7001)
    except OSError: return False
until(free)`, early), "--host-port", "7001-65535")...))
		w.Await("ready")
		fixture.TCP(t, "127.0.0.1:7002", greeter)
		late, err := net.Listen("tcp", "127.0.0.1:7001")
		harness.Must(t, err)
		go func() {
			for conn, err := late.Accept(); err == nil; conn, err = late.Accept() {
				greeter(conn.(*net.TCPConn))
				conn.Close()
			}
		}()
		w.Await("reached")
		late.Close()
		asb.Wait().OK()
		w.Asb("exec", "--dry-run", "--host-port", "1-65535", "--", "true").OK().Has("1-65535")
		w.Inside("true", "--host-port", "9-8").Exits(125).Has("not a port")
	})
}

func TestRefusedLocalhostIsExplained(t *testing.T) {
	eachMode(t, func(t *testing.T, w *harness.World) {
		var dialled atomic.Bool
		note := func(*net.TCPConn) { dialled.Store(true) }
		v4, v6, both := fixture.TCP(t, "127.0.0.1:0", note), fixture.TCP(t, "[::1]:0", note), fixture.TCP(t,
			"127.0.0.1:7003", note)
		python(w, server+fmt.Sprintf(`
listen(%s); assert drain(connect("127.0.0.1", %[1]s))
assert refused("127.0.0.1", 7004) and refused("127.0.0.1", %s) and refused("::1", %s)`, both, v4, v6)).
			OK().Has("blocked localhost:"+v4, "--host-port "+v4, "--host-port "+v6).Lacks(":7003", ":7004")
		if logged := decisions(w, "--blocked"); len(logged) != 2 || dialled.Load() {
			t.Errorf("the log has %v; the host's server was dialled: %v", logged, dialled.Load())
		}
		w.Asb("allow", "localhost:"+v4).Exits(125).Has("--host-port " + v4)
		w.Inside("true", "--allow", "localhost:"+v4).OK().Has("--host-port " + v4)
	})
}

func TestPublishAuto(t *testing.T) {
	eachMode(t, func(t *testing.T, w *harness.World) {
		fixture.TCP(t, "127.0.0.1:7006", greeter)
		asb := w.Start(w.Command(harness.Binary(), pythonArgs(server+`
high, taken, s = listen(61999), listen(7006), listen(7007)
await_file("close"); s.shutdown(socket.SHUT_RD); s.close(); await_file("done")`, "--publish", "auto")...))
		harness.Eventually(t, "the port is published", func() bool { return fetch("[::1]:7007") == "7007" })
		if fetch("127.0.0.1:61999") != "refused" || fetch("127.0.0.1:7006") != "hello\n" {
			t.Error("a high port, or one that the host has, was published")
		}
		w.Asb("status").OK().Has("7007")
		w.Write("close", "")
		harness.Eventually(t, "the port is closed", func() bool { return fetch("127.0.0.1:7007") == "refused" })
		w.Write("done", "")
		asb.Wait().OK().Has("published localhost:7007", "port 7006: it is in use")
	})
}

func TestServerGetsOneHint(t *testing.T) {
	w, _ := newWorld(t)
	w.Write("server.py", pythonArgs(server + `
kept = listen(61999), listen(7008), listen(7009); socket.create_server(("127.0.0.1", 7010)).close()
until(lambda: "--publish 7009" in open("said").read()); time.sleep(0.3)`)[4])
	w.Host(harness.Binary() + " exec --publish 7008 -- python3 server.py 2>said").OK()
	if said := w.Read("said"); strings.Count(said, "a server listens") != 1 {
		t.Errorf("want one hint, for port 7009:\n%s", said)
	}
}

func TestConfiguredPortStopsNoOtherCommand(t *testing.T) {
	w, _ := newWorld(t)
	fixture.Configure(w, "network: {publish: [7011-7012]}")
	first := w.Start(
		w.Command(
			harness.Binary(),
			pythonArgs(server+`listen(7011); open("ready", "w"); await_file("done")`, "--name", "first")...),
	)
	w.Await("ready")
	harness.Eventually(t, "the port is published", func() bool { return fetch("127.0.0.1:7011") == "7011" })
	w.Inside("echo ran").OK().Prints("ran").Silent()
	w.Inside("true", "--publish", "7011").Exits(125).Has("in use")
	w.Write("~/other/serve.py", pythonArgs(server + `
kept = listen(7011); until(lambda: "in use" in open("said").read())`)[4])
	w.Host("cd ~/other && asb python3 serve.py 2>said").OK()
	if got := fetch("127.0.0.1:7011"); got != "7011" {
		t.Errorf("the first sandbox's port gave %q", got)
	}
	w.Write("done", "")
	first.Wait().OK()
}

func TestPortsOfARunningSandbox(t *testing.T) {
	w, _ := newWorld(t)
	fixture.TCP(t, "127.0.0.1:7013", greeter)
	w.Asb("start", "--name", "box").OK()
	defer w.Asb("stop", "--name", "box")
	said := python(w, `assert refused("localhost", 7013)`, "--name", "box").OK().Stderr
	harness.Eventually(t, "the refusal is explained", func() bool {
		said += w.Asb("status", "--name", "box").Stderr
		return strings.Contains(said, "asb grant --name box --host-port 7013")
	})
	w.Asb("grant", "--host-port", "7013-60000", "--publish", "auto").OK()
	asb := w.Start(w.Command(harness.Binary(), pythonArgs(server+`
assert drain(connect("localhost", 7013)) == "hello\n"
listen(7014); await_file("done")`, "--name", "box")...))
	harness.Eventually(t, "the port is published", func() bool { return fetch("127.0.0.1:7014") == "7014" })
	w.Write("done", "")
	asb.Wait().OK()
}

func TestLoopbackNamesReachAServerInside(t *testing.T) {
	eachMode(t, func(t *testing.T, w *harness.World) {
		fixture.TCP(t, "127.0.0.1:7015", greeter)
		python(w, server+`
import subprocess
listen(7015)
assert drain(connect("own.example", 7015)) == "7015"
import http.server; web = http.server.HTTPServer(("127.0.0.1", 7016), http.server.SimpleHTTPRequestHandler)
threading.Thread(target=web.serve_forever, daemon=True).start()
subprocess.run("curl -fs own.example:7016", shell=True, check=True)
assert "not.example" not in open("/etc/hosts").read()`).OK()
		port := fixture.HTTP(t, "127.0.0.1:0", http.NotFoundHandler())
		w.Inside("curl -s own.example:"+port, "--allow", "own.example", "--allow", "127.0.0.1:"+port).
			OK().
			Has("404 page")
	})
}
