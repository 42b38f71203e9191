package text

import (
	"os/exec"
	"testing"
)

func TestSafe(t *testing.T) {
	for in, want := range map[string]string{
		"plain é\ttab":  "plain é\ttab",
		"\x1b]0;x\a":    `\x1b]0;x\a`,
		"a\nb\r":        `a\nb\r`,
		"bad\xff":       `bad\xff`,
		"\u202egnp.exe": `\u202egnp.exe`,
		"\u009b2J":      `\u009b2J`,
	} {
		if got := Safe(in); got != want {
			t.Errorf("Safe(%q) = %q, want %q", in, got, want)
		}
	}
}

func TestQuoteSurvivesAShell(t *testing.T) {
	for _, word := range []string{"", "a b", "it's", "$(id)", "*", "~", "a\nb\n", "-x=1", "caf\xe9a", "\x1b[2J'; id #\\", "é\u202e"} {
		out, err := exec.Command("bash", "-c", "printf %s "+Safe(Quote(word))).Output()
		if err != nil || string(out) != word {
			t.Errorf("Quote(%q) came back as %q, %v", word, out, err)
		}
	}
}

func TestQuoteIsOneWordInAnyShell(t *testing.T) {
	out, err := exec.Command("sh", "-c", "set -- "+Quote("\n' x \\' y; echo z")+"; echo $#").Output()
	if err != nil || string(out) != "1\n" {
		t.Errorf("got %q, %v", out, err)
	}
}
