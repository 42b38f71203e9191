package network

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"asb/test/harness"
	"asb/test/network/fixture"
)

// A client is a script that prints "hello" if it reaches $1 on the HTTPS port $2 or the TCP port $3.
type client struct {
	name, script string
	knowsProxies bool
}

func clients() []client {
	return []client{
		{"curl", `curl -sS "https://$1:$2/"`, true},
		{
			"node",
			`node -e 'fetch(process.argv[1]).then(r => r.text()).then(t => process.stdout.write(t))' "https://$1:$2/"`,
			false,
		},
		{"git", `git clone -q "https://$1:$2/repo.git" "/tmp/$1" && cat "/tmp/$1/README"`, true},
		{
			"python",
			`python3 -c 'import sys, urllib.request as u; ` +
				`print(u.urlopen(sys.argv[1]).read().decode(), end="")' "https://$1:$2/"`,
			true,
		},
		{"tcp", `bash -c 'head -1 < "/dev/tcp/$0/$1"' "$1" "$3"`, false},
	}
}

func TestClientsReachAllowedHostsOnly(t *testing.T) {
	for _, route := range []string{"direct", "upstream proxy", "proxy mode", "proxy mode and upstream proxy"} {
		t.Run(route, func(t *testing.T) {
			harness.Need(t, "node", "git")
			w, zone := newWorld(t)
			certificate, authority := fixture.Certificate(t, "allowed.test", "denied.test")
			w.Write("~/company.pem", authority)
			mux := http.NewServeMux()
			mux.Handle("/", fixture.Hello())
			mux.Handle("/repo.git/", fixture.Git(w))
			ports := fixture.HTTP(t, ":0", mux, certificate) + " " + fixture.TCP(t, ":0", greeter)
			fixture.Configure(w, "network: {allow: [allowed.test], ca_bundle: ~/company.pem}")
			ownProxy, upstream := strings.Contains(route, "mode"), strings.Contains(route, "upstream")
			if ownProxy {
				w.Env = append(w.Env, "ASB_NETWORK=proxy")
			}
			if upstream {
				w.Env = append(w.Env, "HTTPS_PROXY="+fixture.Tinyproxy(w))
			}
			used := 0
			for _, c := range clients() {
				if ownProxy && !c.knowsProxies {
					continue
				}
				used++
				w.Inside(fmt.Sprintf("try() { %s; }; try allowed.test %s && try denied.test %[2]s", c.script, ports)).
					Fails().Prints("hello").Has("asb allow denied.test:")
			}
			if blocked := decisions(w, "--blocked"); len(blocked) < used || zone.Asked("denied") {
				t.Errorf("blocked %+v; the denied name was looked up: %v", blocked, zone.Asked("denied"))
			}
			if upstream {
				if log := w.Read("~/../proxy.log"); strings.Count(log, "CONNECT allowed.test") < used ||
					strings.Contains(log, "denied") {
					t.Errorf("the proxy saw:\n%s", log)
				}
			}
		})
	}
}

func TestJavaNeedsNoProxySettings(t *testing.T) {
	harness.Need(t, "java")
	w, _ := newWorld(t)
	port := fixture.HTTP(t, ":0", fixture.Hello())
	w.Write("Get.java", `class Get { public static void main(String[] urls) throws Exception {
		java.net.InetAddress.getLocalHost();
		for (String url : urls) java.net.URI.create(url).toURL().openStream().transferTo(System.out); } }`)
	w.Inside("java -XX:TieredStopAtLevel=1 Get.java http://allowed.test:"+port+" http://denied.test:"+port,
		"--allow", "allowed.test").
		Fails().
		Prints("hello").
		Has("Connection refused")
}

func TestSSHMeetsTheServer(t *testing.T) {
	harness.Need(t, "ssh")
	w, _ := newWorld(t)
	port := sshServer(t)
	const ssh = "ssh -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null -p "
	w.Inside(ssh+port+" git@allowed.test x && "+ssh+port+" git@denied.test x", "--allow", "allowed.test").
		Fails().Prints("hello").Has("Connection refused")
}

func TestCompanyRootsAreAddedToTheSystems(t *testing.T) {
	w, _ := newWorld(t)
	certificate, authority := fixture.Certificate(t, "allowed.test")
	get := "curl -sS https://allowed.test:" + fixture.HTTP(t, ":0", fixture.Hello(), certificate)
	w.Inside(get, "--allow", "allowed.test").Fails().Has("certificate")

	const key = "-----BEGIN PRIVATE KEY-----\nc2VjcmV0\n-----END PRIVATE KEY-----\n"
	w.Write("~/company.pem", "\ufeff"+strings.ReplaceAll(authority+key, "\n", "\r\n"))
	fixture.Configure(w, "network: {allow: [allowed.test], ca_bundle: ~/company.pem, ca_bundle_env_vars: [MY_CA]}")
	w.Inside(get + ` && test "$(grep -c BEGIN "$NODE_EXTRA_CA_CERTS")" = 2 &&
		for f in "$MY_CA" "$REQUESTS_CA_BUNDLE" "$CURL_CA_BUNDLE" "$GIT_SSL_CAINFO"; do
		test "$f" = "$SSL_CERT_FILE" || exit 1; done
		! grep PRIVATE "$MY_CA" && test "$(grep -c BEGIN "$MY_CA")" -gt 20`).
		OK().
		Prints("hello")

	w.Write("~/company.pem", "not a certificate")
	w.Inside("true").Exits(125).Has("network.ca_bundle", "company.pem holds no PEM certificate")

	w.Write("~/company.pem", authority)
	fixture.Configure(w, "network: {allow: [allowed.test]}")
	w.Env = append(w.Env, "CURL_CA_BUNDLE="+w.Path("~/company.pem"))
	w.Inside(get).OK().Prints("hello")
}
