package review

import (
	"errors"
	"io"
	"os"
	"syscall"

	gitstore "asb/internal/git/store"
	"asb/internal/nofollow"
)

// A Kind is what is at a path.
type Kind string

// The kinds.
const (
	Nothing   Kind = ""
	File      Kind = "file"
	Link      Kind = "link"
	Directory Kind = "directory"
	other     Kind = "other"
)

// A State is what one path holds. The content of a link is its target.
type State struct {
	Kind Kind        `json:"kind,omitempty"`
	Perm uint32      `json:"perm,omitempty"`
	ID   gitstore.ID `json:"id,omitempty"`
}

// HasContent reports whether it is a file or a link.
func (s State) HasContent() bool { return s.Kind == File || s.Kind == Link }

func (s State) runnable() bool { return s.Kind == Link || (s.Kind == File && s.Perm&0o111 != 0) }

// GitMode returns the mode that git records, or "" for what it does not.
func (s State) GitMode() string {
	switch {
	case s.Kind == Link:
		return "120000"
	case s.Kind != File:
		return ""
	case s.Perm&0o100 != 0:
		return "100755"
	}
	return "100644"
}

// StateOf returns the state of an entry whose content has that id.
func StateOf(info nofollow.Info, id gitstore.ID) State {
	switch {
	case info.IsDir():
		return State{Kind: Directory, Perm: info.Perm()}
	case info.IsFile():
		return State{File, info.Perm(), id}
	case info.IsLink():
		return State{Kind: Link, ID: id}
	}
	return State{Kind: other}
}

// ReadState copies the content of an entry to w, as CopyContent does, and returns its state.
func ReadState(w io.Writer, dir *nofollow.Dir, name string) (State, nofollow.Info, error) {
	return ReadStateLike(w, dir, name, "")
}

// ReadStateLike is ReadState for a state that is to be compared with one whose id is like.
func ReadStateLike(w io.Writer, dir *nofollow.Dir, name string, like gitstore.ID) (State, nofollow.Info, error) {
	info, err := dir.Lstat(name)
	var id gitstore.ID
	switch {
	case err != nil:
	case info.IsLink():
		var target string
		if target, err = dir.Readlink(name); err == nil {
			id = BlobID(target)
			_, err = io.WriteString(w, target)
		}
	case info.IsFile():
		var f *os.File
		var opened nofollow.Info
		if f, opened, err = dir.OpenFile(name); err == nil {
			info = opened
			id, err = CopyContent(w, f, info.Size, like)
			f.Close()
		}
	}
	return StateOf(info, id), info, err
}

// DiskFull reports whether err is for lack of space.
func DiskFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}
