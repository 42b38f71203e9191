package terminal

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

// filtered returns the output for input that arrives in reads of a size.
func filtered(input string, size int) (string, bool) {
	var f clipboardFilter
	var out []byte
	for rest := []byte(input); len(rest) > 0; rest = rest[min(size, len(rest)):] {
		out = append(out, f.filter(rest[:min(size, len(rest))])...)
	}
	return string(append(out, f.finish()...)), f.dropped
}

func TestClipboardSequencesAreDropped(t *testing.T) {
	for sequence, left := range map[string]string{
		"\x1b]52;c;eA==\a":                                "",
		"\x1b]52;;eA==\x1b\\":                             "",
		"\x1b]52;c;?\a":                                   "",
		"\x1b]0052;c;eA\n==\a":                            "",
		"\x1b]4294967348;c;eA==\a":                        "",
		"\x1b\x00\r]5\x7f\n2;c;eA==\a":                    "",
		"\x9d52;c;eA==\x9c":                               "",
		"\u009d52;c;eA==\u009c":                           "",
		"\x1b]" + strings.Repeat("0", 9999) + "52;c;eA\a": "",
		"\x1b]5522;type=write\x1b\\":                      "",
		"\x1b]1337;Copy=:eA==\a":                          "",
		"\x1b]50;CopyToClipboard=\a":                      "",
		"\x1b]52;c;eA==\x1b[1m":                           "\x1b[1m",
		"\x1b]52;c;eA==\x1b]52;c;eA==\a":                  "",
		"\x1bPtmux;\x1b\x1b]52;c;eA==\a\x1b\\":            "\x1bPtmux;\x1b\\",
		"\x1bPtmux;\x1b\x1b]52;c;eA==\x1b\x1b\\\x1b\\":    "\x1bPtmux;\x1b\\",
		"\x1bP\x1b]5\x1b\\\x1bP2;c;eA==\a\x1b\\":          "\x1bP\x1bP2;c;eA==\a\x1b\\",
		"\x1b\x1b]52;c;eA==\a]52;c;eA==\a":                "]52;c;eA==\a",
		"\x1b]5\x1b]52;c;eA==\a2;c;eA==\a":                "2;c;eA==\a",
	} {
		for _, size := range []int{1, 2, 3, 1 << 20} {
			if got, dropped := filtered("a"+sequence+"z", size); got != "a"+left+"z" || !dropped {
				t.Errorf("%.60q in reads of %d became %.60q", sequence, size, got)
			}
		}
	}
}

func TestOtherOutputPassesUnchanged(t *testing.T) {
	for _, output := range []string{
		"\x1b[1mbold\x1b[0m\r\n", "\x1b]0;52;title\a", "\x1b]8;;file:///52\x1b\\link\x1b]8;;\x1b\\", "\x1b]104\x1b\\",
		"\x1b]5;0;red\a", "\x1b]520;x\a", "\x1b]1337;File=inline=1:eA==\a", "\x1b]1337;CursorShape=1\a", "\x1b]R",
		"“a”52; ❤52; ❝52; ©52; \U0001d75d52; a[i]52;", "\x1bPq#0~~]\x1b\\", "\xff\x9d\xc2\xc2\x1b7\x9d\x1b[m",
		"\x1bPtmux;\x1b\x1b_Ga=T;eA==\x1b\x1b\\\x1b\\",
	} {
		for _, size := range []int{1, 2, 3, 1 << 20} {
			if got, dropped := filtered(output, size); got != output || dropped {
				t.Errorf("%q in reads of %d became %q", output, size, got)
			}
		}
	}
}

func TestNoSequenceIsLeftForALaterOneToComplete(t *testing.T) {
	for input, want := range map[string]string{
		"a\x1b":                      "a\x1b\x18",
		"a\x1b]5":                    "a\x1b]5\x18",
		"\x1bPtmux;\x1b\x1b\x1b\\]5": "\x1bPtmux;\x1b\\]5",
	} {
		if got, _ := filtered(input, 1); got != want {
			t.Errorf("%q became %q", input, got)
		}
	}
}

// The model is a search of the whole output, with each byte as a character of its own.
func TestNoMixOfPiecesSetsTheClipboard(t *testing.T) {
	const skip = `[\x00-\x06\x08-\x17\x19\x1c-\x1f\x7f]*`
	const osc = `(\x1b[\x00-\x17\x19\x1b-\x1f\x7f-\xff]*\]|(^|[\x00-\x7f\xc2])\x9d)`
	sets := regexp.MustCompile(osc + `(` + skip + `0)*` + skip + `5` + skip + `2` + skip + `;`)
	pieces := []string{
		"\x1b", "\x1b", "]", "\x1b]", "5", "2", "52;", "2;", "0", ";", "\a", "\\", "\n", "\x9d", "\xc2", "\x9c", "x",
		"\x18", "\x1b]52;c;x\a", "\u009d52;\a", "\xe2", "1337;", "C",
	}
	bytesAsRunes := func(s string) string {
		runes := make([]rune, len(s))
		for i := range len(s) {
			runes[i] = rune(s[i])
		}
		return string(runes)
	}
	random, hostile := rand.New(rand.NewPCG(1, 2)), 0
	for range 100_000 {
		var input string
		for range 1 + random.IntN(8) {
			input += pieces[random.IntN(len(pieces))]
		}
		got, dropped := filtered(input, 1<<20)
		bytewise, _ := filtered(input, 1)
		if sets.MatchString(bytesAsRunes(got)) || got != bytewise {
			t.Fatalf("%q became %q, and byte by byte %q", input, got, bytewise)
		}
		unchanged := strings.TrimSuffix(got, "\x18") == strings.TrimSuffix(input, "\x18")
		if !dropped && !unchanged && !strings.Contains(input, "\x1b\x1b\x1b\\") {
			t.Fatalf("%q became %q", input, got)
		}
		if sets.MatchString(bytesAsRunes(input)) {
			hostile++
		}
	}
	if hostile < 10_000 {
		t.Fatalf("only %d inputs would have set the clipboard", hostile)
	}
}
