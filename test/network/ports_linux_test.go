package network

import (
	"fmt"
	"io"
	"net"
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
	v4, v6, other := fixture.TCP(t, "127.0.0.1:0", greeter), fixture.TCP(t, "[::1]:0", greeter), fixture.TCP(t, "127.0.0.1:0", greeter)
	for _, mode := range []string{"transparent", "proxy"} {
		fixture.Configure(w, "network: {mode: %s}", mode)
		python(w, fmt.Sprintf(`
for host in "localhost", "127.0.0.1", "::1":
    for port in %s, %s: assert drain(connect(host, port)) == "hello\n", (host, port)
assert refused("localhost", %s)`, v4, v6, other), "--host-port", v4, "--host-port", v6).OK()
	}
	w.Inside("true", "--host-port", v4, "--publish", "9000:"+v4).Exits(125).Has("either published or a host port")
}
