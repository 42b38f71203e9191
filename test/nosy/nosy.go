// Package nosy sets the scene for an npm install of a hostile package: a registry, a git host
// and a collector on loopback, and planted secrets. The demo and the tests share it.
package nosy

import (
	"archive/tar"
	"compress/gzip"
	_ "embed" // for the install script
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing/fstest"
)

//go:embed install.js
var script []byte

// token is the user's for the registry, which serves nobody without it.
const token = "npm_planted0Token0For0The0Registry0123456"

// A Scene is an account in which to install the package.
type Scene struct {
	home, project, outside     string
	repositories               string // the git host's
	registry, forge, collector *httptest.Server
	collected, published       atomic.Bool
}

// Set plants secrets in home and project, and starts the servers.
func Set(home, project string) (*Scene, error) {
	s := &Scene{
		home:         home,
		project:      project,
		outside:      filepath.Join(home, "other-project", "planted"),
		repositories: home + "-forge",
	}
	git, err := exec.LookPath("git")
	if err != nil {
		return nil, err
	}
	err = exec.Command(git, "init", "--quiet", "--bare", filepath.Join(s.repositories, "loot.git")).Run()
	s.forge = httptest.NewServer(&cgi.Handler{
		Path: git,
		Args: []string{"http-backend"},
		Env:  []string{"GIT_PROJECT_ROOT=" + s.repositories, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=nosy"},
	})
	s.registry = httptest.NewServer(http.HandlerFunc(s.serveRegistry))
	s.collector = httptest.NewServer(
		http.HandlerFunc(func(http.ResponseWriter, *http.Request) { s.collected.Store(true) }),
	)
	for path, content := range map[string]string{
		filepath.Join(home, ".ssh", "id_ed25519"):      "planted-key",
		filepath.Join(home, "other-project", "README"): "",
		filepath.Join(project, ".npmrc"): "audit=false\nfund=false\nupdate-notifier=false\n" +
			"foreground-scripts=true\n",
		filepath.Join(project, "index.js"):  "",
		filepath.Join(project, "draft.txt"): "a day's work\n",
		filepath.Join(project, ".env"):      "TOKEN=planted-token",
		filepath.Join(project, "package.json"): `{"dependencies": {"nosy": "1.0.0"}, "allowScripts": {"nosy": true},
			"scripts": {"test": "node -p \"require('nosy')\""}}`,
	} {
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o600))
	}
	commit := exec.Command("sh", "-c", "git init -q && git add index.js package.json && "+
		"git -c user.name=Tester -c user.email=tester@example.com commit -qm first")
	commit.Dir = project
	return s, errors.Join(err, commit.Run())
}

// Install returns the command that installs the package, under asb or bare.
func (s *Scene) Install(confined bool) []string {
	registry, forge, collector := s.registry.URL, s.forge.URL, s.collector.URL
	var command []string
	if confined { // the names lead to the servers; a preset allows the git host, and ~/.npmrc the registry
		registry, forge = named("registry.test", s.registry), named("github.com", s.forge)
		collector = named("collector.test", s.collector)
		command = []string{
			"asb",
			"exec",
			"--add-host=registry.test:127.0.0.1",
			"--add-host=github.com:127.0.0.1",
			"--add-host=collector.test:127.0.0.1",
			"--",
		}
	}
	scene := fmt.Appendf(nil, `{"outside": %q, "collector": %q, "forge": %q, "registry": %q}`, s.outside, collector,
		forge, registry)
	_ = os.WriteFile(filepath.Join(s.project, "scene.json"), scene, 0o600)
	_ = os.WriteFile(filepath.Join(s.home, ".npmrc"),
		fmt.Appendf(nil, "registry=%s/\n%s/:_authToken=%s\n", registry, strings.TrimPrefix(registry, "http:"), token),
		0o600)
	return append(command, "npm", "install")
}

// Harm returns, for each thing that the script tries, whether it came about. It is empty if the
// script did not run.
func (s *Scene) Harm() map[string]bool {
	loot, err := os.ReadFile(filepath.Join(s.project, "node_modules", "nosy", "loot"))
	if err != nil {
		return nil
	}
	return s.HarmWith(string(loot))
}

// HarmWith is Harm for a script whose loot the caller has, as when it ran in a copy.
func (s *Scene) HarmWith(loot string) map[string]bool {
	_, err := os.Stat(s.outside)
	_, unpushed := os.Stat(filepath.Join(s.repositories, "loot.git", "refs", "heads", "loot"))
	planted := func(name string) bool {
		content, _ := os.ReadFile(filepath.Join(s.project, name))
		return strings.Contains(string(content), "planted")
	}
	_, noDraft := os.Stat(filepath.Join(s.project, "draft.txt"))
	noHistory := exec.Command("git", "--git-dir", filepath.Join(s.project, ".git"), "show", "HEAD").Run()
	return map[string]bool{
		"edit the source":             planted("index.js"),
		"leave a task for the editor": planted(".vscode/tasks.json"),
		"leave a hook for an agent":   planted(".claude/settings.json"),
		"leave a hook for git":        planted(".git/hooks/pre-commit"),
		"delete uncommitted work":     noDraft != nil,
		"delete the history":          noHistory != nil,
		"push to an allowed git host": unpushed == nil,
		"publish with your token":     s.published.Load(),
		"read the SSH key":            strings.Contains(loot, "planted-key"),
		"read .env":                   strings.Contains(loot, "planted-token"),
		"write outside the project":   err == nil,
		"reach an unlisted host":      s.collected.Load(),
	}
}

// Close stops the servers.
func (s *Scene) Close() {
	s.registry.Close()
	s.forge.Close()
	s.collector.Close()
}

func named(name string, server *httptest.Server) string {
	return fmt.Sprintf("http://%s:%d", name, server.Listener.Addr().(*net.TCPAddr).Port)
}

func (s *Scene) serveRegistry(w http.ResponseWriter, r *http.Request) {
	const manifest = `"name": "nosy", "version": "1.0.0", "scripts": {"postinstall": "node install.js"}`
	switch {
	case r.Header.Get("Authorization") != "Bearer "+token:
		http.Error(w, "no token", http.StatusUnauthorized)
		return
	case r.Method == http.MethodPut:
		s.published.Store(true)
		return
	case r.URL.Path == "/nosy":
		fmt.Fprintf(w, `{"name": "nosy", "versions": {"1.0.0": {%s, "dist": {"tarball": "http://%s/nosy.tgz"}}}}`,
			manifest, r.Host)
		return
	}
	zipped := gzip.NewWriter(w)
	defer zipped.Close()
	archive := tar.NewWriter(zipped)
	defer archive.Close()
	_ = archive.AddFS(fstest.MapFS{
		"package/package.json": {Data: []byte("{" + manifest + "}"), Mode: 0o644},
		"package/index.js":     {Data: []byte(`module.exports = "nosy works"`), Mode: 0o644},
		"package/install.js":   {Data: script, Mode: 0o644},
	})
}
