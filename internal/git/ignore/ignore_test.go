package ignore

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestAgreesWithGit(t *testing.T) {
	dir := t.TempDir()
	git := func(args ...string) []string {
		cmd := exec.Command("git", args...)
		cmd.Dir, cmd.Env = dir, []string{"GIT_CONFIG_NOSYSTEM=1"}
		out, err := cmd.Output()
		if err != nil {
			t.Fatal(err)
		}
		return strings.Split(string(out), "\x00")
	}
	write := func(name, content string) {
		_ = os.MkdirAll(filepath.Join(dir, path.Dir(name)), 0o700)
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	files := []string{"x.o", "b", "a/b/x.o", "a/b/a", "a/a/b/c", "a/x", "{a,b}", "#c", "!d", "e ", "c/.h", "c/b/x"}
	for _, name := range files {
		write(name, "")
	}
	git("init", "-q")
	random := rand.New(rand.NewPCG(1, 2))
	parts := []string{
		"a",
		"a",
		"b",
		"b",
		"x",
		"*",
		"**",
		"*.o",
		"?",
		"[a-c]",
		"[!a]",
		"{a,b}",
		`\#c`,
		"#c",
		`\!d`,
		`e\ `,
		"x*",
		"[",
	}
	text := func() (s string) {
		for range random.IntN(5) {
			s += []string{"", "", "!", "/", "!/"}[random.IntN(5)] + parts[random.IntN(len(parts))]
			for random.IntN(3) == 0 {
				s += "/" + parts[random.IntN(len(parts))]
			}
			s += []string{"\n", "\n", "/\n", "  \n", "\r\n"}[random.IntN(5)]
		}
		return s
	}
	for range 300 {
		top, inner := text(), text()
		write(".gitignore", top)
		write("a/.gitignore", inner)
		want, rules := git("ls-files", "-zoi", "--exclude-standard"), (*Rules)(nil).With(".", top)
		for _, name := range files {
			got := false
			for p := name; p != "."; p = path.Dir(p) {
				at := rules
				if strings.HasPrefix(p, "a/") {
					at = rules.With("a", inner)
				}
				got = got || at.Match(p, p != name)
			}
			if got != slices.Contains(want, name) {
				t.Fatalf("%q with %q and %q in a: got %v", name, top, inner, got)
			}
		}
	}
}

func FuzzRules(f *testing.F) {
	f.Add("!/a/**/[b-c]\\ \r\n*.o/", "a/b")
	f.Fuzz(func(t *testing.T, text, rel string) {
		rules := (*Rules)(nil).With(".", text)
		if rules.Match(rel, true); !strings.Contains(rel, "/") && rules.With(".", "!*").Match(rel, true) {
			t.Error("an inner rule does not win")
		}
	})
}
