package uploads

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

func TestGitLabsAPI(t *testing.T) {
	n := newInternet(t)
	n.Host("git init -q && git remote add origin git@gitlab.com:group/sub/app.git").OK()
	n.HandleFunc("GET gitlab.com/api/v4/projects/{id}", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"id": %d, "path_with_namespace": %q}`, len(r.PathValue("id")), r.PathValue("id"))
	})
	const (
		projects = `-H "Private-Token: $TOKEN" https://gitlab.com/api/v4/projects/`
		app      = projects + "group%2Fsub%2Fapp"
		asJSON   = "-H 'Content-Type: application/json' "
	)
	n.agentGets("200", app+`/merge_requests -d source_branch=a -d title=b
		`+app+`/merge_requests/1/notes `+asJSON+`-d '{"body": "see\n/usr/bin/env"}'
		`+app+`
		`+projects+`13/issues -d title=a
		`+app+`/merge_requests -d target_project_id=13
		https://gitlab.com/api/graphql -d '{"query": "{ currentUser { name } }"}'`)
	n.agentGets("403", projects+`13/issues -d title=a
		`+projects+`them%2Fother/issues -d title=a
		`+app+`/merge_requests/1/merge -X PUT
		`+app+`/merge_requests/1/notes `+asJSON+`-d '{"body": "done\n/merge"}'
		`+app+`/merge_requests/1/notes?body=/merge -X POST
		`+app+`/merge_requests/1/notes -F body=/merge
		`+app+`/merge_requests -d target_project_id=14
		`+app+`/issues/1/move -d to_project_id=14
		`+app+`/pipeline -d ref=main
		https://gitlab.com/api/graphql -d '{"query": "mutation { createSnippet(input: {}) { errors } }"}'`)
}

func TestTheModelsHostTakesOnlyTheBrokeredKey(t *testing.T) {
	n := newInternet(t)
	const (
		files   = " -d x https://api.anthropic.com/v1/files"
		foreign = "-H 'X-Api-Key: theirs'" + files + "\n-H 'Authorization: Bearer theirs'" + files +
			"\n" + `-H "X-Api-Key: $ANTHROPIC_API_KEY" -H 'X-Api-Key: theirs'` + files + "\n" + files + "?key=theirs"
	)
	n.agentGets("200", foreign) // asb brokers none
	n.Env = append(n.Env, "ANTHROPIC_API_KEY=sk-ant-api03-0123456789abcdef0123456789")
	n.agentGets("200", `-H "X-Api-Key: $ANTHROPIC_API_KEY" -b __cf_bm=1`+files+"\n"+files)
	n.agentGets("403", foreign).Has("only the agent's own credential", "--uploads allow")
	n.agentGets("200", foreign, "--uploads", "allow")
	n.agentGets("200", foreign, "--allow", "api.anthropic.com")
	n.agent("curl -s --connect-to api.anthropic.com::code.claude.com:" + files).Fails().Has("a connection of its own")
}

func TestTheModelsPresetTakesTheUsersSecretUnasked(t *testing.T) {
	n := newInternet(t)
	n.configure("presets: [git-hosts, models]", "")
	n.Env = append(n.Env, "KEY="+mine)
	const post = "curl -s -d x https://api.openai.com/v1/responses -H "
	script := post + `"Authorization: Bearer $KEY"; ` + post + "'Authorization: Bearer theirs'"
	n.Inside(script, "--secret", "KEY@api.openai.com").Has(took, "uploads need your yes").Lacks("took Bearer theirs")
}

func TestAnAgentsGeneralHostsStayLimited(t *testing.T) {
	n := newInternet(t)
	n.agentGets("200", "-d client_id=1 https://github.com/login/device/code", "--agent", "copilot")
	n.agentGets("403", "-d x https://api.github.com/gists\n-d x https://github.com/a", "--agent", "copilot")
	n.agentGets("200", "https://www.googleapis.com/oauth2/v2/userinfo", "--agent", "gemini")
	n.agentGets("403", `https://www.googleapis.com/drive/v3/files
		-d x https://www.googleapis.com/upload/storage/v1/b/theirs/o`, "--agent", "gemini")
}

func TestTLSIsEndedOnlyWhereAnUploadCanGo(t *testing.T) {
	n := newInternet(t)
	n.Write("pinned.crt", n.Read("~/company.pem"))
	const pinning = "curl -s --capath /none --cacert pinned.crt https://"
	n.Inside(pinning + "raw.githubusercontent.com/a").OK().Silent()
	n.Inside(pinning+"raw.githubusercontent.com/a", "--uploads", "deny").Fails()
	n.Inside(pinning+"lfs.github.com/a").Fails().Has("does not trust the sandbox's authority", "--uploads allow")
	n.Inside(pinning+"lfs.github.com/a", "--uploads", "allow").OK()
}

func TestAnInstallGetsASecretOnlyForDownloads(t *testing.T) {
	n := newInternet(t)
	n.Write("npm", "#!/bin/sh\nfor url in $(cat urls); do curl -s "+asMe+"$url; done\n")
	n.HandleFunc("api.github.com/user", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "" {
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	install := func(want, urls string, flags ...string) {
		t.Helper()
		args := append([]string{"exec", "--allow", "api.test", "--secret", "TOKEN@api.test"}, flags...)
		n.Write("urls", urls)
		output := n.Asb(append(args, "--", "./npm", "install")...).OK().Stdout
		if output != strings.Repeat(want+"\n", len(strings.Fields(urls))) {
			t.Errorf("%s gave:\n%s", urls, output)
		}
	}
	const others = `https://api.github.com/user/repos https://api.github.com/repos/me/app/actions/secrets
		https://github.com/me/app.git/info/refs?service=git-receive-pack https://gitlab.com/api/v4/projects/1/variables
		https://codeberg.org/api/v1/user/keys https://api.test/v1/customers`
	install(took, `https://github.com/me/app.git/info/refs?service=git-upload-pack
		https://api.github.com/repos/me/app/releases/assets/1 https://api.github.com/repos/me/app/tarball
		https://github.com/me/app/releases/download/v1/a https://gitlab.com/api/v4/projects/1/packages/npm/a
		https://codeberg.org/api/packages/me/npm/a https://api.test/a/-/a-1.0.0.tgz https://api.test/npm/@me%2fa`)
	install("took ", others)
	install(took, others, "--uploads", "allow")
	n.Write("urls", "https://api.github.com/user")
	n.Asb("exec", "--", "./npm", "install").Has("/user went without TOKEN")
	n.Write(".npmrc", "registry=https://api.test/npm/\n")
	install(took, "https://api.test/npm/left-pad")
}

func TestAMirrorThatGetsATokenTakesNoPublishUnasked(t *testing.T) {
	n := newInternet(t)
	n.Write("~/bin/npm", "#!/bin/sh\ncurl -s -X PUT "+asMe+"https://api.test/npm/a\n")
	n.Write("~/.npmrc", "registry=https://api.test/npm/\n")
	n.Asb("--secret", "TOKEN@api.test", "npm", "test").Has("PUT /npm/a: uploads need your yes").Lacks("took")
	n.Asb("--secret", "TOKEN@api.test", "npm", "publish").Prints(took)
}
