package secrets

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"

	"asb/test/harness"
	"asb/test/network/fixture"
)

// A forge is a site under the names of a preset's hosts, which lead to loopback. It takes anything.
// Inside, $HUB is its URL as a git host, $PLAIN the same without TLS, and $STORE as a storage host.
type forge struct {
	*site
	plain string
}

func newForge(t *testing.T) *forge {
	harness.Need(t, "curl")
	s := &site{World: harness.New(t), ServeMux: http.NewServeMux()}
	certificate, authority := fixture.Certificate(t, "github.com", "storage.googleapis.com", "api.test")
	s.Write("~/company.pem", authority)
	s.port = fixture.HTTP(t, ":0", s, certificate)
	s.Env = append(s.Env, "TOKEN="+token, "NODE_EXTRA_CA_CERTS="+s.Path("~/company.pem"))
	s.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, "took %s\n", body)
	})
	f := &forge{s, fixture.HTTP(t, ":0", s)}
	f.configure("", "")
	return f
}

func (f *forge) configure(network, more string) {
	fixture.Configure(f.World, `
env: {set: {HUB: "https://github.com:%s", STORE: "https://storage.googleapis.com:%[1]s",
  API: "https://api.test:%[1]s", PLAIN: "http://github.com:%s"}}
network: {hosts: {github.com: 127.0.0.1, storage.googleapis.com: 127.0.0.1, api.test: 127.0.0.1}, %s}
%s`, f.port, f.plain, network, more)
}

// statuses runs curl with each line of arguments, and checks that all get that status. Nothing
// that is refused may have arrived.
func (f *forge) statuses(want, lines string, flags ...string) harness.Result {
	f.T.Helper()
	var script, expected strings.Builder
	for line := range strings.Lines(strings.TrimSpace(lines)) {
		fmt.Fprintf(&script, "curl -s -o /dev/null -w '%%{http_code} ' %s\n", strings.TrimSpace(line))
		expected.WriteString(want + " ")
	}
	f.requests()
	result := f.Inside(script.String(), flags...).Prints(strings.TrimSpace(expected.String()))
	if want == "403" && len(f.requests()) > 0 {
		f.T.Error("a request arrived")
	}
	return result
}

const (
	asGit  = "-H 'Content-Type: application/x-git-upload-pack-request' "
	writes = `
		--http1.1 -d x $HUB/a
		--http2 -d x $HUB/a
		-d x $PLAIN/a
		-X PUT $HUB/a
		-X DELETE $HUB/a
		--http1.1 -X GET -d x $HUB/a
		--http1.1 -X GET -H 'Transfer-Encoding: chunked' -d x $HUB/a
		--http2 -X GET -T - $HUB/a </etc/hosts
		-H 'X-HTTP-Method-Override: PUT' $HUB/a
		$HUB/a?_method=PUT
		--http1.1 -H 'Connection: Upgrade' -H 'Upgrade: websocket' $HUB/a
		-d 0000 $HUB/a.git/git-receive-pack
		-d content=x $HUB/api/files/git-upload-pack
		` + asGit + `-d '{"content": "x"}' $HUB/api/files/git-upload-pack
		` + asGit + `-d 0000 $HUB/api/files/git-upload-pack?content=x
		-d '{"operation": "upload"}' $HUB/a.git/info/lfs/objects/batch
		-d '{"content": "x"}' $HUB/api/contents/-/npm/v1/security/audits`
	reads = `
		--http1.1 $HUB/a
		--http2 $HUB/a
		--http2 -X GET -T - $HUB/a </dev/null
		--http2 $PLAIN/a
		-I $HUB/a
		` + asGit + `-d 0000 $HUB/a.git/git-upload-pack
		-d '{"operation": "download", "objects": []}' $HUB/a.git/info/lfs/objects/batch
		-d '{}' $HUB/-/npm/v1/security/advisories/bulk`
)

func TestDeniedUploadsLetOnlyReadsThrough(t *testing.T) {
	f := newForge(t)
	for _, mode := range []string{"mode: transparent", "mode: proxy"} {
		f.configure(mode, "")
		f.statuses("403", writes, "--uploads", "deny").Has("uploads are denied", "--uploads allow")
		f.statuses("200", reads, "--uploads", "deny").Silent()
		f.statuses("403", writes).Has("uploads need your yes", "--uploads allow")
		f.statuses("200", reads).Silent()
		f.statuses("200", writes, "--uploads", "allow")
	}
	f.statuses("403", "--http1.1 -X CONNECT $HUB/", "--uploads", "deny")
	f.statuses("200", writes, "--uploads", "deny", "--allow", "github.com")
	f.Inside(`curl -s -d x $HUB/a
		curl -s -d '{"operation": "upload", "Operation": "download", "content": "x"}' $HUB/a/info/lfs/objects/batch`,
		"--uploads", "deny").
		Has("POST /a: uploads are denied", `took {"operation":"download","objects":null}`)
	f.Asb("logs", "--blocked").OK().Has("PUT /a: uploads are denied")
}

func TestAnInstallFetchesWithGitButCannotPush(t *testing.T) {
	harness.Need(t, "git")
	f := newForge(t)
	f.Handle("/repo.git/", fixture.Git(f.World))
	// So many tags make git compress its request.
	f.Host(`cd ../../repo.git && for i in $(seq 40); do
		git -c user.name=A -c user.email=a@example.com tag -m $i t$i; done`).
		OK()
	f.Write("npm", `#!/bin/sh
		set -e; cd "$(mktemp -d)"; git -c protocol.version=0 clone -q $HUB/repo.git old
		git clone -q $HUB/repo.git new; cd new; cat README
		git -c user.name=A -c user.email=a@example.com commit -q --allow-empty -m "$1"; git push -q`)
	f.Asb("exec", "--", "./npm", "install").Fails().Has("hello", "403", "git-receive-pack: uploads are denied")
	f.Host("git -C ../../repo.git log -1 --format=%s").Prints("first")
	f.Asb("exec", "--", "./npm", "publish").OK()
	f.Host("git -C ../../repo.git log -1 --format=%s").Prints("publish")
	f.Asb("exec", "--dry-run", "--", "./npm", "ci").OK().Has("the command is an install")
	f.Asb("why", "github.com").OK().Has("denied during a package manager's install")
}

func TestOwnUploadsNeedASecretAndNothingElse(t *testing.T) {
	f := newForge(t)
	f.configure("uploads: own", "secrets: [{env: TOKEN, hosts: [github.com]}]")
	const own = `-d x -H "Authorization: token $TOKEN" `
	f.statuses("200", own+"$HUB/a\n"+`-d x -u "me:$TOKEN" $HUB/a
		-d x -u "$TOKEN:x-oauth-basic" $HUB/a
		-d x -H "Private-Token: $TOKEN" $HUB/a`)
	if !f.sawToken() {
		t.Error("the secret did not arrive")
	}
	f.statuses("403", `-d x $HUB/a
		-d x -H "Authorization: token theirs" $HUB/a
		-d x -H "Authorization: token theirs" -A "$TOKEN" $HUB/a
		-d x -u "ghp_theirs_theirs_theirs_theirs_theirs_00:$TOKEN" $HUB/a
		-d x -u "$TOKEN:theirs" $HUB/a
		`+own+`-H "Private-Token: theirs" $HUB/a
		`+own+`-b session=theirs $HUB/a
		`+own+`--http1.1 -H "Connection: Authorization" $HUB/a
		`+own+`$HUB/a?access_token=theirs`)
}

func TestOtherProtocolsCountAsUploads(t *testing.T) {
	harness.Need(t, "python3", "ssh-agent")
	f := newForge(t)
	greets := func(greeting string) string {
		port := fixture.TCP(t, "127.0.0.1:0",
			func(c *net.TCPConn) { fmt.Fprintln(c, greeting); _, _ = io.Copy(io.Discard, c) })
		return `python3 -c 'import socket; print(socket.create_connection(("github.com", ` + port + `)).recv(99))'`
	}
	ssh, other := greets("SSH-2.0-hello"), greets("220 hello")
	f.Write("both", "#!/bin/sh\n"+ssh+"\n"+other)
	f.Inside("./both", "--uploads", "allow").OK().Has("SSH-2.0-hello", "220 hello")
	f.Inside("./both", "--uploads", "deny").Has("this is not HTTP").Lacks("hello")
	f.Host("ssh-agent asb exec --ssh-agent --uploads deny -- ./both").Has("SSH-2.0-hello").Lacks("220 hello")
}

func TestALimitedHostCannotBeNamedOnAnotherConnection(t *testing.T) {
	f := newForge(t)
	script := "curl -s --connect-to github.com::api.test: -d x $HUB/a"
	f.Inside(script, "--allow", "api.test", "--uploads", "allow").OK().Prints("took x")
	f.Inside(script, "--allow", "api.test", "--uploads", "deny").Fails().Has("a connection of its own")
}

func TestOnlyThePresetsBucketsAreOpenOnAStorageHost(t *testing.T) {
	f := newForge(t)
	const others = `$STORE/theirs/a
		$STORE/proxy-golang-org-prod-2/a
		--path-as-is $STORE/proxy-golang-org-prod/../theirs/a
		$STORE/proxy-golang-org-prod/..%2ftheirs/a
		-X PUT $STORE/proxy-golang-org-prod/a`
	for _, uploads := range []string{"allow", "ask", "own", "deny"} {
		f.statuses("200", "$STORE/proxy-golang-org-prod/a.zip?Signature=x", "--uploads", uploads)
		f.statuses("403", others, "--uploads", uploads).Has("asb allow storage.googleapis.com")
	}
	f.statuses("200", "-X PUT $STORE/mine/a", "--allow", "storage.googleapis.com")
	f.Asb("why", "https://storage.googleapis.com/proxy-golang-org-prod/a").OK()
	f.Asb("why", "https://storage.googleapis.com/theirs/a").Fails()
	f.configure("default_policy: allow", "")
	f.statuses("403", "-X PUT $STORE/mine/a").Has("uploads need your yes")
	f.statuses("200", "-X PUT $STORE/mine/a", "--uploads", "allow")
	// With no roots of the user's, no variable is set, and the system's path has to do. The fixture is then unknown.
	f.configure("", "")
	f.Env = f.Env[:len(f.Env)-1]
	f.Inside("env | grep ca-bundle; curl -s $STORE/pub-packages/a", "--uploads", "allow").
		Has("unknown authority", "network.ca_bundle").
		Lacks("/run/asb")
}

func TestRegistryTokenKeepsToItsPathAndOnlyReadsInAnInstall(t *testing.T) {
	f := newForge(t)
	mirror := "//api.test:" + f.port + "/npm/"
	f.Write("~/.npmrc", "registry=https:"+mirror+"\n"+mirror+":_authToken="+token+"\n")
	f.Write(
		"npm",
		"#!/bin/sh\nshift\n"+
			`curl -s --path-as-is -H "Authorization: Bearer $(sed -n s/.*_authToken=//p ~/.npmrc)" "$@"`,
	)
	api := "https://api.test:" + f.port
	for command, want := range map[string]bool{
		"-- ./npm install " + api + "/npm/a":                              true,
		"-- ./npm install -d {} " + api + "/npm/-/npm/v1/security/audits": true,
		"-- ./npm publish -X PUT " + api + "/npm/a":                       true,
		"-- ./npm publish " + api + "/npm-admin/a":                        false,
		"-- ./npm publish " + api + "/npm/../admin":                       false,
		"-- ./npm publish " + api + "/npm/%2e%2e/admin":                   false,
		"-- ./npm install -X PUT " + api + "/npm/a":                       false,
		"--allow api.test -- ./npm install -X PUT " + api + "/npm/a":      false,
		"--uploads own -- ./npm install -X PUT " + api + "/npm/a":         false,
	} {
		result := f.Asb(append([]string{"exec"}, strings.Fields(command)...)...).OK()
		if f.sawToken() != want {
			t.Errorf("%s: want %v: %s%s", command, want, result.Stdout, result.Stderr)
		}
	}
}

func TestALiveRuleLiftsAndRestoresTheLimit(t *testing.T) {
	f := newForge(t)
	f.Asb("start", "--uploads", "deny", "--name", "box").OK()
	t.Cleanup(func() { f.Asb("stop", "--name", "box") })
	const post = "curl -s -d x $HUB/a"
	f.Inside(post, "--name", "box").Has("uploads are denied")
	f.Asb("allow", "github.com").OK()
	f.Inside(post, "--name", "box").Prints("took x")
	// A connection that is relayed unseen must not outlast the rule.
	f.HandleFunc("/hold", func(_ http.ResponseWriter, r *http.Request) { f.Write("held", ""); <-r.Context().Done() })
	held := f.Start(f.Command(harness.Binary(), "exec", "--name", "box", "--", "sh", "-c", "curl -s $HUB/hold"))
	f.Await("held")
	f.Asb("allow", "--remove", "github.com").OK()
	held.Wait().Fails()
	f.Inside(post, "--name", "box").Has("uploads are denied")
}

func TestAClientThatDistrustsTheAuthorityIsToldWhy(t *testing.T) {
	harness.Need(t, "node", "python3")
	f := newForge(t)
	f.Write("own.crt", f.Read("~/company.pem"))
	// Debian's Node also reads OpenSSL's store, which holds the authority.
	const node = "SSL_CERT_FILE=own.crt SSL_CERT_DIR=/none NODE_EXTRA_CA_CERTS=own.crt node"
	f.Inside("true").OK() // which names the withheld variables
	for _, client := range []string{
		"curl -s --capath /none --cacert own.crt $HUB",
		node + ` -e 'fetch(process.env.HUB)'`,
		node + ` -e 'https.get(process.env.HUB)'`,
		`python3 -c 'import os, ssl, urllib.request as u; ` +
			`u.urlopen(os.environ["HUB"], context=ssl.create_default_context(cafile="own.crt"))'`,
	} {
		f.Inside(client, "--uploads", "allow").OK().Silent()
		f.Inside(client, "--uploads", "deny").
			Fails().
			Has("does not trust the sandbox's authority", "uploads are denied", "--uploads allow")
	}
}

// So it is with npm, whose look for a newer npm is cut off by its exit.
func TestAProgramThatEndsInAHandshakeGetsNoWarning(t *testing.T) {
	harness.Need(t, "python3")
	f := newForge(t)
	f.Write("halfway.py", `import os, socket, ssl, urllib.parse
url, hello = urllib.parse.urlparse(os.environ["HUB"]), ssl.MemoryBIO()
try:
    ssl.create_default_context().wrap_bio(ssl.MemoryBIO(), hello, server_hostname=url.hostname).do_handshake()
except ssl.SSLWantReadError:
    server = socket.create_connection((url.hostname, url.port or 443))
    server.sendall(hello.read())
    assert server.recv(1)
`)
	f.Inside("true").OK() // which names the withheld variables
	const halfway, warning = "python3 halfway.py && sleep 0.3", "does not trust the sandbox's authority"
	f.Inside(halfway, "--uploads", "deny").OK().Silent()
	failed := f.Inside(halfway+"; exit 1", "--uploads", "deny").Exits(1).Has(warning, "withheld")
	if strings.Index(failed.Stderr, warning) > strings.Index(failed.Stderr, "withheld") {
		t.Errorf("the failed connection is named after a guess:\n%s", failed.Stderr)
	}
	f.Inside(halfway+" && "+halfway, "--uploads", "deny").OK().Has(warning)
	f.Inside("python3 -c 'import os, ssl, urllib.request as u; "+
		`u.urlopen(os.environ["HUB"], context=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT))' 2>&-; sleep 0.3`,
		"--uploads", "deny").OK().Has(warning)
}

func TestAClearedEnvironmentTrustsTheAuthority(t *testing.T) {
	harness.Need(t, "java", "git", "python3")
	f := newForge(t)
	f.Write("Get.java", `class Get { public static void main(String[] urls) throws Exception {
		java.net.URI.create(urls[0]).toURL().openStream().transferTo(System.out); } }`)
	f.Inside(`run() { env -i PATH="$PATH" "$@" $HUB; }
		run curl -sS
		run python3 -c 'import sys, urllib.request as u; print(u.urlopen(sys.argv[1]).read().decode(), end="")'
		run java -XX:TieredStopAtLevel=1 -Djavax.net.ssl.trustStorePassword=changeit Get.java`, "--uploads", "deny").
		OK().Prints("took \ntook \ntook")
	const count = "keytool -J-XX:TieredStopAtLevel=1 -list -cacerts -storepass changeit | grep -c trustedCertEntry"
	f.Inside("echo $(($("+count+") - 2))", "--uploads", "deny").
		Prints(strings.TrimSpace(f.Host(count).OK().Stdout))
	// the company's and the run's
}

func TestAnInstallThatJoinsCannotUpload(t *testing.T) {
	f := newForge(t)
	f.Write("npm", "#!/bin/sh\nasb status --json\n")
	for _, uploads := range []string{"allow", "deny"} {
		f.Asb("start", "--uploads", uploads, "--name", uploads).OK()
		t.Cleanup(func() { f.Asb("stop", "--name", uploads) })
		f.Asb("status", "--json", "--name", uploads).OK().Has(`"uploads": "` + uploads)
	}
	f.Inside("./npm ci", "--name", "allow").OK().Has(`"uploads": "deny`)
	f.Inside("./npm test", "--name", "allow").OK().Has(`"uploads": "allow`)
	f.Inside("./npm ci", "--name", "deny").OK().Has(`"uploads": "deny`)
}

// The fixture's certificate stands for that of a proxy that ends TLS itself.
func TestAnInstallWorksBehindACompanysProxy(t *testing.T) {
	f := newForge(t)
	mirror := "//api.test:" + f.port + "/"
	npmrc := "registry=https:" + mirror + "\n" + mirror + ":_authToken=" + token + "\n"
	fixture.DNS(t)
	fixture.Configure(f.World, "")
	f.Write("npm", "#!/bin/sh\ncurl -s https:"+mirror+"; curl -s -d x https:"+mirror)
	env := append(f.Env[:len(f.Env)-1:len(f.Env)-1], "HTTPS_PROXY="+fixture.Tinyproxy(f.World))
	company := f.Path("~/company.pem")
	variables := []string{"NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "npm_config_cafile", "CONDA_SSL_VERIFY"}
	for _, variable := range variables {
		f.Write("~/.npmrc", npmrc)
		f.Env = append(slices.Clone(env), variable+"="+company)
		f.Inside("./npm ci").Has("took", "POST /: uploads are denied")
	}
	f.Env = env
	f.Inside("./npm ci").Has("network.ca_bundle").Lacks("took")
	f.Write("~/.npmrc", npmrc+"cafile="+company+"\n")
	f.Inside("./npm ci").Has("took")
	f.Write("~/.npmrc", npmrc)
	f.Write("~/.gitconfig", "[http]\nsslCAInfo = ~/company.pem\n")
	f.Inside("./npm ci").Has("took")
	f.Host("grep -q 'CONNECT api.test' ../../proxy.log").OK()
}
