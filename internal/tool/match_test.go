package tool

import (
	"strings"
	"testing"

	agents "asb/internal/agent/known"
	"asb/internal/rule"
)

func TestMatch(t *testing.T) {
	for text, fits := range map[string]map[Fit]string{
		"npm install": {
			Literal: "npm install, npm install left-pad",
			Same: `npm i, npm ci, npm i -D x, npm --silent add x, /opt/node/npm isntall, env A=1 npm i, npx npm@10 ci,
				npm i -w web`,
			Maybe: "npx -p other npm i, xargs npm i",
			Near:  "pnpm install, yarn",
			NoFit: "npm test, npm run install, pip install x, echo npm install",
		},
		"npm run dev": {
			Same:  "npm run dev -- --port 3001, npm run-script dev, npm -s run dev, nice npm run dev -- -w",
			Maybe: "npm run dev -w b, npm --prefix ../x run dev, npm run dev --script-shell=x, env -C x npm run dev",
			Near:  "npm run dev:api, pnpm dev",
			NoFit: "npm run build, npm run build dev, npm run predev, npm exec dev",
		},
		"npm test":           {Same: "npm t, npm run test, npm test --coverage", NoFit: "npm run lint"},
		"pnpm run dev":       {Same: "pnpm dev", Maybe: "pnpm -r dev"},
		"npm run test:*":     {Same: "npm run test:e2e, npm run test:a/b -- x", NoFit: "npm run lint, npm test"},
		"npm run *:watch":    {Same: "npm run css:watch", NoFit: "npm run css"},
		"cargo * --release":  {Same: "cargo build --release, cargo --release", NoFit: "cargo build"},
		"make * deploy":      {Same: "make a b deploy, make deploy", NoFit: "make a"},
		"make dev":           {Same: "/usr/bin/make dev", Maybe: "make -f other dev, make -f dev x"},
		"claude *":           {Same: "/x/claude -p hi, npx @anthropic-ai/claude-code, env -i claude", NoFit: "codex"},
		"python *":           {Same: "python3 -c 1, uv run python x.py, /usr/bin/python x.py"},
		"python manage.py *": {Same: "python3 ./manage.py x, uv run manage.py", Maybe: "python other/manage.py"},
		"./scripts/dev.sh":   {Same: "scripts/dev.sh -x", Maybe: "./other/dev.sh, ./bin/dev.sh"},
		"vite":               {Same: "npx vite, npx vite@5 --host, node_modules/.bin/vite", NoFit: "npx someone/vite"},
	} {
		r, err := rule.ParseCommand(text)
		if err != nil {
			t.Fatal(err)
		}
		for want, lines := range fits {
			for line := range strings.SplitSeq(lines, ",") {
				if got := Match(r, strings.Fields(line), agents.With(nil)); got != want {
					t.Errorf("%q against %q: got %d, want %d", line, text, got, want)
				}
			}
		}
	}
}

func TestMatchInAShellString(t *testing.T) {
	r, _ := rule.ParseCommand("npm install")
	for script, want := range map[string]Fit{
		"A=1 npm ci": Same, "npm ci && cat .env": Maybe, "cd web; npm i | tee log": Maybe, "x=1": NoFit, "make": NoFit,
	} {
		if got := Match(r, []string{"sh", "-c", script}, agents.With(nil)); got != want {
			t.Errorf("%q: got %d, want %d", script, got, want)
		}
	}
}
