package tools

import (
	"regexp"
	"strings"
	"testing"

	"asb/test/harness"
)

// A refusal is a command that does not do inside what it does outside, until it follows asb's hint.
type refusal struct {
	needs   string
	setup   string // a script for the host
	before  string // what the user's shell runs before each command
	command string
	want    string // in its output, once it works
	after   string // a script for the host that must then succeed
}

const wheel = `python3 - <<'END'
import zipfile
with zipfile.ZipFile("bar-1-py3-none-any.whl", "w") as z:
    z.writestr("bar.py", "")
    z.writestr("bar-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: bar\nVersion: 1\n")
    z.writestr("bar-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
    z.writestr("bar-1.dist-info/RECORD", "")
END`

func refusals() map[string]refusal {
	return map[string]refusal{
		"a file to read":  {setup: "echo seen > ~/'my notes'", command: "cat ~/'my notes'", want: "seen"},
		"a file to write": {setup: "mkdir ~/out; echo a > a", command: "sort -o ~/out/a a", after: "test -s ~/out/a"},
		"a directory to write in": {
			setup: "mkdir ~/out; echo a > a", command: "cp a ~/out/", after: "test -s ~/out/a",
		},
		"a link to read": {setup: "echo seen > ~/data; ln -s ~/data data", command: "cat data", want: "seen"},
		"a link to build in": {
			setup: "mkdir ~/ssd; ln -s ~/ssd target", command: "touch target/a", after: "test -e ~/ssd/a",
		},
		"a hidden file": {setup: "echo A=seen > .env", command: "grep seen .env", want: "seen"},
		"a program's settings": {
			setup:   "echo seen > ~/.greetrc; printf '#!/bin/sh\\ncat ~/.greetrc' > greet; chmod +x greet",
			command: "./greet", want: "seen",
		},
		"an active environment": {
			needs: "python3 pip3", setup: "python3 -m venv --without-pip --system-site-packages ~/envs/p\n" + wheel,
			before: ". ~/envs/p/bin/activate", command: "python -m pip install -q --no-user --no-index -f . bar",
			after: "ls ~/envs/p/lib/*/site-packages/bar.py",
		},
		"a private module": {
			needs: "go", before: "export GOPRIVATE=corp.test GOPROXY=off GOFLAGS=-modcacherw",
			setup: `go telemetry off; from=$HOME/proxy/corp.test/lib/@v; mkdir -p $from corp.test/lib@v1.0.0
				echo module corp.test/lib | tee $from/v1.0.0.mod > corp.test/lib@v1.0.0/go.mod
				echo package lib > corp.test/lib@v1.0.0/lib.go
				zip -qrD $from/v1.0.0.zip corp.test; rm -r corp.test
				printf 'module p\ngo 1.22\nrequire corp.test/lib v1.0.0\n' > go.mod
				printf 'package p\nimport _ "corp.test/lib"\n' > p.go
				GOFLAGS=-modcacherw GONOSUMDB=corp.test GOPROXY=file://$HOME/proxy go mod tidy`,
			command: "--no-network go list -deps", want: "corp.test/lib",
		},
	}
}

// TestHintsWorkAsPrinted pastes the flags of the last hint into the user's shell.
func TestHintsWorkAsPrinted(t *testing.T) {
	flags := regexp.MustCompile(`(?m)^asb: hint: .*?(--(?:ro|rw|show|env) .*)$`)
	for name, r := range refusals() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			harness.Need(t, strings.Fields(r.needs)...)
			w := harness.New(t)
			w.Host("set -e\n" + r.setup).OK()
			refused := w.Host(r.before + "\nasb " + r.command).Fails()
			hinted := flags.FindAllStringSubmatch(refused.Stderr, -1)
			if hinted == nil {
				t.Fatalf("no hint has a flag: %s", refused.Stderr)
			}
			w.Host(r.before + "\nasb " + hinted[len(hinted)-1][1] + " " + r.command).OK().Has(r.want)
			w.Host(r.after).OK()
		})
	}
}

func TestPoetrysEnvironmentOfThisProject(t *testing.T) {
	harness.Need(t, "python3")
	w := harness.New(t)
	w.Write("pyproject.toml", "")
	const name = `import base64, hashlib, os; print(base64.urlsafe_b64encode(
		hashlib.sha256(os.getcwd().encode()).digest()).decode()[:8])`
	own := "~/.cache/pypoetry/virtualenvs/p-" + strings.TrimSpace(w.Run(w.Command("python3", "-c", name)).OK().Stdout)
	w.Write(own+"-py3.12/lib/a.py", "own\n")
	w.Write("~/.cache/pypoetry/virtualenvs/other-AAAAAAAA-py3.12/lib/a.py", "other\n")
	w.Inside("cat ~/.cache/pypoetry/virtualenvs/*/lib/a.py").OK().Prints("own")
	w.Inside("touch " + own + "-py3.12/lib/b.py").Fails()
}

func TestGradlesJDKs(t *testing.T) {
	w := harness.New(t)
	w.Write("~/.gradle/jdks/eclipse_adoptium-21-amd64-linux.2/bin/java", "#!/bin/sh\necho java 21\n")
	w.Write("~/.gradle/gradle.properties", "password=private")
	w.Write("~/.gradle/caches/other", "private")
	w.Inside("~/.gradle/jdks/*/bin/java && mkdir ~/.gradle/jdks/new && ! grep -rs private ~/.gradle").
		OK().Prints("java 21")
}
