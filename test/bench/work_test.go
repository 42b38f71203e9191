//go:build bench && linux

package bench

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"asb/test/harness"
)

const (
	packages        = 300
	directPackages  = 30
	filesPerPackage = 20
)

func TestNpm(t *testing.T) { raceNpm(t, "with an empty cache", serverURL, connectedAsb) }

func TestBrokeredInstall(t *testing.T) {
	raceNpm(t, "over TLS with uploads denied", publicURL, denyingAsb)
}

func raceNpm(t *testing.T, how, server string, asb func(...string) []string) {
	w, mux := newProject(t), serve(t)
	if server == publicURL {
		serveTLS(w, mux)
	}
	for i := range packages {
		publish(t, mux, server, i)
	}
	w.Write("package.json", `{"name": "app", "dependencies": `+dependencies(0, directPackages)+"}")
	install := []string{
		"npm",
		"install",
		"--registry",
		server + "/npm/",
		"--cache",
		"cache",
		"--no-audit",
		"--no-fund",
		"--no-update-notifier",
	}
	reset := func() { setAside(w, "node_modules", "cache", "package-lock.json") }
	ms := race("npm install of 300 packages, "+how, "ms", 3,
		timed(w, "asb", asb(install...)...).after(reset),
		timed(w, "no sandbox", install...).after(reset))
	if installed, _ := filepath.Glob(w.Path("node_modules/p*")); len(installed) != packages {
		t.Fatalf("%d packages were installed", len(installed))
	}
	atMost("asb / no sandbox", ms["asb"]/ms["no sandbox"], 1.10)
}

func dependencies(from, to int) string {
	var names []string
	for i := from; i < min(to, packages); i++ {
		names = append(names, fmt.Sprintf(`"p%d": "^1.0.0"`, i))
	}
	return "{" + strings.Join(names, ", ") + "}"
}

// publish serves package i, which depends on three more until there are enough.
func publish(t *testing.T, mux *http.ServeMux, server string, i int) {
	fields := fmt.Sprintf(`"name": "p%d", "version": "1.0.0", "dependencies": %s`, i,
		dependencies(directPackages+3*i, directPackages+3*i+3))
	archive := tarball(t, "{"+fields+"}", rand.New(rand.NewPCG(uint64(i), 0)))
	sum, path := sha512.Sum512(archive), fmt.Sprintf("/npm/p%d/-/p%[1]d-1.0.0.tgz", i)
	mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(archive) })
	mux.HandleFunc(fmt.Sprintf("/npm/p%d", i), func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(
			w,
			`{"name": "p%d", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": {%s, "dist": {"tarball": %q, `+
				`"integrity": "sha512-%s"}}}}`,
			i,
			fields,
			server+path,
			base64.StdEncoding.EncodeToString(sum[:]),
		)
	})
}

func tarball(t *testing.T, manifest string, random *rand.Rand) []byte {
	var out bytes.Buffer
	zip := gzip.NewWriter(&out)
	archive := tar.NewWriter(zip)
	add := func(name, content string) {
		harness.Must(t,
			archive.WriteHeader(&tar.Header{Name: "package/" + name, Mode: 0o644, Size: int64(len(content))}))
		fmt.Fprint(archive, content)
	}
	add("package.json", manifest)
	for file := range filesPerPackage - 1 {
		var code strings.Builder
		for code.Len() < 5000 {
			fmt.Fprintf(&code, "exports.f%d = function (a) { return a + %d }\n", random.IntN(1e6), random.Int64())
		}
		add(fmt.Sprintf("lib/file%d.js", file), code.String())
	}
	archive.Close()
	zip.Close()
	return out.Bytes()
}

func TestGo(t *testing.T) {
	w := newProject(t)
	w.Write("go.mod", "module app\n")
	w.Write("main.go", "package main\n\nimport \"encoding/json\"\n\nfunc main() { json.Marshal(1) }\n")
	// Both write to the same file system, which the sandbox's /tmp is not.
	build := []string{
		"env",
		"GOCACHE=" + w.Path("cache"),
		"GOTMPDIR=" + w.Project,
		"GOFLAGS=",
		"GOTOOLCHAIN=local",
		"go",
		"build",
	}
	reset := func() { setAside(w, "cache", "app") }
	ms := race("go build with an empty cache", "ms", 2,
		timed(w, "asb", underAsb(build...)...).after(reset),
		timed(w, "no sandbox", build...).after(reset))
	atMost("asb / no sandbox", ms["asb"]/ms["no sandbox"], 1.03)
}

// setAside deletes nothing, because some file systems are slow to create files for a while after that.
func setAside(w *harness.World, names ...string) {
	dir, err := os.MkdirTemp(w.Root, "old")
	harness.Must(w.T, err)
	for _, name := range names {
		if w.Exists(name) {
			harness.Must(w.T, os.Rename(w.Path(name), filepath.Join(dir, filepath.Base(name))))
		}
	}
}

// TestLarge comes last, for the same reason.
func TestLarge(t *testing.T) {
	small, large := newProject(t), newProject(t)
	for dir := range 5000 {
		path := large.Path(fmt.Sprintf("packages/p%d/src/d%d", dir/50, dir%50))
		harness.Must(t, os.MkdirAll(path, 0o755))
		for file := range 100 {
			harness.Must(t, os.WriteFile(filepath.Join(path, fmt.Sprintf("file%d.js", file)), nil, 0o644))
		}
	}
	large.Host("git add . && git commit -qm more && sync -f .").OK()
	ms := race("Running true with 500,000 tracked files in 5,000 directories", "ms", 30,
		timed(small, "small project", underAsb("true")...),
		timed(large, "large project", underAsb("true")...))
	atMost("large / small", ms["large project"]/ms["small project"], 1.25)
}
