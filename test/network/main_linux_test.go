package network

import (
	"encoding/json"
	"net"
	"strings"
	"testing"

	"asb/guardian/audit"
	"asb/test/harness"
	"asb/test/network/fixture"
)

func TestMain(m *testing.M) { harness.Main(m, fixture.Prepare) }

// newWorld returns an account on a host whose resolver is the fixture's.
func newWorld(t *testing.T) (*harness.World, *fixture.Zone) {
	harness.Need(t, "curl", "python3")
	return harness.New(t), fixture.DNS(t)
}

// python runs a script in a sandbox. It can use connect(host, port), refused(host, port) and drain(s).
func python(w *harness.World, script string, flags ...string) harness.Result {
	w.T.Helper()
	return w.Asb(pythonArgs(script, flags...)...)
}

func pythonArgs(script string, flags ...string) []string {
	const prelude = `
import os, socket, sys, time
def connect(host, port): return socket.create_connection((host, port), timeout=60)
def drain(s): return b"".join(iter(lambda: s.recv(1 << 16), b"")).decode()
def refused(host, port):
    try: connect(host, port).close()
    except ConnectionRefusedError: return True
    return False
def await_file(name):
    while not os.path.exists(name): time.sleep(0.01)
`
	return append(append([]string{"exec"}, flags...), "--", "python3", "-uc", prelude+script)
}

// greeter speaks first, as a database or an SSH server does.
func greeter(conn *net.TCPConn) { _, _ = conn.Write([]byte("hello\n")) }

func decisions(w *harness.World, flags ...string) (all []audit.Entry) {
	w.T.Helper()
	for line := range strings.Lines(w.Asb(append([]string{"logs", "--json"}, flags...)...).OK().Stdout) {
		var e audit.Entry
		harness.Must(w.T, json.Unmarshal([]byte(line), &e))
		all = append(all, e)
	}
	return all
}
