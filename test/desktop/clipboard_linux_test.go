package desktop

import (
	"os"
	"strings"
	"testing"

	"asb/test/harness"
)

const (
	image    = "\x89PNG\r\n\x1a\n\x00the picture"
	readPNG  = "xclip -selection clipboard -t image/png -o"
	tooEarly = "just after the user has pressed"
)

// desktop gives the host an xclip and a wl-paste that answer with ~/copied whatever they are asked
// for, as xclip does when it owns the clipboard itself.
func desktop(t *testing.T) *harness.World {
	w := harness.New(t)
	for _, name := range []string{"xclip", "wl-paste"} {
		w.Write("~/desktop/"+name, `#!/bin/sh
echo "${0##*/} $*" >> ~/asked
case $* in *TARGETS* | *--list-types*) printf 'text/plain\nimage/png\nimage/svg+xml\n' ;; *) exec cat ~/copied ;; esac`)
	}
	w.Write("~/copied", image)
	w.Env = append(w.Env, "PATH="+w.Path("~/desktop")+":"+os.Getenv("PATH"))
	return w
}

// afterKey runs a script as soon as a key has been typed, and returns what it printed. On a busy
// machine the time may run out, so it presses again until the script gets through.
func afterKey(w *harness.World, key, script string, flags ...string) (printed string) {
	w.Write("paste.sh", "stty raw -echo; echo ready; head -c1 > /dev/null; { "+script+"; } > printed 2>&1")
	for range 5 {
		term := w.Terminal(w.Command(harness.Binary(), append(append([]string{"exec"}, flags...), "sh", "paste.sh")...))
		term.Expect("ready")
		term.Type(key)
		term.Wait()
		printed = w.Read("printed")
		if !strings.HasPrefix(printed, "asb: error: the clipboard: it can be read only") ||
			!strings.ContainsAny(key[:1], "\x16\x1b") {
			break
		}
	}
	return printed
}

func expect(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("got %.300q, want %q", got, want)
	}
}

func TestImageCanBeReadJustAfterThePasteKey(t *testing.T) {
	w := desktop(t)
	w.Inside(readPNG, "--clipboard").Exits(125).Has(tooEarly)
	for _, key := range []string{"v", "a\x16b"} {
		expect(t, afterKey(w, key, readPNG, "--clipboard"), tooEarly)
	}
	expect(t, afterKey(w, "\x16", "ls /run/asb/bin/xclip /run/asb/sockets/paste.sock 2>&1 | grep -c 'No such'"), "2")
	if w.Exists("~/asked") {
		t.Fatalf("the host's clipboard was asked: %s", w.Read("~/asked"))
	}
	for _, key := range []string{"\x16", "\x1b[118;5u", "\x1b[27;5;118~", "\x1b[200~\x1b[201~"} {
		expect(t, afterKey(w, key, readPNG, "--clipboard"), image)
	}
	expect(t, afterKey(w, "\x16", readPNG+"; sleep 2.1; "+readPNG, "--clipboard"),
		image+"asb: error: the clipboard: it can be read only")
	got := afterKey(w, "\x16", "for i in 1 2 3 4 5 6 7 8 9; do "+readPNG+" & done; wait", "--clipboard")
	expect(t, got, tooEarly)
	w.Env = append(w.Env, "WAYLAND_DISPLAY=wayland-0")
	expect(t, afterKey(w, "\x16", "wl-paste -l; wl-paste --type image/png", "--clipboard"), "image/png\n"+image)
	expect(t, w.Read("~/asked"), "wl-paste --list-types\nwl-paste --no-newline --type image/png\n")
}

func TestNothingButAnImageLeavesTheClipboard(t *testing.T) {
	w := desktop(t)
	w.Write("~/copied", "BM is how this password begins")
	got := afterKey(w, "\x16",
		readPNG+"; wl-paste -t image/bmp; wl-paste; xclip -o; wl-paste -t image/svg+xml; echo x | xclip -t image/png",
		"--clipboard")
	expect(t, got, "it holds no image/png")
	if strings.Contains(got, "password") || strings.Count(got, "can only read an image") != 4 {
		t.Errorf("got %q", got)
	}
	w.Write("~/copied", image+strings.Repeat("x", 32<<20))
	expect(t, afterKey(w, "\x16", readPNG, "--clipboard"), "cannot be read")
}

func TestClipboardProgramThatASandboxCouldWriteIsNotStarted(t *testing.T) {
	w := desktop(t)
	expect(t, afterKey(w, "\x16", readPNG, "--clipboard"), image)
	w.Host("rm ~/asked").OK()
	if strings.Contains(afterKey(w, "\x16", readPNG, "--clipboard", "--rw", "~/desktop"), image) ||
		w.Exists("~/asked") {
		t.Error("it was started")
	}
}

func TestPasteKeyOfAJoinedTerminalCounts(t *testing.T) {
	w := desktop(t)
	w.Asb("start", "--name", "box", "--clipboard").OK()
	defer w.Asb("stop", "--name", "box")
	expect(t, afterKey(w, "v", readPNG, "--name", "box"), tooEarly)
	expect(t, afterKey(w, "\x16", readPNG, "--name", "box"), image)
}
