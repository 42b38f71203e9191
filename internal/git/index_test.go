package git

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// listing is what `git ls-files -sv` prints, sorted.
func listing(t *testing.T, dir string, config Config) []string {
	t.Helper()
	entries, err := ReadIndex(func(name string) ([]byte, error) { return os.ReadFile(dir + "/.git/" + name) }, config)
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, e := range entries {
		tags := map[[2]bool]string{{}: "H", {true, false}: "h", {false, true}: "S"}
		tag := tags[[2]bool{e.AssumeUnchanged, e.SkipWorktree}]
		lines = append(lines, fmt.Sprintf("%s %o %x 0\t%s\n", tag, e.Mode, e.ID, e.Path))
	}
	return slices.Sorted(slices.Values(lines))
}

func TestIndexIsReadAsGitReadsIt(t *testing.T) {
	for _, c := range [][2]string{{"2", "sha1"}, {"3", "sha1"}, {"4", "sha1"}, {"4", "sha256"}} {
		dir, config := t.TempDir(), Config{{"extensions", "", "objectformat", c[1]}}
		git(t, dir, "init", "-q", "--object-format="+c[1])
		git(t, dir, "config", "index.threads", "3") // so that it has the tables of offsets
		git(t, dir, "config", "splitIndex.maxPercentChange", "100")
		for _, name := range []string{"a", "b/" + strings.Repeat("c", 200), "b/d", "e f", "z"} {
			write(t, filepath.Join(dir, name), "x")
		}
		for i := range 200 {
			write(t, fmt.Sprint(dir, "/many/", i), "x")
		}
		for _, step := range [][]string{
			{"add", "."},
			{"update-index", "--skip-worktree", "b/d"},
			{"update-index", "--index-version", c[0]},
			{"update-index", "--split-index"},
			{"update-index", "--assume-unchanged", "z"},
			{"update-index", "--cacheinfo", fmt.Sprintf("160000,%x,e f", config.BlobID(nil))},
			{"rm", "-rqf", "--cached", "many"},
		} {
			git(t, dir, step...)
			if got, want := listing(t, dir, config), slices.Sorted(
				strings.Lines(git(t, dir, "ls-files", "-sv")),
			); !slices.Equal(got, want) {
				t.Fatalf("%v after %v: got\n%s\nwant\n%s", c, step, got, want)
			}
		}
	}
}

func parse(data []byte) ([]IndexEntry, error) {
	return ReadIndex(func(string) ([]byte, error) { return data, nil }, nil)
}

func TestIndexThatGitCouldReadOtherwiseIsRefused(t *testing.T) {
	dir := t.TempDir()
	git(t, dir, "init", "-q")
	for _, name := range []string{"a", "b", "c", "d"} {
		write(t, filepath.Join(dir, name), "x")
	}
	git(t, dir, "-c", "index.threads=2", "add", ".")
	good, _ := os.ReadFile(dir + "/.git/index")
	if _, err := parse(good); err != nil {
		t.Fatal(err)
	}
	for what, at := range map[string]int{
		"a name's length": 12 + 61, "a block's offset": bytes.Index(good, []byte("IEOT")) + 15,
		"the extensions' offset": bytes.Index(good, []byte("EOIE")) + 11,
	} {
		data := slices.Clone(good)
		data[at] += 8
		if _, err := parse(data); err == nil {
			t.Errorf("%s is wrong, and the index was read", what)
		}
	}
	binary.BigEndian.PutUint32(good[12+24:], 0x10000|0o160644)
	if entries, _ := parse(good); !entries[0].IsGitlink() || entries[1].IsGitlink() {
		t.Error("a gitlink is known by the bits of its type alone")
	}
}

func FuzzIndex(f *testing.F) {
	for _, version := range []string{"\x02", "\x04"} {
		entries := "DIRC\x00\x00\x00" + version + "\x00\x00\x00\x02" + strings.Repeat(
			strings.Repeat("\x00", 61)+"\x01a\x00",
			2,
		)
		f.Add(
			[]byte(
				entries + "link\x00\x00\x00\x3c" + strings.Repeat("i", 20) + strings.Repeat(
					"\x00\x00\x00\x02\x00\x00\x00\x01"+strings.Repeat("\x00", 12),
					3,
				),
			),
		)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		entries, _ := parse(data)
		for _, e := range entries {
			if len(e.Path) > maxPath || len(entries)*31 > len(data) {
				t.Fatalf("%d entries, and %q, from %d bytes", len(entries), e.Path, len(data))
			}
		}
	})
}

func TestProgramsInEverySpelling(t *testing.T) {
	for value, want := range map[string]string{
		"tools/x --flag": "tools/x", "./x": "./x", "/p/x %f": "/p/x", "~/p/x": "/home/u/p/x",
		"~u/p/x": "/home/u/p/x", "$HOME/p/x": "/home/u/p/x",
		`"${HOME}"/p/x`: "/home/u/p/x", "sh x": "x", "python3.12 -u x.py": "x.py",
		"A=b env tools/x": "tools/x", `'my tools/x' a`: "my tools/x",
		`my\ tools/x`: "my tools/x", "/p/my tools/x": "/p/my tools/x",
		`sh -c 'cat | tools/x "$1"'`: "tools/x", "true;tools/x": "tools/x",
		"$(git rev-parse --show-toplevel)/x": "x", "\"`git rev-parse --git-dir`/x\"": "/p/.git/x",
		"$GIT_DIR/x":         "/p/.git/x",
		"!f() { . lib; }; f": "lib", "node --require=./x.js": "./x.js", "echo $(tools/x)": "tools/x",
	} {
		if got := (Entry{"filter", "f", "clean", value}).Programs("/p/.git", "/home/u"); !slices.Contains(got, want) {
			t.Errorf("%s names %q, and not %q", value, got, want)
		}
	}
	for _, e := range []Entry{
		{"filter", "lfs", "clean", "git-lfs clean -- %f"},
		{"core", "", "fsmonitor", "true"},
		{"alias", "", "l", "log origin/main"},
	} {
		if got := e.Programs("/p/.git", "/home/u"); len(got) > 0 {
			t.Errorf("%s names %q", e.Value, got)
		}
	}
}
