package tools

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync/atomic"
	"testing"

	"asb/test/harness"
)

func TestSecondRunHasAWarmCache(t *testing.T) {
	w := world(t, "go")
	w.Write("go.mod", "module example.com/m\n")
	w.Write("m.go", "package m\n")
	w.Inside("go build -x . 2>&1").OK().Has("/compile")
	w.Inside("go build -x . 2>&1").OK().Lacks("/compile")
	if w.Exists("~/.cache") || w.Exists("~/go") {
		t.Fatal("the real home has a cache")
	}
}

func TestGlobalInstallsGoToThePrivateHome(t *testing.T) {
	w := world(t, "npm", "python3", "go")
	for _, dir := range []string{"~/.local/bin", "~/go/bin", "~/.cargo/bin"} {
		w.Write(dir+"/mine", "#!/bin/sh\n")
		onPath(w, dir)
	}
	onPath(w, "~/.local/bin")
	w.Write("package.json", `{"name": "hello", "version": "1.0.0", "bin": "hello"}`)
	w.Write("hello", "#!/bin/sh\necho hello\n")
	w.Host(`site=$(python3 -m site --user-site); mkdir -p $site && echo 'print("own package")' > $site/own.py`).OK()
	w.Inside(`npm install -g . >/dev/null && mkdir -p $(go env GOBIN) $CARGO_INSTALL_ROOT/bin &&
		echo 'print("new package")' > $(python3 -m site --user-site)/new.py && ! grep -s prefix ~/.npmrc &&
		test -z "$NPM_CONFIG_PREFIX"`).OK()
	w.Inside("hello; python3 -c 'import own, new'; go env GOBIN").
		Prints("hello\nown package\nnew package\n" + w.Path("~/.asb/tools/bin"))
	w.Host("ls ~/.local/bin; python3 -c 'import new'").Fails().Prints("mine")
}

func TestNpmMirrorIsUsedAndItsTokenIsNotReadable(t *testing.T) {
	w := world(t, "npm")
	const token = "planted-token-0123456789"
	var authorization atomic.Value
	mirror := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		authorization.Store(r.Header.Get("Authorization"))
		fmt.Fprint(
			rw,
			`{"name": "thing", "dist-tags": {"latest": "1.2.3"}, "versions": {"1.2.3": {"name": "thing", `+
				`"version": "1.2.3"}}}`,
		)
	}))
	defer mirror.Close()
	u, err := url.Parse(mirror.URL)
	harness.Must(t, err)
	w.Write(
		"~/.npmrc",
		fmt.Sprintf(
			"\ufeffregistry = http://mirror.test:%s/\r\n//mirror.test:%[1]s/:_authToken=%s\r\n"+
				"update-notifier=false\r\n",
			u.Port(),
			token,
		),
	)
	w.Write("sub/.npmrc", "registry=http://project.test:"+u.Port()+"\nfetch-retries=0\n")
	w.Write("sub/package.json", "{}")
	pins := []string{"--add-host", "mirror.test:127.0.0.1", "--add-host", "project.test:127.0.0.1"}
	w.Inside("npm view thing version; env; grep -r planted ~", pins...).Has("1.2.3").Lacks("planted")
	if got := authorization.Load(); got != "Bearer "+token {
		t.Fatalf("the mirror got %q", got)
	}
	w.Inside("cd sub && npm view thing version", pins...).Fails().Has("project.test")
}
