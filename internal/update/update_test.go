package update

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

func key(seed byte) ed25519.PrivateKey {
	return ed25519.NewKeyFromSeed(bytes.Repeat([]byte{seed}, ed25519.SeedSize))
}

func publicKey() string {
	return base64.StdEncoding.EncodeToString(key(1).Public().(ed25519.PublicKey))
}

func archiveOf(t *testing.T, name string) []byte {
	var buf bytes.Buffer
	zipped := gzip.NewWriter(&buf)
	w := tar.NewWriter(zipped)
	files := fstest.MapFS{name: {Data: []byte("new")}, "asb-v2/a/asb": {Data: []byte("a completion script")}}
	if err := errors.Join(w.AddFS(files), w.Close(), zipped.Close()); err != nil {
		t.Fatal(err)
	}
	return buf.Bytes()
}

func manifestOf(archive []byte) string {
	return fmt.Sprintf(`{"schemaVersion": 1, "version": "v2.0.0",
		"archives": [{"platform": "linux-amd64", "file": "a.tar.gz", "sha256": "%x"}]}`, sha256.Sum256(archive))
}

func signed(manifest string, archive []byte) fstest.MapFS {
	return fstest.MapFS{
		"manifest.json":     {Data: []byte(manifest)},
		"manifest.json.sig": {Data: ed25519.Sign(key(1), []byte(manifest))},
		"a.tar.gz":          {Data: archive},
	}
}

func updateFrom(t *testing.T, handler http.Handler, file string) error {
	server := httptest.NewServer(handler)
	defer server.Close()
	site, err := NewSite(server.URL+"/", publicKey())
	if err != nil {
		return err
	}
	release, err := site.Latest(t.Context())
	if err != nil {
		return err
	}
	archive, err := release.Archive("linux-amd64")
	if err != nil {
		return err
	}
	return site.Install(t.Context(), archive, file)
}

func TestInstall(t *testing.T) {
	good, empty := archiveOf(t, "asb-v2/asb"), archiveOf(t, "asb-v2/other")
	manifest := manifestOf(good)
	with := func(name string, data []byte) http.Handler {
		files := signed(manifest, good)
		if files[name] = (&fstest.MapFile{Data: data}); data == nil {
			delete(files, name)
		}
		return http.FileServerFS(files)
	}
	edited := func(old, replacement string) http.Handler {
		return http.FileServerFS(signed(strings.Replace(manifest, old, replacement, 1), good))
	}
	cut := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/a.tar.gz" {
			with("", nil).ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Length", fmt.Sprint(len(good)))
		_, _ = w.Write(good[:10])
	})
	for name, c := range map[string]struct {
		site http.Handler
		want string
	}{
		"good":            {with("", nil), ""},
		"no signature":    {with("manifest.json.sig", nil), "404"},
		"another key":     {with("manifest.json.sig", ed25519.Sign(key(2), []byte(manifest))), "not signed"},
		"edited manifest": {with("manifest.json", []byte(manifest+" ")), "not signed"},
		"huge manifest":   {with("manifest.json", make([]byte, 2<<20)), "larger than 1 MiB"},
		"swapped archive": {with("a.tar.gz", empty), "checksum"},
		"cut download":    {cut, "unexpected EOF"},
		"no binary":       {http.FileServerFS(signed(manifestOf(empty), empty)), "no asb"},
		"other platform":  {edited("amd64", "arm64"), "no archive for linux-amd64"},
		"later format":    {edited(": 1,", ": 2,"), "format 2"},
		"bad version":     {edited("v2.0.0", "two"), "not a version"},
		"path as a name":  {edited("a.tar.gz", "../a.tar.gz"), "not the name"},
	} {
		t.Run(name, func(t *testing.T) {
			file := filepath.Join(t.TempDir(), "asb")
			if err := os.WriteFile(file, []byte("old"), 0o700); err != nil {
				t.Fatal(err)
			}
			err, content := updateFrom(t, c.site, file), "old"
			if c.want == "" {
				content = "new"
			}
			if (err == nil) != (c.want == "") || !strings.Contains(fmt.Sprint(err), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
			got, _ := os.ReadFile(file)
			info, _ := os.Stat(file)
			entries, _ := os.ReadDir(filepath.Dir(file))
			if string(got) != content || info.Mode() != 0o700 || len(entries) != 1 {
				t.Errorf("left %q, mode %v, among %v", got, info.Mode(), entries)
			}
		})
	}
}

func TestNewerThan(t *testing.T) {
	for version, want := range map[string]bool{
		"v1.9.0": true, "v1.10.0-rc1": true, "dev": true, "v1.10.0": false, "v2.0.0": false,
	} {
		if got := (Release{Version: "v1.10.0"}).NewerThan(version); got != want {
			t.Errorf("v1.10.0 newer than %s: %v", version, got)
		}
	}
}

func TestRefusals(t *testing.T) {
	site := func(address, key string) error { _, err := NewSite(address, key); return err }
	for want, err := range map[string]error{
		"no release site":       site("", publicKey()),
		"not an http":           site("example.com/asb", publicKey()),
		"without a release key": site("https://example.com/asb", ""),
		"belongs to npm":        Replaceable("/opt/lib/node_modules/asb/bin/asb"),
		"package manager":       Replaceable("/usr/bin/asb"),
		"<nil>":                 Replaceable(filepath.Join(t.TempDir(), "asb")),
	} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzParseManifest(f *testing.F) {
	f.Add(manifestOf(nil))
	f.Fuzz(func(t *testing.T, manifest string) {
		release, _ := parseManifest([]byte(manifest))
		for _, a := range release.Archives {
			if path.Dir(path.Join("/site", a.File)) != "/site" {
				t.Errorf("%q leaves the site", a.File)
			}
		}
	})
}
