package upgrade

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/git"
	"asb/internal/git/protect"
	"asb/internal/lend/quarantine"
	"asb/internal/nofollow"
	"asb/internal/store"
)

// The first release held things in a batch for each sandbox, named DATE-TIME-SANDBOX. It kept each
// file that it moved at BATCH/N/PATH, where PATH is relative to the project if it lay there, and the
// project's whole private config at BATCH/config-0.

type projectMemory struct {
	Path string `json:"path"`
}

// unpackBatches makes an item for asb accept of each thing in a batch.
func unpackBatches(state store.Dir, running []string) error {
	for _, project := range state.Projects() {
		batches, _ := fs.Glob(os.DirFS(project.Quarantine()), "[0-9]*")
		if len(batches) == 0 {
			continue
		}
		memory, err := store.Read[projectMemory](project.Memory(), 99) // every version has the path
		if err != nil || !filepath.IsAbs(memory.Path) {
			continue // the files stay where the warning said that they are
		}
		for _, name := range batches {
			inUse := slices.ContainsFunc(running, func(box string) bool { return strings.HasSuffix(name, "-"+box) })
			if inUse {
				continue
			}
			b := batch{quarantine.Dir(project.Quarantine()), name, memory.Path}
			if err := b.unpack(); err != nil {
				return err
			}
		}
	}
	return nil
}

type batch struct {
	held          quarantine.Dir
	name, project string
}

func (b batch) unpack() error {
	dir := filepath.Join(string(b.held), b.name)
	numbered, _ := fs.Glob(os.DirFS(dir), "[0-9]*")
	for _, number := range numbered {
		if err := b.takeFiles(filepath.Join(dir, number)); err != nil {
			return err
		}
	}
	if err := b.takeSettings(filepath.Join(dir, "config-0")); err != nil {
		return err
	}
	_ = os.Remove(dir) // unless it has a submodule's config, which nothing says the place of
	return nil
}

func (b batch) takeFiles(top string) error {
	err := filepath.WalkDir(top, func(path string, e fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if e.IsDir() {
			nofollow.Unlock(path, path)
			return nil
		}
		origin := b.origin(strings.TrimRight(strings.TrimPrefix(path, top), "~"))
		return b.held.Take(b.name+"-"+filepath.Base(top)+"-"+store.Key(path), origin, path)
	})
	if err != nil {
		return err
	}
	return nofollow.RemoveAll(top)
}

// origin takes a path for an absolute one only if its directory is there, and not in the project.
func (b batch) origin(path string) string {
	_, inProject := os.Lstat(filepath.Dir(b.project + path))
	_, outside := os.Lstat(filepath.Dir(path))
	if inProject != nil && outside == nil && strings.Count(path, "/") > 2 {
		return path
	}
	return b.project + path
}

// takeSettings holds a whole private config, less what asb itself had added to it.
func (b batch) takeSettings(saved string) error {
	added := git.ReadConfig(saved).Where(func(e git.Entry) bool {
		unsigned := e.Name == "gpgsign" && e.Value == "false"
		return !strings.HasPrefix(e.Value, "/run/asb") && e.Subsection != "asb-hidden" && !unsigned
	})
	gitDir, _ := git.DirOf(b.project)
	if len(added) == 0 || gitDir == "" {
		return nil
	}
	if err := protect.HoldSettings(b.held, filepath.Join(git.CommonDirOf(gitDir), "config"), added); err != nil {
		return err
	}
	return os.Remove(saved)
}
