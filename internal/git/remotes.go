package git

import (
	"net/url"
	"strings"
)

// RemoteURLs returns every URL that the remotes of c fetch from or push to, as the insteadOf and
// pushInsteadOf entries of rewrites make it.
func (c Config) RemoteURLs(rewrites Config) (urls []string) {
	for _, e := range c {
		switch {
		case e.Section != "remote":
		case e.Name == "url":
			if pushed, rewritten := rewrites.rewrite(e.Value, "pushinsteadof"); rewritten {
				urls = append(urls, pushed)
			}
			fallthrough
		case e.Name == "pushurl":
			fetched, _ := rewrites.rewrite(e.Value, "insteadof")
			urls = append(urls, fetched)
		}
	}
	return urls
}

// rewrite replaces the longest prefix that an entry of that name has.
func (c Config) rewrite(remote, name string) (result string, rewritten bool) {
	result, longest := remote, -1
	for _, e := range c {
		rest, matches := strings.CutPrefix(remote, e.Value)
		if e.Section == "url" && e.Name == name && matches && len(e.Value) > longest {
			result, longest = e.Subsection+rest, len(e.Value)
		}
	}
	return result, longest >= 0
}

// SplitRemote returns the host and the path of a URL or of user@host:path. A local path has no host.
func SplitRemote(remote string) (host, path string) {
	if before, after, found := strings.Cut(remote, ":"); found && !strings.HasPrefix(after, "//") {
		if strings.Contains(before, "/") {
			return "", remote
		}
		remote = "ssh://" + before + "/" + after
	}
	u, err := url.Parse(remote)
	if err != nil {
		return "", remote
	}
	return u.Hostname(), u.Path
}
