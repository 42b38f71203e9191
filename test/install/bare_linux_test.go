package install

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"asb/test/harness"
)

const envRoot = "BARE_ROOT"

func TestMain(m *testing.M) {
	if root := os.Getenv(envRoot); root != "" {
		harness.Become(func() error { return enterRoot(root) })
	}
	harness.Main(m, func() error {
		if dist := os.Getenv("ASB_TEST_DIST"); dist != "" {
			return os.CopyFS(distDir(), os.DirFS(dist))
		}
		return nil
	})
}

// distDir is a copy of what make test-install built, where the ordinary user can read it.
func distDir() string { return filepath.Join(filepath.Dir(harness.Binary()), "..", "dist") }

func enterRoot(root string) error {
	bind := func(from, to string) error { return unix.Mount(from, to, "", unix.MS_BIND|unix.MS_REC, "") }
	return errors.Join(
		bind(root, root), bind("/proc", root+"/proc"), bind("/dev", root+"/dev"),
		bind("/sys", root+"/sys"), unix.Mount("tmpfs", root+"/sys/fs/cgroup", "tmpfs", 0, ""), os.Chdir(root),
		unix.PivotRoot(".", "."), unix.Unmount(".", unix.MNT_DETACH), os.Chdir("/home/me/project"),
	)
}

// The root has no libc, /etc, /usr, /run or cgroup mount.
func TestBusyboxRoot(t *testing.T) {
	harness.Need(t, "busybox")
	busybox, _ := exec.LookPath("busybox")
	w := harness.New(t)
	w.Host(fmt.Sprintf(`mkdir -p bin dev proc sys tmp home/me/project && cp %s %s bin &&
		for name in sh cat; do ln -s busybox bin/$name; done`, busybox, harness.Binary())).OK()
	w.Write("home/me/secret", "private")
	w.Env = []string{"HOME=/home/me", "PATH=/bin"}
	asb := func(args ...string) harness.Result {
		return w.Nested(envRoot+"="+w.Project, append([]string{"/bin/asb"}, args...)...)
	}
	asb("exec", "--", "sh", "-c", "echo made >file && cat file").OK().Prints("made")
	asb("exec", "--", "cat", "/home/me/secret").Fails()
	asb("exec", "--ro", "/home/me/secret", "--", "cat", "/home/me/secret").OK().Prints("private")
	asb("doctor").OK()
}

func TestUpdateSaysWhyItCannot(t *testing.T) {
	w := harness.New(t)
	w.Asb("update", "--yes").Exits(125).Has("no release site", "update.url")
	w.Write(".asb.yaml", "update: {url: 'http://127.0.0.1:1'}\n")
	w.Asb("update", "--yes").Exits(125).Has("no release site")
	w.Write("~/.config/asb/config.yaml", w.Read(".asb.yaml"))
	w.Asb("update", "--yes").Exits(125).Has("without a release key")
}
