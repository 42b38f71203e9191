package ecosystem

import "asb/test/harness"

// homeFiles are the settings of an account that has been in use for years.
func homeFiles() files {
	return files{
		"~/.gitconfig": `[user]
			name = Ada
			email = ada@example.com
			[alias]
			last = log -1 --format=%s
			[init]
			defaultBranch = trunk
			[core]
			abbrev = 10
			[diff]
			noprefix = true
			[merge]
			ff = false
			conflictStyle = zdiff3
			[status]
			short = true
			[tag]
			sort = -version:refname
			`,
		"~/.config/git/ignore":     "*.swp\n",
		"~/.config/git/attributes": "*.txt text\n",
		"~/.npmrc": "init-author-name=Ada\ninit-license=MIT\ninit-version=0.1.0\nsave-exact=true\nfund=false\n" +
			"audit=false\nupdate-notifier=false\ntag-version-prefix=release-\n",
		"~/.config/pip/pip.conf": "[global]\ndisable-pip-version-check = true\n[list]\nformat = freeze\n",
		"~/.config/uv/uv.toml":   "offline = true\npython-preference = \"only-system\"\n",
		"~/.config/go/env":       "GOFLAGS=-trimpath -buildvcs=false\nGOTOOLCHAIN=local\nGOPROXY=off\nCGO_ENABLED=0\n",
		"~/.cargo/config.toml": "[alias]\nrr = \"run --quiet\"\n[cargo-new]\nvcs = \"none\"\n" +
			"[profile.dev]\ndebug = 0\n[env]\nGREETING = \"from the settings\"\n",
		"~/.config/go/telemetry/mode": "off",
		"~/.jq":                       "def twice: . * 2;\n",
		"~/Documents/notes.txt":       "pear\napple\n",
	}
}

func liveIn(w *harness.World) {
	for path, content := range homeFiles() {
		w.Write(path, content)
	}
	const date = "2020-01-02T03:04:05Z"
	w.Env = append(w.Env, "TZ=Asia/Tokyo", "GIT_AUTHOR_DATE="+date, "GIT_COMMITTER_DATE="+date, "CFLAGS=-DLEVEL=3",
		"TAR_OPTIONS=--sort=name --mtime=@0 --owner=0 --group=0", "ZIPOPT=-X", "PYTHONWARNINGS=error", "RUBYOPT=-W0",
		"NODE_OPTIONS=--no-deprecation", "QUOTING_STYLE=c", "EDITOR=true")
}

// tutorials follow the first steps in each tool's own manual. After ## stands what asb must say of a difference.
func tutorials() []tutorial {
	return []tutorial{
		gitTutorial(), npmTutorial(), pythonTutorial(), uvTutorial(), goTutorial(), cargoTutorial(), makeTutorial(),
		rubyTutorial(), sqliteTutorial(), jqTutorial(), archiveTutorial(),
	}
}

func gitTutorial() tutorial {
	return tutorial{
		manager{name: "git", programs: "git"},
		files{"a.txt": "one\r\n", "a.swp": "", "b.c": "int b;\n"},
		lines(`
			git add .
			git status
			git commit -m first
			git ls-files --eol
			git switch -c experimental
			echo two >> a.txt; ASB git diff
			git commit -a -m second
			git last
			git switch -
			git merge experimental -m merged
			git log --oneline --graph --stat
			ASB git tag v1.9 && ASB git tag v1.10 && ASB git tag | head -n 1
			git grep -n two v1.9
			echo three >> a.txt; ASB git stash -q && ASB git stash pop -q
			git restore a.txt
			git mv b.c c.c
			git format-patch -1 experimental
			git archive -o a.tar HEAD
			git clone -q . ../clone ## is in the private home`),
	}
}

func npmTutorial() tutorial {
	return tutorial{
		manager{name: "npm", programs: "npm", volatile: `package-lock\.json$`},
		files{
			"index.js":         "console.log(process.env.WHO, new Date(0).getHours(), process.noDeprecation)\n",
			"lib/package.json": `{"name": "lib", "version": "1.0.0"}`,
		},
		lines(`
			npm init -y
			npm pkg set scripts.start="node index.js"
			WHO=world ASB npm start
			npm pack ./lib
			npm install ./lib-1.0.0.tgz
			npm ls
			npm ci
			npm version patch --no-git-tag-version
			npm config get init-license
			npm uninstall lib
			npm config set init-author-url https://example.com/ ## home`),
	}
}

func pythonTutorial() tutorial {
	return tutorial{
		manager{name: "python", programs: "python3 pip3", scratch: `__pycache__$`},
		files{
			"fibo.py": "def fib(n):\n    '''\n    >>> fib(6)\n    8\n    '''\n" +
				"    return n if n < 2 else fib(n-1) + fib(n-2)\n",
			"test_fibo.py": "import unittest, fibo\nclass T(unittest.TestCase):\n" +
				"    def test(s): s.assertEqual(fibo.fib(2), 1)\n",
		},
		lines(`
			python3 -c 'import sys, time; print(sys.warnoptions, time.tzname)'
			python3 -m doctest -v fibo.py
			python3 -m unittest
			python3 -m json.tool <(echo '{"a": 1}')
			python3 -m venv --without-pip tutorial-env
			. tutorial-env/bin/activate; ASB python -c 'import sys; print(sys.prefix)'
			pip3 config get list.format`),
	}
}

func uvTutorial() tutorial {
	return tutorial{
		manager{name: "uv", tools: "uv", programs: "python3", scratch: `^\.venv$`},
		files{"example.py": "print('hello')\n"},
		lines(`
			uv init --bare --name demo
			uv lock
			uv sync
			uv run example.py
			uv version --bump minor --frozen
			uv tree`),
	}
}

func goTutorial() tutorial {
	return tutorial{
		manager{name: "go", programs: "go"},
		files{"hello.go": "package main\nfunc main(){println(\"hello\")}\n"},
		lines(`
			go mod init example/hello
			go fmt
			go mod tidy
			go run .
			go build
			go env GOFLAGS GOPROXY CGO_ENABLED
			go list -m all`),
	}
}

func cargoTutorial() tutorial {
	return tutorial{
		manager{name: "cargo", tools: "rust", programs: "cc", scratch: `^target$`},
		files{"src/main.rs": "fn main() { println!(\"{}\", env!(\"GREETING\")); }\n"},
		lines(`
			cargo init --name hello
			cargo check
			cargo build
			cargo rr
			cargo tree
			cargo new --lib adder`),
	}
}

func makeTutorial() tutorial {
	return tutorial{
		manager{name: "make", programs: "make cc"},
		files{
			"main.c": "#include <stdio.h>\nint main(void) { printf(\"%d\\n\", LEVEL); }\n",
			"Makefile": "prefix ?= /usr/local\nmain: main.o\n" +
				"install: main\n\tinstall -D main $(prefix)/bin/main\nclean:\n\trm main main.o\n",
		},
		lines(`
			make
			./main
			make -q
			prefix=stage ASB make install
			make install prefix=$HOME/opt ## is in the private home
			ASB cc -DLEVEL=1 -o /tmp/asb-everyday-$PPID main.c && /tmp/asb-everyday-$PPID && rm /tmp/asb-everyday-$PPID
			make clean`),
	}
}

func rubyTutorial() tutorial {
	return tutorial{
		manager{name: "ruby", programs: "ruby bundle", volatile: `\.gem$`},
		files{
			"lib/hola.rb": "puts \"hola #{$VERBOSE.inspect}\"\n",
			"Gemfile":     "gemspec\n",
			"hola.gemspec": `Gem::Specification.new { |s| s.name = "hola"; s.version = "0.0.0"
				s.summary = "Hola"; s.authors = ["Ada"]; s.files = ["lib/hola.rb"] }`,
		},
		lines(`
			ruby lib/hola.rb
			gem build hola.gemspec
			bundle install --local
			bundle exec ruby -e 'require "hola"'`),
	}
}

func sqliteTutorial() tutorial {
	return tutorial{
		manager{name: "sqlite", programs: "sqlite3"},
		files{"rows.csv": "hello,10\ngoodbye,20\n"},
		lines(`
			sqlite3 ex1 'create table tbl1(one text, two int)'
			sqlite3 ex1 '.import --csv rows.csv tbl1'
			ASB sqlite3 ex1 .dump | ASB sqlite3 ex2
			sqlite3 -json ex2 'select * from tbl1'`),
	}
}

func jqTutorial() tutorial {
	return tutorial{
		manager{name: "jq", programs: "jq"},
		files{"commits.json": `[{"sha": "a", "n": 1}, {"sha": "b", "n": 2}]`},
		lines(`
			jq '.[0].n | twice' commits.json ## runs without your ~/.jq
			jq '[.[] | {sha}]' commits.json
			PAGE=two ASB jq -n 'env.PAGE'
			jq -n --slurpfile all <(echo 1 2) '$all'`),
	}
}

func archiveTutorial() tutorial {
	return tutorial{
		manager{name: "tar and coreutils", programs: "tar zip", volatile: `\.zip$`},
		files{"practice/blues": "b\n", "practice/folk": "f\n", "practice/jazz": "j\n"},
		lines(`
			tar --create --verbose --file=music.tar practice
			tar -tvf music.tar
			mkdir out; ASB tar -xf music.tar -C out
			zip -q music.zip practice/folk
			ls practice
			comm <(echo a) <(echo b)
			sort ~/Documents/notes.txt ## which the sandbox cannot see
			cp music.tar ~/Documents ## is to write in`),
	}
}
