package agent

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/agent/known"
	"asb/internal/document"
	"asb/internal/fspath"
	"asb/internal/hint"
	"asb/internal/lend/survey"
	"asb/internal/text"
)

const (
	maxBrought   = 256 // files and directories that come into view for an agent
	maxLinkDepth = 3   // of a link to a file, in a directory of skills or the like
)

// Brought is a file or directory of the user's that the agent sees, read-only.
type Brought struct {
	fspath.Place
	At     string // where in the home the agent looks for it, if not where the host has it
	Linked bool   // it holds links, which lead to the right place only from its own
	Reason string
	Hidden []string // the secrets in it
}

// bring puts path in view, and reports whether that is new and its content can be followed. It guarantees
// that nothing comes which is hidden or a secret, or which a sandbox could have written or linked.
func (f *finder) bring(path, at, reason string) bool {
	b := Brought{Place: f.Place(path), At: at, Reason: reason}
	moved := at != ""
	switch {
	case !f.wanting(b.Place) || slices.ContainsFunc(f.agent.Brought, b.same):
	case f.mustStayOut(b.Place):
		f.Once("secret "+path, leftOutText(path, reason, "it is hidden, or looks like a secret"), "")
	case f.tooWide(b.Path):
		f.leftOut(path, reason, "it holds your project, settings or secrets")
	case !f.exposed(path):
		return f.hasRoomFor(path) && f.add(b, moved)
	case moved && f.sees(b.Path): // the user has shown it, and it only needs its place
		f.add(b, false)
	default:
		f.leftOut(path, reason, "a sandbox could have written it")
	}
	return false
}

func (b Brought) same(other Brought) bool {
	return b.Path == other.Path && b.At == other.At && slices.Equal(b.Links, other.Links)
}

// wanting reports whether place is a file or a directory of which the agent gets no copy.
func (f *finder) wanting(place fspath.Place) bool {
	fileOrDir := place.Mode.IsDir() || place.Mode.IsRegular()
	copied := func(s known.Setting) bool { return f.agent.Places[s.Path].Path == place.Path }
	return place.Exists && fileOrDir && !slices.ContainsFunc(f.agent.Settings, copied)
}

// mustStayOut reports whether place is hidden, looks like a secret, or is a file of settings with a credential.
func (f *finder) mustStayOut(place fspath.Place) bool {
	switch {
	case f.Withheld(place.Path):
		return true
	case place.Mode.IsRegular() && f.LooksSecret(place.Path):
		return true
	}
	return document.Structured(place.Path) && survey.HoldsCredential(place.Path)
}

func (f *finder) hasRoomFor(path string) bool {
	if len(f.agent.Brought) < maxBrought {
		return true
	}
	const notice = "%s's settings lead to over %d files, so %s and later ones are left out"
	f.Once("brought", fmt.Sprintf(notice, f.agent.Name, maxBrought, path), "show their directory with --ro")
	return false
}

// exposed reports whether a sandbox could have written path, or this one can.
func (f *finder) exposed(path string) bool {
	_, untrusted := f.Untrusted(path)
	place, own := f.Place(path), f.agent.Places[f.agent.Dirs[0]]
	// A directory's time says nothing of its files, so it counts as written if it ever could be. The
	// agent's own are read-only even when its state is shared.
	isOwn := own.Exists && fspath.Within(place.Path, own.Path)
	wasLent := place.Mode.IsDir() && !isOwn && f.EverLent(filepath.Join(place.Path, "any"))
	return untrusted || wasLent || f.IsProject(place.Path) || slices.ContainsFunc(place.Way(), f.IsWritable)
}

// tooWide reports whether dir holds more than a skill or a package would.
func (f *finder) tooWide(dir string) bool {
	held := []string{f.Project, f.RealHome, f.agent.Places[f.agent.Dirs[0]].Path, "/tmp", "/var"}
	held = append(held, f.secretPaths...)
	for _, root := range f.Tools.Packages.Roots {
		held = append(held, root.Path)
	}
	return fspath.WithinAny(dir, []string{"/proc", "/sys", "/dev", "/run"}) ||
		slices.ContainsFunc(held, func(path string) bool { return fspath.Within(path, dir) })
}

// add hides the secrets in a directory and, if asked, brings what its links lead to.
func (f *finder) add(b Brought, followLinks bool) bool {
	var suspects, links []string
	if b.Mode.IsDir() && !f.InSystem(b.Path) {
		var complete bool
		if suspects, complete = f.Suspects(b.Path); !complete && b.At == "" {
			f.leftOut(b.Path, b.Reason, "it is too large to search for secrets")
			return false
		}
	}
	if config := filepath.Join(b.Path, ".git/config"); survey.HoldsCredential(config) {
		b.Hidden = append(b.Hidden, config)
	}
	for _, path := range suspects {
		place := f.Place(path)
		switch {
		case len(place.Links) == 0 && f.LooksSecret(path) && !f.Shown(path):
			b.Hidden = append(b.Hidden, path)
		case followLinks && b.follows(path, place):
			links = append(links, path)
		}
	}
	if len(b.Hidden) > 0 {
		show := "to let " + f.agent.Name + " read one: asb grant --save --show " + text.Quote(b.Hidden[0])
		f.Once("hidden in "+b.Path, "hidden, as they look like secrets: "+text.Some(b.Hidden), show)
	}
	b.Linked = len(links) > 0
	f.agent.Brought = append(f.agent.Brought, b)
	for _, link := range links {
		f.bring(link, "", "linked from "+b.Reason)
	}
	return true
}

// follows reports whether a link in b leads out of it, to something that may come too. Below b's own
// entries, where a stranger's repository may lie, that is only a file.
func (b Brought) follows(link string, target fspath.Place) bool {
	depth := strings.Count(link[len(b.Path):], "/")
	nearbyFile := depth <= maxLinkDepth && target.Mode.IsRegular()
	return !fspath.Within(target.Path, b.Path) && (depth == 1 || nearbyFile)
}

// leftOut says once how to show what is not in view anyway. It never suggests a secret.
func (f *finder) leftOut(path, reason, why string) {
	place := f.Place(path)
	if f.wanting(place) && !f.sees(place.Path) && !f.Withheld(place.Path) && !f.LooksSecret(place.Path) {
		f.Once("left out "+path, leftOutText(path, reason, why), "to show it: "+hint.Save("--ro "+text.Quote(path)))
	}
}

func leftOutText(path, reason, why string) string {
	return fmt.Sprintf("%s is left out (%s): %s", path, reason, why)
}

// sees reports whether path is in the agent's view already.
func (f *finder) sees(path string) bool {
	brought := func(b Brought) bool { return fspath.Within(path, b.Path) }
	return f.InSystem(path) || f.Tools.Holds(path) || fspath.Within(path, f.Project) ||
		f.IsWritable(path) || f.InShare(path) || slices.ContainsFunc(f.agent.Brought, brought)
}
