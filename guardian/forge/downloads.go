package forge

import (
	"net/http"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"asb/guardian/internal/web"
)

// Downloads reports whether r is one of the requests that an install makes, none of which stores
// anything. A path alone does not tell: a git host's API makes a file of any name, git-upload-pack
// included. An audit is at the root of a public registry, and anywhere in a private one.
func Downloads(r *http.Request, privateRegistry bool) bool {
	if !plainPost(r) {
		return web.OnlyGets(r)
	}
	path := r.URL.EscapedPath()
	switch {
	case strings.HasSuffix(path, "/git-upload-pack"):
		return fetches(r)
	case strings.HasSuffix(path, batchPath):
		return isBatch(r, "download")
	case privateRegistry:
		return slices.ContainsFunc(audits(), func(audit string) bool { return strings.HasSuffix(path, audit) })
	}
	return slices.Contains(audits(), path)
}

func audits() []string {
	const npm = "/-/npm/v1/security/"
	return []string{npm + "advisories/bulk", npm + "audits", npm + "audits/quick", "/api/security-advisories/"}
}

// ForCode reports whether a request that Downloads is for a repository's files, a package or a
// release. What else a token can read, such as an account's list of repositories, is not.
func ForCode(r *http.Request, host string) bool {
	if r.Method == http.MethodPost || r.URL.RawQuery == "go-get=1" || strings.HasSuffix(host, ".pkg.github.com") {
		return true
	}
	path := r.URL.EscapedPath()
	if strings.Contains(r.URL.Path+"/", "/../") || strings.ContainsAny(r.URL.Path, `\;%`) {
		return false
	}
	if strings.HasSuffix(path, "/info/refs") {
		return r.URL.RawQuery == "service=git-upload-pack"
	}
	return slices.ContainsFunc(codePaths(host), func(p string) bool { return doublestar.MatchUnvalidated(p, path) })
}

func codePaths(host string) []string {
	const files = "{releases,tarball,zipball,archive,commits,contents,raw,media,git,tags,branches}"
	switch host {
	case githubAPI:
		return []string{"/repos/*/*", "/repos/*/*/" + files + "/**"}
	case "codeload.github.com", "raw.githubusercontent.com", "media.githubusercontent.com":
		return []string{"/**"}
	}
	return []string{
		"/**/{info/lfs,gitlab-lfs}/objects/**",
		"/*/*/{releases,archive,tarball,zipball,raw,get,downloads}/**",
		"/**/-/{releases,archive,raw,packages,package_files}/**",
		"/api/{v1,v3}/repos/*/*", "/api/{v1,v3}/repos/*/*/" + files + "/**", "/api/packages/**",
		"/api/v4/projects/*", "/api/v4/projects/*/{packages,releases,repository}/**", "/api/v4/packages/**",
		"/api/v4/group/*/-/packages/**",
		"/**/*.{tgz,gz,xz,bz2,zst,zip,whl,jar,pom,gem,crate,nupkg,conda}", "/**/@*%2{f,F}*", "/**/simple/*/",
	}
}
