package hostrun

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"asb/internal/fspath"
	"asb/internal/nofollow"
)

// essential is the programs that people and scripts start without a thought: the shells, the core
// utilities, and those that are trusted with credentials.
const essential = `sh ash bash dash zsh ksh csh tcsh fish nu git ssh scp sftp ssh-add ssh-agent sudo su doas asb
 [ arch awk b2sum base32 base64 basename basenc cat chcon chgrp chmod chown chroot cksum cmp comm cp csplit cut date
 dd df diff dir dircolors dirname du echo env expand expr factor false find fmt fold grep groups head hostid hostname
 id install join kill less link ln logname ls md5sum mkdir mkfifo mknod mktemp more mv nice nl nohup nproc numfmt od
 paste pathchk pinky pr printenv printf ps ptx pwd readlink realpath rm rmdir runcon sed seq sha1sum sha224sum
 sha256sum sha384sum sha512sum shred shuf sleep sort split stat stdbuf stty sum sync tac tail tar tee test timeout
 touch tr true truncate tsort tty uname unexpand uniq unlink uptime users vdir wc who whoami xargs yes`

var essentials = sync.OnceValue(func() []string { return strings.Fields(essential) })

// Essential reports whether a program of that name could take the place of a shell, a core
// utility, git, ssh, sudo or asb, if need be on a file system that ignores case.
func Essential(name string) bool { return isEssential(name, true) }

func isEssential(name string, folds bool) bool {
	if folds {
		name = strings.ToLower(name)
	}
	return slices.Contains(essentials(), name)
}

// Anywhere is the entries of PATH that count from whichever directory the user is in.
type Anywhere []string

// RelativeEntries returns those of the host's PATH.
func RelativeEntries(path string) (entries Anywhere) {
	for _, dir := range filepath.SplitList(path) {
		if !filepath.IsAbs(dir) {
			entries = append(entries, strings.TrimPrefix(filepath.Join("/", dir), "/"))
		}
	}
	return entries
}

func (a Anywhere) finds(rel string) bool {
	return slices.ContainsFunc(a, func(entry string) bool {
		return entry == "" || strings.HasSuffix("/"+filepath.Dir(rel), "/"+entry)
	})
}

// Shadows reports whether a program at rel would, from some directory, take the place of an essential one.
func (a Anywhere) Shadows(rel string, folds bool) bool {
	return a.finds(rel) && isEssential(filepath.Base(rel), folds)
}

// A Project adds to the table what depends on one project: its links, its case, and the host's PATH.
type Project struct {
	root     string
	folds    bool
	links    [][2]string // where a link leads or passes, and the link
	bins     []string    // directories on PATH, and the links on the way to them
	relative Anywhere
}

// In returns the Project at root. path is the host's PATH, and links are the project's symbolic
// links, of which those that ByLink knows are enough.
func In(root, path string, links []string) Project {
	p := Project{root: root, folds: nofollow.FoldsCase(root), relative: RelativeEntries(path)}
	for _, link := range links {
		if Leads(link, p.folds) {
			for _, step := range p.way(filepath.Join(root, link)) {
				p.links = append(p.links, [2]string{step, link})
			}
		}
	}
	for _, dir := range filepath.SplitList(path) {
		p.bins = append(p.bins, p.way(fspath.From(root, dir))...)
	}
	return p
}

// way returns the steps to path that lie in the project. A link to a directory above it is followed
// by the rest of the path.
func (p Project) way(path string) (steps []string) {
	place := fspath.Find(path)
	all := []string{place.Path}
	for _, link := range place.Links {
		all = append(all, filepath.Join(link.Path, link.Rest))
	}
	for _, step := range all {
		if fspath.Within(step, p.root) {
			rel, _ := filepath.Rel(p.root, step)
			steps = append(steps, rel)
		}
	}
	return steps
}

// By returns what acts on the file or link at rel, and the name by which it does: rel, or one that
// leads there through a link. Give that name to Part.
func (p Project) By(rel string, link bool) (by, name string) {
	names := []string{rel}
	for _, l := range p.links {
		if fspath.Within(rel, l[0]) {
			rest, _ := filepath.Rel(l[0], rel)
			names = append(names, filepath.Join(l[1], rest))
		}
	}
	for _, name := range names {
		by = lookUp(name, link, p.folds).by
		if by != "" {
			return by, name
		}
	}
	return "", rel
}

// OnPath reports whether the host's shell would find a program at rel by its name alone.
func (p Project) OnPath(rel string) bool {
	return slices.Contains(p.bins, filepath.Dir(rel)) || p.relative.finds(rel)
}

// LeadsToPath reports whether a link at rel would decide what a directory on PATH holds.
func (p Project) LeadsToPath(rel string) bool {
	return slices.ContainsFunc(p.bins, func(dir string) bool { return fspath.Within(dir, rel) })
}

// Shadows reports whether a new program at rel must be kept out of the project.
func (p Project) Shadows(rel string) bool {
	return p.OnPath(rel) && isEssential(filepath.Base(rel), p.folds)
}
