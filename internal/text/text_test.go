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
	plain := []string{"", "a b", "it's", "$(id)", "*", "~", "-x=1"}
	for shell, words := range map[string][]string{
		"sh":   plain,
		"bash": append(plain, "a\nb\n", "caf\xe9a", "\x1b[2J'; id #\\", "é\u202e"),
	} {
		for _, word := range words {
			out, err := exec.Command(shell, "-c", "printf %s "+Safe(Quote(word))).Output()
			if err != nil || string(out) != word {
				t.Errorf("Quote(%q) came back from %s as %q, %v", word, shell, out, err)
			}
		}
	}
}

func TestQuoteIsOneWordInAnyShell(t *testing.T) {
	out, err := exec.Command("sh", "-c", "set -- "+Quote("\n' x \\' y; echo z")+"; echo $#").Output()
	if err != nil || string(out) != "1\n" {
		t.Errorf("got %q, %v", out, err)
	}
}
