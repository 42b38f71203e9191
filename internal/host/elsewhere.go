package host

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"asb/internal/fspath"
	"asb/internal/nofollow"
)

// ownDirs finds the user's own directories among the system's: other projects, mostly. asb looks
// where people put them, and one level further.
type ownDirs struct {
	uid    int
	inView []string // what the sandbox is given, in or above one of them
}

// usersOwnInSystem returns the directories that are to be left out of the system's view. It comes
// after all that brings something into view.
func (g *gatherer) usersOwnInSystem() (dirs []string) {
	if g.settings.Image.Base != "" {
		return nil
	}
	o := ownDirs{uid: g.User.UID, inView: append(g.shared(), g.User.RealHome.Path, g.User.Home, g.Self)}
	for _, r := range g.Repositories {
		o.inView = append(o.inView, r.CommonDir)
	}
	for _, place := range slices.Concat(g.Sockets, g.UserGit.Shown) {
		o.inView = append(o.inView, place.Path)
	}
	found := slices.Concat(o.under("/opt", 2), o.under("/usr/src", 2), o.under("/usr/local/src", 2),
		o.under("/usr/local", 1), o.under("/usr", 1))
	if len(found) == 0 {
		return nil
	}
	tools := slices.DeleteFunc(g.toolPlaces(), func(path string) bool { return fspath.WithinAny(path, g.shared()) })
	for _, dir := range found {
		if !slices.ContainsFunc(tools, func(tool string) bool { return fspath.Within(tool, dir) }) {
			dirs = append(dirs, o.around(dir)...)
		}
	}
	return dirs
}

func (o ownDirs) under(parent string, depth int) (dirs []string) {
	// These are the system's whoever owns them, as under a Homebrew or an npm that took over /usr/local.
	const standard = `bin sbin lib lib32 lib64 libx32 libexec include share etc man games local src var opt go
		Cellar Caskroom Homebrew Frameworks`
	entries, _ := nofollow.ReadDir(parent)
	for _, entry := range entries {
		dir, inPrefix := filepath.Join(parent, entry.Name()), parent == "/usr" || parent == "/usr/local"
		if !entry.IsDir() || (inPrefix && slices.Contains(strings.Fields(standard), entry.Name())) {
			continue
		}
		if o.owns(dir) {
			dirs = append(dirs, dir)
		} else if depth > 1 && !fspath.Exists(dir+"/bin") && !fspath.Exists(dir+"/Makefile") {
			dirs = append(dirs, o.under(dir, depth-1)...)
		}
	}
	return dirs
}

// owns takes only a repository for root's own, since the system is root's too.
func (o ownDirs) owns(dir string) bool {
	if o.uid == 0 {
		return fspath.Exists(dir + "/.git")
	}
	var st unix.Stat_t
	return unix.Lstat(dir, &st) == nil && int(st.Uid) == o.uid
}

// around returns dir, or if something in it is in view, all that lies beside the way there.
func (o ownDirs) around(dir string) (paths []string) {
	if fspath.WithinAny(dir, o.inView) {
		return nil
	}
	if !slices.ContainsFunc(o.inView, func(path string) bool { return fspath.Within(path, dir) }) {
		return []string{dir}
	}
	entries, _ := nofollow.ReadDir(dir)
	for _, entry := range entries {
		if entry.IsDir() || entry.Type().IsRegular() {
			paths = append(paths, o.around(filepath.Join(dir, entry.Name()))...)
		}
	}
	return paths
}

// toolPlaces returns where the user's tools live: the directories of PATH, what the links in them lead
// to, the command, and what a variable such as JAVA_HOME or LD_LIBRARY_PATH names.
func (g *gatherer) toolPlaces() []string {
	paths := slices.Clone(g.command[:min(len(g.command), 1)])
	for name, value := range g.Env {
		if name != "OLDPWD" && name != "PWD" && name != "CDPATH" {
			paths = append(paths, filepath.SplitList(value)...)
		}
	}
	for _, dir := range filepath.SplitList(g.Env["PATH"]) {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if link := filepath.Join(dir, entry.Name()); entry.Type() == os.ModeSymlink && filepath.IsAbs(link) {
				paths = append(paths, link)
			}
		}
	}
	var places []string // by no link that a sandbox could have made
	for _, path := range paths {
		if place, genuine := g.read.Genuine(path); genuine && filepath.IsAbs(path) {
			places = append(places, place.Path)
		}
	}
	for _, tool := range g.Tools {
		places = append(places, tool.Path)
	}
	if g.Agent != nil {
		for _, script := range g.Agent.Scripts {
			places = append(places, script.Path)
		}
		for _, brought := range g.Agent.Brought {
			places = append(places, brought.Path)
		}
	}
	return places
}
