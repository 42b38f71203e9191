package review_test

import (
	"slices"
	"testing"

	"golang.org/x/sys/unix"

	"asb/test/harness"
)

func TestSpecialAndUnreadableFilesInTheProject(t *testing.T) {
	w := plain(t, "mkfifo fifo; echo mine > closed; mkdir shut; touch shut/f plain; chmod 0 closed shut")
	socket, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	harness.Must(t, err)
	defer unix.Close(socket)
	harness.Must(t, unix.Bind(socket, &unix.SockaddrUnix{Name: w.Path("socket")}))
	w.run("ls; echo run > closed; echo run > fifo; echo run > plain").
		OK().
		Prints("plain").
		Has("(unreadable): closed, shut", "device): fifo, socket")
	w.apply().Exits(125).Has("conflict: closed", "conflict: fifo")
	w.apply("--skip-conflicts").OK()
	w.run("test -S socket", "--socket", "socket").OK().Has("no files changed")
	w.sh("test -p fifo -a -S socket; chmod 700 closed shut; cat closed plain shut/f").Prints("mine\nrun")
}

func TestSpecialAndUnreadableFilesInTheRun(t *testing.T) {
	w := plain(t, "")
	w.run(`mkfifo fifo; mkdir d; echo work > d/f; echo 1 > setuid; chmod 4755 setuid; chmod 0 d/f d
		truncate -s 1T sparse`).
		OK().
		Has("fifo is not brought back", "sparse is not brought back: larger than 8 GiB; it is kept")
	w.Asb("diff").OK().Has("+work")
	w.apply().OK()
	w.sh("ls; test ! -u setuid -a ! -r d; chmod 700 d; test ! -r d/f; chmod 600 d/f; cat d/f").Prints("d\nsetuid\nwork")
}

func TestOddNames(t *testing.T) {
	w := plain(t, "")
	w.roundTrip(`for f in "$(printf 'new\nline')" "$(printf 'bad\377')" '"quoted"' "$(printf %0255d 0)"
		do echo 1 > "$f"; done`)
	if created := w.record("latest").Changes.Created; !slices.Contains(created, `"bad\xff"`) ||
		!slices.Contains(created, "new\nline") {
		t.Errorf("the record has %q", created)
	}
}

func TestVeryDeepTree(t *testing.T) {
	w := plain(t, "")
	w.run(`touch shallow; mkdir top; for i in $(seq 30); do mkdir next; mv top next/$(printf %0200d 0)
		mv next top; done`).
		OK().
		Has("too long a path; it is kept")
	w.apply().OK()
	w.holds("shallow", "")
	w.run("true").OK().Has("no files changed")
}

func TestDamagedState(t *testing.T) {
	w := plain(t, "echo 1 > f")
	w.run("echo 2 > f").OK()
	r := w.record("latest")
	w.sh("echo junk > " + r.RecordPath + "; echo junk > " + r.SandboxPath + "/../../baseline")
	w.run("cat f").OK().Prints("1")
	w.Asb("runs").OK().Has("run_002", r.RecordPath, "asb clean run_001 --yes")
	w.Asb("clean", "run_001").Exits(125)
	w.Asb("clean", "run_001", "--yes").OK()
	w.Asb("runs").OK().Silent()
}
