package rule

import (
	"slices"
	"strings"
	"testing"

	"asb/internal/hint"
	"asb/internal/text"
)

func commandPolicy(t testing.TB, allowed, blocked []string) CommandPolicy {
	t.Helper()
	p, err := NewCommandPolicy(allowed, blocked)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestCommandAdmit(t *testing.T) {
	p := commandPolicy(t, []string{"npm test", "git *", "echo 'a b'"}, []string{"git push"})
	for script, want := range map[string]bool{
		"npm test": true, "npm test src/": true, `"npm" te\st 'x y'`: true, "CI=1 npm test | git log -p $X": true,
		"echo 'a b' c": true, "bash -o pipefail -ec 'npm test'": true, "git stash push": true,
		"npm test --evil": false, "npm testx": false, "npm test;rm -rf /": false, "npm": false, "echo a b": false,
		"npm test $(id)": false, "git log `id`": false, "npm test $X": false, "npm test {--evil,x}": false,
		"$X test": false, "./npm test": false, "./sh -c 'npm test'": false, "sh -c id": false, `sh -c "$X"`: false,
		"npm test '": false, "git -C x push": false, "f() { id; }": false, "git log <(id)": false, "sh script": false,
	} {
		if err := p.Admit([]string{"sh", "-c", script}); (err == nil) != want {
			t.Errorf("%s: admitted should be %v, got %v", script, want, err)
		} else if err != nil && len(hint.Of(err)) == 0 {
			t.Errorf("%s: no hint", script)
		}
	}
	if p.Admit([]string{"npm", "test;rm", "-rf", "/"}) == nil || p.Admit([]string{"npm", "test", "a;b"}) != nil {
		t.Error("arguments that no shell reads were misjudged")
	}
}

func TestCommandBlocks(t *testing.T) {
	p := commandPolicy(t, nil,
		[]string{"rm -rf", "scp", "git push --force", "kubectl delete", "find -delete", "chmod -R /"})
	for line, want := range map[string]string{
		"/bin/rm -fr x": "rm -rf", "rm x -v -R --force": "rm -rf", "rm -r x": "", "rm -r -- -f": "", "rmdir -rf": "",
		"/usr/bin/scp a b": "scp", "echo scp": "", "git -C x push origin -uf": "git push --force", "git push": "",
		"git push --force-with-lease": "", "git --no-pager stash push -f": "",
		"kubectl -n x delete pod": "kubectl delete",
		"kubectl get delete":      "", "find . -delete": "find -delete", "find . -depth -ls": "",
		"chmod --recursive 777 a //": "chmod -R /", "chmod -R 777 /tmp": "", "": "",
	} {
		if got, blocked := p.Blocks(strings.Fields(line)); got != want || blocked != (want != "") {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
	if p.Admit([]string{"env", "A=1", "sh", "-c", "true && nice -n 1 scp a b"}) == nil ||
		p.Admit([]string{"env", "man", "scp"}) != nil {
		t.Error("wrappers were misjudged")
	}
}

func TestCommandDestructive(t *testing.T) {
	got := Destructive(
		[]string{"bash", "-lc", "git clean -fdx; rm -rf $A; sudo rm -fr b; git reset HEAD; echo git push -f"},
	)
	if want := []string{"rm -rf", "git clean -f"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCommandBadRules(t *testing.T) {
	for _, s := range []string{"", " ", "*", "''", "a; b", "a | b", "a > b", "A=1", "a $B", "a '", "a &", "# a"} {
		if _, err := ParseCommand(s); err == nil {
			t.Errorf("%q was accepted", s)
		}
	}
}

// A rule admits, and blocks, the command that it spells.
func FuzzCommand(f *testing.F) {
	f.Add("npm test -x 'a b'")
	f.Add(`sh -c "a \"$(b)\"; c {d,e}"`)
	f.Fuzz(func(t *testing.T, s string) {
		Destructive([]string{"sh", "-c", s})
		c, err := ParseCommand(s)
		if err != nil || scriptIndex(c.words) != 0 || slices.Contains(c.words, "--") {
			return
		}
		if err := commandPolicy(t, []string{s}, nil).Admit(c.words); err != nil {
			t.Errorf("%q does not admit itself: %v", s, err)
		}
		if _, blocked := commandPolicy(t, nil, []string{s}).Blocks(c.words); !blocked {
			t.Errorf("%q does not block %s", s, text.Command(c.words))
		}
	})
}
