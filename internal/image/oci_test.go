package image

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	client "github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

func imageOf(t *testing.T, arch string, layers ...[]string) v1.Image {
	img, err := mutate.ConfigFile(empty.Image,
		&v1.ConfigFile{OS: "linux", Architecture: arch, Config: v1.Config{Env: []string{"A=b"}}})
	check(t, err)
	for _, entries := range layers {
		layer, err := tarball.LayerFromOpener(
			func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(archiveOf(entries...))), nil },
		)
		check(t, err)
		img, err = mutate.AppendLayers(img, layer)
		check(t, err)
	}
	return img
}

const layered = "kept=2 opaque/new=2 opaque/sub/new=2 same=2 was-dir=2"

func layeredImage(t *testing.T) v1.Image {
	return imageOf(
		t,
		runtime.GOARCH,
		[]string{"kept=1", "gone/file=1", "opaque/old=1", "opaque/sub/old=1", "was-dir/file=1"},
		[]string{
			"kept=2",
			".wh.gone=",
			"opaque/sub/new=2",
			"opaque/.wh..wh..opq=",
			"opaque/new=2",
			"was-dir=2",
			"same=2",
			".wh.same=",
		},
	)
}

func indexOf(t *testing.T, images ...v1.Image) (index v1.ImageIndex) {
	index = empty.Index
	for _, img := range images {
		config, err := img.ConfigFile()
		check(t, err)
		index = mutate.AppendManifests(index,
			mutate.IndexAddendum{Add: img, Descriptor: v1.Descriptor{Platform: config.Platform()}})
	}
	return index
}

func TestSavedImages(t *testing.T) {
	s := newShop(t)
	docker, oci := filepath.Join(s.dir, "docker.tar"), filepath.Join(s.dir, "oci")
	check(t, tarball.WriteToFile(docker, name.MustParseReference("example.com/app"), layeredImage(t)))
	_, err := layout.Write(oci, indexOf(t, imageOf(t, "s390x", []string{"f=1"}), layeredImage(t)))
	check(t, err)
	var entries []string
	check(t, filepath.WalkDir(oci, func(path string, _ os.DirEntry, err error) error {
		if data, err := os.ReadFile(path); err == nil {
			entries = append(entries, strings.TrimPrefix(path, oci)+"="+string(data))
		}
		return err
	}))
	for _, base := range []string{docker, oci, s.write("oci.tgz", gzipped(archiveOf(entries...)))} {
		if img := s.expect(Request{Base: base}, layered); !slices.Equal(img.Env, []string{"A=b"}) {
			t.Errorf("%s has the variables %q", base, img.Env)
		}
	}
	check(t,
		tarball.WriteToFile(docker, name.MustParseReference("example.com/app"), imageOf(t, "s390x", []string{"f=1"})))
	s.refuse(Request{Base: docker}, "made for linux/s390x")
	s.expect(Request{Base: s.write("site.tar", archiveOf("manifest.json={}"))}, "manifest.json={}")
}

// serveRegistry returns a reference whose pulls pass through front, and a way to push to it.
func serveRegistry(
	t *testing.T,
	front func(w http.ResponseWriter, r *http.Request, next http.Handler),
) (string, func(client.Taggable)) {
	next := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	back := httptest.NewServer(next)
	public := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { front(w, r, next) }))
	t.Cleanup(back.Close)
	t.Cleanup(public.Close)
	t.Setenv("REGISTRY_AUTH_FILE", "")
	t.Setenv("XDG_RUNTIME_DIR", "")
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	return public.Listener.Addr().String() + "/team/app:v1", func(what client.Taggable) {
		ref, err := name.ParseReference(back.Listener.Addr().String() + "/team/app:v1")
		check(t, err)
		check(t, client.Push(ref, what))
	}
}

func TestRegistryIsAskedAgainOnlyByARebuild(t *testing.T) {
	s := newShop(t)
	var blobs atomic.Int32
	base, push := serveRegistry(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.Contains(r.URL.Path, "/blobs/") {
			blobs.Add(1)
		}
		next.ServeHTTP(w, r)
	})
	s.refuse(Request{Base: base}, "404")
	index := indexOf(t, imageOf(t, "s390x", []string{"f=1"}), layeredImage(t))
	push(index)
	s.expect(Request{Base: base}, layered)
	digest, err := index.Digest()
	check(t, err)
	blobs.Store(0)
	if s.expect(Request{Base: base + "@" + digest.String()}, layered); blobs.Load() != 0 {
		t.Error("the same image was pulled again under another name")
	}
	push(imageOf(t, runtime.GOARCH, []string{"f=2"}))
	s.expect(Request{Base: base}, layered)
	s.expect(Request{Base: base, Fresh: true}, "f=2")
	s.expect(Request{Base: base}, "f=2")
	push(indexOf(t, imageOf(t, "s390x", []string{"f=1"})))
	s.refuse(Request{Base: base, Fresh: true}, "made for linux/s390x")
	s.expect(Request{Base: base}, "f=2")
}

func TestASwappedLayerIsRefused(t *testing.T) {
	img := imageOf(t, runtime.GOARCH, []string{"f=1"})
	m, err := img.Manifest()
	check(t, err)
	base, push := serveRegistry(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.HasSuffix(r.URL.Path, m.Layers[0].Digest.Hex) {
			_, _ = w.Write(gzipped(archiveOf("f=2")))
			return
		}
		next.ServeHTTP(w, r)
	})
	push(img)
	newShop(t).refuse(Request{Base: base}, "does not match its digest")
}

func TestTokenLoginStaysWithTheRegistry(t *testing.T) {
	s := newShop(t)
	base, push := serveRegistry(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		user, password, _ := r.BasicAuth()
		switch {
		case r.URL.Path == "/token" && user+":"+password == "me:secret" &&
			r.FormValue("scope") == "repository:team/app:pull":
			fmt.Fprint(w, `{"token": "granted"}`)
		case r.Header.Get("Authorization") != "Bearer granted":
			w.Header().
				Set("WWW-Authenticate", `Bearer realm="http://`+r.Host+`/token",service="test",scope="a:pull,push"`)
			w.WriteHeader(http.StatusUnauthorized)
		case strings.Contains(r.URL.Path, "/blobs/"):
			storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.Header.Get("Authorization") != "" {
					t.Error("the token reached another server")
				}
				next.ServeHTTP(w, r)
			}))
			t.Cleanup(storage.Close)
			http.Redirect(w, r, storage.URL+r.URL.Path, http.StatusTemporaryRedirect)
		default:
			next.ServeHTTP(w, r)
		}
	})
	push(layeredImage(t))
	s.refuse(Request{Base: base}, "401")
	host, _, _ := strings.Cut(base, "/")
	s.write("config.json",
		fmt.Appendf(nil, `{"auths": {%q: {"auth": %q}}}`, host, base64.StdEncoding.EncodeToString([]byte("me:secret"))))
	t.Setenv("DOCKER_CONFIG", s.dir)
	s.expect(Request{Base: base}, layered)
}

func TestReferences(t *testing.T) {
	for text, want := range map[string]string{
		"debian":                    "https://registry-1.docker.io/v2/library/debian/manifests/latest",
		"index.docker.io/debian:12": "https://registry-1.docker.io/v2/library/debian/manifests/12",
		"team/app:V1.0":             "https://registry-1.docker.io/v2/team/app/manifests/V1.0",
		"example.com:5000/a/b/c":    "https://example.com:5000/v2/a/b/c/manifests/latest",
		"localhost/app":             "http://localhost/v2/app/manifests/latest",
		"[::1]:5000/app":            "http://[::1]:5000/v2/app/manifests/latest",
		"Debian":                    "", "a b": "", "app:": "", "example.com/../x": "", "app@sha256:12": "",
		"app:..": "", "./root": "",
	} {
		got := ""
		if ref, err := parseReference(text); err == nil {
			got = ref.url("manifests", ref.tag).String()
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestARegistryCannotSendUsOffTLS(t *testing.T) {
	secure, plain := reference{host: "example.com"}.url("", ""), reference{host: "localhost"}.url("", "")
	check(t, checkOnward(plain, secure))
	wantError(t, checkOnward(secure, plain), "without TLS")
}

func FuzzRegistryText(f *testing.F) {
	f.Add("example.com:5000/team/app:v1@sha256:" + strings.Repeat("0", 64))
	f.Add(`Bearer realm="https://example.com/token",service="a"`)
	f.Add(`{"manifests": [{"digest": "sha256:../x"}, {"platform": {}}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		parseChallenge(text)
		if ref, err := parseReference(text); err == nil {
			if u := ref.url("manifests", ref.tag); filepath.Clean(u.Path) != u.Path || u.EscapedPath() != u.Path {
				t.Fatalf("%q leads to %s", text, u)
			}
		}
		var m manifest
		if json.Unmarshal([]byte(text), &m) == nil {
			_, _ = choose(m, func(d descriptor) (io.ReadCloser, error) {
				if strings.Contains(d.Digest, "/") {
					t.Fatalf("opened %q", d.Digest)
				}
				return io.NopCloser(strings.NewReader(text)), nil
			})
		}
	})
}
