package known

import "asb/internal/lend/autoload"

// What each tool loads from a project for any command, or when a shell merely enters it. A key that
// only chooses dependencies is harmless here, as it is in a manifest.

func nodeAutoloads() []autoload.Row {
	return []autoload.Row{
		{Names: ".npmrc", Form: autoload.KeyValue, Harmless: `save-* engine-strict *-peer-deps *-peer-dependencies
			fund audit* loglevel progress color update-notifier package-lock lockfile-version prefer-offline
			prefer-workspace-packages fetch-* message tag-version-prefix git-tag-version min-release-age
			minimum-release-age* *hoist* node-linker auto-install-peers dedupe-* link-workspace-packages
			shared-workspace-lockfile resolution-mode access provenance`},
		{Names: ".pnpmfile.{cjs,mjs} .corepack.env .yarn/{releases,plugins}/"},
		{
			Names: "pnpm-workspace.yaml", Form: autoload.YAML, Replaced: true, Switches: true,
			Runs: "dangerously* verify* ignoreScripts ignorePnpmfile strictSsl",
			Harmless: `packages catalog* nodeLinker *hoist* dedupe* linkWorkspacePackages save* peerDependencyRules
				auditConfig minimumReleaseAge* allowBuilds *BuiltDependencies overrides patchedDependencies
				packageExtensions allowedDeprecatedVersions supportedArchitectures resolutionMode trustPolicy*
				updateConfig`,
		},
		{Names: "deno.json{,c}", Form: autoload.JSON, Runs: "lint.plugins", Replaced: true},
		{Names: ".yarnrc", Form: autoload.KeyValue, Harmless: "lastUpdateCheck save-prefix network-timeout version-*"},
		{Names: ".yarnrc.yml", Form: autoload.YAML, Harmless: `nodeLinker nm* pnpMode compressionLevel
			enableGlobalCache enableTelemetry enableColors enableProgressBars enableInlineBuilds
			enableImmutableInstalls logFilters catalog* defaultSemverRangePrefix supportedArchitectures
			httpTimeout packageExtensions npmMinimalAgeGate`},
	}
}

func bunAutoloads() []autoload.Row {
	return []autoload.Row{{Names: "bunfig.toml", Form: autoload.TOML, Harmless: `smol logLevel telemetry console
		test.root
		test.coverage* test.retry test.randomize install.exact install.dev install.peer install.optional install.linker
		install.frozenLockfile install.saveTextLockfile install.minimumReleaseAge*`}}
}

func rustAutoloads() []autoload.Row {
	return []autoload.Row{
		{Names: ".cargo/config{,.toml}", Form: autoload.TOML, Harmless: `term cargo-new build.jobs build.incremental
			build.warnings net.retry http.timeout resolver future-incompat-report`},
		{Names: "rust-toolchain{,.toml}", Form: autoload.VersionList, Replaced: true},
	}
}

func pythonAutoloads() []autoload.Row {
	return []autoload.Row{
		{Names: ".python-version{,s}", Form: autoload.VersionList, Replaced: true},
		{
			Names: "poetry.toml", Form: autoload.TOML,
			Harmless: "virtualenvs.in-project virtualenvs.create", Switches: true,
		},
		{Names: ".poetry/plugins/"},
	}
}

func uvAutoloads() []autoload.Row {
	return []autoload.Row{{Names: "uv.toml", Form: autoload.TOML, Switches: true, Harmless: `required-version
		exclude-newer* resolution prerelease link-mode python-preference *-dependencies default-groups workspace`}}
}

func javaAutoloads() []autoload.Row {
	return []autoload.Row{{Names: ".mvn/{jvm,maven}.config .mvn/{extensions,settings}.xml"}}
}

func rubyAutoloads() []autoload.Row {
	return []autoload.Row{
		{
			Names: ".bundle/config", Form: autoload.YAML, Replaced: true,
			Harmless: `BUNDLE_JOBS BUNDLE_RETRY BUNDLE_WITH BUNDLE_WITHOUT BUNDLE_FROZEN BUNDLE_DEPLOYMENT BUNDLE_CLEAN
				BUNDLE_PATH BUNDLE_FORCE_RUBY_PLATFORM`,
		},
		{Names: ".bundle/plugin/"},
	}
}

// mise trusts a config by its path, and not by its content.
func miseAutoloads() []autoload.Row {
	return []autoload.Row{{
		Names: `{mise,.mise,.rtx,.config/mise}{,.*}.toml {mise,.mise,.config/mise}/{config,mise}{,.*}.toml
			{mise,.mise,.config/mise}/conf.d/{*,*/mise*}.toml {.,.config/}miserc{,.local}.toml`,
		Form: autoload.TOML, Harmless: "min_version tasks _", Versions: "tools",
		Runs: "tools.*.postinstall tools.*.install_env tools.*.path",
	}}
}

func asdfAutoloads() []autoload.Row {
	return []autoload.Row{{Names: ".tool-versions", Form: autoload.VersionList, Replaced: true}}
}
