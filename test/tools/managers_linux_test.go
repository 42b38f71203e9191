//go:build largetools

package tools

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
)

// A manager is a real version manager, and a mirror of made-up versions. Each field but the first
// three is a shell script, in which $V is a version and $MIRROR the mirror's address.
type manager struct {
	program  string
	variable string    // names the mirror
	versions [2]string // the host installs the first, and the sandbox the second
	path     string    // what its set-up puts on PATH
	setup    string
	publish  string // runs in the mirror's directory; `program FILE` makes one that prints the version
	pin      string // has the project ask for the version
	install  string
	run      string // prints the version
}

const publishNode = `name=node-v$V-linux-x64; program $name/bin/node; program $name/bin/npm; mkdir v$V
	tar -czf v$V/$name.tar.gz $name; tar -cJf v$V/$name.tar.xz $name; (cd v$V; sha256sum $name.* >SHASUMS256.txt)
	ls -d v* | sed 's/.*/{"version":"&","date":"2024-01-01","lts":false,"files":["linux-x64"]}/' | paste -sd, |
	sed 's/.*/[&]/' >index.json`

func managers() []manager {
	return []manager{
		{
			program:  "rustup",
			variable: "RUSTUP_DIST_SERVER",
			versions: [2]string{"1.70.0", "1.71.0"},
			path:     "~/.cargo/bin",
			setup: "mkdir -p ~/.cargo/bin; cp $(command -v rustup) ~/.cargo/bin; " +
				"ln -s rustup ~/.cargo/bin/rustc; rustup set auto-self-update disable",
			publish: `T=x86_64-unknown-linux-gnu; program r/rustc/bin/rustc; echo rustc >r/components
				echo 3 >r/rust-installer-version
			echo file:bin/rustc >r/rustc/manifest.in; mkdir -p dist; tar -czf dist/$V.tar.gz r
			M=dist/channel-rust-$V.toml
			echo 'manifest-version = "2"
			date = "2024-01-01"' >$M
			for p in rust rustc; do printf '[pkg.%s]\nversion = "%s"\n[pkg.%s.target.%s]\navailable = true\nurl = ` +
				`"%s"\nhash = "%s"\n' \
				$p $V $p $T https://static.rust-lang.org/dist/$V.tar.gz $(sha256sum <dist/$V.tar.gz | cut -c-64)
				done >>$M
			printf '[[pkg.rust.target.%s.components]]\npkg = "rustc"\ntarget = "%s"\n[profiles]\ndefault = ` +
				`["rustc"]\n' $T $T >>$M
			sha256sum $M >$M.sha256`,
			pin:     `printf '[toolchain]\nchannel = "%s"\n' $V >rust-toolchain.toml`,
			install: "rustup toolchain install",
			run:     "rustc",
		},
		{
			program:  "pyenv",
			variable: "PYTHON_BUILD_MIRROR_URL",
			versions: [2]string{"pypy-1", "pypy-2"},
			path:     "~/.pyenv/bin ~/.pyenv/shims",
			setup:    "cp -r $(dirname $(realpath $(command -v pyenv)))/.. ~/.pyenv; pyenv rehash",
			publish: `program $V/bin/python; tar -czf $V.tar.gz $V
			echo "install_package $V \$PYTHON_BUILD_MIRROR_URL/$V.tar.gz copy" \
				>~/.pyenv/plugins/python-build/share/python-build/$V`,
			pin:     "echo $V >.python-version",
			install: "pyenv install",
			run:     "python",
		},
		{
			program:  "rbenv",
			variable: "RUBY_BUILD_MIRROR_URL",
			versions: [2]string{"3.1.0", "3.2.0"},
			path:     "~/.rbenv/shims",
			setup:    "rbenv rehash",
			publish:  "program $V/bin/ruby; tar -czf $V.tar.gz $V",
			pin:      "echo $V >.ruby-version",
			run:      "ruby",
			install: "mkdir -p ~/.rbenv/versions && curl -fs $RUBY_BUILD_MIRROR_URL/$V.tar.gz | " +
				"tar -xzC ~/.rbenv/versions && rbenv rehash",
		},
		{
			program: "fnm", variable: "FNM_NODE_DIST_MIRROR", versions: [2]string{"18.0.0", "22.0.0"},
			publish: publishNode, pin: "echo $V >.nvmrc", install: "fnm install", run: "fnm exec node",
		},
		{
			program:  "mise",
			variable: "MISE_NODE_MIRROR_URL",
			versions: [2]string{"18.0.0", "22.0.0"},
			path:     "~/.local/share/mise/shims",
			publish:  publishNode,
			pin:      "echo node $V >.tool-versions",
			install:  "mise install",
			run:      "node",
		},
		{
			program:  "corepack",
			variable: "COREPACK_NPM_REGISTRY",
			versions: [2]string{"9.0.0", "9.1.0"},
			publish: `mkdir -p package/bin pnpm/-; echo "console.log('$V')" >package/bin/pnpm.cjs
			echo '{"name": "pnpm", "bin": {"pnpm": "bin/pnpm.cjs"}}' >package/package.json
			tar -czf pnpm/-/pnpm-$V.tgz package
			echo '{"dist": {"tarball": "https://registry.test/pnpm/-/pnpm-'$V'.tgz"}}' |
				sed "s,https://registry.test,$MIRROR," >pnpm/$V`,
			pin:     `echo '{"packageManager": "pnpm@'$V'"}' >package.json`,
			install: "corepack install",
			run:     "corepack pnpm",
		},
		{
			program:  "uv",
			variable: "UV_PYTHON_INSTALL_MIRROR",
			versions: [2]string{"3.11.1", "3.11.2"},
			path:     "~/.local/bin",
			setup:    "mkdir -p ~/.local/bin",
			publish: `mkdir -p python/bin python/lib/python3.11; cp /usr/bin/python3.11 python/bin
				ln -sf python3.11 python/bin/python3
			echo $V >python/name; (echo '# system configuration generated and used by the sysconfig module'
			echo 'build_time_vars = {}') >python/lib/python3.11/_sysconfigdata__linux_x86_64-linux-gnu.py
			tar -czf $V.tar.gz python
			entry() { printf '"cpython-%s-linux-x86_64-gnu": {"name": "cpython",
				"arch": {"family": "x86_64"}, "os": "linux",
			"libc": "gnu", "major": 3, "minor": 11, "patch": %s, "prerelease": "", "url": "%s"}' $1 ${1##*.} \
			https://github.com/astral-sh/python-build-standalone/releases/download/$1.tar.gz; }
			echo "{$(entry 3.11.1), $(entry 3.11.2)}" >~/project/downloads.json`,
			pin:     "echo $V >.python-version",
			install: "uv python install --python-downloads-json-url downloads.json",
			run:     "cat $(uv python dir)/cpython-$V-*/name",
		},
	}
}

func TestRealManagersInstallAVersion(t *testing.T) {
	for _, m := range managers() {
		t.Run(m.program, func(t *testing.T) {
			w := world(t, m.program)
			files := filepath.Join(w.Root, "mirror")
			mirror := httptest.NewServer(http.FileServer(http.Dir(files)))
			defer mirror.Close()
			if m.path != "" {
				onPath(w, strings.Fields(m.path)...)
			}
			w.Env = append(w.Env, "COREPACK_INTEGRITY_KEYS=0", "MISE_NODE_GPG_VERIFY=false",
				"MISE_USE_VERSIONS_HOST=false", "MISE_DISABLE_UPDATE_WARNING=1")
			with := func(version int, script string) string { return "V=" + m.versions[version] + "; " + script }
			publish := func(version int, address string) {
				const program = `program() { mkdir -p $(dirname $1); printf '#!/bin/sh\necho %s\n' $V >$1
					chmod +x $1; }`
				w.Host(with(version, "set -e; MIRROR="+address+"; "+program+"; cd "+files+"; "+m.publish)).OK()
			}
			named := strings.Replace(mirror.URL, "127.0.0.1", "mirror.test", 1)
			w.Host("set -e; mkdir " + files + "; " + m.setup).OK()
			publish(0, mirror.URL)
			publish(1, named)
			w.Host(with(0, "export "+m.variable+"="+mirror.URL+"; "+m.pin+" && "+m.install)).OK()
			const census = `find ~ -path ~/project -prune -o -path ~/.local/state -prune -o ! -type d \
				-printf '%p %s %T@\n' | sort`
			before := w.Host(census).Stdout

			w.Inside(with(0, m.run), "--no-network").OK().Prints(m.versions[0])
			w.Env = append(w.Env, m.variable+"="+named)
			w.Inside(with(1, m.pin+" && "+m.install), "--add-host", "mirror.test:127.0.0.1").
				OK().
				Lacks("Read-only", "in the way")
			w.Inside(with(1, m.run), "--no-network").OK().Prints(m.versions[1]).Lacks("in the way")
			w.Inside(with(0, m.pin+" && "+m.run), "--no-network").OK().Prints(m.versions[0])
			w.Host(census).Prints(strings.TrimSpace(before))
		})
	}
}

func TestPlaywrightInstallsBesideTheHostsBrowsers(t *testing.T) {
	w := world(t, "playwright-core", "python3")
	w.Write("ffmpeg-linux", "#!/bin/sh\n")
	w.Host("python3 -m zipfile -c ffmpeg.zip ffmpeg-linux").OK()
	mirror := httptest.NewServer(
		http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) { http.ServeFile(rw, r, w.Path("ffmpeg.zip")) }),
	)
	defer mirror.Close()
	w.Write("~/.cache/ms-playwright/ffmpeg-1/INSTALLATION_COMPLETE", "host")
	w.Env = append(w.Env, "PLAYWRIGHT_DOWNLOAD_HOST="+strings.Replace(mirror.URL, "127.0.0.1", "mirror.test", 1))
	w.Inside("playwright-core install ffmpeg", "--add-host", "mirror.test:127.0.0.1").OK()
	w.Inside("cd ~/.cache/ms-playwright; cat ffmpeg-1/*; ls */ffmpeg-linux").OK().Has("host", "ffmpeg-linux")
	w.Host("ls ~/.cache/ms-playwright/*").Prints("INSTALLATION_COMPLETE")
}

func TestMicromambaCreatesANamedEnvironment(t *testing.T) {
	w := world(t, "micromamba")
	w.Env = append(w.Env, "MAMBA_ROOT_PREFIX="+w.Path("~/micromamba"))
	w.Host("micromamba create -y --offline -n outside").OK()
	w.Inside("micromamba create -y --offline -n inside", "--no-network").OK()
	w.Inside("micromamba run -n inside true && micromamba run -n outside true", "--no-network").OK()
	w.Host("ls ~/micromamba/envs").Prints("outside")
}
