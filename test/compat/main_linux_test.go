// Package compat holds today's asb to what its releases offered and stored. record.sh makes a
// release's directory in testdata.
package compat

import (
	"bytes"
	"embed"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"testing"

	"asb/internal/nofollow"
	"asb/test/harness"
)

// The tests' user may be unable to read the source tree.
//
//go:embed testdata
var testdata embed.FS

func TestMain(m *testing.M) { harness.Main(m) }

// account returns an empty account whose path is the same on every machine, since asb finds its
// state by a hash of the project's path. So these tests take turns.
func account(t *testing.T) *harness.World {
	t.Helper()
	harness.Need(t, "busybox", "curl", "git", "tar")
	w := harness.New(t)
	root := filepath.Join(filepath.Dir(w.Root), "account")
	harness.Must(t, os.Rename(w.Root, root))
	t.Cleanup(func() { harness.Must(t, nofollow.RemoveAll(root)) })
	w.Root, w.Home = root, filepath.Join(root, "home")
	w.Project = w.Path("~/project")
	w.Env = []string{
		"HOME=" + w.Home,
		"PATH=" + filepath.Dir(harness.Binary()) + ":/usr/bin:/bin",
		"LANG=C.UTF-8",
		"SHELL=/bin/sh",
	}
	return w
}

// in returns the same account, working in another of its projects.
func in(w *harness.World, project string) *harness.World {
	other := *w
	other.Project = w.Path("~/" + project)
	return &other
}

// eachRelease runs check on each release's file of that name.
func eachRelease(t *testing.T, name string, check func(t *testing.T, content []byte)) {
	t.Helper()
	files, _ := fs.Glob(testdata, "testdata/*/"+name)
	if len(files) == 0 {
		t.Fatalf("no release has a %s", name)
	}
	for _, file := range files {
		t.Run(path.Base(path.Dir(file)), func(t *testing.T) {
			content, err := testdata.ReadFile(file)
			harness.Must(t, err)
			check(t, content)
		})
	}
}

// afterUpgrade runs check in the account as each release left it.
func afterUpgrade(t *testing.T, check func(w *harness.World)) {
	t.Helper()
	eachRelease(t, "state.tar.gz", func(t *testing.T, archive []byte) { check(unpack(t, archive)) })
}

// afterSecond is afterUpgrade in one project, for every release but the first.
func afterSecond(t *testing.T, project string, check func(w *harness.World)) {
	t.Helper()
	eachRelease(t, "state.tar.gz", func(t *testing.T, archive []byte) {
		if path.Base(t.Name()) != firstRelease {
			check(in(unpack(t, archive), project))
		}
	})
}

const firstRelease = "9be09e5"

func unpack(t *testing.T, archive []byte) *harness.World {
	t.Helper()
	w := account(t)
	// The files get today's times, or asb would one day prune them for their age. An approval keeps
	// its own, which says whether a sandbox has run since.
	for _, args := range [][]string{{"-m"}, {"./.local/state/asb/trust"}} {
		tar := w.Command("tar", append([]string{"-xzp", "-C", w.Home}, args...)...)
		tar.Stdin = bytes.NewReader(archive)
		w.Run(tar).OK()
	}
	w.Host(`find ~ -type f -name busybox -exec cp "$(command -v busybox)" {} \;`).OK()
	return w
}
