package hostrun

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"asb/internal/fspath"
)

// essential is the programs that people and scripts start without a thought: the shells, the core
// utilities, and those that are trusted with credentials.
const essential = ` sh ash bash dash zsh ksh csh tcsh fish nu git ssh scp sftp ssh-add ssh-agent sudo su doas asb
 [ arch awk b2sum base32 base64 basename basenc cat chcon chgrp chmod chown chroot cksum cmp comm cp csplit cut date dd df diff dir
 dircolors dirname du echo env expand expr factor false find fmt fold grep groups head hostid hostname id install join kill less link ln
 logname ls md5sum mkdir mkfifo mknod mktemp more mv nice nl nohup nproc numfmt od paste pathchk pinky pr printenv printf ps ptx pwd
 readlink realpath rm rmdir runcon sed seq sha1sum sha224sum sha256sum sha384sum sha512sum shred shuf sleep sort split stat stdbuf stty
 sum sync tac tail tar tee test timeout touch tr true truncate tsort tty uname unexpand uniq unlink uptime users vdir wc who whoami
 xargs yes `

// Essential reports whether a program of that name would take the place of a shell, a core
// utility, git, ssh, sudo or asb.
func Essential(name string) bool { return slices.Contains(essentials(), fold(name)) }

var essentials = sync.OnceValue(func() []string { return strings.Fields(essential) })

// A Project adds to the table what depends on one project: its links, and the host's PATH.
type Project struct {
	root     string
	links    [][2]string // where a link leads or passes, and the link
	bins     []string    // directories on PATH, and the links on the way to them
	relative []string    // entries of PATH that count from whichever directory the user is in
}

// In returns the Project at root. path is the host's PATH, and links are the project's symbolic
// links, of which those that ByLink knows are enough.
func In(root, path string, links []string) Project {
	p := Project{root: root}
	for _, link := range links {
		if ByLink(link) != "" {
			for _, step := range p.way(filepath.Join(root, link)) {
				p.links = append(p.links, [2]string{step, link})
			}
		}
	}
	for _, dir := range filepath.SplitList(path) {
		if !filepath.IsAbs(dir) {
			p.relative = append(p.relative, strings.TrimPrefix(filepath.Join("/", dir), "/"))
			dir = filepath.Join(root, dir)
		}
		p.bins = append(p.bins, p.way(dir)...)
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
		by = lookUp(name, link)
		if by != "" {
			return by, name
		}
	}
	return "", rel
}

// OnPath reports whether the host's shell would find a program at rel by its name alone.
func (p Project) OnPath(rel string) bool {
	dir := filepath.Dir(rel)
	return slices.Contains(p.bins, dir) || slices.ContainsFunc(p.relative, func(entry string) bool {
		return entry == "" || strings.HasSuffix("/"+dir, "/"+entry)
	})
}

// LeadsToPath reports whether a link at rel would decide what a directory on PATH holds.
func (p Project) LeadsToPath(rel string) bool {
	return slices.ContainsFunc(p.bins, func(dir string) bool { return fspath.Within(dir, rel) })
}

// Shadows reports whether a new program at rel must be kept out of the project.
func (p Project) Shadows(rel string) bool { return p.OnPath(rel) && Essential(filepath.Base(rel)) }

// Bins returns the project's directories on PATH.
func (p Project) Bins() []string { return p.bins }

// Relative returns p with only the relative entries of PATH.
func (p Project) Relative() Project { return Project{relative: p.relative} }
