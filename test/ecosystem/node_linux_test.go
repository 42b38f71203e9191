package ecosystem

import (
	"crypto/sha1"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"strings"

	"asb/test/harness"
)

func nodeManagers() []manager {
	npm := nodeManager("npm", "npm", "", npmrc)
	npm.quick = true

	pnpm10 := pnpm("pnpm10", "pnpm10")
	pnpm10.quick = true

	yarn1 := nodeManager("yarn1", "yarn", "yarn1", func(w *harness.World, m *mirror) {
		npmrc(w, m)
		w.Write("~/.npmrc", w.Read("~/.npmrc")+"always-auth=true\n")
		w.Write("~/.yarnrc", fmt.Sprintf("registry %q\ndisable-self-update-check true\n", m.url))
	})

	yarn4 := nodeManager("yarn4", "yarn", "yarn4", func(w *harness.World, m *mirror) {
		w.Write(
			"~/.yarnrc.yml",
			fmt.Sprintf(
				"npmRegistryServer: %q\nnpmAuthToken: %s\nnpmAlwaysAuth: true\nhttpsCaFilePath: %s\n"+
					"enableTelemetry: false\n",
				m.url,
				token,
				w.Path("~/company.pem"),
			),
		)
		w.Write(".yarnrc.yml", "enableScripts: true\n")
	})
	// Inside, Yarn keeps packages in the project, so that its map leads to them outside too.
	yarn4.scratch, yarn4.ignored = `^\.yarn/cache$`, `\./\.yarn/cache/|\.\./\.yarn/berry/cache/`
	yarn4.progress = `YN0013: .* added to the project|└ Completed`
	yarn4.volatile = `install-state\.gz$`

	bun := nodeManager("bun", "bun", "bun", func(w *harness.World, m *mirror) {
		w.Env = append(w.Env, "NODE_EXTRA_CA_CERTS="+w.Path("~/company.pem"))
		w.Write("~/.bunfig.toml", fmt.Sprintf("[install]\nregistry = { url = %q, token = %q }\n", m.url, token))
	})

	return []manager{
		npm,
		nodeManager("npm-node24", "npm", "node24", npmrc),
		pnpm10,
		laterPnpm("pnpm11", "node24 pnpm11"),
		laterPnpm("pnpm12", "pnpm12"),
		yarn1,
		yarn4,
		bun,
	}
}

func nodeManager(name, program, tools string, settings func(*harness.World, *mirror)) manager {
	run := program + " run start"
	if !everything() {
		run = "node index.js" // the manager's own start is most of the cost
	}
	return manager{
		name: name, tools: tools, programs: "node npm", publish: publishToNpm,
		configure: func(w *harness.World, m *mirror) {
			settings(w, m)
			w.Write(
				"package.json",
				`{"name": "project", "version": "1.0.0", "license": "MIT", "scripts": {"start": "dep0 && `+
					`node index.js"},
				"dependencies": {"dep0": "^1.0.0"}, "trustedDependencies": [`+strings.TrimSuffix(
					forDeps(steps, `"NAME",`),
					",",
				)+`]}`,
			)
		},
		sources: func(n int) files { return files{"index.js": forDeps(n, "console.log(require('NAME'))\n")} },
		install: program + " install", add: program + " add NAME", run: run,
	}
}

func pnpm(name, tools string) manager {
	m := nodeManager(name, "pnpm", tools, func(w *harness.World, m *mirror) {
		npmrc(w, m)
		w.Write("pnpm-workspace.yaml", "updateNotifier: false\nallowBuilds:\n"+forDeps(steps, "  NAME: true\n"))
	})
	m.progress = `^Progress: `
	m.ignored = `(hard linked|copied|cloned) from the content-addressable store` // no link can cross mounts
	return m
}

// laterPnpm notes that asb names the store, and so checks the lock file anew after a change of sides.
func laterPnpm(name, tools string) manager {
	m := pnpm(name, tools)
	m.volatile = `\.pnpm-workspace-state-v1\.json$` // what it notes depends on timing, outside too
	m.progress += `|Already up to date|Lockfile is up to date|supply-chain policies`
	return m
}

func npmrc(w *harness.World, m *mirror) {
	w.Write("~/.npmrc", fmt.Sprintf("registry=%s\n%s:_authToken=%s\ncafile=%s\nupdate-notifier=false\n",
		m.url, strings.TrimPrefix(m.url, "https:"), token, w.Path("~/company.pem")))
}

// publishToNpm gives each dep a program, and an install script without which it does not load.
func publishToNpm(m *mirror) {
	const manifest = `"name": "NAME", "version": "1.0.0"«, "dependencies": {"NEEDS": "^1.0.0"}, ` +
		`"bin": {"NAME": "cli.js"},
		"scripts": {"postinstall": "echo 1 > built.json"}»`
	m.put("-/npm/v1/security/advisories/bulk", "{}")
	for _, p := range packages() {
		path := p.fill("NAME/-/NAME-1.0.0.tgz")
		tarball := m.gzip(m.tar(p.files(files{
			"package/package.json": "{" + manifest + "}",
			"package/index.js":     `«require("./built.json"); »module.exports = "NAME"« + " " + require("NEEDS")»`,
			"package/cli.js":       "#!/usr/bin/env node\nconsole.log('the program of NAME')\n",
		})))
		sum := sha512.Sum512([]byte(tarball))
		m.put(path, tarball)
		m.put(p.name, fmt.Sprintf(p.fill(`{"name": "NAME", "dist-tags": {"latest": "1.0.0"},
			"time": {"modified": "2020-01-01T00:00:00.000Z", "1.0.0": "2020-01-01T00:00:00.000Z"},
			"versions": {"1.0.0": {`+manifest+`, «"hasInstallScript": true,» "dist": {"tarball": %q, `+
			`"shasum": "%x", "integrity": "sha512-%s"}}}}`),
			m.url+path, sha1.Sum([]byte(tarball)), base64.StdEncoding.EncodeToString(sum[:])))
	}
}
