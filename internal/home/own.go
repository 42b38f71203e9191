package home

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"asb/internal/credential"
	"asb/internal/fspath"
	"asb/internal/hint"
	"asb/internal/nofollow"
	"asb/internal/plan"
)

// prepareOwn readies the home of an install or of a fetched package. It guarantees that of what earlier
// commands left there only the caches remain, unless one of them is still running.
func prepareOwn(p plan.Home) (*Home, error) {
	h := &Home{plan: p}
	if err := os.MkdirAll(p.Source, 0o700); err != nil {
		return nil, err
	}
	nofollow.Unlock(p.Source, p.Source)
	alone, err := lockDir(p.Source, unix.LOCK_EX|unix.LOCK_NB)
	if err == nil {
		err = errors.Join(h.dropLeftovers(), alone.Close())
	}
	if err != nil && !errors.Is(err, unix.EWOULDBLOCK) {
		return nil, err
	}
	if h.lock, err = lockDir(p.Source, unix.LOCK_SH); err != nil {
		return nil, err
	}
	if err := h.makePoints(); err != nil {
		return h, err
	}
	return h, h.carryAll()
}

func (h *Home) dropLeftovers() error {
	sweep(h.plan.Source, plan.Home{Versions: h.plan.Versions})
	paths, err := h.leftovers(".")
	for _, path := range paths {
		err = errors.Join(err, nofollow.RemoveAll(filepath.Join(h.plan.Source, path)))
	}
	return err
}

// leftovers returns what lies under dir and is no cache, nor a directory on the way to one.
func (h *Home) leftovers(dir string) (paths []string, err error) {
	root := h.plan.Source
	nofollow.Unlock(root, filepath.Join(root, dir))
	entries, err := nofollow.ReadDir(filepath.Join(root, dir))
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		holdsCache := slices.ContainsFunc(h.plan.Apart.Caches, func(c string) bool { return fspath.Within(c, path) })
		switch {
		case slices.Contains(h.plan.Apart.Caches, path) && (entry.IsDir() || entry.Type().IsRegular()):
		case holdsCache && entry.IsDir():
			deeper, deeperErr := h.leftovers(path)
			paths, err = append(paths, deeper...), errors.Join(err, deeperErr)
		default:
			paths = append(paths, path)
		}
	}
	return paths, err
}

// Bounds on the search for a login.
const (
	maxLeftovers = 500
	maxLoginFile = 64 << 10
)

// lostLogin speaks of a credential that a fetched package has stored, since its user expects that to last.
func (h *Home) lostLogin() (notices []hint.Notice) {
	if h.plan.Apart.Of == "" {
		return nil
	}
	queue, _ := h.leftovers(".")
	for seen := 0; seen < min(len(queue), maxLeftovers); seen++ {
		name := queue[seen]
		carried := slices.ContainsFunc(h.plan.Carried, func(c plan.Carried) bool { return c.Path == name })
		if carried || name == ".asb" || filepath.Ext(name) == ".log" {
			continue
		}
		path := filepath.Join(h.plan.Source, name)
		entries, _ := nofollow.ReadDir(path)
		for _, entry := range entries {
			queue = append(queue, filepath.Join(name, entry.Name()))
		}
		if data, _ := nofollow.ReadFile(path, maxLoginFile); credential.Find(string(data)) != nil {
			return []hint.Notice{{
				Text: fmt.Sprintf("%s stored a credential in ~/%s, which no later command will find",
					h.plan.Apart.Of, name),
				Hint: "to keep a login, install the package and start it by its own name, " +
					"or give it a home: --home DIR",
			}}
		}
	}
	return nil
}
