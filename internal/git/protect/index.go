package protect

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"asb/internal/git"
	"asb/internal/nofollow"
	"asb/internal/store"
)

// unreadIndex begins the stamp of an index that asb cannot follow.
const unreadIndex = "unread"

// largeIndex is the number of entries from which an index is worth a cache between starts.
const largeIndex = 2000

// An index is what matters of one, kept for as long as its files stay the same.
type index struct {
	provisional              bool              // it was read while a command ran
	Stamps                   map[string]string // by path
	Settings                 string            // those that it was read under
	Gitlinks, Flagged, Hooks []string
	err                      error
}

// index follows the gitlinks of an index. One that git may read and asb cannot is a control file.
func (s *scan) index(gitDir, tree string, shared, own git.Config) {
	path := filepath.Join(gitDir, "index")
	s.events.expect(gitDir, "index", true)
	st, err := s.stat(path)
	if err != nil {
		return
	}
	e, inReach := entry{Mode: st.Mode, Stamp: st.Stamp(), Unread: true, changed: st.Changed}, s.root(tree) != ""
	if !inReach && (s.trusting || s.Controls[path].Stamp == e.Stamp) && !maybeSplit(gitDir) {
		s.note(path, e, pointer) // another worktree's is read only if it changes
		return
	}
	sparse := slices.Concat(shared, own).Bool("core.sparsecheckout")
	in := s.readIndex(gitDir, shared, sparse)
	e.inWriting = s.mayBeInWriting(path, in)
	if !s.canFollow(in, tree) {
		e.Stamp = strings.Join(append([]string{unreadIndex}, slices.Sorted(maps.Values(in.Stamps))...), " ")
		s.note(path, e, control)
	} else if inReach {
		s.enter(tree, in)
	}
}

// mayBeInWriting gives a library that writes the index in place a second to finish, however often
// the file is touched meanwhile.
func (s *scan) mayBeInWriting(path string, in index) bool {
	if in.err == nil || errors.Is(in.err, git.ErrNoIndex) {
		delete(s.unreadSince, path)
		return false
	}
	if _, known := s.unreadSince[path]; !known {
		s.unreadSince[path] = s.began
	}
	return s.began.Sub(s.unreadSince[path]) < time.Second
}

// canFollow reports whether the scan will come to each submodule that git finds in an index.
func (s *scan) canFollow(in index, tree string) bool {
	if in.err != nil {
		return errors.Is(in.err, git.ErrNoIndex) || errors.Is(in.err, fs.ErrNotExist)
	}
	if len(in.Gitlinks) == 0 {
		return true
	}
	s.entered += len(in.Gitlinks)
	return s.entered <= maxGitlinks && !slices.ContainsFunc(in.Gitlinks, func(name string) bool {
		return !filepath.IsLocal(name) || filepath.Clean(name) != name || len(tree)+len(name) > maxPath
	})
}

func maybeSplit(gitDir string) bool {
	entries, err := nofollow.ReadDir(gitDir)
	isShared := func(e fs.DirEntry) bool { return strings.HasPrefix(strings.ToLower(e.Name()), "sharedindex.") }
	return err != nil || slices.ContainsFunc(entries, isShared)
}

func (s *scan) enter(tree string, in index) {
	for _, name := range in.Flagged {
		s.flagged[filepath.Join(tree, name)] = true
	}
	for _, name := range in.Hooks {
		s.tracked[filepath.Join(tree, name)] = true
	}
	for _, name := range in.Gitlinks {
		s.gitlinks[filepath.Join(tree, name)] = true
		s.workTree(s.reach(filepath.Join(tree, name)))
	}
}

// readIndex reads an index, unless it is as it was. In a sparse checkout, git itself clears the
// skip-worktree flag of a file that is there.
func (s *scan) readIndex(gitDir string, config git.Config, sparse bool) index {
	in, known := s.indexes[gitDir]
	cached := s.trusting && s.Project != ""
	if !known && cached {
		in, known = s.recallIndex(gitDir)
	}
	for path, stamp := range in.Stamps {
		s.events.expect(gitDir, filepath.Base(path), true)
		known = known && stampOf(path) == stamp
	}
	hooks := git.HookNames()
	settings := fmt.Sprint(config.Get("extensions.objectformat"), sparse, hooks)
	if known && in.Settings == settings {
		s.indexes[gitDir] = in
		return in
	}
	in = index{Stamps: map[string]string{}, Settings: settings, provisional: !s.trusting}
	settled := true // no further change can fall in the same tick of the clock
	entries, err := git.ReadIndex(func(name string) ([]byte, error) {
		path := filepath.Join(gitDir, name)
		s.events.expect(gitDir, name, true)
		now := time.Now()
		st, _ := s.stat(path)
		in.Stamps[path], settled = st.Stamp(), settled && !st.Fresh(now)
		if s.indexBytes+st.Size > maxIndexes {
			settled = false // a later look may have room
			return nil, errors.New("too much to read in one look")
		}
		s.indexBytes += st.Size
		return nofollow.ReadFile(path, git.MaxIndex)
	}, config)
	in.err = err
	for _, e := range entries {
		if e.IsGitlink() && len(in.Gitlinks) <= maxGitlinks {
			in.Gitlinks = append(in.Gitlinks, e.Path)
		}
		if e.AssumeUnchanged || (e.SkipWorktree && !sparse) {
			in.Flagged = append(in.Flagged, e.Path)
		}
		if slices.Contains(hooks, filepath.Base(e.Path)) {
			in.Hooks = append(in.Hooks, e.Path)
		}
	}
	delete(s.indexes, gitDir)
	if settled {
		s.indexes[gitDir] = in
	}
	if settled && cached && err == nil && len(entries) >= largeIndex {
		s.storeIndex(gitDir, in)
	}
	return in
}

// forgetProvisional drops what was read of an index while a command ran. Only the first write to a
// shared mapping moves the stamp, so the command may have changed the index since.
func (w *Watcher) forgetProvisional() {
	for gitDir, in := range w.indexes {
		if in.provisional {
			delete(w.indexes, gitDir)
			_ = os.Remove(w.indexCache(gitDir)) // another start may have stored it meanwhile
		}
	}
}

// recallIndex returns what an earlier start found, which holds if its stamps do. No sandbox can write the cache.
func (s *scan) recallIndex(gitDir string) (in index, found bool) {
	data, err := os.ReadFile(s.indexCache(gitDir))
	found = err == nil && gob.NewDecoder(bytes.NewReader(data)).Decode(&in) == nil
	return in, found && len(in.Stamps) > 0
}

// storeIndex ignores errors: without the cache, the next start is only slower.
func (s *scan) storeIndex(gitDir string, in index) {
	var data bytes.Buffer
	if gob.NewEncoder(&data).Encode(in) == nil {
		_ = nofollow.WriteFile(s.indexCache(gitDir), data.Bytes(), 0o600)
	}
}

func (w *Watcher) indexCache(gitDir string) string {
	return store.Dir(w.Lent.State).Project(w.Project).Index(gitDir)
}
