//go:build bench && linux

package bench

import "testing"

func TestStream(t *testing.T) {
	w := newProject(t)
	serve(t)
	rate := race("One stream of 1 GiB", "MB/s", 11,
		reported(w, "asb, down", connectedAsb(client("download")...)...),
		reported(w, "asb, up", connectedAsb(client("upload")...)...),
		reported(newProject(t), "the last release, down", asReleased(connectedAsb(client("download")...))...),
		pastaDownload(t, "download"),
		reported(w, "no sandbox, down", client("download")...))
	atLeast("asb down / pasta down", rate["asb, down"]/rate["pasta, down"], 1.3)
	atLeast("asb up / pasta down", rate["asb, up"]/rate["pasta, down"], 0.8)
}

func TestBrokeredStream(t *testing.T) {
	w := newProject(t)
	serveTLS(w, serve(t))
	for _, protocol := range []string{"http1", "http2"} {
		rate := race("One download of 1 GiB over TLS with uploads denied, "+protocol, "MB/s", 3,
			reported(w, "asb, down", denyingAsb(client(protocol)...)...),
			pastaDownload(t, protocol))
		atLeast("asb / pasta", rate["asb, down"]/rate["pasta, down"], 0.5)
	}
}

// TestBrokerCost depends little on the machine's load, so it suits tuning.
func TestBrokerCost(t *testing.T) {
	w := newProject(t)
	serveTLS(w, serve(t))
	race("CPU time of asb, and what it waits for, for 1 GiB through the broker", "ms", 1,
		spent(w, "http1", denyingAsb(client("http1")...)...),
		spent(w, "http2", denyingAsb(client("http2")...)...))
}

func TestConnections(t *testing.T) {
	w := newProject(t)
	serve(t)
	ms := race("2,000 short connections, one after another", "ms", 5,
		reported(w, "asb", connectedAsb(client("short")...)...),
		reported(newProject(t), "the last release", asReleased(connectedAsb(client("short")...))...),
		reported(w, "sandbox-runtime", underSRT(t, client("short")...)...),
		reported(w, "no sandbox", client("short")...))
	atMost("asb / sandbox-runtime", ms["asb"]/ms["sandbox-runtime"], 0.5)
	atMost("asb / no sandbox", ms["asb"]/ms["no sandbox"], 2.5)
}
