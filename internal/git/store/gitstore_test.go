package store

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"asb/internal/nofollow"
)

// history returns a repository whose files are stored as deltas, after script has run in it.
func history(t testing.TB, script string) (dir, output string) {
	dir = t.TempDir()
	cmd := exec.Command("sh", "-ec", `git init -q; git config user.name T; git config user.email t@example.com
		for i in 1 2 3 4; do seq $i 200 > f; git add f; git commit -qm $i; done; `+script)
	cmd.Dir, cmd.Env = dir, []string{"GIT_CONFIG_NOSYSTEM=1", "PATH=" + os.Getenv("PATH")}
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	return dir, string(out)
}

func TestReadsWhatGitWrites(t *testing.T) {
	for name, script := range map[string]string{
		"loose":         "true",
		"offset deltas": "git repack -qad",
		"ref deltas":    "git -c repack.useDeltaBaseOffset=false repack -qad",
		"large offsets": "git repack -qad; rm .git/objects/pack/*.idx; " +
			"git index-pack --index-version=2,100 .git/objects/pack/*.pack >/dev/null",
		"alternates": "mv .git/objects .git/other; mkdir -p .git/objects/info; " +
			"echo ../other > .git/objects/info/alternates",
	} {
		dir, ids := history(t, script+"; git cat-file --batch-all-objects --batch-check='%(objectname) %(objecttype)'")
		gitDir, err := nofollow.OpenTree(dir + "/.git")
		if err != nil {
			t.Fatal(err)
		}
		s := OpenStore(gitDir).FollowAlternates()
		for line := range strings.Lines(ids) {
			id, kind, _ := strings.Cut(strings.TrimSpace(line), " ")
			o, err := s.open(ID(id))
			if err == nil {
				err = o.copyTo(io.Discard, ID(id), kind)
				o.close()
			}
			if err != nil {
				t.Errorf("%s: %s %s: %v", name, kind, id, err)
			}
		}
		if strings.Count(ids, "\n") != 12 || s.Has(ID(strings.Repeat("0", 40))) {
			t.Errorf("%s: the objects are\n%s", name, ids)
		}
		s.Close()
		gitDir.Close()
	}
}

func TestUnsafeTrees(t *testing.T) {
	entry := func(head string) string { return head + "\x00" + strings.Repeat("i", 20) }
	if refs, err := parseTree([]byte(entry("100644 .gitmodules")+entry("160000 sub")+entry("40000 .github")),
		20); err != nil ||
		len(refs) != 2 {
		t.Errorf("got %v, %v", refs, err)
	}
	for _, tree := range []string{
		entry("40000 .."), entry("40000 .g\u200cit"), entry("40000 GIT~1"),
		entry("100644 a/b"), entry("100644 "), entry("104755 a"),
		entry("120000 .gitmodules"), entry("120000 a") + entry("40000 a"), entry("100644 a")[:15],
	} {
		if _, err := parseTree([]byte(tree), 20); err == nil {
			t.Errorf("%q was accepted", tree)
		}
	}
}

type memory struct{ *bytes.Reader }

func (memory) Close() error { return nil }

func FuzzPack(f *testing.F) {
	dir, id := history(f, "git repack -qad; git rev-parse HEAD:f")
	files, _ := filepath.Glob(dir + "/.git/objects/pack/*.[ip][da][xc]*")
	index, _ := os.ReadFile(files[0])
	data, _ := os.ReadFile(files[1])
	f.Add(index, data, strings.TrimSpace(id))
	f.Fuzz(func(t *testing.T, index, data []byte, id string) {
		s := Store{packs: []pack{{index: memory{bytes.NewReader(index)}, data: memory{bytes.NewReader(data)}}}}
		var content bytes.Buffer
		if s.CopyBlob(&content, ID(id)) == nil && !strings.HasSuffix(content.String(), "199\n200\n") {
			t.Errorf("%q passed for %s", content.String(), id)
		}
	})
}

func FuzzObjects(f *testing.F) {
	id := strings.Repeat("a", 40)
	f.Add([]byte("tree " + id + "\nparent " + id + "\nauthor a\ncommitter c\n\nx"))
	f.Add([]byte("100644 a\x00" + id[:20]))
	f.Add([]byte("object " + id + "\ntype commit\ntag v1\n"))
	f.Add([]byte(id + " refs/heads/a\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = readLoose(bytes.NewReader(data))
		refs, _ := parseCommit(data, 40)
		entries, _ := parseTree(data, 20)
		tagged, _ := parseTag(data, 40)
		refs = append(refs, tagged...)
		for _, id := range parsePackedRefs(string(data)) {
			refs = append(refs, reference{id: id})
		}
		for _, r := range append(refs, entries...) {
			if !r.id.valid() {
				t.Errorf("%q is taken for a name", r.id)
			}
		}
	})
}
