package install

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"asb/internal/nofollow"
	"asb/internal/plan"
	"asb/internal/tool/known"
)

// Layer makes the directories of an overlay on the project. An error says why none can serve, though
// the kernel might mount it.
func (t *Transaction) Layer() (plan.Overlay, error) {
	layer := plan.Overlay{Lower: t.Path, Upper: t.stage.upper(), Work: t.stage.work()}
	if path := foreignFile(t.Path); path != "" {
		return layer, fmt.Errorf("%s belongs to another user or group", path)
	}
	if err := os.Mkdir(layer.Upper, 0o700); err != nil {
		return layer, err
	}
	return layer, nofollow.Chmod(layer.Upper, t.top.Mode&0o7777)
}

// PlannedLayer returns where a layer would be, for a Plan that is only shown.
func (p Project) PlannedLayer() string { return stage(p.dir().Install("new")).upper() }

// foreignFile returns a path that the user can write, and whose owner or group a sandbox has no id
// for. An overlay cannot take a change to it. The search is bounded, and goes one level into git's
// directories and installed trees.
func foreignFile(project string) string {
	const most = 20_000
	shallow := append(known.DependencyDirs(nil), ".git")
	uid, gid, seen := uint32(os.Getuid()), uint32(os.Getgid()), 0
	for queue := []string{project}; len(queue) > 0 && seen < most; queue = queue[1:] {
		entries, _ := nofollow.ReadDir(queue[0])
		descend := queue[0] == project || !slices.Contains(shallow, filepath.Base(queue[0]))
		seen += len(entries)
		for _, entry := range entries {
			var st unix.Stat_t
			path := filepath.Join(queue[0], entry.Name())
			if unix.Lstat(path, &st) != nil {
				continue
			}
			if (st.Uid != uid || st.Gid != gid) && unix.Access(path, unix.W_OK) == nil {
				return path
			}
			if descend && entry.IsDir() {
				queue = append(queue, path)
			}
		}
	}
	return ""
}
