package live

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"asb/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func world(t *testing.T) *harness.World {
	t.Parallel()
	return harness.New(t)
}

// start starts a sandbox that ends with the test.
func start(w *harness.World, name string, args ...string) harness.Result {
	w.T.Helper()
	stopAtEnd(w, name)
	return w.Asb(append([]string{"start", "--name", name}, args...)...)
}

func stopAtEnd(w *harness.World, name string) {
	w.T.Cleanup(func() { w.Asb("stop", "--name", name) })
}

type status struct {
	Running bool
	Pid     int
	Ports   []struct{ Host, Inside int }
}

func statusOf(w *harness.World, name string) (s status) {
	w.T.Helper()
	harness.Must(w.T, json.Unmarshal([]byte(w.Asb("status", "--json", "--name", name).Stdout), &s))
	return s
}

// site serves "served" on loopback, and returns its URL under the name that pinSite pins.
func site(t *testing.T) string {
	server := httptest.NewServer(
		http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "served") }),
	)
	t.Cleanup(server.Close)
	return fmt.Sprint("http://site.test:", server.Listener.Addr().(*net.TCPAddr).Port)
}

const pinSite = "--add-host=site.test:127.0.0.1"
