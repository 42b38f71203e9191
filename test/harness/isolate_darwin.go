package harness

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// macOS has no namespaces. The tests keep to loopback fixtures all the same.
func isolate(*exec.Cmd) {}

func enter([]func() error) error {
	base := os.Getenv(envBase)
	if err := os.Mkdir(filepath.Join(base, "work"), 0o755); err != nil {
		return err
	}
	return syscall.Exec(TestBinary(), os.Args, testEnv(base, ":"+os.Getenv("PATH")))
}
