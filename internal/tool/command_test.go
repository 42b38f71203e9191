package tool

import (
	"path"
	"slices"
	"strings"
	"testing"

	agents "asb/internal/agent/known"
	"asb/internal/tool/known"
)

func recognise(argv ...string) Command {
	return Recognise(argv, agents.With([]agents.Agent{{Name: "mine", Packages: []string{"@me/mine"}}}))
}

// each calls check with every command of a list, in which a semicolon ends a command.
func each(commands string, check func(line string, c Command)) {
	for line := range strings.SplitSeq(commands, ";") {
		check(strings.TrimSpace(line), recognise(strings.Fields(line)...))
	}
}

const (
	localInstalls = `npm install; npm i -D x; npm isntall; npm ci; npm reb; npm installTest; npm install-cl; npm u;
		npm --prefix web ci; npm --silent install; npm -w test install; npm audit fix; npm --loglevel info update;
		npm --audit false i; /usr/local/bin/npm rebuild; ./node_modules/.bin/pnpm add x; pnpm -r --filter run install;
		pnpm -C web i; pnpm recursive install; yarn; yarn --frozen-lockfile; yarn --cwd web; yarn workspace a add x;
		node .yarn/releases/yarn-4.1.0.cjs install; corepack pnpm install; corepack yarn@4.1.0; npx -y pnpm@9 i;
		bun add x; pip install x; pip3.12 -q install x; python -m pip install x; python3 -mpip install x;
		pip-sync a.txt;
		.venv/bin/python3 -I -W ignore -m pip download x; uv sync; uv --directory a pip install x; uv run pip install x;
		poetry add x; python -m poetry install; bundle; bundle --jobs 4; bundle inst; bundle _2.5.1_ install;
		composer req a/b; php composer.phar install; conda env create; micromamba -r a create -n b;
		cargo +nightly fetch; go -C a mod download; npx playwright install; pnpm exec playwright install;
		env CI=1 npm ci; env -u A -i B=/a/b npm ci; timeout 60 yarn; nice -n 5 nohup npm ci; npm i x -- -g;
		mise exec -- corepack pnpm i; mise x node@22 -- npm ci; pip install -c constraints.txt x`
	globalInstalls = `npm i -g x; npm -g install x; npm install --location global x; npm rm -fg x; pnpm add -g x;
		yarn global add x; bun add --global x; pip install --user x; pipx install x; uv tool install x; cargo install x;
		go install example.test/x@latest; gem i x; gem ins x; composer global require a/b`
	others = `npm run install; npm --silent run install; npm test install; npm; npm init -y; npm audit; npm ls -g;
		npm config get registry; npm config set a b --location project; yarn build; yarn --silent deploy;
		yarn --version;
		pnpm dev; pnpm --silent dev install; pnpm exec vite; pnpm run publish; cargo nextest run; cargo test install;
		bun index.ts; bun run install; echo npm install; python setup.py install; python -c x pip install; pip list;
		bundle exec rake release; bundle -v; go mod tidy; go run .; make install; node app.js npm install; uv run x.py;
		git log push; git stash push; git --unknown log push; node gh; python -m gh; node pi; echo claude; env;
		corepack`
)

func TestKinds(t *testing.T) {
	for want, commands := range map[Kind]string{
		Install: localInstalls + ";" + globalInstalls,
		Other:   others,
		FetchAndRun: `npx webpack bundle; npx -y cowsay; npm exec -- x; npm x x; npm create vite; npm init vite;
			pnpm dlx x;
			pnpx x; yarn dlx x; yarn create x; bunx x; bun x x; uvx ruff; uv tool run ruff; pipx run x; npx -p; npx;
			go run example.test/x@v1; npx pnpm dev; npx playwright test; npx -c x; env A=1 npx x; corepack pnpm dlx x`,
		Send: `npm publish; npm pub; npm --prefix install publish; pnpm -r publish; yarn npm publish;
			yarn --cwd add publish; git push; git -C a -c b=c push -u origin x; gh pr create; gh extension install x;
			twine upload x; python -m twine upload x; uvx twine upload x; uv publish; cargo publish; gem push x;
			poetry publish; npx npm@11 publish; uv run twine upload x`,
		Account: `npm login; npm adduser; npm config set a b; npm c set a b; npm set a b; npm link; pnpm login;
			yarn npm login; gh auth login; cargo login; gem signin; pip config set a b; go env -w A=b`,
		Agent: "claude npm install; mine",
	} {
		each(commands, func(line string, c Command) {
			if c.Kind != want || c.HoldsInstall {
				t.Errorf("%q is %+v, want %s", line, c, want)
			}
		})
	}
}

func TestFlagsOfAKind(t *testing.T) {
	for _, test := range []struct {
		flag      string
		get       func(Command) bool
		with, not string
	}{
		{"Global", func(c Command) bool { return c.Global }, globalInstalls, localInstalls},
		{"Login", func(c Command) bool { return c.Login }, "npm login; npm logout; gh auth login",
			"npm link; npm set a"},
		{"Resolves", func(c Command) bool { return c.Resolves }, "npm i x; npm up; yarn", "npm ci; npm rm x; npm test"},
	} {
		for want, commands := range map[bool]string{true: test.with, false: test.not} {
			each(commands, func(line string, c Command) {
				if test.get(c) != want {
					t.Errorf("%q: %s is not %v", line, test.flag, want)
				}
			})
		}
	}
}

func TestProgramAndVerbHaveTheirUsualNames(t *testing.T) {
	for line, want := range map[string]string{
		"/usr/bin/npm --silent isntall -D x": "node/npm/install/--silent -D x",
		"npm urn dev":                        "node/npm/run/dev",
		"npm t":                              "node/npm/test/",
		"npm c set a b":                      "node/npm/config set/a b",
		"npx -y pnpm@9 rm x":                 "node/pnpm/remove/x",
		"npx vite@5 build":                   "node/vite//build",
		"pnpm dev --port 1":                  "node/pnpm//dev --port 1",
		"yarn":                               "node/yarn/install/",
		"python3.13 -m pip install x":        "python/pip/install/x",
		"uv pip install x":                   "uv/uv/pip install/x",
		"gh pr create":                       "git/gh/pr/create",
		"env A=1 /usr/bin/make all":          "/make//all",
	} {
		c := recognise(strings.Fields(line)...)
		if got := strings.Join([]string{c.Toolchain, c.Program, c.Verb, strings.Join(c.Args, " ")}, "/"); got != want {
			t.Errorf("%q is %s, want %s", line, got, want)
		}
	}
}

func TestAgents(t *testing.T) {
	for line, want := range map[string]struct {
		name string
		at   int
	}{
		"claude -p go":   {"claude", 0},
		"/opt/bin/codex": {"codex", 0},
		"npx -y @anthropic-ai/claude-code@latest": {"claude", 2},
		"npm exec -- @openai/codex exec":          {"codex", 3},
		"pnpm dlx @google/gemini-cli":             {"gemini", 2},
		"uvx --from aider-chat==1.0 aider":        {"aider", 3},
		"uv tool run aider-chat":                  {"aider", 3},
		"env A=1 bunx opencode-ai":                {"opencode", 3},
		"python3 -m aider":                        {"aider", 2},
		"timeout 60 npx @me/mine":                 {"mine", 3},
	} {
		if c := recognise(strings.Fields(line)...); c.Kind != Agent || c.Agent != want.name || c.At != want.at {
			t.Errorf("%q is %+v, want %v", line, c, want)
		}
	}
}

func TestAStrangersPackageIsGivenNothing(t *testing.T) {
	each(`npx @evil/claude; npx evil/claude; npx github:evil/claude; npx @openai/codex@https://example.test/x;
		npx gh pr create; npx git push; npx twine upload x; npx evil/npm publish; npx npm@github:evil/x publish;
		npx -p evil npm publish; uvx --with evil twine upload x; uvx npm login; npx --unknown evil claude`,
		func(line string, c Command) {
			if c.Kind != FetchAndRun || c.Agent != "" {
				t.Errorf("%q is %+v", line, c)
			}
		})
}

func TestShellStrings(t *testing.T) {
	for want, commands := range map[bool]string{true: localInstalls + ";" + globalInstalls, false: others} {
		each(commands, func(line string, _ Command) {
			among := "cd web && " + line + " | tee log"
			if c := recognise("bash", "-ec", among); c.Kind != Other || c.HoldsInstall != want {
				t.Errorf("%q among others is %+v", line, c)
			}
			if c := recognise("sh", "-c", "CI=1 "+line); (c.Kind == Install) != want {
				t.Errorf("%q alone is %+v", line, c)
			}
		})
	}
	for _, argv := range [][]string{
		{"sh", "-c", "npm ci >log"}, {"sh", "-c", `npm i "$@"`}, {"sh", "-c", "A=$(make) npm ci"},
		{"xargs", "npm", "i"},
		{"uv", "run", "sh", "-c", "make; pip install x"}, {"uv", "run", "--unknown", "value", "pip", "install", "x"},
	} {
		if c := recognise(argv...); c.Kind != Other || !c.HoldsInstall {
			t.Errorf("%q is %+v", argv, c)
		}
	}
	for _, script := range []string{"git push", "npm login", "claude", "'", ""} {
		if c := recognise("sh", "-c", script); c.Kind != Other || c.Agent != "" {
			t.Errorf("%q in a shell is %+v", script, c)
		}
	}
}

func TestADeclaredAgent(t *testing.T) {
	for line, want := range map[string]Kind{"./run.sh": Agent, "npx x": Agent, "codex": Agent, "npm i -g x": Install} {
		if c := recognise(strings.Fields(line)...).As("claude"); c.Kind != want || c.Agent != "claude" || c.At != -1 {
			t.Errorf("%q is %+v", line, c)
		}
	}
	if c := recognise("npx", "claude").As("claude"); c.At != 1 {
		t.Errorf("the agent's own command is %+v", c)
	}
}

func TestAnAgentThatResumes(t *testing.T) {
	for want, commands := range map[bool]string{
		true:  "claude -c; npx @openai/codex resume; claude --resume=x",
		false: "codex -c x=1; sh -c claude; env -C a claude",
	} {
		each(commands, func(line string, c Command) {
			if a, _ := agents.With(nil).Named(c.Agent); a.Resumes(c.Args) != want {
				t.Errorf("%q: want %v", line, want)
			}
		})
	}
}

func TestPatternsAreWellFormed(t *testing.T) {
	for _, toolchain := range known.All() {
		for _, p := range toolchain.Programs {
			patterns := strings.Fields(strings.Join([]string{p.Names, p.Valued, p.Switches, p.Before}, " "))
			for _, v := range verbsOf(&p) {
				patterns = append(patterns, v.words...)
			}
			for _, pattern := range patterns {
				if _, err := path.Match(pattern, ""); err != nil {
					t.Errorf("%s: %s: %v", p.Names, pattern, err)
				}
			}
		}
	}
}

func FuzzRecognise(f *testing.F) {
	for _, line := range []string{"", "npm  i", "npx -p", "python -m", "env env env sh -c yarn", "npm exec -- claude"} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		argv := strings.Split(line, " ")
		before := slices.Clone(argv)
		c := recognise(argv...)
		if !slices.Equal(argv, before) || c.At >= len(argv) || (c.Kind == Agent) != (c.Agent != "") {
			t.Errorf("%q is %+v", before, c)
		}
	})
}
