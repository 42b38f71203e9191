//go:build bench && linux

package bench

import "testing"

func TestStream(t *testing.T) {
	w := newProject(t)
	serve(t)
	rate := race("One stream of 1 GiB", "MB/s", 7,
		reported(w, "asb, down", connectedAsb(client("download")...)...),
		reported(w, "asb, up", connectedAsb(client("upload")...)...),
		pastaDownload(t),
		reported(w, "no sandbox, down", client("download")...))
	atLeast("asb down / pasta down", rate["asb, down"]/rate["pasta, down"], 0.9)
	atLeast("asb up / pasta down", rate["asb, up"]/rate["pasta, down"], 0.8)
}

func TestConnections(t *testing.T) {
	w := newProject(t)
	serve(t)
	ms := race("2,000 short connections, one after another", "ms", 5,
		reported(w, "asb", connectedAsb(client("short")...)...),
		reported(w, "sandbox-runtime", underSRT(t, client("short")...)...),
		reported(w, "no sandbox", client("short")...))
	atMost("asb / sandbox-runtime", ms["asb"]/ms["sandbox-runtime"], 0.5)
}
