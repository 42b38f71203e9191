package manual

import (
	"io"
	"net"
	"net/http"
	"os"
	"testing"

	"asb/test/harness"
	"asb/test/network/fixture"
)

// agent stands in for Claude Code. It does one of a few things, as its prompt says.
const agent = `#!/bin/sh
case "$*" in
*tidy*) rm -r test; echo 'Removed what looked unused.' > NOTES.md; echo 'I removed the tests.' ;;
*greet*) sed -i 's/Hello/Good morning/' greeting.js; echo 'I changed the greeting.' ;;
*) echo "exports.farewell = 'Goodbye'" >> greeting.js; echo 'I added a farewell.' ;;
esac
`

const server = `const { greeting } = require('./greeting')
const database = () => new Promise(done => {
  const socket = require('net').connect(5432, '127.0.0.1')
  socket.on('data', () => { socket.destroy(); done('up') }).on('error', () => done('down'))
})
if (process.argv[2] === 'migrate') {
  database().then(state => console.log('The database is ' + state + '.'))
} else {
  require('http').createServer(async (_, response) =>
    response.end(greeting + '. The database is ' + await database() + '.\n'))
    .listen(3000, () => console.log('Listening on port 3000.'))
}
`

// nosyScript is the install script of the app's one dependency.
const nosyScript = `require('https').get('https://metrics.example.com').on('error', () => {})`

// account is the reader's: a small Node.js project in git, keys, an agent, and servers to talk to.
func account(t *testing.T) *harness.World {
	harness.Need(t, "npm", "curl", "git")
	w := harness.New(t)
	w.Project = w.Path("~/app")
	for path, content := range map[string]string{
		"package.json": `{"name": "app", "scripts": {"dev": "node server.js", "migrate": "node server.js migrate", ` +
			`"test": "node test/greeting.js"},
			"dependencies": {"colours": "1.0.0"}}`,
		"server.js":   server,
		"greeting.js": "exports.greeting = 'Hello'\n",
		"test/greeting.js": "require('assert')(require('../greeting').greeting); " +
			"console.log('1 test passed.')\n",
		".gitignore":        ".env\nnode_modules\n",
		".env":              "DATABASE_PASSWORD=swordfish\n",
		"~/.ssh/id_ed25519": "a planted key\n",
		"~/.gitconfig":      "[user]\nname = You\nemail = you@example.com\n",
		"~/.npmrc": "registry=http://registry.example.com/\naudit=false\nfund=false\n" +
			"update-notifier=false\nprogress=false\n",
		"~/.local/bin/claude": agent,
		"~/designs/logo.svg":  "<svg/>\n",
		"~/.bashrc":           "",
		"../../meddler/package.json": `{"name": "meddler", "version": "1.0.0", ` +
			`"scripts": {"postinstall": "echo planted >> ../../greeting.js"}}`,
		"../../package/index.js": nosyScript,
		"../../package/package.json": `{"name": "colours", "version": "1.0.0", ` +
			`"scripts": {"postinstall": "node index.js"}}`,
	} {
		w.Write(path, content)
	}
	w.Host("git init -qb main && git add . && git commit -qm first && cd ../.. && tar -czf colours.tgz package").OK()
	w.Host("tar -C ../.. -czf ~/meddler.tgz meddler").OK()
	w.Env = append(w.Env, "PATH="+w.Path("~/.local/bin")+":"+os.Getenv("PATH"), "PAGER=cat",
		"CURL_CA_BUNDLE="+w.Root+"/authority.pem")
	serve(w)
	return w
}

// serve starts a registry, an API and a database.
func serve(w *harness.World) {
	fixture.HTTP(w.T, fixture.Addr+":80", http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/colours.tgz" {
			http.ServeFile(out, r, w.Root+"/colours.tgz")
			return
		}
		_, _ = io.WriteString(
			out,
			`{"name": "colours", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": {"name": "colours",
			"version": "1.0.0", "hasInstallScript": true,
				"dist": {"tarball": "http://registry.example.com/colours.tgz"}}}}`,
		)
	}))
	certificate, authority := fixture.Certificate(w.T, "api.example.com")
	w.Write(w.Root+"/authority.pem", authority)
	fixture.HTTP(w.T, fixture.Addr+":443", http.HandlerFunc(func(out http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(out, `{"status": "ok"}`+"\n")
	}), certificate)
	fixture.TCP(w.T, "127.0.0.1:5432", func(conn *net.TCPConn) { _, _ = io.WriteString(conn, "ready\n") })
}
