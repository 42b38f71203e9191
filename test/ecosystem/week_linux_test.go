package ecosystem

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"asb/internal/nofollow"
	"asb/test/harness"
	"asb/test/network/fixture"
)

// mostLinesADay is what asb may print in a day on which it refused nothing.
const mostLinesADay = 5

// A chore is one line that the user types.
type chore struct {
	line    string
	prints  string // if set, all that it prints has to be the same without asb, and to hold this
	serves  string // it runs in the second terminal, and is ready when it has printed this
	account bool   // a shim refuses it, and the user follows the first hint
	forAsb  bool   // without asb there is no such line
}

// stopServing presses Ctrl-C in the second terminal.
const stopServing = "\x03"

func week() [][]chore {
	return [][]chore{{ // Monday: new projects
		{line: "mkdir ~/src && cd ~/src"},
		{line: "cargo new crab"},
		{line: "uv init --python /usr/bin/python3 snake"},
		{line: "cd crab && cargo add dep0"},
		{line: `echo 'fn main() { println!("{}", dep0::greeting()); }' > src/main.rs`},
		{line: "cd src && cargo run -q", prints: "dep0 lib0"},
		{line: "cd ~/src/snake && uv add dep1"},
		{line: "uv run -q python -c 'import dep1; print(dep1.greeting)'", prints: "dep1 lib1"},
		{line: "python3 -c 'print(sum(range(5)))'", prints: "10"},
	}, { // Tuesday: a clone, and its dev server
		{line: "cd ~/src && git clone -q ~/origin web && cd web"},
		{line: "asb trust --yes > /dev/null", forAsb: true},
		{line: "npm install"},
		{line: "cd ~/src/web && npm run dev -- --port 5173", serves: "serving"},
		{line: "npm test --silent", prints: "dep0 lib0"},
		{line: "npm run --silent e2e", prints: "the server says dep0 lib0"},
		{line: "npx dep0", prints: "the program of dep0"},
		{line: "claude", prints: "the server says dep0 lib0"},
		{line: stopServing},
		{line: "git add -A && git commit -qm 'Add the lock file'", prints: "dep0 lib0"},
	}, { // Wednesday: a library, linked
		{line: "mkdir ~/src/weeklib && cd ~/src/weeklib && git init -q && npm init -y"},
		{line: `echo 'module.exports = "from the library"' > index.js`},
		{line: "npm link", account: true},
		{line: "npm ls -g", prints: "weeklib@1.0.0"},
		{line: "cd ../web"},
		{line: "npm link weeklib", account: true},
		{line: "asb grant --save --ro ../weeklib", forAsb: true},
		{line: "npm run --silent linked", prints: "from the library"},
	}, { // Thursday: a worktree, and two projects without git
		{line: "git worktree add -q -b fix ../fix && cd ../fix && npm ci"},
		{line: "npm install dep2"},
		{line: "git commit -qam 'Add dep2'", prints: "dep0 lib0"},
		{line: "mkdir -p ~/src/tool/lib && cd ~/src/tool && echo '{}' > package.json && cd lib && pnpm add lib3"},
		{line: `pnpm exec node -p 'require("lib3")'`, prints: "lib3"},
		{line: "mkdir ~/src/gopher && cd ~/src/gopher && go mod init gopher && go get mirror.test/dep0@v1.0.0"},
		{line: `echo 'package main; import "mirror.test/dep0"; func main() { println(dep0.Greeting) }' > main.go`},
		{line: "go run .", prints: "dep0 lib0"},
	}, { // Friday: a release
		{line: "cd ~/src/weeklib && git add -A && git commit -qm 'Add the library'"},
		{line: "npm version minor", prints: "v1.1.0"},
		{line: "npm publish"},
		{line: "cd ../web && git merge -q fix && npm ci"},
		{line: "npm test --silent", prints: "dep0 lib0"},
		{line: "git --no-pager log --format='%an %s' --name-only", prints: "Add dep2"},
	}}
}

func TestAWeekWithTheShimsOn(t *testing.T) {
	if os.Getenv("ASB_TEST_WEEK") == "" {
		t.Skip("make test-week runs it")
	}
	harness.Need(t, "bash", "node", "npm", "python3", "go", "cc")
	fixture.DNS(t)
	w, r := harness.New(t), newRegistry(t)
	without := newWorker(w, r, false).work()
	with := newWorker(w, r, true).work()
	var a account
	a.World = w
	a.same("what was printed and published", without.output, with.output)
	a.sameFiles("the projects", without.tree, with.tree)
}

// A registry is a mirror that also takes the library.
type registry struct {
	*mirror
	published chan string
}

func newRegistry(t *testing.T) registry {
	certificate, authority := fixture.Certificate(t, "mirror.test")
	r := registry{&mirror{t: t, authority: authority, private: true, files: files{}}, make(chan string, 1)}
	r.url = "https://mirror.test:" + fixture.HTTP(t, fixture.Addr+":0", r, certificate) + "/repo/"
	for _, publish := range []func(*mirror){publishToNpm, publishWheels, publishCrates, publishModules} {
		publish(r.mirror)
	}
	return r
}

func (r registry) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	if req.Method != http.MethodPut || req.Header.Get("Authorization") != "Bearer "+token {
		r.mirror.ServeHTTP(w, req)
		return
	}
	var upload struct {
		Attachments map[string]struct{ Data string } `json:"_attachments"`
	}
	if err := json.NewDecoder(req.Body).Decode(&upload); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	for name, file := range upload.Attachments {
		r.published <- fmt.Sprintf("published %s %x", name, sha256.Sum256([]byte(file.Data)))
	}
	_, _ = io.WriteString(w, "{}")
}

// A worker is the user, at two terminals.
type worker struct {
	account
	registry registry
	shims    bool
	desks    [2]*harness.Terminal
}

// newWorker starts the account afresh at the same path.
func newWorker(base *harness.World, r registry, shims bool) *worker {
	w := *base
	w.Env = slices.Clone(w.Env)
	harness.Must(w.T, nofollow.RemoveAll(w.Home))
	w.Write("~/company.pem", r.authority)
	harness.Must(w.T, os.Mkdir(w.Project, 0o755))
	addTools(&w, "pnpm10 uv rust")
	addToPath(&w, w.Path("~/bin"))
	for _, m := range []manager{cargo(), goManagers()[0], pythonManagers()[1]} {
		m.configure(&w, r.mirror) // their projects go unused
	}
	npmrc(&w, r.mirror)
	w.Write("~/.npmrc", w.Read("~/.npmrc")+"progress=false\nprefix="+w.Path("~/.npm-global")+"\n")
	w.Write("~/.gitconfig", "[user]\nname = Me\nemail = me@mirror.test\n[init]\ndefaultBranch = main\n")
	w.Write("~/bin/claude", "#!/bin/sh\nnpm run --silent e2e && echo 'It works.' > NOTES.md\n")
	w.Write("~/.bashrc", "PS1=; bind 'set enable-bracketed-paste off'; stty -echo; HISTFILE=\n")
	writeOrigin(&w)
	if shims {
		w.Host("asb shim add npm pnpm python3 uv cargo go claude && asb shim env bash >> ~/.bashrc").OK()
	}
	k := &worker{registry: r, shims: shims}
	k.World = &w
	k.ignored = `(hard linked|copied|cloned) from the content-addressable store`
	k.volatile = `\.pyc$|\.modules\.yaml$|\.pnpm-workspace-state|snake-[^/]*/(RECORD|uv_cache\.json)$`
	k.scratch = `(^|/)(\.git|target|__pycache__)$`
	for i := range k.desks {
		k.desks[i] = w.Terminal(w.Command("bash", "-i"))
	}
	return k
}

// writeOrigin makes the team's repository. The user's template has a hook that runs the tests.
func writeOrigin(w *harness.World) {
	for path, content := range (files{
		"package.json": `{"name": "web", "version": "1.0.0", "dependencies": {"dep0": "^1.0.0"}, "scripts": {
			"dev": "node server.js", "test": "node -p 'require(\"dep0\")'", "e2e": "node e2e.js",
			"linked": "node -p 'require(\"weeklib\")'"}}`,
		"server.js": `require("http").createServer((_, answer) => answer.end(require("dep0")))
			.listen(process.argv[3], "127.0.0.1", () => console.log("serving"))`,
		"e2e.js": `fetch("http://127.0.0.1:5173").then(r => r.text())
			.then(text => console.log("the server says", text))`,
		".asb.yaml":  "profiles: {dev: {commands: [npm run dev], network: {publish: [5173]}}}\n",
		".gitignore": "node_modules\n",
	}) {
		w.Write("~/origin/"+path, content)
	}
	w.Write("~/template/hooks/pre-commit", "#!/bin/sh\n[ ! -e server.js ] || npm test --silent\n")
	w.Host("cd ~/origin && git init -q && git add -A && git commit -qm Start").OK()
	w.Host("git config --global init.templateDir ~/template").OK()
}

func (k *worker) work() (o outcome) {
	for day, chores := range week() {
		var said []string
		refused := false
		for _, c := range chores {
			printed, ofAsb := k.do(c)
			said, refused = append(said, ofAsb...), refused || c.account
			if !strings.Contains(strings.Join(printed, "\n"), c.prints) {
				k.T.Fatalf("with shims %t, %s printed %q and %q, want %q", k.shims, c.line, printed, ofAsb, c.prints)
			}
			if c.prints != "" {
				o.output = append(o.output, c.line+": "+strings.Join(printed, "\n"))
			}
		}
		if k.shims {
			k.T.Logf("day %d: %d lines of asb's\n%s", day+1, len(said), strings.Join(said, "\n"))
		}
		if len(said) > mostLinesADay && !refused {
			k.T.Errorf("day %d: asb printed more than %d lines", day+1, mostLinesADay)
		}
	}
	select {
	case upload := <-k.registry.published:
		o.output = append(o.output, upload)
	default:
		k.T.Errorf("with shims %t, nothing was published", k.shims)
	}
	for _, desk := range k.desks {
		desk.Type("exit\n")
		desk.Wait()
	}
	k.Project = k.Path("~/src")
	o.tree = k.tree()
	return o
}

// do types a chore, and returns what it printed, with asb's own lines apart.
func (k *worker) do(c chore) (printed, ofAsb []string) {
	switch server := k.desks[1]; {
	case c.forAsb && !k.shims:
		return nil, nil
	case c.serves != "":
		server.Type(c.line + "\n")
		server.Expect(c.serves)
		return nil, nil
	case c.line == stopServing:
		server.Type(stopServing)
		harness.Eventually(k.T, "the server has ended", func() bool {
			server.Type("echo end''ed\n") // what comes too early goes to the server
			return strings.Contains(server.Screen(), "ended")
		})
		return split(server.Screen())
	case c.account && k.shims:
		_, refusal := k.enter(c.line, 125)
		_, line, _ := strings.Cut(refusal[1], "outside any sandbox: ")
		printed, ofAsb = k.enter(line, 0)
		return printed, append(refusal, ofAsb...)
	}
	return k.enter(c.line, 0)
}

func (k *worker) enter(line string, status int) (printed, ofAsb []string) {
	desk := k.desks[0]
	before := len(desk.Screen())
	desk.Type(line + `; echo "status"" $? over"` + "\n")
	desk.Expect(" over\r\n")
	screen, ended, _ := strings.Cut(desk.Screen()[before:], fmt.Sprintf("status %d over", status))
	if ended == "" {
		k.T.Fatalf("with shims %t, %s did not end with %d:\n%s", k.shims, line, status, screen)
	}
	return split(screen)
}

func split(screen string) (printed, ofAsb []string) {
	controls := regexp.MustCompile(`\x1b\[[0-9;?]*[a-zA-Z]|\x1b\][^\a\x1b]*(\a|\x1b\\)|\r`)
	for line := range strings.Lines(controls.ReplaceAllString(screen, "")) {
		if _, own, found := strings.Cut(line, "asb: "); found {
			ofAsb = append(ofAsb, strings.TrimSpace(own))
		} else if line = strings.TrimSpace(line); line != "" {
			printed = append(printed, line)
		}
	}
	return printed, ofAsb
}
