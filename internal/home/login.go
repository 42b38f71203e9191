package home

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"asb/internal/credential/login"
	"asb/internal/document"
	"asb/internal/nofollow"
	"asb/internal/plan"
)

// A refreshed token ends the old one, so other running sandboxes need it soon.
const loginInterval = time.Second

// Logins returns the files of a home's login that the guardian has a part in.
func Logins(p plan.Home) (files []login.File) {
	for _, l := range p.Logins {
		if login.Known(l.Path) {
			files = append(files, fileOf(l))
		}
	}
	return files
}

func fileOf(l plan.Login) login.File {
	return login.File{Path: l.Path, Source: l.Source, Brokered: l.Brokered, Gateways: l.Gateways}
}

// A sharedFile keeps a file of a login in the home the same as the one that all projects share, but
// for its stand-ins. What they last had in common tells which of them changed, after a crash too.
type sharedFile struct {
	plan.Login
	root, path string
	agreed     string // a file
	layered    bool   // root is a run's layer
	seen       [2]stamp

	running  bool     // commands run, and need the tokens that only they know the servers of
	replaced bool     // the sandbox has put other tokens in its place
	told     []string // the keys that the user knows to be of no use inside
}

type stamp struct {
	inode   uint64
	changed int64
}

func (l *sharedFile) stamps() (stamps [2]stamp) {
	for i, path := range []string{l.path, l.Source} {
		st, _ := nofollow.Lstat(path)
		stamps[i] = stamp{st.Inode, st.Changed}
	}
	return stamps
}

func loginIn(root string, l plan.Login) *sharedFile {
	path := filepath.Join(root, l.Path)
	return &sharedFile{Login: l, root: root, path: path, agreed: lastCarried(root, path) + l.Apart + ".login"}
}

// raise brings the base's login up to date, and gives the layer a file of its own to keep so.
func (h *Home) raise(l, base *sharedFile) error {
	l.layered = true
	if err := h.sync(base); err != nil || kindOf(l.path) != 0 {
		return err
	}
	for _, pair := range [][2]string{{base.path, l.path}, {base.agreed, l.agreed}} {
		if content, err := read(pair[0]); err == nil {
			if err := h.write(l.root, pair[1], content); err != nil {
				return err
			}
		}
	}
	return nil
}

func (h *Home) startLogins() error {
	if err := h.keepModesApart(); err != nil {
		return err
	}
	for _, shared := range h.plan.Logins {
		l := loginIn(h.plan.Source, shared)
		if h.layered() {
			if err := h.raise(l, loginIn(h.base(), shared)); err != nil {
				return err
			}
		}
		h.logins = append(h.logins, l)
	}
	if err := h.syncLogins(); err != nil || len(h.logins) == 0 {
		return err
	}
	for _, l := range h.logins {
		l.running, l.replaced = true, false
		h.explain(l)
	}
	h.started = true
	var ctx context.Context
	ctx, h.stop = context.WithCancel(context.Background())
	// Notices may be read meanwhile, so the goroutine has a Home of its own.
	background := &Home{plan: h.plan, logins: h.logins}
	h.syncing.Go(func() {
		for tick := time.Tick(loginInterval); ; {
			select {
			case <-ctx.Done():
				return
			case <-tick:
				background.notices = nil
				_ = background.syncLogins() // Close tries again, and reports
			}
		}
	})
	return nil
}

func (h *Home) syncLogins() error {
	var errs []error
	for _, l := range h.logins {
		if now := l.stamps(); now != l.seen {
			if err := h.sync(l); err != nil {
				errs = append(errs, fmt.Errorf("share the login in ~/%s: %w", l.Path, err))
			} else {
				l.seen = now
			}
		}
	}
	return errors.Join(errs...)
}

// endLogins leaves no token in the home.
func (h *Home) endLogins() error {
	for _, l := range h.logins {
		l.running, l.seen = false, [2]stamp{}
	}
	err := h.syncLogins()
	for _, l := range h.logins {
		h.explain(l)
	}
	return err
}

func (h *Home) sync(l *sharedFile) error {
	return fileOf(l.Login).Update(func(shared *login.Login) error {
		doc, local, ok := l.read()
		if !ok && (l.running || l.Keys != nil || shared.Content() == "") {
			return nil // it may be half written
		}
		if !ok {
			return h.replaceUnreadable(l, shared)
		}
		agreed, agreedErr := read(l.agreed)
		shown, err := l.shown(shared, local)
		switch {
		case err != nil:
			return err
		case local == shown:
		case shared.Blanked(local) && l.running && shown == agreed:
			return nil // the agent has given up on these tokens, and gets the next ones
		case l.leads(shared, local, shown, agreed, agreedErr == nil):
			if shown, err = l.adopt(shared, local); err != nil {
				return err
			}
		}
		// The home follows only what is stored, so a failure between the two loses no token.
		if err := shared.Save(); err != nil {
			return err
		}
		if local != shown {
			if err := h.bringIn(l, doc, shown); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		if agreed == shown && agreedErr == nil {
			return nil
		}
		return h.write(l.root, l.agreed, shown)
	})
}

// replaceUnreadable gives the home the shared login in place of a file that is none. That may hold a
// token which no parser finds, so it does not stay in the home.
func (h *Home) replaceUnreadable(l *sharedFile, shared *login.Login) error {
	shown, err := shared.Shown("")
	if err != nil {
		return err
	}
	return errors.Join(h.write(l.root, l.path, shown), h.write(l.root, l.agreed, shown))
}

func (l *sharedFile) shown(shared *login.Login, local string) (string, error) {
	if !l.running {
		local = ""
	}
	return shared.Shown(local)
}

// adopt stores the home's login, and returns what the home is to hold from now on.
func (l *sharedFile) adopt(shared *login.Login, local string) (string, error) {
	replaced, err := shared.Adopt(local)
	if err != nil {
		return "", err
	}
	l.replaced = l.replaced || replaced
	return l.shown(shared, local)
}

// leads reports whether the home's login is to replace the shared one, from which it differs.
func (l *sharedFile) leads(shared *login.Login, local, shown, agreed string, everAgreed bool) bool {
	switch {
	case local == agreed || shared.Blanked(local):
		return false
	case shown == "" || shown == agreed || shared.Content() == agreed:
		return true
	case !everAgreed || local == "":
		return false // both have changed: a new home does not win, and neither does a logout
	}
	// New tokens count for more than any other change. Otherwise the later one wins.
	keptHere, keptThere := shared.SameTokens(local, agreed), shared.SameTokens(shown, agreed)
	if keptHere != keptThere {
		return keptThere
	}
	stamps := l.stamps()
	return stamps[0].changed > stamps[1].changed
}

// read returns the file, and the part of it that is shared.
func (l *sharedFile) read() (doc document.Document, part string, ok bool) {
	content, err := read(l.path)
	if errors.Is(err, fs.ErrNotExist) || kindOf(l.path) == whiteout {
		return document.Document{}, "", true
	}
	if err == nil {
		doc, err = document.Parse(l.Path, content)
	}
	if err != nil || content == "" {
		return nil, "", false
	}
	if only := doc.Only(l.Keys); len(only) > 0 {
		part, err = only.Format(l.Path)
	}
	return doc, part, err == nil && len(part) <= login.MaxSize
}

func (h *Home) bringIn(l *sharedFile, doc document.Document, content string) error {
	shared, err := document.Parse(l.Path, content)
	if err != nil {
		return err
	}
	if l.Keys == nil {
		doc = shared
	}
	for _, key := range l.Keys {
		doc.Unset(key)
		if value := shared.Get(key); value != nil {
			doc.Set(key, value)
		}
	}
	if len(doc) == 0 && !l.layered { // in a layer, the base's file would show through
		return nofollow.Remove(l.path)
	}
	if content, err = doc.Format(l.Path); err != nil {
		return err
	}
	if l.layered && overwrite(l.path, content) == nil {
		return nil
	}
	return h.write(l.root, l.path, content)
}

// overwrite changes a file and keeps its inode. A mounted overlay would go on showing a replaced one.
func overwrite(path, content string) error {
	f, err := nofollow.Open(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = f.WriteString(content)
	return errors.Join(err, f.Truncate(int64(len(content))), f.Close())
}
