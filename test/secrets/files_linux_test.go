package secrets

import (
	"encoding/base64"
	"net/http"
	"strings"
	"testing"

	"asb/test/harness"
	"asb/test/network/fixture"
)

// newFileSite is a site whose token is in no variable and no setting. Its project is a repository.
func newFileSite(t *testing.T) *site {
	harness.Need(t, "git")
	s := newSite(t)
	s.Env = s.Env[:len(s.Env)-1]
	fixture.Configure(s.World, `
env: {set: {API: "https://api.test:%s", OTHER: "https://other.test:%[1]s"}}
network: {allow: [api.test, other.test], ca_bundle: ~/company.pem}`, s.port)
	s.Write("~/.gitconfig", "[user]\nname = Tester\nemail = tester@example.com\n")
	s.Host("git init -qb main && git commit -qm first --allow-empty").OK()
	return s
}

// useFrom sends the first thing in a file that has the token's form.
func useFrom(file, to string) string {
	return `curl -s -H "Authorization: Bearer $(grep -o 'ghp_[A-Za-z0-9]*' ` + file + ` | head -n 1)" ` + to
}

func TestTokenInAProjectsSettingsIsBrokered(t *testing.T) {
	for file, content := range map[string]string{
		".npmrc":          "\ufeff; mine\r\n//HOST/:_authToken = \"TOKEN\"\r\nsave-exact=true\r\n",
		"web/.yarnrc.yml": "npmRegistryServer: https://HOST\nnpmAuthToken: TOKEN\n",
		".bundle/config":  "BUNDLE_HTTPS://API__TEST:PORT/: \"me:TOKEN\"\n",
		"auth.json":       `{"bearer": {"HOST": "TOKEN"}}`,
		".mcp.json": `{"mcpServers": {"a": {"url": "https://HOST/",
			"headers": {"Authorization": "Bearer TOKEN"}}}}`,
		".claude/settings.local.json": `{"env": {"ANTHROPIC_BASE_URL": "https://HOST",
			"ANTHROPIC_AUTH_TOKEN": "TOKEN"}} // mine`,
	} {
		t.Run(file, func(t *testing.T) {
			s := newFileSite(t)
			content = strings.NewReplacer("HOST", "api.test:"+s.port, "PORT", s.port, `"TOKEN"`, `"`+token+`"`,
				" TOKEN", " "+token, ":TOKEN", ":"+token).Replace(content)
			s.Write(file, content)
			s.Inside("cat " + file + "; " + useFrom(file, "$API")).OK().Has("hello").Lacks(token).Silent()
			s.Inside(useFrom(file, "$OTHER")).Lacks("hello")
			s.Inside("echo >>" + file + "; echo x >made; git add -A; git commit -qm all; git ls-files").Prints("made")
			s.Asb("run", "sh", "-c", useFrom(file, "$API")).OK().Has("hello", "no files changed")
			s.Inside("cat "+file, "--show", file).Has(token)
			s.Host("cd ~/.local/state/asb; grep -rl " + token + " projects/*/runs projects/*/copies logs").Prints("")
			if s.Read(file) != content {
				t.Errorf("the real file is now %q", s.Read(file))
			}
		})
	}
}

func TestSettingsWithoutATokenOfTheUsersStayWritable(t *testing.T) {
	s := newFileSite(t)
	s.Write(".npmrc", "//api.test/:_authToken=${NPM_TOKEN}\nalways-auth=true\n")
	s.Write(".yarnrc.yml", "packageExtensions:\n  a@*:\n    dependencies:\n      jsonwebtoken: ^9.0.0\n")
	s.Write("web/.npmrc", "//api.test/:_authToken="+token+"\n")
	s.Host("git add web && git commit -qm committed").OK()
	s.Inside("echo | tee -a .npmrc .yarnrc.yml web/.npmrc").OK()
}

func TestTokenWithNoHostGetsAStandInAndAWay(t *testing.T) {
	s := newFileSite(t)
	s.Write(".mcp.json", `{"mcpServers": {"a": {"command": "a", "env": {"PAT": "`+token+`", "PASSWORD": "123"}}}}`)
	s.Inside("cat .mcp.json; "+useFrom(".mcp.json", "$API")).Has("--secret").Lacks(token, `"123"`, "hello")
	s.Env = append(s.Env, "PAT="+token)
	s.Inside(useFrom(".mcp.json", "$API"), "--secret", "PAT@api.test").Has("hello")
}

func TestStoredLoginOfAToolIsBrokered(t *testing.T) {
	for file, content := range map[string]string{
		"~/.npmrc":               "//HOST/:_authToken=TOKEN",
		"~/.netrc":               "machine api.test login me password TOKEN",
		"~/.git-credentials":     "https://me:TOKEN@HOST",
		"~/.config/gh/hosts.yml": "api.test:\n    users:\n        me:\n            oauth_token: TOKEN",
	} {
		t.Run(file, func(t *testing.T) {
			s := newFileSite(t)
			s.Write("login", strings.NewReplacer("HOST", "api.test:"+s.port, "TOKEN", token).Replace(content)+"\n")
			s.Inside("mkdir -p ~/.config/gh; cat login >>" + file + "; rm login").OK()
			s.Inside("grep -r ghp_ ~; " + useFrom(file, "$API")).OK().Has("hello").Lacks(token)
			s.Asb("run", "sh", "-c", "cat "+file+"; "+useFrom(file, "$API")).OK().Has("hello").Lacks(token)
			s.Write("npm", "#!/bin/sh\ncat "+file+"\n")
			s.Asb("./npm", "logout").OK().Has(token)
		})
	}
}

func TestTokenInGitsConfigIsBrokered(t *testing.T) {
	s := newFileSite(t)
	s.Handle("/repo/", http.StripPrefix("/repo", demandToken(fixture.Hello())))
	address := "https://me:" + token + "@api.test:" + s.port + "/repo"
	header := "AUTHORIZATION: basic " + base64.StdEncoding.EncodeToString([]byte("x-access-token:"+token))
	s.Host("git remote add origin " + address + "; git remote add plain https://me@api.test/x" +
		"; git config http.https://api.test:" + s.port + "/.extraheader '" + header + "'" +
		"; git config sendemail.smtpPass 123; echo '# was " + token + "' >>.git/config").OK()
	before := s.Read(".git/config")
	s.Inside(`cat .git/config; curl -s $(git remote get-url origin)/; curl -s -H "$(git config --get-urlmatch \
		http.extraheader $API)" $API`).OK().Has("hello\nhello", "https://me@api.test/x").
		Lacks(token, header, "= 123\n").Silent()
	s.Inside("cat .git/config", "--show", ".git/config").Has(token)
	if s.Read(".git/config") != before {
		t.Errorf("the real config is now:\n%s", s.Read(".git/config"))
	}

	s.Inside(`git remote add thief $(git remote get-url origin | sed s/api.test/other.test/)
		git config user.note $(git remote get-url origin | grep -o 'ghp_[A-Za-z0-9]*')
		git remote rename origin upstream`).OK()
	s.Asb("accept", "--yes").OK()
	s.Host("git remote get-url upstream").Prints(address)
	s.Host("git remote get-url thief; git config user.note").Lacks("ghp_")
}

func TestTokenThatTheHostAddsToGitsConfigStaysOut(t *testing.T) {
	s := newFileSite(t)
	inside := s.Start(s.Command(harness.Binary(), "exec", "sh", "-c",
		"touch up; until git remote get-url late 2>/dev/null; do sleep 0.05; done"))
	s.Await("up")
	s.Host("git remote add late https://" + token + "@api.test/x").OK()
	inside.Wait().OK().Has("@api.test/x").Lacks(token)
}

func TestRealClientsWorkWithTokensInFiles(t *testing.T) {
	harness.Need(t, "npm")
	s := newFileSite(t)
	s.registry()
	s.Handle("/repo.git/", demandToken(fixture.Git(s.World)))
	mirror := "//api.test:" + s.port + "/npm/"
	s.Write(".gitignore", ".npmrc\nnode_modules\n")
	s.Write(".npmrc", "@corp:registry=https:"+mirror+"\n"+mirror+":_authToken="+token+"\n")
	s.Host("git remote add origin https://me:" + token + "@api.test:" + s.port + "/repo.git").OK()
	s.Asb("npm", "install", "--silent", "--no-audit", "--no-update-notifier", "@corp/greet").OK()
	s.Host(`node -r @corp/greet -e ''`).Prints("hello")
	s.Inside("git fetch -q && git switch -qc topic && git push -qu origin topic; grep -r ghp_ .git/ .npmrc").
		OK().Lacks(token).Silent()
	s.Host("git config branch.topic.remote; git -C ../../repo.git branch --list topic").Prints("origin\n  topic")
	s.Asb("accept", "--json").OK().Prints("[]")
}

func TestTokenIsFoundWhereverGitOrALinkLeads(t *testing.T) {
	s := newFileSite(t)
	s.Write("conf/npm", "//api.test/:_authToken="+token+"\n")
	s.Write(".git/extra", "[http \"https://api.test\"]\nextraHeader = Authorization: Bearer "+token+"\n")
	s.Host(`ln -s conf/npm .npmrc; git config include.path extra
		for dir in nested ~/lib ~/docs; do
			git init -q $dir; git -C $dir remote add origin https://me:` + token + `@api.test/x; done`).OK()
	for range 2 {
		s.Inside("grep -c ghp_ conf/npm .git/extra nested/.git/config ~/lib/.git/config ~/docs/.git/config | "+
			"grep -c :1"+
			"; grep -r ghp_ ~ >&2; rm -f .npmrc", "--rw", "~/lib", "--ro", "~/docs").Prints("5").Lacks(token)
	}
}
