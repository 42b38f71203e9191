package agent

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"asb/internal/agent/known"
	"asb/internal/config"
	"asb/internal/fspath"
	"asb/internal/lend/exposure"
	"asb/internal/rule"
)

// maxReadOnly bounds the mounts that an agent's settings can ask for.
const maxReadOnly = 128

// A Takeover is an agent's Limits as asb enforces them.
type Takeover struct {
	ReadOnly  bool
	Hidden    []string       // patterns
	Protected []fspath.Place // never shares, which would show what is hidden
	Denied    []rule.Host
	Lost      []string // what cannot be enforced on the agent's commands without stopping the agent
}

// TakeOver guarantees that each limit is enforced, holds in a sandbox anyway, or is among Lost, and that
// none brings anything into view. writable are the project and the writable shares.
func TakeOver(read exposure.Reader, a known.Agent, limits Limits, writable []string) Takeover {
	t := Takeover{ReadOnly: limits.ReadOnly}
	for _, pattern := range limits.DenyRead {
		base, whole := baseOf(pattern)
		_, err := rule.ParsePath(pattern)
		switch {
		case err != nil, base == writable[0] && whole:
			t.Lost = append(t.Lost, pattern)
		case whole && (fspath.Within(writable[0], base) || fspath.Within(read.Home, base)): // asb's own view does that
		case fspath.WithinAny(base, a.RealDirs): // the agent has a copy, which it needs
		default:
			t.Hidden = append(t.Hidden, pattern)
		}
	}
	for _, pattern := range limits.DenyWrite {
		t.protect(read, pattern, writable)
	}
	for _, name := range slices.Sorted(slices.Values(limits.DenyHosts)) {
		h, err := rule.ParseHost(strings.Replace(name, "**.", "*.", 1))
		if err != nil || needs(a, h) {
			t.Lost = append(t.Lost, name)
		} else {
			t.Denied = append(t.Denied, h)
		}
	}
	return t
}

// baseOf returns the directory above a pattern's first wildcard, and whether the pattern is all of it.
func baseOf(pattern string) (base string, whole bool) {
	base, rest := doublestar.SplitPattern(pattern + "/*")
	return base, rest == "*" || rest == "**/*" || rest == "*/*"
}

func (t *Takeover) protect(read exposure.Reader, pattern string, writable []string) {
	base, whole := baseOf(pattern)
	if base == writable[0] && whole {
		t.ReadOnly = true
		return
	}
	for _, root := range writable {
		rest, inRoot := strings.CutPrefix(strings.TrimSuffix(pattern, "/**"), rule.QuotePath(root)+"/")
		if anywhere, ok := strings.CutPrefix(pattern, "/**/"); ok {
			rest, inRoot = "**/"+anywhere, true
		}
		if !inRoot {
			continue
		}
		found, err := doublestar.Glob(os.DirFS(root), rest, doublestar.WithNoFollow())
		if err != nil || len(t.Protected)+len(found) > maxReadOnly {
			t.Lost = append(t.Lost, pattern)
			return
		}
		for _, name := range found {
			if place := read.Place(filepath.Join(root, name)); place.Exists && fspath.Within(place.Path, root) {
				t.Protected = append(t.Protected, place)
			}
		}
	}
}

// needs reports whether denying h would cut the agent off from its own servers.
func needs(a known.Agent, h rule.Host) bool {
	hosts := slices.Clone(a.Hosts)
	for _, p := range a.Uses() {
		hosts = append(hosts, p.Hosts...)
	}
	return slices.ContainsFunc(hosts, func(name string) bool {
		own, err := rule.ParseHost(name)
		return err == nil && h.Covers(own)
	})
}

// Tighten returns the settings with the limits added, all but Protected.
func (t Takeover) Tighten(s config.Settings) config.Settings {
	files := &s.Filesystem
	files.ReadOnly, files.DenyRead = files.ReadOnly || t.ReadOnly, slices.Concat(files.DenyRead, t.Hidden)
	files.Shares = slices.Clone(files.Shares)
	for i := range files.Shares {
		files.Shares[i].Writable = files.Shares[i].Writable && !t.ReadOnly
	}
	s.Network.DenyList = slices.Concat(s.Network.DenyList, t.Denied)
	return s
}
