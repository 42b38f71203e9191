package review

import (
	"encoding/hex"
	"errors"
	"io"
	"strings"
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
func StateOf(info nofollow.Info, id [20]byte) State {
	switch {
	case info.IsDir():
		return State{Kind: Directory, Perm: info.Perm()}
	case info.IsFile():
		return State{File, info.Perm(), gitstore.ID(hex.EncodeToString(id[:]))}
	case info.IsLink():
		return State{Kind: Link, ID: gitstore.ID(hex.EncodeToString(id[:]))}
	}
	return State{Kind: other}
}

// ReadState copies the content of an entry to w, and returns its state.
func ReadState(w io.Writer, dir *nofollow.Dir, name string) (State, nofollow.Info, error) {
	info, err := dir.Lstat(name)
	var id [20]byte
	switch {
	case err != nil:
	case info.IsLink():
		var target string
		if target, err = dir.Readlink(name); err == nil {
			id, err = CopyBlob(w, strings.NewReader(target), int64(len(target)))
		}
	case info.IsFile():
		var f io.ReadCloser
		if f, info, err = dir.OpenFile(name); err == nil {
			id, err = CopyBlob(w, f, info.Size)
			f.Close()
		}
	}
	return StateOf(info, id), info, err
}

// DiskFull reports whether err is for lack of space.
func DiskFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}
