package git

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func samples() []string {
	return []string{
		"\ufeff[core]\r\n\tbare = false\r\n\tflag\r\n",
		"[Remote \"O\\\"x\"] URL = a b  # comment\n[old.Style]\nk=\" a;b \"\\n\\t\n",
		"[alias]\n\tlong = one \\\n two\n\tempty =\n; comment \\\n\tlast = \"\"",
		"[a]k=v[b]\n[a] [b \"c.d\"]k",
		"[a]\nk = v\\",
	}
}

func git(t *testing.T, dir string, args ...string) string {
	t.Helper()
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir, "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("git %v: %v", args, err)
	}
	return string(out)
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
}

func TestConfigIsReadAsGitReadsIt(t *testing.T) {
	dir := t.TempDir()
	for _, text := range samples() {
		config, err := ParseConfig(text)
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		var got []string
		for _, e := range config {
			got = append(got, e.Key()+"\n"+e.Value)
		}
		for _, file := range []string{text, config.String()} {
			write(t, dir+"/c", file)
			want := strings.Split(strings.TrimSuffix(git(t, dir, "config", "-zlf", "c"), "\x00"), "\x00")
			for i := range want {
				if !strings.Contains(want[i], "\n") {
					want[i] += "\ntrue"
				}
			}
			if !slices.Equal(got, want) {
				t.Errorf("%q:\n got %q\nwant %q", file, got, want)
			}
		}
	}
}

func TestBadConfig(t *testing.T) {
	for _, text := range []string{
		"k = v", "[a", "[a \"b]", "[a]\nk = \"v", "[a]\nk = \\x", "[a]\n1k", "[a]\nk v", "[a]\nk=\x00",
	} {
		if _, err := ParseConfig(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestEditKeepsTheRest(t *testing.T) {
	got, err := Edit("# top\n[a]\n\tx = 1 # why\n\ty = 2\n[b]\n\tx = 3\n[c] x = 4\n\tz = 5",
		func(e Entry) bool { return e.Name == "x" }, Config{{"d", "e", "f", "g h"}})
	if want := "# top\n[a]\n\ty = 2\n[c] \n\tz = 5\n[d \"e\"]\n\tf = \"g h\"\n"; got != want || err != nil {
		t.Fatalf("got %q, %v", got, err)
	}
}

func FuzzConfig(f *testing.F) {
	for _, text := range samples() {
		f.Add(text, byte(5))
	}
	f.Fuzz(func(t *testing.T, text string, mask byte) {
		config, err := ParseConfig(text)
		if err != nil {
			return
		}
		drop := func(e Entry) bool { return mask>>(len(e.Key())%8)&1 == 1 }
		edited, err := Edit(text, drop, config)
		if err != nil {
			t.Fatal(err)
		}
		got, err := ParseConfig(edited)
		want := append(config.Where(func(e Entry) bool { return !drop(e) }), config...)
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("%q became %q: %v", text, edited, err)
		}
	})
}
