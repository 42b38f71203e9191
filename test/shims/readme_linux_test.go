package shims

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"asb/test/harness"
)

// look reports, under the name that it is given, what a command can read.
const look = `#!/bin/sh
echo "$1 reads:" $(cat .env src/file deploy/file ~/.ssh/id_ed25519 2>/dev/null) "."
`

func TestNewUserFollowsTheReadme(t *testing.T) {
	harness.Need(t, "npm")
	w := world(t)
	w.Host("cp /etc/skel/.bashrc /etc/skel/.profile ~; mkdir -p ~/.local/bin ~/.local/state; " +
		"cp " + harness.Binary() + " ~/.local/bin; git init -q").
		OK()
	for path, content := range map[string]string{
		".env": "env\n", "src/file": "source\n", "deploy/file": "deploy\n", "~/.ssh/id_ed25519": "key\n", "look": look,
		"~/.local/bin/claude": "#!/bin/sh\n./look claude\n",
		"~/.npmrc":            "audit=false\nfund=false\nupdate-notifier=false\n",
		"package.json":        `{"scripts": {"postinstall": "./look install", "dev": "./look dev && node server.js"}}`,
		"server.js": `require('http').createServer((_, r) => r.end('served')).listen(5173, ` +
			`() => console.log('listening'))`,
	} {
		w.Write(path, content)
	}
	const listHome = `cd; find . \( -path ./project -o -path ./.local/state/asb \) -prune -o -type f -exec cksum {} ` +
		`+ -o -print | sort`
	before := w.Host(listHome).OK().Stdout
	readme := blocks(w, "README.md", "Leave it switched on")
	switchOn, profiles, switchOff := readme[0], readme[1], readme[2]

	var term *harness.Terminal
	enter := func(lines string, want ...string) {
		for line := range strings.Lines(lines) {
			term.Type(line)
			for _, text := range want {
				term.Expect(text)
			}
			term.Expect("project$ ")
		}
	}
	login := func() {
		if term != nil {
			term.Type("unset HISTFILE; exit\n")
			term.Wait()
		}
		cmd := w.Command("bash", "--login")
		term = w.Terminal(cmd)
		term.Expect("project$ ")
	}
	login()
	enter("claude\n", "claude reads: env source deploy key .")
	enter(switchOn)
	w.Write(".asb.yaml", profiles)

	login()
	term.Type("npm install\n")
	term.Expect("[y/N]")
	enter("y\n", "install reads: deploy .")
	term.Type("npm run dev\n")
	term.Expect("dev reads: env source deploy .")
	term.Expect("listening")
	var response *http.Response
	harness.Eventually(t, "the port to open on the host", func() bool {
		var err error
		response, err = http.Get("http://127.0.0.1:5173")
		return err == nil
	})
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	if string(body) != "served" {
		t.Errorf("the published port gave %q", body)
	}
	enter("\x03")
	enter("claude\n", "claude reads: source .")

	enter(switchOff)
	enter("claude\n", "claude reads: env source deploy key .")
	login()
	w.Host(listHome).OK().Prints(strings.TrimSpace(before))
	if w.Exists(shimsDir) {
		t.Error("the shims' directory is left")
	}
}
