package known

// browsers are what packages download when they are installed, and start when tests are run.
const browsers = `.cache/ms-playwright $PLAYWRIGHT_BROWSERS_PATH .cache/Cypress .cache/puppeteer
	Library/Caches/ms-playwright Library/Caches/Cypress `

func nodePrograms() []Program {
	return []Program{
		npm(), pnpm(), yarn(),
		{
			Names: "npx npx-cli.js", PartOf: "npm", Registry: "npm", FetchesNext: "...",
			Valued: npmValued + " -p", Switches: npmSwitches, Inline: "-c --call", Brings: "-p --package",
			Stores: browsers,
		},
		{
			Names: "pnpx pnx", PartOf: "pnpm", Registry: "npm", FetchesNext: "...",
			Valued: pnpmValued, Brings: "--package",
			Stores: browsers,
		},
		{
			Names: "corepack", Registry: "npm", Launches: "...",
			Resolves: "use, up", Globals: "install, prepare",
			UserStores: ".cache/node/corepack $COREPACK_HOME",
		},
		{
			Names: "node nodejs", Registry: "npm", Launches: "...", Interprets: true,
			Valued: "-r --require --import --loader --env-file", Inline: "-e --eval -p --print --run",
		},
		{
			Names: "deno", Registry: "npm", Switches: "-q --quiet", Global: "-g --global",
			Resolves: "install|i, add, update", Installs: "remove|rm, uninstall",
			Fetches: "x, run npm:*|jsr:*", Sends: "publish",
			Stores: browsers + ".cache/deno Library/Caches/deno", UserStores: ".deno/bin",
		},
		{Names: "playwright", Installs: "install, uninstall", Stores: browsers},
		{Names: "cypress", Installs: "install", Stores: browsers},
	}
}

const (
	npmValued = `-C --prefix -w --workspace -L --location -m --message --reg --registry --_auth --access
		--allow-directory --allow-file --allow-git --allow-remote --allow-scripts --audit-level --auth-type --before
		--enjoy-by --ca --cache --cafile --cert --cpu --depth --fetch-retries --fetch-timeout --git --globalconfig
		--https-proxy --include --install-strategy --key --libc --lockfile-version --loglevel --logs-dir --logs-max
		--maxsockets --min-release-age --min-release-age-exclude --node-gyp --node-options --noproxy --omit --only
		--os --otp --package --proxy --replace-registry-host --save-prefix --scope --script-shell --shell --tag
		--umask --user-agent --userconfig`
	npmSwitches = `-g --global -s --silent -q --quiet -d -dd -ddd --verbose -y --yes --no --no-* -f --force --ws -ws
		--workspaces --json --offline --prefer-offline --ignore-scripts --if-present --dry-run`
	pnpmValued = `-C --dir -F --filter --filter-prod --registry --reporter --loglevel --store-dir --package --location
		--workspace-concurrency --allow-build`
)

func npm() Program {
	return Program{
		Names: "npm npm-cli.js", Family: "npx", Registry: "npm",
		Lists:  "ls|list -g|--global, root -g|--global, prefix -g|--global",
		Valued: npmValued, Switches: npmSwitches, Abbreviates: true,
		Resolves: `install|i|in|ins|inst|insta|instal|add|isnt|isnta|isntal|isntall, install-test|it,
			update|u|up|upgrade|udpate, audit fix`,
		Installs: `ci|ic|clean-install|install-clean|isntall-clean, install-ci-test|cit|sit|clean-install-test,
			rebuild|rb, uninstall|r|rm|un|remove|unlink, dedupe|ddp, prune`,
		Reports:     "audit fix, install-test, install-ci-test",
		Global:      "-g --global --global=true --location=global -L=global",
		Fetches:     "init|create|innit *",
		FetchesNext: "exec|x", Inline: "-c --call", Brings: "--package",
		Sends: `publish, unpublish, deprecate, undeprecate, dist-tag|dist-tags, owner|author, access, team, org|ogr,
			star, unstar, token, profile, trust, stage`,
		Logins:   "login, logout, adduser|add-user",
		Accounts: "config|c set|delete|del|rm|edit|fix, set, link|ln",
		Local:    "--location=project -L=project",
		Upkeep:   "cache",
		Stores:   browsers, UserStores: prefixed("bin lib/node_modules share/man"),
		Ages: npmAges(),
		Others: `approve-scripts, audit, bugs|issues, completion, config|c, deny-scripts, diff, docs|home,
			doctor, edit, explain|why, explore, find-dupes, fund, get, help|hlep, help-search, init|create|innit,
			install-scripts, ll|la, ls|list, outdated, pack, ping, pkg, prefix, query, repo, restart, root,
			run|run-script|rum|urn, sbom, search|s|se|find, shrinkwrap, stars, start, stop, test|t|tst,
			version|verison, view|v|info|show, whoami`,
	}
}

func pnpm() Program {
	return Program{
		Names: "pnpm pn pnpm.*js", Family: "pnpx pnx", Registry: "npm", Valued: pnpmValued,
		Lists: "list|ls -g|--global, root -g|--global, bin -g|--global",
		Switches: `recursive multi m -r --recursive -w --workspace-root -g --global -s --silent --parallel --stream
			--if-present --no-* --offline --prefer-offline`,
		Resolves: "install|i, add, install-test|it, update|up|upgrade, audit --fix",
		Reports:  "install-test",
		Installs: `ci|clean-install|ic|install-clean, remove|rm|un|uni|uninstall, rebuild|rb, fetch, dedupe, prune,
			approve-builds|approve, unlink|dislink, import, patch-commit, patch-remove,
			playwright|cypress install`,
		Globals:     "env use|add|remove|rm, self-update",
		Global:      "-g --global",
		Fetches:     "create",
		FetchesNext: "dlx", Launches: "exec", Brings: "--package",
		Sends: `publish, unpublish, deprecate, undeprecate, dist-tag|dist-tags, owner|owners, access, team, star,
			unstar, token, profile, stage`,
		Logins:   "login|adduser, logout",
		Accounts: "config|c set|delete, set, setup, link|ln",
		Local:    "--location=project",
		Others:   "run|run-script, test|t|tst, start, audit, why, list|ls, outdated, help",
		Upkeep:   "store, cache, patch, licenses|licences, sbom, cat-file, cat-index, find-hash",
		Stores:   browsers, UserStores: ".local/share/pnpm Library/pnpm $PNPM_HOME",
		Linked: PnpmStore, LinkedBy: "enableGlobalVirtualStore enable-global-virtual-store",
		Ages: pnpmAges(), Unapproved: Unapproved{File: "node_modules/.modules.yaml", Key: "ignoredBuilds"},
	}
}

func yarn() Program {
	const changes = "install|add|up|upgrade|remove"
	return Program{
		Names: "yarn yarnpkg yarn*.*js", Registry: "npm", Bare: "install",
		Valued: `--cwd --registry --mutex --network-timeout --network-concurrency --cache-folder --modules-folder
			--mode -p --package`,
		Switches: "-s --silent --verbose --offline --prefer-offline --non-interactive --no-*",
		Resolves: "install, add, up|upgrade, upgrade-interactive|upgradeInteractive, workspace * " + changes,
		Installs: "remove, rebuild, dedupe, unplug, workspaces focus, playwright|cypress install",
		Globals:  "global add|upgrade|upgrade-interactive|remove",
		Lists:    "global list",
		Fetches:  "create",
		Launches: "exec", FetchesNext: "dlx", Brings: "-p --package",
		Sends:      "publish, owner, tag, team, npm publish|tag, workspace * publish, workspace * npm publish",
		Logins:     "login, logout, npm login|logout",
		Accounts:   "config set|delete|unset, link, unlink",
		Others:     "run, test, why, info, help",
		Upkeep:     "cache",
		Stores:     browsers + ".yarn/berry/cache", // a Plug'n'Play map may lead there
		UserStores: prefixed("bin") + ".config/yarn/global .yarn/bin",
		Ages:       yarnAges(),
	}
}

func bunPrograms() []Program {
	return []Program{
		{
			Names: "bun", Family: "bunx", Registry: "npm", Valued: "--cwd -F --filter --registry -p --package",
			Switches: "-b --bun --silent --watch --hot -g --global",
			Resolves: "install|i, add|a, update",
			Installs: "ci, remove|rm|r|uninstall, dedupe, prune, pm trust",
			Global:   "-g --global",
			Fetches:  "create|c", FetchesNext: "x", Brings: "-p --package",
			Sends: "publish", Accounts: "link, unlink", Others: "run, test, build", Upkeep: "pm cache",
			Stores: browsers, UserStores: prefixed("bin bun") + ".bun/bin .bun/install/global",
			Linked: ".bun/install/cache", LinkedBy: "globalStore",
			Ages: bunAges(),
		},
		{
			Names: "bunx", PartOf: "bun", Registry: "npm", FetchesNext: "...",
			Valued: "-p --package", Switches: "--bun --silent", Brings: "-p --package",
			Stores: browsers,
		},
	}
}
