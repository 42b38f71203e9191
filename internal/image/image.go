// Package image turns a directory, an archive or a registry reference into an unpacked root in
// asb's state, runs set-up steps on it, and caches both by content.
package image

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path/filepath"

	"asb/internal/hint"
	"asb/internal/store"
)

// A Request says which image is wanted, and how to make it.
type Request struct {
	Base     string // an absolute path or a registry reference
	Setup    []string
	Fresh    bool     // ignore the cache
	Writable []string // trees that a sandbox can write: no link in one is followed to Base
	Run      func(img *Image, step string) error
	Progress func(hint.Notice)
}

// An Image is an unpacked root. It is not removed until Close, or the end of the process.
type Image struct {
	Root   string   `json:"root"`
	Env    []string `json:"env"` // the image's own, such as its PATH
	Cached bool     `json:"cached"`

	tree *tree
}

// Close lets the image be removed once it is out of date.
func (img *Image) Close() { img.tree.release() }

// Find returns the image if it is ready, and otherwise nil. It uses no network.
func Find(state store.Dir, req Request) (*Image, error) {
	src, err := openSource(state, req)
	if err != nil {
		return nil, fmt.Errorf("image %s: %w", req.Base, err)
	}
	defer src.Close()
	return cacheIn(state).find(req, src), nil
}

// Prepare returns the image, and makes it first if need be. A failure leaves the cache as it was.
func Prepare(ctx context.Context, state store.Dir, req Request) (*Image, error) {
	img, err := prepare(ctx, state, req)
	if err != nil {
		return nil, fmt.Errorf("image %s: %w", req.Base, err)
	}
	return img, nil
}

func prepare(ctx context.Context, state store.Dir, req Request) (*Image, error) {
	src, err := openSource(state, req)
	if err != nil {
		return nil, err
	}
	defer src.Close()
	c := cacheIn(state)
	if img := c.find(req, src); img != nil {
		return img, nil
	}
	b := &build{Request: req, ctx: ctx, cache: c}
	lock, err := b.lock()
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	if img := c.find(req, src); img != nil {
		return img, nil
	}
	defer c.prune()
	return b.make(src)
}

// A source is where a base comes from.
type source interface {
	// stamp is cheap, and changes whenever the content may have.
	stamp() string
	// unpack fills an empty tree, and sets its base digest and variables.
	unpack(b *build, t *tree) error
	Close() error
}

func openSource(state store.Dir, req Request) (source, error) {
	if filepath.IsAbs(req.Base) {
		return openLocal(state, req)
	}
	return openRemote(req.Base)
}

// keyOf names what the steps make of the base with that digest.
func keyOf(digest string, steps []string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %q", digest, steps))
	return hex.EncodeToString(sum[:16])
}
