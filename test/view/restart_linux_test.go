package view

import (
	"net"
	"os"
	"path/filepath"
	"testing"

	"asb/test/harness"
)

func TestSharedSocketAfterARestart(t *testing.T) {
	harness.Need(t, "python3")
	dirs := map[string]string{"out of view": "../../run", "in the home": "~/run", "in a share": "~/shown"}
	for name, dir := range dirs {
		t.Run(name, func(t *testing.T) {
			w := harness.New(t)
			w.Write("~/shown/file", "")
			w.Write("ask.py", "import socket, sys\ns = socket.socket(socket.AF_UNIX)\n"+
				"s.connect(sys.argv[1])\nprint(s.recv(9).decode())")
			path := filepath.Join(w.Path(dir), "s")
			serve := func(answer string) net.Listener {
				harness.Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
				l, err := net.Listen("unix", path)
				harness.Must(t, err)
				go func() {
					for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
						_, _ = conn.Write([]byte(answer))
						conn.Close()
					}
				}()
				return l
			}
			server := serve("first")
			w.Asb("start", "--name", "box", "--socket", path, "--ro", w.Path("~/shown")).OK()
			defer w.Asb("stop", "--name", "box")
			ask := func() harness.Result { return w.Inside("python3 ask.py "+path, "--name", "box") }
			ask().OK().Prints("first")
			for _, answer := range []string{"second", "third"} {
				server.Close()
				ask().Fails()
				server = serve(answer)
				harness.Eventually(t, "the "+answer+" server", func() bool { return ask().Stdout == answer+"\n" })
			}
			server.Close()
		})
	}
}
