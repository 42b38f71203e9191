package planner

import (
	"path"
	"strings"
	"testing"

	"asb/guardian/policy"
	"asb/internal/config"
	"asb/internal/plan"
	"asb/internal/rule"
	"asb/internal/tool"
)

func TestWhatIsAnInstall(t *testing.T) {
	for want, commands := range map[bool]string{
		true: `npm install; npm i -D x; npm isntall; npm ci; npm --prefix web ci; npm --silent install;
			npm -w a install; npm audit fix; npm --loglevel=warn update; /usr/local/bin/npm rebuild;
			./node_modules/.bin/pnpm add x; pnpm -r --filter run install; pnpm -C web i; yarn; yarn --frozen-lockfile;
			yarn --cwd web; yarn workspace a add x; yarn global add x; node .yarn/releases/yarn-4.1.0.cjs install;
			corepack pnpm install; corepack yarn@4.1.0; npx -y pnpm@9 i; bun add x; pip install x;
			pip3.12 -q install x; python -m pip install x; .venv/bin/python3 -I -W ignore -m pip download x;
			python3 -mpip install x; uv sync; uv --directory a pip install x; uv run pip install x; poetry add x;
			python -m poetry install; bundle; bundle --jobs 4; bundle install; bundle _2.5.1_ install;
			composer require a/b; php composer.phar install; conda env create; micromamba -r a create -n b;
			cargo +nightly fetch; go -C a mod download; npx playwright install; env CI=1 npm ci; timeout 60 yarn;
			mise exec -- corepack pnpm i; mise x node@22 -- npm ci`,
		false: `npm publish; npm run install; npm --silent run install; npm test install; npm --prefix install publish;
			npm; yarn build; yarn --silent deploy; yarn npm publish; yarn --cwd add publish; pnpm publish; git push;
			gh extension install x; echo npm install; python setup.py install; python -m twine upload; pip list;
			uv publish; bundle exec rake release; npx webpack bundle; cargo publish; go mod tidy; make install;
			node app.js npm install; npx semantic-release; claude npm install`,
	} {
		for command := range strings.SplitSeq(commands, ";") {
			script := "cd web && " + strings.TrimSpace(command) + " | tee log"
			for _, argv := range [][]string{strings.Fields(command), {"bash", "-ec", script}} {
				if Installs(argv) != want {
					t.Errorf("%q: want %v", argv, want)
				}
			}
		}
	}
	for _, word := range tool.Words(func(t tool.Toolchain) string { return t.Installs }) {
		if _, err := path.Match(word, ""); err != nil {
			t.Errorf("%s: %v", word, err)
		}
	}
}

func TestWhichHostsAreLimited(t *testing.T) {
	n := bareNetwork(nil)
	n.command = []string{"npm", "ci"}
	n.settings.Allow = []rule.Host{{Name: "pypi.org"}}
	for _, name := range []string{"open.test", "private.test", "rubygems.org", "crates.io"} {
		n.needs.grantMirror(rule.Host{Name: name}, "a mirror")
	}
	n.needs.grant(rule.Host{Name: "crates.io"}, "an agent")
	n.needs.brokered = []brokered{{Value: "a-token", Hosts: []rule.Host{{Name: "private.test"}}, Path: "/"}}
	if _, err := n.decide(); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]bool{
		"pypi.org": false, "open.test": false, "crates.io": false,
		"private.test": true, "rubygems.org": true, "jsr.io": true,
	} {
		if got := n.plan.Policy.Limit(rule.Dest{Name: name, Port: 443}); got.Any() != want {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestUploadsFollowTheCommandUnlessSet(t *testing.T) {
	for _, c := range []struct {
		command  []string
		setting  config.Uploads
		platform plan.Platform
		want     policy.Uploads
		readOnly bool
	}{
		{[]string{"npm", "ci"}, config.UploadsAuto, plan.Linux, policy.UploadsDeny, true},
		{[]string{"npm", "ci"}, config.UploadsAllow, plan.Linux, policy.UploadsAllow, true},
		{[]string{"npm", "publish"}, config.UploadsAuto, plan.Linux, policy.UploadsAllow, false},
		{[]string{"npm", "publish"}, config.UploadsOwn, plan.Linux, policy.UploadsOwn, false},
		{[]string{"sh", "-c", "npm ci && npm publish"}, config.UploadsAuto, plan.Linux, policy.UploadsDeny, true},
		{[]string{"sh", "-c", "npm ci && npm publish"}, config.UploadsAllow, plan.Linux, policy.UploadsAllow, false},
		{[]string{"go", "mod", "download"}, config.UploadsAuto, plan.Darwin, policy.UploadsAllow, true},
		{[]string{"go", "mod", "download"}, config.UploadsDeny, plan.Darwin, policy.UploadsDeny, true},
	} {
		n := bareNetwork(nil)
		n.command, n.frame.Platform, n.settings.Uploads = c.command, c.platform, c.setting
		if _, err := n.decide(); err != nil || n.plan.Policy.Uploads != c.want || n.tokensOnlyRead() != c.readOnly {
			t.Errorf("%+v: %s, %v, %v", c, n.plan.Policy.Uploads, n.tokensOnlyRead(), err)
		}
	}
}
