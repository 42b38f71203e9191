package git

import (
	"strings"
	"testing"

	"asb/internal/rule"
)

func FuzzRemote(f *testing.F) {
	for _, seed := range []string{
		"git@github.com:Me/App.git", "ssh://git@[::1]:22/a/b/", "https://me:word@a.test/a/b/c", "./a:b/c",
		"file:///a/b", "a.test:a/b.git.git",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, remote string) {
		repo := string(rule.NewRepo(SplitRemote(remote)))
		odd := strings.ContainsAny(repo, "@% ") || strings.Contains(repo, "/../")
		if repo != "" && (odd || strings.Count(repo, "/") < 2) {
			t.Errorf("%q gave %q", remote, repo)
		}
	})
}
