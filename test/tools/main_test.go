// Package tools checks that everyday tools work inside as they do outside.
package tools

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"asb/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m, unusualSystem) }

func world(t *testing.T, programs ...string) *harness.World {
	harness.Need(t, programs...)
	t.Parallel()
	return harness.New(t)
}

// realPath returns the file behind a program of the system's.
func realPath(t *testing.T, program string) string {
	path, err := exec.LookPath(program)
	harness.Must(t, err)
	path, err = filepath.EvalSymlinks(path)
	harness.Must(t, err)
	return path
}

// onPath puts directories of the home first on the world's PATH.
func onPath(w *harness.World, dirs ...string) {
	path := os.Getenv("PATH")
	for _, dir := range dirs {
		path = w.Path(dir) + ":" + path
	}
	w.Env = append(w.Env, "PATH="+path)
}
