package rule

import (
	"fmt"
	"slices"
	"strings"

	"asb/internal/hint"
)

// A Repo is a repository on a git host, as HOST/OWNER/NAME. It is in lower case, and has no port and
// no .git, so that every way to write one remote gives the same value.
type Repo string

// NewRepo returns the repository at a path of a host, or "" if the path cannot be one's.
func NewRepo(host, path string) Repo {
	path = strings.TrimSuffix(strings.ToLower(strings.Trim(path, "/")), ".git")
	invalid := func(part string) bool {
		return strings.Trim(part, ".") == "" || strings.Trim(part, "abcdefghijklmnopqrstuvwxyz0123456789-_.~+") != ""
	}
	parts := strings.Split(path, "/")
	d, err := ParseDest(host, 0)
	if err != nil || len(parts) < 2 || slices.ContainsFunc(parts, invalid) {
		return ""
	}
	return Repo(forgeOf(d.Host()) + "/" + path)
}

// forgeOf returns the site whose repositories a host serves.
func forgeOf(host string) string {
	switch host {
	case "api.github.com", "lfs.github.com", "ssh.github.com", "www.github.com":
		return "github.com"
	case "altssh.gitlab.com", "altssh.bitbucket.org":
		return strings.TrimPrefix(host, "altssh.")
	}
	return host
}

// ParseRepo reads HOST/OWNER/NAME, which may be written as an https URL.
func ParseRepo(s string) (Repo, error) {
	host, path, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(s), "https://"), "/")
	if repo := NewRepo(host, path); repo != "" {
		return repo, nil
	}
	return "", hint.With(fmt.Errorf("%q is no repository", s), "write it as HOST/OWNER/REPO, such as github.com/me/app")
}
