package launch

import (
	"path/filepath"

	"asb/internal/git"
	"asb/internal/git/protect"
	"asb/internal/lend/quarantine"
	"asb/internal/sandbox"
)

// Held returns the project's quarantine and what it holds, with what a crashed sandbox left.
func (l *Launch) Held() (quarantine.Dir, []*protect.Item, error) {
	if err := l.Locate(); err != nil {
		return "", nil, err
	}
	if !l.DryRun {
		if _, err := sandbox.Sweep(l.State, l.User.Notice); err != nil {
			return "", nil, err
		}
	}
	gitDir, _ := git.DirOf(l.Project.Path)
	dir := quarantine.Dir(l.State.Project(l.Project.Path).Quarantine())
	return dir, protect.Held(dir, l.Project.Path, filepath.Join(git.CommonDirOf(gitDir), "config")), nil
}
