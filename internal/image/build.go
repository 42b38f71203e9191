package image

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"asb/internal/hint"
	"asb/internal/store"
)

// A build makes one image.
type build struct {
	Request
	ctx   context.Context
	cache cache
}

func (b *build) sayf(format string, args ...any) {
	b.Progress(hint.Notice{Text: fmt.Sprintf(format, args...)})
}

// lock waits for other builds of the same base. It polls, so that the context can end the wait.
func (b *build) lock() (*os.File, error) {
	for first := true; b.ctx.Err() == nil; first = false {
		if lock, err := store.TryLock(b.cache.sourcePath(b.Base) + ".lock"); !errors.Is(err, store.ErrLocked) {
			return lock, err
		}
		if first {
			b.sayf("waiting for another asb, which is preparing %s", b.Base)
		}
		time.Sleep(50 * time.Millisecond)
	}
	return nil, context.Cause(b.ctx)
}

func (b *build) make(src source) (*Image, error) {
	base, err := b.base(src)
	if err != nil {
		return nil, err
	}
	defer base.release()
	// A base is kept when a step fails, so that the next try is quick. A rebuild is all or nothing.
	remember := func() error { return b.cache.remember(b.Base, src, base) }
	if !b.Fresh {
		if err := remember(); err != nil {
			return nil, err
		}
	}
	t, err := b.setUp(base)
	if err != nil {
		return nil, err
	}
	if b.Fresh {
		if err := remember(); err != nil {
			t.release()
			return nil, err
		}
	}
	return t.image(), nil
}

// base returns the tree with no steps. It may not be published yet.
func (b *build) base(src source) (*tree, error) {
	if t := b.cached(b.cache.digest(b.Base, src), nil); t != nil {
		return t, nil
	}
	t, err := b.cache.newTree()
	if err != nil {
		return nil, err
	}
	if err := src.unpack(b, t); err != nil {
		t.release()
		return nil, err
	}
	if same := b.cached(t.Base, nil); same != nil {
		t.release()
		return same, nil
	}
	return t, nil
}

func (b *build) cached(digest string, steps []string) *tree {
	if b.Fresh {
		return nil
	}
	return b.cache.open(keyOf(digest, steps))
}

// setUp runs the steps on a copy of the cached image that has the most of them behind it.
func (b *build) setUp(base *tree) (*tree, error) {
	from, done := base, len(b.Setup)
	for ; done > 0; done-- {
		if t := b.cached(base.Base, b.Setup[:done]); t != nil {
			defer t.release()
			from = t
			break
		}
	}
	if done == len(b.Setup) {
		return holdTree(from.dir, from.record)
	}
	t, err := b.cache.newTree()
	if err != nil {
		return nil, err
	}
	t.Base, t.Env = base.Base, base.Env
	if err := b.runSteps(from, t, done); err != nil {
		t.release()
		return nil, err
	}
	return t, nil
}

func (b *build) runSteps(from, t *tree, done int) error {
	root, err := os.OpenRoot(from.root())
	if err != nil {
		return err
	}
	defer root.Close()
	if _, err := fill(
		b.ctx,
		t.root(),
		func(u *unpacker) error { return u.copyDir(root, func(_ string, err error) error { return err }) },
	); err != nil {
		return err
	}
	for i, step := range b.Setup {
		if err := context.Cause(b.ctx); err != nil {
			return err
		}
		if i < done {
			b.sayf("step %d/%d is cached: %s", i+1, len(b.Setup), step)
			continue
		}
		b.sayf("step %d/%d: %s", i+1, len(b.Setup), step)
		if err := b.Run(t.image(), step); err != nil {
			return fmt.Errorf("step %d: %w", i+1, err)
		}
		if err := openUp(t.root()); err != nil {
			return err
		}
	}
	return b.cache.publish(keyOf(t.Base, b.Setup), t)
}

// openUp gives the owner back what a step took away, as root would need no permission.
func openUp(root string) error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || (!entry.IsDir() && !entry.Type().IsRegular()) {
			return err
		}
		info, err := entry.Info()
		if err != nil || info.Mode()&^fs.ModeDir == usableMode(info.Mode()) {
			return err
		}
		return os.Chmod(path, usableMode(info.Mode()))
	})
}
