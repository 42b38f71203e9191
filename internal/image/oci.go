package image

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
)

const (
	maxDocument = 4 << 20
	maxNesting  = 4 // of indexes
)

// A descriptor names a blob.
type descriptor struct {
	Digest   string    `json:"digest"`
	Size     int64     `json:"size"`
	Platform *platform `json:"platform"`

	file string // in the place of Digest, in docker save's format
}

type platform struct {
	OS           string `json:"os"`
	Architecture string `json:"architecture"`
}

func (p platform) String() string { return p.OS + "/" + p.Architecture }

func (p platform) runsHere() bool {
	return cmp.Or(p.OS, "linux") == "linux" && cmp.Or(p.Architecture, runtime.GOARCH) == runtime.GOARCH
}

// A manifest is an image's, or an index of others.
type manifest struct {
	Manifests []descriptor `json:"manifests"`
	Config    descriptor   `json:"config"`
	Layers    []descriptor `json:"layers"`
}

type imageConfig struct {
	platform
	Config struct{ Env []string } `json:"config"`
}

// An opener finds blobs, and does not check them.
type opener func(descriptor) (io.ReadCloser, error)

// read passes a blob to use, and fails if its digest is wrong.
func (open opener) read(d descriptor, use func(io.Reader) error) error {
	want, ok := strings.CutPrefix(d.Digest, "sha256:")
	if d.file == "" && (!ok || !isDigest(want)) {
		return fmt.Errorf("%q is not a SHA-256 digest", d.Digest)
	}
	blob, err := open(d)
	if err != nil {
		return err
	}
	defer blob.Close()
	sum := sha256.New()
	if err := use(io.TeeReader(blob, sum)); err != nil {
		return err
	}
	if d.file == "" && hex.EncodeToString(sum.Sum(nil)) != want {
		return fmt.Errorf("%s does not match its digest", d.Digest)
	}
	return nil
}

func isDigest(s string) bool { return len(s) == 2*sha256.Size && only(s, "0123456789abcdef") }

func only(s, allowed string) bool { return s != "" && strings.Trim(s, allowed) == "" }

func readJSON[T any](open opener, d descriptor) (value T, err error) {
	err = open.read(d, func(r io.Reader) error {
		data, err := io.ReadAll(io.LimitReader(r, maxDocument+1))
		if len(data) > maxDocument {
			return fmt.Errorf("a manifest of more than %d MiB", maxDocument>>20)
		}
		return cmp.Or(err, json.Unmarshal(data, &value))
	})
	return value, err
}

// choose follows indexes to the one image that runs on this machine.
func choose(m manifest, manifests opener) (manifest, error) {
	for depth := 0; len(m.Manifests) > 0; depth++ {
		if depth == maxNesting {
			return m, errors.New("its indexes nest too deeply")
		}
		d, err := pick(m.Manifests)
		if err != nil {
			return m, err
		}
		if m, err = readJSON[manifest](manifests, d); err != nil {
			return m, err
		}
	}
	if len(m.Layers) == 0 {
		return m, errors.New("its manifest has no layers")
	}
	return m, nil
}

func pick(choices []descriptor) (descriptor, error) {
	var others []string
	for _, d := range choices {
		switch {
		case d.Platform == nil && d.Digest != choices[len(choices)-1].Digest:
			return d, errSeveral
		case d.Platform == nil || d.Platform.runsHere():
			return d, nil
		}
		others = append(others, d.Platform.String())
	}
	return descriptor{}, wrongPlatform(strings.Join(others, ", "))
}

var errSeveral = errors.New("it holds several images, and must hold one")

func wrongPlatform(found string) error {
	return fmt.Errorf("it is made for %s, not linux/%s", found, runtime.GOARCH)
}

// unpackLayers fills t with an image.
func unpackLayers(b *build, t *tree, m manifest, blobs opener) error {
	config, err := readJSON[imageConfig](blobs, m.Config)
	if err != nil {
		return err
	}
	if !config.runsHere() {
		return wrongPlatform(config.String())
	}
	t.Env = config.Config.Env
	_, err = fill(b.ctx, t.root(), func(u *unpacker) error {
		for i, layer := range m.Layers {
			b.sayf("layer %d/%d%s", i+1, len(m.Layers), sizeOf(layer))
			u.layer = map[string]bool{}
			if err := blobs.read(layer, u.untar); err != nil {
				return fmt.Errorf("layer %d: %w", i+1, err)
			}
		}
		return nil
	})
	return err
}

func sizeOf(d descriptor) string {
	if d.Size == 0 {
		return ""
	}
	return fmt.Sprintf(" (%.1f MB)", float64(d.Size)/1e6)
}
