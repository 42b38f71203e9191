package secrets

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"asb/test/harness"
	"asb/test/network/fixture"
)

func TestClientsUseASecretThatTheyDoNotHave(t *testing.T) {
	harness.Need(t, "node")
	s := newSite(t)
	for _, client := range []string{
		curl + `--http1.1 "$1"`,
		curl + `--http2 "$1"`,
		`curl -sS -u "me:$TOKEN" "$1"`,
		`node -e 'fetch(process.argv[1], {headers: {authorization: "Bearer " + process.env.TOKEN}})` +
			`.then(r => r.text()).then(t => process.stdout.write(t))' "$1"`,
		`python3 -c 'import http.client, os, ssl, sys
context = ssl.create_default_context(); context.verify_flags |= ssl.VERIFY_X509_STRICT
c = http.client.HTTPSConnection(sys.argv[1][8:], context=context)
c.request("GET", "/", headers={"Authorization": "Bearer " + os.environ["TOKEN"]})
print(c.getresponse().read().decode(), end="")' "$1"`,
		harness.TestBinary() + ` get "$1"`,
	} {
		s.Inside("try() { "+client+"; }; try $API; try $OTHER", "--ro", harness.TestBinary()).
			OK().
			Prints("hello\nunauthorised")
	}
}

func TestJavaTrustsTheAuthorityUnderMavensOptions(t *testing.T) {
	harness.Need(t, "java")
	s := newSite(t)
	s.Write("Get.java", `class Get { public static void main(String[] urls) throws Exception {
		var c = java.net.URI.create(urls[0]).toURL().openConnection();
		c.setRequestProperty("Authorization", "Bearer " + System.getenv("TOKEN"));
		c.getInputStream().transferTo(System.out); } }`)
	s.Inside("java -XX:TieredStopAtLevel=1 $MAVEN_OPTS Get.java $API").OK().Prints("hello")
}

func TestSecretWorksOnEveryRoute(t *testing.T) {
	s := newSite(t)
	upstream := fmt.Sprintf("upstream_proxy: %q", fixture.Tinyproxy(s.World))
	for _, network := range []string{"mode: proxy", upstream, "mode: proxy, " + upstream} {
		s.configure(network)
		s.Inside(curl + "$API $OTHER").OK().Prints("hello\nunauthorised")
	}
	if log := s.Read("~/../proxy.log"); strings.Count(log, "CONNECT api.test") != 2 {
		t.Errorf("the proxy saw:\n%s", log)
	}
}

func TestGitClonesAndPushes(t *testing.T) {
	harness.Need(t, "git")
	s := newSite(t)
	s.Handle("/repo.git/", demandToken(fixture.Git(s.World)))
	s.Inside(`git clone -q "https://me:$TOKEN@${API#https://}/repo.git" && cd repo && cat README &&
		git -c user.name=A -c user.email=a@example.com commit -q --allow-empty -m pushed && git push -q &&
		git clone -q "https://me:$TOKEN@${OTHER#https://}/repo.git" other`).
		Fails().Prints("hello").Has("Authentication failed")
	s.Host("git -C ../../repo.git log -1 --format=%s && ! grep -r " + token + " .").OK().Prints("pushed")
}

// registry serves the package @corp/greet to those who have the token.
func (s *site) registry() {
	s.Write("~/../package/package.json", `{"name": "@corp/greet", "version": "1.0.0"}`)
	s.Write("~/../package/index.js", `console.log("hello")`)
	s.Host("tar -C ../.. -czf ../../greet.tgz package").OK()
	s.Write("package.json", "{}")
	s.Handle("/npm/", demandToken(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, ".tgz") {
			http.ServeFile(w, r, s.Path("~/../greet.tgz"))
		} else if r.URL.EscapedPath() == "/npm/@corp%2fgreet" {
			fmt.Fprintf(w, `{"name": "@corp/greet", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0":
				{"name": "@corp/greet", "version": "1.0.0", "dist": {"tarball": "https://%s/npm/greet.tgz"}}}}`, r.Host)
		}
	})))
}

func TestNpmInstallsFromAPrivateMirrorWithNothingConfigured(t *testing.T) {
	harness.Need(t, "npm")
	s := newSite(t)
	s.registry()
	fixture.Configure(s.World, "")
	s.Env = append(s.Env, "NODE_EXTRA_CA_CERTS="+s.Path("~/company.pem"))
	mirror := "//api.test:" + s.port + "/npm/"
	const install = `npm install --silent --no-audit --no-update-notifier @corp/greet && node -r @corp/greet -e ''`
	s.Write("~/.npmrc", "registry=https:"+mirror+"\n")
	s.Inside(install).Fails()
	s.Write("~/.npmrc", "registry=https:"+mirror+"\n"+mirror+":_authToken="+token+"\n")
	s.Inside(install + "; cat ~/.npmrc; env").OK().Has("hello").Lacks(token)
	s.Host("! grep -r " + token + " . ~/.local/state").OK()
}

func TestAgentKeyIsBrokeredUnlessAllowed(t *testing.T) {
	s := newSite(t)
	fixture.Configure(s.World, "network: {ca_bundle: ~/company.pem}")
	s.Env = append(s.Env, "ANTHROPIC_API_KEY="+token, "ANTHROPIC_BASE_URL=https://api.test:"+s.port)
	const turn = `curl -sS -H "Authorization: Bearer $ANTHROPIC_API_KEY" "$ANTHROPIC_BASE_URL"; env`
	s.Inside(turn, "--agent", "claude").OK().Has("hello", "ANTHROPIC_API_KEY=ghp_").Lacks(token)
	s.Asb("allow-env", "ANTHROPIC_API_KEY").OK()
	s.Inside(turn, "--agent", "claude").OK().Has("hello", token)
}
