// Package update replaces asb's binary with a newer release. It trusts the key that was built in
// and nothing else: the key signs the manifest, and the manifest holds each archive's checksum.
package update

import (
	"context"
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"

	"golang.org/x/mod/semver"

	"asb/internal/hint"
)

const (
	schemaVersion = 1
	maxManifest   = 1 << 20
	maxRelease    = 256 << 20 // for an archive, and for the binary in it
)

// A Site is a directory of release files.
type Site struct {
	base *url.URL
	key  ed25519.PublicKey
}

// A Release is a verified manifest.
type Release struct {
	SchemaVersion int       `json:"schemaVersion"`
	Version       string    `json:"version"`
	Archives      []Archive `json:"archives"`
}

// An Archive is a .tar.gz beside the manifest.
type Archive struct {
	Platform string `json:"platform"` // such as linux-amd64
	File     string `json:"file"`
	SHA256   string `json:"sha256"`
}

// NewSite returns the site at address, whose releases are signed with the base64 Ed25519 key.
func NewSite(address, key string) (Site, error) {
	if address == "" {
		return Site{}, hint.With(errors.New("no release site is set"),
			"set update.url in your config, or update asb the way you installed it")
	}
	base, err := url.Parse(address)
	if err != nil || base.Host == "" || (base.Scheme != "https" && base.Scheme != "http") {
		return Site{}, errors.New("update.url is not an http or https URL")
	}
	public, err := base64.StdEncoding.DecodeString(key)
	if err != nil || len(public) != ed25519.PublicKeySize {
		return Site{}, hint.With(errors.New("this asb was built without a release key, so it cannot verify a release"),
			"update asb the way you installed it")
	}
	return Site{base, public}, nil
}

// Latest fetches and verifies the manifest.
func (s Site) Latest(ctx context.Context) (Release, error) {
	manifest, err := s.fetch(ctx, "manifest.json", maxManifest)
	if err != nil {
		return Release{}, err
	}
	signature, err := s.fetch(ctx, "manifest.json.sig", maxManifest)
	if err != nil {
		return Release{}, err
	}
	if !ed25519.Verify(s.key, manifest, signature) {
		return Release{}, fmt.Errorf("the manifest at %s is not signed with this asb's release key", s.base.Redacted())
	}
	return parseManifest(manifest)
}

func parseManifest(data []byte) (Release, error) {
	var r Release
	if err := json.Unmarshal(data, &r); err != nil {
		return Release{}, fmt.Errorf("manifest.json: %w", err)
	}
	if r.SchemaVersion != schemaVersion {
		return Release{}, hint.With(
			fmt.Errorf("manifest.json has format %d, and this asb reads %d", r.SchemaVersion, schemaVersion),
			"download the release by hand",
		)
	}
	if !semver.IsValid(r.Version) {
		return Release{}, fmt.Errorf("manifest.json: %q is not a version like v1.2.3", r.Version)
	}
	for _, a := range r.Archives {
		if a.File != path.Base(a.File) || path.Ext(a.File) != ".gz" {
			return Release{}, fmt.Errorf("manifest.json: %q is not the name of an archive", a.File)
		}
	}
	return r, nil
}

// NewerThan reports whether r is a later release, so that an old manifest cannot be replayed to
// downgrade. Every release is later than a build that has no version.
func (r Release) NewerThan(version string) bool { return semver.Compare(r.Version, version) > 0 }

// Archive returns the archive for a platform.
func (r Release) Archive(platform string) (Archive, error) {
	for _, a := range r.Archives {
		if a.Platform == platform {
			return a, nil
		}
	}
	return Archive{}, fmt.Errorf("release %s has no archive for %s", r.Version, platform)
}

func (s Site) fetch(ctx context.Context, name string, limit int64) ([]byte, error) {
	address := s.base.JoinPath(name)
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	// Some servers label a .tar.gz as gzip-encoded, and the checksum is of the file as stored.
	req.Header.Set("Accept-Encoding", "identity")
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("download %s: %s", address.Redacted(), resp.Status)
	}
	data, err := readUpTo(resp.Body, limit)
	if err != nil {
		return nil, fmt.Errorf("download %s: %w", address.Redacted(), err)
	}
	return data, nil
}

func readUpTo(r io.Reader, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("larger than %d MiB", limit>>20)
	}
	return data, err
}
