package known

func node() Toolchain {
	const (
		own = `prefix cache tmp logs-dir userconfig globalconfig global-dir global-bin-dir cache-dir state-dir
			cache-folder global-folder proxy http-proxy https-proxy noproxy no-proxy local-address browser ca cert key
			certfile keyfile tokenHelper lastUpdateCheck`
		reads = "yarn-path yarn-offline-mirror global-pnpmfile nodedir"
		// npm's, and then those that only pnpm has up to version 10.
		restrictions = `ignore-scripts min-release-age min-release-age-exclude before allow-git allow-remote
			allow-file allow-directory allow-scripts strict-allow-scripts minimum-release-age
			minimum-release-age-exclude ignore-dep-scripts ignore-pnpmfile strict-dep-builds only-built-dependencies
			block-exotic-subdeps trust-policy trust-policy-exclude trust-policy-ignore-after frozen-lockfile`
	)
	return Toolchain{
		Name: "node",
		Roots: []Root{
			{
				Name: "nvm", Env: "NVM_DIR", Paths: ".nvm .config/nvm", Hide: ".cache .npmrc versions/*/*/etc/npmrc",
				Versions: "versions/*/*", Pieces: "nvm.sh nvm-exec alias/*",
			},
			{
				Name:     "fnm",
				Env:      "FNM_DIR",
				Paths:    ".local/share/fnm .fnm",
				Hide:     "node-versions/*/installation/etc/npmrc",
				Versions: "node-versions/*",
				Pieces:   "aliases/*",
			},
			{
				Name:     "volta",
				Env:      "VOLTA_HOME",
				Paths:    ".volta",
				Hide:     "hooks.json",
				Shims:    "bin",
				Versions: "tools/image/*/*",
				Pieces:   "layout.v* tools/shared tools/user/* tools/inventory/node/*-npm",
			},
			{
				// From version 11 on, global packages are links into the store's links directory.
				Name:     "pnpm",
				Env:      "PNPM_HOME",
				Paths:    ".local/share/pnpm",
				Hide:     "store/v3 store/v10 store/*/files store/*/index*",
				Versions: "nodejs/* .tools/*/*",
				Pieces:   "nodejs_current",
			},
			{
				Name:     "corepack",
				Env:      "COREPACK_HOME",
				Paths:    ".cache/node/corepack",
				Cache:    true,
				Versions: "v1/*/*",
				Pieces:   "lastKnownGood.json",
			},
			{
				Name:     "Playwright",
				Env:      "PLAYWRIGHT_BROWSERS_PATH",
				Paths:    ".cache/ms-playwright",
				Cache:    true,
				Versions: "*-*",
			},
		},
		Markers: "include/node",
		Beside:  "etc/npmrc",
		Settings: []Settings{
			{Path: ".nvmrc"},
			{
				Path:   ".npmrc",
				Format: Npmrc,
				Own:    own, Trusts: "cafile", Reads: reads,
				Restrictions: restrictions,
				Variables:    "NPM_CONFIG_ PNPM_CONFIG_ YARN_",
				From: []Source{
					{Env: "npm_config_userconfig"},
					{Env: "NPM_CONFIG_USERCONFIG"},
					{Path: ".npmrc"},
				},
			},
			// nvm refuses a prefix in ~/.npmrc or in a variable, but not in a global file that a variable names.
			{
				Path:   ".asb/npmrc",
				Format: Npmrc,
				Own:    own, Trusts: "cafile", Reads: reads,
				Restrictions: restrictions,
				Append:       "prefix=${HOME}/" + Prefix + "\n",
				From: []Source{
					{Env: "npm_config_globalconfig"},
					{Env: "NPM_CONFIG_GLOBALCONFIG"},
					{Program: "node", Path: "../../etc/npmrc"},
					{Path: "/etc/npmrc"},
				},
			},
			{
				Path:       ".config/pnpm/rc",
				DarwinPath: "Library/Preferences/pnpm/rc",
				Format:     Npmrc,
				Own:        own, Trusts: "cafile", Reads: reads,
				Restrictions: restrictions,
				Store:        true,
			},
			{
				Path: ".config/pnpm/auth.ini", DarwinPath: "Library/Preferences/pnpm/auth.ini",
				Format: Npmrc, Own: own,
			},
			{
				Path:       ".config/pnpm/config.yaml",
				DarwinPath: "Library/Preferences/pnpm/config.yaml",
				Format:     YAML,
				Store:      true,
				Variables:  "PNPM_CONFIG_",
				Mirrors:    "registry registries.*", Trusts: "cafile", Reads: "globalPnpmfile",
				Own: `storeDir cacheDir stateDir globalDir globalBinDir proxy httpProxy httpsProxy noProxy noproxy ca
					cert key **.tokenHelper`,
				Restrictions: `ignoreScripts ignorePnpmfile minimumReleaseAge minimumReleaseAgeExclude
					minimumReleaseAgeStrict minimumReleaseAgeIgnoreMissingTime strictDepBuilds allowBuilds
					blockExoticSubdeps trustPolicy trustPolicyExclude trustPolicyIgnoreAfter`,
			},
			{
				Path:   ".yarnrc",
				Above:  ".yarnrc",
				Format: Yarnrc,
				Own:    own, Trusts: "cafile", Reads: reads,
				Restrictions: "ignore-scripts frozen-lockfile",
			},
			{
				Path:      ".yarnrc.yml",
				Above:     ".yarnrc.yml",
				Format:    YAML,
				Variables: "YARN_",
				Mirrors:   "npmRegistryServer npmScopes.*.npmRegistryServer",
				Trusts:    "**.httpsCaFilePath **.caFilePath", Reads: "yarnPath plugins",
				Own: `cacheFolder globalFolder **.npmAuthIdent **.httpProxy **.httpsProxy **.httpsCertFilePath
					**.httpsKeyFilePath`,
				Restrictions: `enableScripts npmMinimalAgeGate npmPreapprovedPackages approvedGitRepositories
					enableHardenedMode enableImmutableInstalls checksumBehavior enableNetwork`,
			},
		},
		Credentials: ".npmrc .yarnrc.yml .config/pnpm/auth.ini",
		Hosts:       "*.npmjs.org *.npmjs.com *.yarnpkg.com jsr.io",
		Downloads: `nodejs.org npm.jsr.io binaries.prisma.sh download.cypress.io cdn.cypress.io cdn.playwright.dev
			playwright.download.prss.microsoft.com electronjs.org www.electronjs.org artifacts.electronjs.org`,
		Buckets:        "storage.googleapis.com/chrome-for-testing-public/", // Playwright's Chromium
		Programs:       nodePrograms(),
		Manifests:      "package.json deno.json deno.jsonc",
		Lockfiles:      "package-lock.json npm-shrinkwrap.json pnpm-lock.yaml yarn.lock deno.lock",
		Loaders:        ".pnp.* .yarn/cache .yarn/unplugged .yarn/install-state.gz .yarn/build-state.yml .npm _cacache",
		RootsVariables: "npm_config_cafile NPM_CONFIG_CAFILE YARN_CAFILE YARN_CA_FILE_PATH YARN_HTTPS_CA_FILE_PATH",
		Caches: `.npm/_cacache .npm/_npx .local/share/pnpm/store Library/pnpm/store .pnpm-store
			.yarn/berry/cache .node-gyp .electron-gyp .npm/_prebuilds .npm/_libvips .yarn/berry/index
			.yarn/berry/metadata .npm/_update-notifier-last-checked .local/state/pnpm .yarn/berry/telemetry.json`,
		Variables:     "NODE_ENV NODE_OPTIONS",
		HostVariables: "NVM_BIN NVM_INC",
		MirrorVariables: `NPM_CONFIG_REGISTRY npm_config_registry YARN_REGISTRY YARN_NPM_REGISTRY_SERVER
			COREPACK_NPM_REGISTRY PNPM_CONFIG_REGISTRY pnpm_config_registry NVM_NODEJS_ORG_MIRROR
			FNM_NODE_DIST_MIRROR PLAYWRIGHT_DOWNLOAD_HOST`,
		PublicVariables: `VITE_* NEXT_PUBLIC_* REACT_APP_* NUXT_PUBLIC_* EXPO_PUBLIC_* GATSBY_* VUE_APP_*
			STORYBOOK_* PUBLIC_*`,
		BundleVariables: "NODE_EXTRA_CA_CERTS DENO_CERT",
		Overrides: []Override{
			{
				Name:   "NPM_CONFIG_GLOBALCONFIG",
				Value:  "{home}/.asb/npmrc",
				Reason: "asb sets it, so that npm install -g goes to the private home",
			},
		},
		Dependencies: []Dependencies{
			{
				Name: "node_modules", Installed: true, Ignored: true,
				State: `.package-lock.json .modules.yaml .pnpm/lock.yaml .pnpm-workspace-state.json
					.pnpm-workspace-state-v1.json .yarn-integrity .yarn-state.yml`,
			},
			{Name: "bower_components"},
			{Name: ".yarn", Mixed: true, State: "install-state.gz"},
			{Name: ".pnpm-store"},
		},
		Runs:      "yarn.config.cjs",
		Autoloads: nodeAutoloads(),
	}
}

func bun() Toolchain {
	return Toolchain{
		Name:      "bun",
		Hosts:     "bun.sh bun.com",
		Programs:  bunPrograms(),
		Lockfiles: "bun.lock bun.lockb",
		Caches:    ".bun/install/cache",
		Roots:     []Root{{Name: "bun", Env: "BUN_INSTALL", Paths: ".bun", Parts: "bin install/global"}},
		Overrides: []Override{
			installTo("bin", "BUN_INSTALL_BIN", ".bun/bin"),
			installTo("bun", "BUN_INSTALL_GLOBAL_DIR", ".bun/install/global"),
		},
		Settings: []Settings{
			{
				Path:    ".bunfig.toml",
				Format:  Bunfig,
				From:    []Source{{Path: ".config/.bunfig.toml"}, {Path: ".bunfig.toml"}},
				Mirrors: "install.registry install.scopes.*", Trusts: "install.cafile",
				Own: "install.cache.dir install.globalDir install.globalBinDir install.ca **.token **.password",
				Restrictions: `install.ignoreScripts install.minimumReleaseAge install.minimumReleaseAgeExcludes
					install.frozenLockfile install.auto install.security.scanner`,
			},
		},
		Credentials:     ".bunfig.toml",
		MirrorVariables: "BUN_CONFIG_REGISTRY",
		PublicVariables: "BUN_PUBLIC_*",
		Autoloads:       bunAutoloads(),
	}
}
