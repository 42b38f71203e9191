package patch

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func gitMerge(t *testing.T, dir, base, ours, theirs string) (string, bool) {
	for name, text := range map[string]string{"base": base, "ours": ours, "theirs": theirs} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	cmd := exec.Command("git", "merge-file", "-p", "ours", "base", "theirs")
	cmd.Dir, cmd.Env = dir, []string{"GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.Output()
	if exit := new(exec.ExitError); errors.As(err, &exit) && exit.ExitCode() < 127 {
		return "", false
	} else if err != nil {
		t.Fatal(err)
	}
	return string(out), true
}

// An author writes lines, of which a share are those that source code repeats.
type author struct {
	*rand.Rand
	repeated float64
}

func (a author) write(n int) (lines []string) {
	for range n {
		if a.Float64() < a.repeated {
			lines = append(lines, []string{"\n", "}\n", "\treturn nil\r\n"}[a.IntN(3)])
		} else {
			lines = append(lines, fmt.Sprintf("line %x\n", a.Uint64()))
		}
	}
	return lines
}

func (a author) edit(lines []string, times int) []string {
	for range times {
		at := a.IntN(len(lines) + 1)
		lines = slices.Concat(lines[:at], a.write(a.IntN(4)), lines[min(at+a.IntN(3), len(lines)):])
	}
	return lines
}

func (a author) texts() (base, ours, theirs string) {
	lines, unended := a.write(a.IntN(60)), a.IntN(4) == 0
	save := func(lines []string) string {
		if unended != (a.IntN(20) == 0) {
			return strings.TrimSuffix(strings.Join(lines, ""), "\n")
		}
		return strings.Join(lines, "")
	}
	shared := a.edit(lines, a.IntN(2))
	return save(lines), save(a.edit(shared, 1+a.IntN(3))), save(a.edit(shared, 1+a.IntN(3)))
}

// Where lines repeat, two diffs of one change can both be right, and so a few verdicts may differ.
func TestAgreesWithGit(t *testing.T) {
	const rounds = 300
	for repeated, tolerated := range map[float64]int{0: 0, 0.3: rounds / 100} {
		a, dir := author{rand.New(rand.NewPCG(1, 2)), repeated}, t.TempDir()
		var clean, verdicts int
		for range rounds {
			base, ours, theirs := a.texts()
			want, wantClean := gitMerge(t, dir, base, ours, theirs)
			got, gotClean := Merge(base, ours, theirs)
			switch {
			case gotClean != wantClean:
				verdicts++
			case got != want:
				t.Errorf("%q, %q and %q give\n%q, and with git\n%q", base, ours, theirs, got, want)
			case gotClean:
				clean++
			}
		}
		t.Logf("%.0f%% repeated lines: %d of %d merge, and %d verdicts differ", 100*repeated, clean, rounds, verdicts)
		if verdicts > tolerated || clean < rounds/4 || clean > rounds*3/4 {
			t.Fail()
		}
	}
}

func FuzzMerge(f *testing.F) {
	f.Add("a\nb\nc\nb\n", "a\nb\nb\nc")
	f.Add("@@ -1\n\\ x\n+++ b\n", "\n\n-\n@@ -1\n")
	f.Fuzz(func(t *testing.T, a, b string) {
		if got := Apply(Lines(a), Edits(Lines(a), Lines(b))); got != b {
			t.Errorf("the edits give %q", got)
		}
		for _, sides := range [][2]string{{a, b}, {b, a}, {b, b}} {
			if got, ok := Merge(a, sides[0], sides[1]); got != b || !ok {
				t.Errorf("%q merge to %q, %v", sides, got, ok)
			}
		}
	})
}
