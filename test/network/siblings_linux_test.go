package network

import (
	"net"
	"testing"

	"asb/test/harness"
	"asb/test/network/fixture"
)

func TestSandboxesOfAProjectReachItsPublishedPorts(t *testing.T) {
	w, _ := newWorld(t)
	fixture.Configure(w, "network: {publish: [7021, '7022:7023']}")
	first := w.Start(w.Command(harness.Binary(), pythonArgs(server+`
open("started", "w"); await_file("listen")
kept = listen(7021), listen(7023), listen(7024); await_file("done")`)...))
	w.Await("started")
	free, err := net.Listen("tcp", "127.0.0.1:7021") // nothing listens inside yet
	harness.Must(t, err)
	free.Close()
	early := w.Start(w.Command(harness.Binary(), pythonArgs(server+`
open("early", "w"); until(lambda: not refused("localhost", 7021))
assert drain(connect("localhost", 7021)) == "7021"`)...))
	w.Await("early")
	w.Write("listen", "")
	early.Wait().OK()
	harness.Eventually(t, "the ports are published", func() bool { return fetch("127.0.0.1:7022") == "7023" })

	const get = "curl -s telnet://localhost:7022 </dev/null"
	w.Inside(get).Prints("7023").Silent()
	python(w, `assert refused("localhost", 7024)`).OK()
	w.Inside(get, "--no-network").Fails().Prints("")
	w.Host("mkdir ../other; cd ../other; asb exec sh -c '" + get + "'").Fails().Prints("")
	for _, name := range []string{"npm", "npx"} {
		w.Write("~/bin/"+name, "#!/bin/sh\n"+get+"\n")
	}
	w.Host("PATH=~/bin:$PATH; asb npm test").Prints("7023")
	w.Host("PATH=~/bin:$PATH; asb npm install; asb npx thing").Fails().Prints("")

	harness.Must(t, first.Process.Kill()) // which leaves its offers behind
	first.Wait()
	fixture.TCP(t, "127.0.0.1:7022", greeter)
	w.Inside(get).Fails().Prints("")
}
