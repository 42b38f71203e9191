package exec

import (
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"asb/test/harness"
)

func TestMemfdAsAStream(t *testing.T) {
	w := world(t)
	fd, err := unix.MemfdCreate("input", unix.MFD_CLOEXEC)
	harness.Must(t, err)
	input := os.NewFile(uintptr(fd), "input")
	defer input.Close()
	_, err = input.WriteAt([]byte("from memory"), 0)
	harness.Must(t, err)
	cmd := w.Command(harness.Binary(), "cat", "/dev/stdin")
	cmd.Stdin = input
	w.Run(cmd).OK().Prints("from memory")
}

// As in "asb CMD 2>&1 | head": the notice about .envrc has nowhere to go.
func TestClosedStderrDoesNotCutTheEndShort(t *testing.T) {
	w := world(t)
	w.Host("git init -q").OK()
	reader, writer, err := os.Pipe()
	harness.Must(t, err)
	defer writer.Close()
	cmd := w.Command(harness.Binary(), "exec", "--name", "box", "sh", "-c",
		"touch ready; until test -e go; do sleep 0.05; done; echo true >.envrc; exit 4")
	cmd.Stderr = writer
	p := w.Start(cmd)
	w.Await("ready")
	reader.Close()
	w.Write("go", "")
	p.Wait().Exits(4)
	if w.Exists("~/.local/state/asb/sandboxes/box") {
		t.Error("the sandbox's directory was left behind")
	}
}
