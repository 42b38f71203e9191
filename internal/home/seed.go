package home

import (
	"errors"
	"io/fs"
	"path/filepath"

	"asb/internal/agent"
	"asb/internal/nofollow"
	"asb/internal/plan"
)

const maxFile = 64 << 20

func read(path string) (string, error) {
	data, err := nofollow.ReadFile(path, maxFile)
	return string(data), err
}

// lastCarried returns where the content that was last carried to path is kept. It is inside the
// home, since a sandbox that changes it can mislead only that home.
func lastCarried(root, path string) string {
	return filepath.Join(root, ".asb", "carried", path[len(root):])
}

func (h *Home) sow() error {
	for _, seed := range h.plan.Seeds {
		if err := h.sowOne(seed); err != nil {
			return err
		}
	}
	return nil
}

func (h *Home) sowOne(seed plan.Seed) error {
	root, path := h.plan.Locate(seed.Path)
	before, _ := read(lastCarried(root, path))
	if before == seed.Content && (before == "" || kindOf(path) != 0) {
		return nil
	}
	if err := h.update(root, path, before, seed); err != nil {
		return err
	}
	return h.write(root, lastCarried(root, path), seed.Content)
}

func (h *Home) update(root, path, before string, seed plan.Seed) error {
	current, err := read(path)
	edited := err == nil && current != before && current != seed.Content && current != ""
	if edited && seed.Merge {
		if merged, err := merge(seed.Path, current, before, seed.Content); err == nil {
			return h.write(root, path, merged)
		}
	}
	switch {
	case edited && before == "" && h.plan.Lock == "":
		return nil // a named home has its own settings
	case edited && seed.Content == "":
		return nil
	case edited:
		nofollow.Unlock(root, filepath.Dir(path))
		if err := h.moveAside(path); err != nil {
			return err
		}
	case seed.Content == "" && errors.Is(err, fs.ErrNotExist):
		return nil
	case seed.Content == "" && err == nil && nofollow.Remove(path) == nil:
		return nil
	}
	return h.write(root, path, seed.Content)
}

// merge makes in current the changes that lead from before to after.
func merge(name, current, before, after string) (string, error) {
	doc, err := agent.Parse(name, current)
	if err != nil {
		return "", err
	}
	old, _ := agent.Parse(name, before)
	next, err := agent.Parse(name, after)
	if err != nil {
		return "", err
	}
	doc.Merge(old, next)
	return doc.Format(name)
}
