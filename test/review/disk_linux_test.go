package review_test

import (
	"testing"

	"asb/test/harness"
)

// onSmallDisk runs script with a file system of 2 MiB on dir, as the same user.
func (w world) onSmallDisk(dir, script string) harness.Result {
	w.T.Helper()
	return w.onDisk("2m", dir, script)
}

func (w world) onDisk(size, dir, script string) harness.Result {
	w.T.Helper()
	harness.Need(w.T, "unshare", "mount")
	w.Write("~/script", script)
	return w.sh(
		`mkdir -p ` + dir + `; unshare -Urm sh -ec "mount -t tmpfs -o size=` + size + ` tmpfs ` + dir + `; cd $PWD
		exec unshare -U --map-user=$(id -u) --map-group=$(id -g) sh -e ~/script"`,
	)
}

func TestFullDiskWhileCopying(t *testing.T) {
	w := plain(t, "head -c 3000000 /dev/zero > large; echo 1 > small")
	w.onSmallDisk("~/.local/state", `asb run -- echo started || echo $?; rm large; asb run -- cat small`).
		Prints("125\n1").Has("no space left on device", "asb clean --all")
}

func TestFullDiskWhileFreezing(t *testing.T) {
	// Keeping the old f takes more room than the sandbox gives back when it ends.
	w := plain(t, "head -c 1500000 /dev/urandom > f")
	w.onDisk("8m", "~/.local/state", `head -c 4000000 /dev/zero > ~/.local/state/ballast
		asb run -- sh -c 'echo work > f; cat /dev/zero > filler; exit 0' || echo $?
		asb clean --all >/dev/null; rm ~/.local/state/ballast; asb apply --yes -- f; cat f`).
		Prints("125\nwork").Has("no space left on device", "nothing is lost")
}

func TestFullDiskWhileApplying(t *testing.T) {
	w := plain(t, "")
	w.onSmallDisk("$PWD", `echo old > b; asb run -- sh -c 'echo new > a; head -c 1000000 /dev/zero > b'
		head -c 1500000 /dev/zero > ballast; asb apply --yes || echo $?; cat a b; ls -A
		rm ballast; asb apply --yes; wc -c < b`).
		Prints("125\nnew\nold\na\nb\nballast\n1000000").Has("no space left on device", "repeat the command")
}

func TestFullDiskWhileTakingASnapshot(t *testing.T) {
	w := plain(t, "yes | head -c 3000000 > large")
	w.agent()
	w.onSmallDisk("~/.local/state", `asb exec --snapshot -- echo started || echo $?; asb claude 'echo ran'`).
		Prints("125\nran").Has("asb undo will not work", "no space left on device")
}
