package tools

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

// unusualSystem gives these tests an /etc in which resolv.conf is a link into /run and ssh includes
// a file of root's. Its other entries are links too, as on NixOS.
func unusualSystem() error {
	const etc = "/mnt/etc"
	entries, err := os.ReadDir("/etc")
	errs := []error{err, os.Mkdir(etc, 0o755), unix.Mount("etc", etc, "tmpfs", 0, "mode=755"),
		os.Mkdir(etc+"/.real", 0o755), unix.Mount("/etc", etc+"/.real", "", unix.MS_BIND|unix.MS_REC, ""),
		os.Symlink("/run/elsewhere/resolv.conf", etc+"/resolv.conf"),
		os.MkdirAll(etc+"/ssh/ssh_config.d", 0o755),
		os.WriteFile(etc+"/ssh/ssh_config", []byte("Include /etc/ssh/ssh_config.d/*.conf\nPort 2222\n"), 0o644),
		os.Symlink("/etc/security/limits.conf", etc+"/ssh/ssh_config.d/comments.conf"),
	}
	for _, entry := range entries {
		if name := entry.Name(); name != "resolv.conf" && name != "ssh" {
			target, err := os.Readlink(filepath.Join("/etc", name))
			if err != nil {
				target = filepath.Join(".real", name)
			}
			errs = append(errs, os.Symlink(target, filepath.Join(etc, name)))
		}
	}
	return errors.Join(append(errs, unix.Mount(etc, "/etc", "", unix.MS_BIND|unix.MS_REC, ""))...)
}

func TestSystemQueriesAnswerAsOutside(t *testing.T) {
	w := world(t, "lscpu", "dpkg", "git")
	const script = "lscpu | grep -E '^(Architecture|CPU.s.|Model name):'; dpkg -s git | grep ^Version; id -un"
	outside := w.Host(script).OK().Stdout
	w.Inside(script).OK().Has(outside)
	w.Inside("getent passwd $USER").OK().Has(":" + w.Home + ":")
}

func TestSSHAcceptsRootsIncludedFile(t *testing.T) {
	w := world(t, "ssh")
	w.Inside("ssh -G example.com").OK().Has("port 2222")
}

func TestResolverLinkIntoRun(t *testing.T) {
	w := world(t)
	w.Inside("getent hosts app.test", "--add-host", "app.test:127.0.0.1", "--allow", "app.test").OK().Has("app.test")
}
