package exec

import (
	"os"
	"strings"
	"testing"

	"asb/test/harness"
)

// copies writes the sequence in two pieces, so that asb reads it in two.
const copies = "#!/bin/sh\nprintf '\\033[1mbefore\\033]5'; sleep 0.1; printf '2;c;eA==\\007after\\n'\n"

func TestWhichCommandsSetTheClipboard(t *testing.T) {
	const start, stop = "asb start --name box; ", "; asb stop --name box"
	for name, c := range map[string]struct {
		rule, line string
		sets       bool
	}{
		"a script":               {"auto", "asb ./copies", false},
		"under run":              {"auto", "asb run ./copies", false},
		"to the terminal itself": {"auto", "asb exec sh -c './copies >/dev/tty' | cat", false},
		"a shell with a script":  {"auto", "asb exec bash ./copies", false},
		"a shell in a pipeline":  {"auto", "echo ./copies | asb exec sh", false},
		"joined":                 {"auto", start + "asb exec --name box ./copies" + stop, false},
		"an editor":              {"auto", "asb vim", true},
		"an agent":               {"auto", "asb claude", true},
		"a joined editor":        {"auto", start + "asb exec --name box vim" + stop, true},
		"allowed":                {"allow", "asb ./copies", true},
		"joined, and allowed":    {"allow", start + "asb exec --name box ./copies" + stop, true},
		"denied":                 {"deny", "asb claude", false},
		"joined, and denied":     {"deny", start + "asb exec --name box vim" + stop, false},
	} {
		t.Run(name, func(t *testing.T) {
			w := world(t)
			for _, path := range []string{"copies", "~/.local/bin/vim", "~/.local/bin/claude"} {
				w.Write(path, copies)
			}
			w.Env = append(w.Env, "PATH="+w.Path("~/.local/bin")+":"+os.Getenv("PATH"))
			w.Write("~/.config/asb/config.yaml", "terminal: {clipboard: "+c.rule+"}\n")
			term := w.Terminal(w.Command("sh", "-c", c.line+"; echo over"))
			term.Expect("over\r")
			want := "\x1b[1mbeforeafter"
			if c.sets {
				want = "\x1b[1mbefore\x1b]52;c;eA==\aafter"
			}
			screen := term.Screen()
			if !strings.Contains(screen, want) || strings.Contains(screen, "terminal.clipboard") == c.sets {
				t.Fatalf("want %q, and a notice only of a refusal", want)
			}
		})
	}
}

func TestShellAtWhichTheUserTypesSetsTheClipboard(t *testing.T) {
	w := world(t)
	w.Write("copies", copies)
	term := w.Terminal(w.Command(harness.Binary(), "exec", "--", "sh"))
	term.Type("./copies; exit\n")
	term.Expect("\x1b]52;c;eA==\aafter")
	term.Wait()
}

func TestClipboardSequenceInAPipeIsData(t *testing.T) {
	w := world(t)
	w.Write("copies", copies)
	w.Asb("./copies").OK().Has("\x1b]52;c;eA==\aafter")
}

func TestProjectCannotAllowTheClipboardUnasked(t *testing.T) {
	w := world(t)
	w.Write(".asb.yaml", "terminal: {clipboard: deny}\n")
	w.Inside("true").OK()
	w.Write(".asb.yaml", "terminal: {clipboard: allow}\n")
	w.Inside("true").Has("only its tightening part")
	w.Asb("config").OK().Has("not approved")
}
