package git

import (
	"strconv"
	"strings"
)

// MaxPointer is the size of the largest .git file that git reads. asb holds the other pointers to it too.
const MaxPointer = 1 << 20

// ParsePointer returns the path in a commondir or a gitdir file. As for git, a NUL byte ends it.
func ParsePointer(content []byte) string {
	path, _, _ := strings.Cut(strings.TrimRight(string(content), "\r\n"), "\x00")
	return path
}

// ParseGitFile returns the git directory that a .git file names.
func ParseGitFile(content []byte) (gitDir string, ok bool) {
	return strings.CutPrefix(ParsePointer(content), "gitdir: ")
}

// DotGitFile returns the text of a .git file that names gitDir.
func DotGitFile(gitDir string) string { return "gitdir: " + gitDir + "\n" }

// ParseHead returns the ref that a HEAD names, unless it is detached.
func ParseHead(content []byte) (ref string, ok bool) {
	ref, ok = strings.CutPrefix(ParsePointer(content), "ref:")
	return strings.TrimSpace(ref), ok
}

// MaxAlternates is the most directories of objects that asb follows a repository to.
const MaxAlternates = 64

// ParseAlternates returns the directories in a list of alternates. A relative one is taken from the
// directory of objects. If exact is false, git may read other directories there than those returned.
func ParseAlternates(content []byte) (dirs []string, exact bool) {
	text, _, cut := strings.Cut(string(content), "\x00")
	exact = !cut
	for line := range strings.SplitSeq(text, "\n") {
		if strings.HasPrefix(line, `"`) {
			exact = false // git's quotes can span lines, and differ from Go's in details
			if unquoted, err := strconv.Unquote(line); err == nil {
				dirs = append(dirs, unquoted)
			}
		} else if line != "" && line[0] != '#' {
			dirs = append(dirs, line)
		}
	}
	return dirs, exact
}

// Join returns the path that a pointer in dir names. It leaves each .. for a resolver, since it may
// follow a link.
func Join(dir, path string) string {
	if strings.HasPrefix(path, "/") {
		return path
	}
	return dir + "/" + path
}
