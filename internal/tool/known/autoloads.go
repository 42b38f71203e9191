package known

import "asb/internal/rule"

// What each tool loads from a project for any command, or when a shell merely enters it. A key that
// only chooses dependencies is harmless here, as it is in a manifest.

func nodeAutoloads() []rule.Autoload {
	return []rule.Autoload{
		{Names: ".npmrc", Form: rule.KeyValue, Harmless: `save-* engine-strict *-peer-deps *-peer-dependencies
			fund audit* loglevel progress color update-notifier package-lock lockfile-version prefer-offline
			prefer-workspace-packages fetch-* message tag-version-prefix git-tag-version min-release-age
			minimum-release-age* *hoist* node-linker auto-install-peers dedupe-* link-workspace-packages
			shared-workspace-lockfile resolution-mode access provenance`},
		{Names: ".pnpmfile.{cjs,mjs} .corepack.env .yarn/{releases,plugins}/"},
		{
			Names: "pnpm-workspace.yaml", Form: rule.YAML, Replaced: true, Switches: true,
			Runs: "dangerously* verify* ignoreScripts ignorePnpmfile strictSsl",
			Harmless: `packages catalog* nodeLinker *hoist* dedupe* linkWorkspacePackages save* peerDependencyRules
				auditConfig minimumReleaseAge* allowBuilds *BuiltDependencies overrides patchedDependencies
				packageExtensions allowedDeprecatedVersions supportedArchitectures resolutionMode trustPolicy*
				updateConfig`,
		},
		{Names: "deno.json{,c}", Form: rule.JSON, Runs: "lint.plugins", Replaced: true},
		{Names: ".yarnrc", Form: rule.KeyValue, Harmless: "lastUpdateCheck save-prefix network-timeout version-*"},
		{Names: ".yarnrc.yml", Form: rule.YAML, Harmless: `nodeLinker nm* pnpMode compressionLevel
			enableGlobalCache enableTelemetry enableColors enableProgressBars enableInlineBuilds
			enableImmutableInstalls logFilters catalog* defaultSemverRangePrefix supportedArchitectures
			httpTimeout packageExtensions npmMinimalAgeGate`},
	}
}

func bunAutoloads() []rule.Autoload {
	return []rule.Autoload{{Names: "bunfig.toml", Form: rule.TOML, Harmless: `smol logLevel telemetry console test.root
		test.coverage* test.retry test.randomize install.exact install.dev install.peer install.optional install.linker
		install.frozenLockfile install.saveTextLockfile install.minimumReleaseAge*`}}
}

func rustAutoloads() []rule.Autoload {
	return []rule.Autoload{
		{Names: ".cargo/config{,.toml}", Form: rule.TOML, Harmless: `term cargo-new build.jobs build.incremental
			build.warnings net.retry http.timeout resolver future-incompat-report`},
		{Names: "rust-toolchain{,.toml}", Form: rule.VersionList, Replaced: true},
	}
}

func pythonAutoloads() []rule.Autoload {
	return []rule.Autoload{
		{Names: ".python-version{,s}", Form: rule.VersionList, Replaced: true},
		{Names: "poetry.toml", Form: rule.TOML, Harmless: "virtualenvs.in-project virtualenvs.create", Switches: true},
		{Names: ".poetry/plugins/"},
	}
}

func uvAutoloads() []rule.Autoload {
	return []rule.Autoload{{Names: "uv.toml", Form: rule.TOML, Switches: true, Harmless: `required-version
		exclude-newer* resolution prerelease link-mode python-preference *-dependencies default-groups workspace`}}
}

func javaAutoloads() []rule.Autoload {
	return []rule.Autoload{{Names: ".mvn/{jvm,maven}.config .mvn/{extensions,settings}.xml"}}
}

func rubyAutoloads() []rule.Autoload {
	return []rule.Autoload{
		{
			Names: ".bundle/config", Form: rule.YAML, Replaced: true,
			Harmless: `BUNDLE_JOBS BUNDLE_RETRY BUNDLE_WITH BUNDLE_WITHOUT BUNDLE_FROZEN BUNDLE_DEPLOYMENT BUNDLE_CLEAN
				BUNDLE_PATH BUNDLE_FORCE_RUBY_PLATFORM`,
		},
		{Names: ".bundle/plugin/"},
	}
}

// mise trusts a config by its path, and not by its content.
func miseAutoloads() []rule.Autoload {
	return []rule.Autoload{{
		Names: `{mise,.mise,.rtx,.config/mise}{,.*}.toml {mise,.mise,.config/mise}/{config,mise}{,.*}.toml
			{mise,.mise,.config/mise}/conf.d/{*,*/mise*}.toml {.,.config/}miserc{,.local}.toml`,
		Form: rule.TOML, Harmless: "min_version tasks _", Versions: "tools",
		Runs: "tools.*.postinstall tools.*.install_env tools.*.path",
	}}
}

func asdfAutoloads() []rule.Autoload {
	return []rule.Autoload{{Names: ".tool-versions", Form: rule.VersionList, Replaced: true}}
}
