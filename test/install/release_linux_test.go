//go:build dist

package install

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"asb/test/harness"
)

func newWorld(t *testing.T) *harness.World {
	w := harness.New(t)
	w.Env = append(w.Env, "DIST="+distDir(), "ARCH="+runtime.GOARCH)
	return w
}

func serve(t *testing.T, dir string) *httptest.Server {
	server := httptest.NewServer(http.FileServer(http.Dir(dir)))
	t.Cleanup(server.Close)
	return server
}

// npmInstall has the asb in dir fetch a package through the guardian and run its install script.
func npmInstall(w *harness.World, dir string) {
	w.T.Helper()
	w.Write("~/site/package/package.json", `{"name": "dep", "version": "1.0.0"}`)
	w.Host("cd ~/site && tar -czf dep.tgz package").OK()
	port := serve(w.T.(*testing.T), w.Path("~/site")).Listener.Addr().(*net.TCPAddr).Port
	w.Write("~/.config/asb/config.yaml", "network: {allow: [packages.test], hosts: {packages.test: 127.0.0.1}}\n")
	w.Write(".npmrc", "audit=false\nupdate-notifier=false\n")
	w.Write("package.json", fmt.Sprintf(`{"dependencies": {"dep": "http://packages.test:%d/dep.tgz"},
		"scripts": {"postinstall": "test -n \"$ASB_SANDBOX\" && test ! -e ~/site"}}`, port))
	w.Host(`PATH=` + dir + `:$PATH; test "$(command -v asb)" = ` + dir + `/asb && asb exec -- npm install`).OK()
	w.Read("node_modules/dep/package.json")
}

func TestDeb(t *testing.T) {
	const dpkg = "dpkg --root=$HOME/root --log=/dev/null --force-not-root --force-script-chrootless "
	w := newWorld(t)
	w.Write("~/root/var/lib/dpkg/status", "")
	w.Host(dpkg + "--install $DIST/asb_2.0.0_$ARCH.deb").OK()
	npmInstall(w, w.Path("~/root/usr/bin"))
	w.Host("zcat ~/root/usr/share/man/man1/asb-exec.1.gz").OK().Has("no-network")
	w.Host("bash -n ~/root/usr/share/bash-completion/completions/asb").OK()
	w.Host("cat ~/root/usr/share/doc/asb/THIRD_PARTY_LICENSES").
		OK().
		Has("LESSER GENERAL", "opencontainers/runc", "gvisor").
		Lacks("md2man")

	const profile = "~/root/etc/apparmor.d/usr.bin.asb"
	w.Host("test -L " + profile).Fails()
	w.Write("~/root/etc/apparmor.d/abi/4.0", "")
	w.Host(dpkg + "--install $DIST/asb_2.0.0_$ARCH.deb && cat ~/root$(readlink " + profile + ")").OK().Has("userns,")
	w.Host(dpkg + "--remove asb && test ! -L " + profile).OK()
}

func TestNpmPackage(t *testing.T) {
	w := newWorld(t)
	w.Host("npm install --global --offline --ignore-scripts --prefix ~/npm $DIST/asb-2.0.0.tgz").OK()
	npmInstall(w, w.Path("~/npm/bin"))
	w.Host("~/npm/bin/asb exec -- sh -c 'exit 7'").Exits(7)
}

func TestArchive(t *testing.T) {
	w := newWorld(t)
	w.Host("cd $DIST && sha256sum --check SHA256SUMS && tar -C ~ -xzf asb-v2.0.0-linux-$ARCH.tar.gz").OK()
	npmInstall(w, w.Path("~/asb-v2.0.0-linux-"+runtime.GOARCH))
}

func TestFreshClone(t *testing.T) { npmInstall(newWorld(t), filepath.Join(distDir(), "from-clone")) }

func TestUpdate(t *testing.T) {
	w := newWorld(t)
	w.Host("mkdir ~/bin ~/site && cp $DIST/older/asb ~/bin && ln -s bin/asb ~/asb && cp $DIST/manifest.* ~/site").OK()
	w.Write("~/.config/asb/config.yaml", "update: {url: '"+serve(t, w.Path("~/site")).URL+"'}\n")
	w.Host("~/asb update --dry-run").OK().Prints("v2.0.0 is available; this is v1.0.0")
	w.Host("~/asb update").Exits(125).Has("asb update --yes")
	w.Host("~/asb update --yes").Exits(125).Has("404", "is unchanged")
	w.Host("~/asb version").OK().Has("v1.0.0")

	w.Host("cp $DIST/*.tar.gz ~/site && ~/asb update --yes").OK().Prints("updated from v1.0.0 to v2.0.0")
	w.Host("test -L ~/asb && ~/asb update && ~/asb exec -- true").OK().Prints("v2.0.0 is up to date")
	w.Write("~/site/manifest.json", strings.Replace(w.Read("~/site/manifest.json"), `"v2.0.0"`, `"v3.0.0"`, 1))
	w.Host("~/asb update --yes").Exits(125).Has("not signed")
}
