package known

import "sync"

// All returns the table, which its callers only read. Hosts names a vendor's whole domain only
// where nobody else can get a name under it.
var All = sync.OnceValue(func() []Toolchain {
	return []Toolchain{
		system(), Terminal(), node(), bun(), python(), uv(), conda(), golang(), rust(), java(), ruby(),
		php(), dotnet(), elixir(), dart(), git(), mise(), asdf(), homebrew(), nix(),
	}
})

// system is what belongs to no language: C, TLS libraries and terminfo.
func system() Toolchain {
	return Toolchain{
		Name:     "system",
		Programs: wrappers(),
		Roots:    []Root{{Name: "terminfo", Env: "TERMINFO", Paths: ".terminfo"}},
		Dotenv:   ".env .env.* .envrc .netrc *.env",
		Loose: `.* *.env *.json *.yaml *.yml *.toml *.ini *.conf *.cfg *.txt *.pem *.key id_* *token*
			*secret* *credential*`,
		Variables:       "SOURCE_DATE_EPOCH DO_NOT_TRACK",
		HostVariables:   "CC CXX AR LD AS CFLAGS CXXFLAGS CPPFLAGS LDFLAGS MAKEFLAGS SDKROOT DEVELOPER_DIR",
		BundleVariables: "SSL_CERT_FILE CURL_CA_BUNDLE GIT_SSL_CAINFO AWS_CA_BUNDLE GRPC_DEFAULT_SSL_ROOTS_FILE_PATH",
		Dependencies: []Dependencies{
			{Name: "vendor", Marks: "modules.txt autoload.php bundle", State: "composer/installed.json modules.txt"},
			{Name: "Pods", Marks: "Manifest.lock"},
		},
	}
}

func golang() Toolchain {
	return Toolchain{
		Name:    "go",
		Roots:   []Root{{Name: "go", Env: "GOPATH", Paths: "go", Parts: "bin"}, {Name: "go", Env: "GOROOT"}},
		Markers: "pkg/tool",
		Bins:    "go/bin",
		Caches:  "go/pkg",
		Settings: []Settings{{
			Path: ".config/go/env", Format: KeyValue, Mirrors: "GOPROXY GOSUMDB",
			Own:  "GOAUTH GOPATH GOBIN GOCACHE GOMODCACHE GOTMPDIR GOCACHEPROG",
			From: []Source{{Env: "GOENV"}, {Path: ".config/go/env"}, {Path: "Library/Application Support/go/env"}},
		}},
		Hosts:     "go.dev play.golang.org",
		Downloads: "golang.org *.golang.org dl.google.com",
		Buckets:   "storage.googleapis.com/proxy-golang-org-prod/", // large modules
		Programs:  []Program{goProgram()},
		Manifests: "go.mod go.work",
		Lockfiles: "go.sum go.work.sum",
		Keychain:  true,
		Variables: `GOFLAGS GOOS GOARCH GOAMD64 GOARM GOEXPERIMENT GOTOOLCHAIN GO111MODULE GOWORK GODEBUG
			GOMAXPROCS CGO_* GOPRIVATE GONOPROXY GONOSUMDB GOINSECURE`,
		HostVariables:   "GOROOT",
		OutputVariables: "GOPATH GOBIN GOCACHE GOMODCACHE",
		MirrorVariables: "GOPROXY GOSUMDB",
		Overrides:       []Override{installTo("bin", "GOBIN", "go/bin")},
	}
}

func rust() Toolchain {
	return Toolchain{
		Name: "rust",
		Roots: []Root{
			{
				Name:     "rustup",
				Env:      "RUSTUP_HOME",
				Paths:    ".rustup",
				Hide:     "downloads",
				Versions: "toolchains/*",
				Pieces:   "settings.toml",
			},
			{Name: "cargo", Env: "CARGO_HOME", Paths: ".cargo", Parts: "bin"},
		},
		Markers: "lib/rustlib", Bins: ".cargo/bin",
		Caches: ".cargo/registry .cargo/git",
		Settings: []Settings{
			{
				Path: ".cargo/config.toml", Format: CargoTOML, Tokens: ".cargo/credentials.toml",
				From:  []Source{{Path: ".cargo/config"}, {Path: ".cargo/config.toml"}},
				Above: ".cargo/config.toml", Mirrors: "source.*.registry registries.*.index", Trusts: "http.cainfo",
				Own:   "**.credential-provider **.global-credential-providers credential-alias http.proxy install.root",
				Reads: "paths source.*.directory source.*.local-registry patch.*.*.path",
			},
			{
				Path:   ".cargo/credentials.toml",
				Format: Tokens,
				From:   []Source{{Path: ".cargo/credentials"}, {Path: ".cargo/credentials.toml"}},
			},
		},
		Credentials: ".cargo/credentials.toml .cargo/credentials",
		Hosts:       "crates.io *.crates.io",
		Downloads:   "index.crates.io static.crates.io static.rust-lang.org",
		Programs:    []Program{cargo()},
		Manifests:   "Cargo.toml",
		Lockfiles:   "Cargo.lock",
		Variables: `RUSTFLAGS RUSTDOCFLAGS RUST_BACKTRACE RUST_LOG CARGO_BUILD_JOBS CARGO_BUILD_TARGET CARGO_TERM_*
			CARGO_INCREMENTAL CARGO_NET_* CARGO_PROFILE_*`,
		HostVariables:   "RUSTUP_TOOLCHAIN RUSTUP_AUTO_INSTALL",
		OutputVariables: "CARGO_TARGET_DIR",
		MirrorVariables: "RUSTUP_DIST_SERVER",
		BundleVariables: "CARGO_HTTP_CAINFO",
		Overrides:       []Override{installTo("", "CARGO_INSTALL_ROOT", ".cargo/bin")},
		Dependencies:    []Dependencies{{Name: "target", Marks: "CACHEDIR.TAG .rustc_info.json maven-status"}},
		Runs:            "build.rs",
		Autoloads:       rustAutoloads(),
	}
}

func java() Toolchain {
	return Toolchain{
		Name: "java",
		Roots: []Root{
			{
				Name:     "sdkman",
				Env:      "SDKMAN_DIR",
				Paths:    ".sdkman",
				Parts:    "candidates",
				Versions: "candidates/*/*",
				Pieces:   "bin src libexec contrib ext etc/config var/candidates var/platform var/version*",
			},
			{Name: "java", Env: "JAVA_HOME"},
			{
				Name: "gradle", Env: "GRADLE_USER_HOME", Paths: ".gradle", Cache: true, // its JDKs lie among locks
				Versions: "jdks/*-linux jdks/*-linux.[0-9] jdks/*-os_x jdks/*-os_x.[0-9]",
			},
		},
		Markers:   "lib/modules",
		Manifests: "pom.xml build.gradle build.gradle.kts",
		Settings: []Settings{
			{
				Path: MavenSettings, Format: MavenXML, Own: "localRepository proxies **.privateKey",
				Mirrors: `mirrors.mirror.url profiles.profile.repositories.*.url
					profiles.profile.pluginRepositories.*.url`,
			},
			{
				Path: GradleProperties, Format: Properties,
				Reads: "org.gradle.java.home org.gradle.java.installations.paths",
				Own:   "systemProp.javax.net.ssl.trustStore systemProp.javax.net.ssl.trustStoreType",
				From: []Source{
					{Env: "GRADLE_USER_HOME", Path: "gradle.properties"},
					{Path: GradleProperties, Unless: "GRADLE_USER_HOME"},
				},
			},
		},
		Credentials:   MavenSettings + " " + GradleProperties,
		Caches:        ".m2/repository .m2/wrapper .gradle/caches .gradle/wrapper .ivy2/cache",
		Hosts:         "*.maven.org *.gradle.org",
		Downloads:     "repo1.maven.org repo.maven.apache.org maven.google.com services.gradle.org",
		HostVariables: "JAVA_HOME",
		JavaOptions:   "MAVEN_OPTS GRADLE_OPTS", // JAVA_TOOL_OPTIONS would make every JVM print a line
		Dependencies:  []Dependencies{{Name: ".gradle"}},
		Autoloads:     javaAutoloads(),
	}
}

func ruby() Toolchain {
	return Toolchain{
		Name: "ruby",
		Roots: []Root{
			{
				Name: "rbenv", Env: "RBENV_ROOT", Paths: ".rbenv", Hide: "cache",
				Versions: "versions/*", Pieces: "bin libexec plugins rbenv.d version", Shims: "shims",
			},
			{Name: "gems", Env: "GEM_HOME"},
			{Name: "gems", Paths: "/var/lib/gems"},
		},
		Bins:            Prefix + "/gems/bin",
		MirrorVariables: "RUBY_BUILD_MIRROR_URL",
		Overrides: []Override{{
			Name: "GEM_HOME", Value: "{home}/" + Prefix + "/gems", Default: true, AddTo: "GEM_PATH",
			Reason: "asb sets it, since Ruby's own directory for gems is read-only",
		}},
		Markers:     "specifications",
		Credentials: ".gem/credentials .bundle/config",
		Settings: []Settings{
			{
				Path:         ".bundle/config",
				Format:       BundleConfig,
				From:         []Source{{Env: "BUNDLE_USER_CONFIG"}, {Path: ".bundle/config"}},
				Only:         "BUNDLE_PATH BUNDLE_JOBS BUNDLE_RETRY BUNDLE_WITH BUNDLE_WITHOUT",
				Restrictions: "BUNDLE_FROZEN BUNDLE_COOLDOWN",
			},
		},
		Hosts:           "rubygems.org *.rubygems.org",
		Downloads:       "cache.ruby-lang.org",
		Programs:        rubyPrograms(),
		Manifests:       "Gemfile gems.rb",
		Lockfiles:       "Gemfile.lock gems.locked",
		Loaders:         "vendor/bundle vendor/cache",
		RootsVariables:  "BUNDLE_SSL_CA_CERT",
		Caches:          ".bundle/cache",
		HostVariables:   "RBENV_VERSION",
		OutputVariables: "GEM_HOME",
		Autoloads:       rubyAutoloads(),
	}
}

func php() Toolchain {
	return Toolchain{
		Name:           "php",
		Hosts:          "packagist.org",
		Downloads:      "repo.packagist.org getcomposer.org",
		Programs:       phpPrograms(),
		Manifests:      "composer.json",
		Lockfiles:      "composer.lock",
		RootsVariables: "COMPOSER_CAFILE",
		Caches:         ".cache/composer .composer/cache",
	}
}

func dotnet() Toolchain {
	return Toolchain{
		Name: "dotnet", Hosts: "nuget.org *.nuget.org", Downloads: "api.nuget.org", Caches: ".nuget/packages",
	}
}

func elixir() Toolchain {
	return Toolchain{
		Name:            "elixir",
		Manifests:       "mix.exs",
		Hosts:           "hex.pm",
		Downloads:       "repo.hex.pm builds.hex.pm",
		BundleVariables: "HEX_CACERTS_PATH",
		Caches:          ".hex/packages",
	}
}

func dart() Toolchain {
	return Toolchain{
		Name:      "dart",
		Manifests: "pubspec.yaml",
		Hosts:     "pub.dev pub.dartlang.org",
		Buckets:   "storage.googleapis.com/pub-packages/",
		Caches:    ".pub-cache",
	}
}

// git has the LFS storage that lies outside the git hosts' own domains: GitHub's and Bitbucket's.
func git() Toolchain {
	return Toolchain{
		Name:     "git",
		Programs: gitPrograms(),
		Buckets:  "github-cloud.s3.amazonaws.com/alambic/ api.media.atlassian.com/file/",
	}
}

func mise() Toolchain {
	return Toolchain{
		Name:     "mise",
		Hosts:    "*.jdx.dev",
		Programs: []Program{miseProgram()},
		Roots: []Root{{
			Name: "mise", Env: "MISE_DATA_DIR", Paths: ".local/share/mise", Hide: "downloads",
			Versions: "installs/*/*", Pieces: "installs/.mise* installs/*/.mise* plugins/*", Shims: "shims",
		}},
		// Its env table is where people put secrets.
		Settings: []Settings{
			{
				Path:         ".config/mise/config.toml",
				Format:       TOMLTables,
				Only:         "tools",
				Restrictions: "settings.minimum_release_age settings.install_before",
			},
		},
		HostVariables:   "MISE_*_VERSION",
		Variables:       "MISE_MINIMUM_RELEASE_AGE MISE_INSTALL_BEFORE",
		MirrorVariables: "MISE_NODE_MIRROR_URL",
		Overrides: []Override{{
			Name: "MISE_TRUSTED_CONFIG_PATHS", Value: "{project}",
			Reason: "asb sets it: the sandbox is what confines the project",
		}},
		Autoloads: miseAutoloads(),
	}
}

func asdf() Toolchain {
	return Toolchain{
		Name: "asdf",
		Roots: []Root{{
			Name: "asdf", Env: "ASDF_DATA_DIR", Paths: ".asdf", Hide: "downloads",
			Versions: "installs/*/*", Pieces: "asdf.sh version.txt bin lib plugins/*", Shims: "shims",
		}},
		Settings:      []Settings{{Path: ".tool-versions"}},
		HostVariables: "ASDF_DIR ASDF_*_VERSION",
		Autoloads:     asdfAutoloads(),
	}
}

func homebrew() Toolchain {
	return Toolchain{
		Name: "Homebrew",
		Roots: []Root{
			{
				Name:  "Homebrew",
				Env:   "HOMEBREW_PREFIX",
				Paths: "/home/linuxbrew/.linuxbrew .linuxbrew",
				Hide:  "var etc/npmrc", // var holds the databases of its services,
			},
		},
		HostVariables: "HOMEBREW_CELLAR HOMEBREW_REPOSITORY",
	}
}

func nix() Toolchain {
	return Toolchain{
		Name: "nix",
		HostVariables: `NIX_CC* NIX_BINTOOLS* NIX_CFLAGS_* NIX_LDFLAGS* NIX_LD NIX_LD_LIBRARY_PATH NIX_STORE
			IN_NIX_SHELL`,
		BundleVariables: "NIX_SSL_CERT_FILE",
	}
}
