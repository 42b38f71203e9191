package network

import (
	"io"
	"net"
	"testing"

	"asb/test/harness"
	"asb/test/network/fixture"
)

func TestDenyClosesOpenConnectionsAndAllowWorksAtOnce(t *testing.T) {
	w, _ := newWorld(t)
	port := fixture.TCP(t, ":0", func(conn *net.TCPConn) { _, _ = io.Copy(conn, conn) })
	w.Env = append(w.Env, "TOKEN=a-value-of-some-length")
	asb := w.Start(w.Command(harness.Binary(), pythonArgs(`
port = `+port+`
later = socket.gethostbyname("later.test")
a, b = connect("a.test", port), connect("b.test", port)
assert refused(later, port)
open("ready", "w")
try: sys.exit(a.recv(1) + b" instead of a reset")
except ConnectionResetError: pass
await_file("allowed")
for s in b, connect(later, port): s.sendall(b"1"); print(s.recv(1).decode())
assert refused("a.test", port)`, "--allow", "a.test", "--allow", "b.test", "--secret", "TOKEN@a.test:443")...))
	w.Await("ready")
	w.Asb("deny", "a.test").OK().Lacks("warning")
	w.Asb("allow", "later.test").OK()
	w.Write("allowed", "")
	asb.Wait().OK().Prints("1\n1")
}
