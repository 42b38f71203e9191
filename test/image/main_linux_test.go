// Package image tests sandboxes whose system is an image.
package image

import (
	"os"
	"testing"

	"asb/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// newWorld returns an account with a busybox system in ~/rootfs and in ~/rootfs.tar.
func newWorld(t *testing.T) *harness.World {
	t.Parallel()
	harness.Need(t, "busybox")
	w := harness.New(t)
	w.Write("~/rootfs/etc/os-release", "ID=tiny\n")
	w.Write("~/rootfs/etc/passwd", "root:x:0:0::/root:/bin/sh\nservice:x:33:33::/:/bin/false\n")
	w.Write("~/rootfs/etc/group", "root:x:0:\nservice:x:33:\n")
	w.Host(`cd ~/rootfs && mkdir bin root && cp "$(command -v busybox)" bin/ &&
		for name in $(bin/busybox --list); do [ -e "bin/$name" ] || ln -s busybox "bin/$name"; done &&
		tar cf ../rootfs.tar .`).OK()
	return w
}

func configure(w *harness.World, yaml string) { w.Write("~/.config/asb/config.yaml", yaml) }

// trees counts the unpacked roots in the cache.
func trees(w *harness.World) (n int) {
	entries, _ := os.ReadDir(w.Path("~/.local/state/asb/images/trees"))
	for _, entry := range entries {
		if entry.IsDir() {
			n++
		}
	}
	return n
}
