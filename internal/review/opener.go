package review

import (
	"slices"
	"sync"

	"asb/internal/nofollow"
)

// An Opener lets the owner read what a command has closed, and can close it again.
type Opener struct {
	Root   *nofollow.Dir
	mu     sync.Mutex
	opened []openedEntry // a directory comes before what is in it
}

type openedEntry struct {
	rel  string
	mode uint32
}

// Readable returns the permissions with which the owner can read an entry.
func Readable(info nofollow.Info) uint32 {
	if info.IsDir() {
		return info.Perm() | 0o500
	}
	return info.Perm() | 0o400
}

// Open makes an entry readable. It leaves it to whatever reads the entry next to report a failure.
func (o *Opener) Open(rel string, info nofollow.Info) {
	if Readable(info) != info.Perm() && o.chmod(rel, Readable(info)) == nil {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.opened = append(o.opened, openedEntry{rel, info.Mode & 0o7777})
	}
}

// Forget leaves open what was opened.
func (o *Opener) Forget() { o.opened = nil }

// CloseAgain gives back each mode that Open changed.
func (o *Opener) CloseAgain() {
	for _, e := range slices.Backward(o.opened) {
		_ = o.chmod(e.rel, e.mode) // it may be gone
	}
	o.opened = nil
}

func (o *Opener) chmod(rel string, mode uint32) error {
	return o.Root.At(rel, func(parent *nofollow.Dir, name string) error { return parent.Chmod(name, mode) })
}
