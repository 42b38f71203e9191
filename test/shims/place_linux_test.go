package shims

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"asb/test/harness"
)

func TestNoProjectShowsNothingOfTheDirectory(t *testing.T) {
	w := world(t)
	w.Write("file", "content")
	w.Write(".asb.yaml", "not: valid")
	w.Inside("ls -A; pwd; echo x > made; ls", "--no-project").OK().Prints("/run/no-project\nmade").
		Has("/run/no-project/made is not on the host")
	w.Inside("ls -A; cat "+w.Path("file"), "--no-project").Fails().Prints("")
	w.Inside("cat "+w.Path("file"), "--no-project", "--ro", "file").OK().Prints("content")
	w.Inside("true", "--no-project", "--snapshot").OK().Silent()
	w.Host("ASB_NO_PROJECT=1 asb pwd").OK().Prints("/run/no-project")
	w.Host("cd; asb pwd").Exits(125).Has("--no-project")
	w.Asb("why", "--no-project", w.Path("file")).Exits(1)
	w.Asb("config", "--no-project").OK()
	w.Asb("run", "--no-project", "true").Exits(125).Has("asb run needs a project")
	w.Asb("init", "--no-project", "--project").Exits(125).Has("needs a project")
	w.Asb("exec", "--no-project", "-n", "--json", "--platform", "darwin", "true").
		OK().
		Lacks(`"dir": "/run/no-project"`, `"PWD=/run/no-project"`)
	w.Host("ls -A").Prints(".asb.yaml\nfile")
}

func TestNoProjectStillProtectsAShare(t *testing.T) {
	w := world(t)
	w.Host("git init -q").OK()
	w.Inside("cd "+w.Project+"; echo x > made; echo x > .git/hooks/pre-commit; git config core.fsmonitor x; true",
		"--no-project", "--rw", ".").
		OK()
	w.Host("cat made; test ! -e .git/hooks/pre-commit && ! git config core.fsmonitor").OK().Prints("x")
}

func TestDirectoryFlag(t *testing.T) {
	w := world(t)
	w.Write("~/lib/file", "beside")
	w.Host("git init -q; mkdir sub; ln -s project ~/link").OK()
	w.Host("cd; asb -C project/sub pwd; asb exec -C link --ro ../lib -- sh -c 'pwd; cat ~/lib/file'").OK().
		Prints(w.Path("sub") + "\n" + w.Path("~/link") + "\nbeside")
	w.Host("cd; asb run -C project touch new && asb -C project apply --yes && ls project/new").OK()
	w.Host("cd; asb allow -C project --project site.test && grep site.test project/.asb.yaml").OK()
	w.Asb("-C", "absent", "true").Exits(125).Has(`-C "absent": no such file`)
	w.Asb("-C", "new", "true").Exits(125).Has("not a directory")
	w.Asb("-C", "", "true").Exits(125).Has(`-C ""`)
	w.Asb("tool", "-C", "absent").OK().Prints("bin inside[-C|absent]")
}

func TestLongLivedSandboxesKeepTheirPlace(t *testing.T) {
	w := world(t)
	t.Cleanup(func() { w.Host("asb stop; asb stop --no-project") })
	w.Host("cd; asb -C project start && asb restart -C project && asb sh -C project pwd").OK().Prints(w.Project)
	w.Host("asb start --no-project && asb restart --name no-project && cd / && asb sh --no-project pwd").
		OK().
		Prints("/run/no-project")
	for _, command := range []string{"exec --no-project --name project true", "restart --no-project --name project"} {
		w.Host("asb " + command).Exits(125).Has("--no-project would change it")
	}
	w.Host("cd; asb stop --no-project; asb stop -C project").OK().Has("stopped no-project", "stopped project")
}

func TestSeveralRepositoriesAreNamed(t *testing.T) {
	const warning = "holds 2 repositories, and all of them are writable: a, group/b"
	w := world(t)
	w.Host("git init -q a").OK()
	w.Asb("true").OK().Silent()
	w.Host("git init -q group/b").OK()
	w.Asb("--read-only", "true").OK().Lacks(warning)
	w.Asb("run", "true").OK().Lacks(warning)
	w.Asb("-q", "true").OK().Has(warning, "-C "+w.Path("a"))
	w.Asb("true").OK().Silent()
	w.Asb("-C", "a", "true").OK().Silent()
	w.Host("git init -q ~/mono; cd ~/mono; git init -q a; git init -q b; asb true").OK().Lacks("repositories")
}

// A server is a process that speaks JSON-RPC on its standard streams.
type server struct {
	*harness.Process
	in  io.WriteCloser
	out *bufio.Reader
}

func serve(w *harness.World, dir string, argv ...string) server {
	cmd := w.Command(argv[0], argv[1:]...)
	cmd.Dir = dir
	in, err := cmd.StdinPipe()
	harness.Must(w.T, err)
	out, err := cmd.StdoutPipe()
	harness.Must(w.T, err)
	return server{w.Start(cmd), in, bufio.NewReader(out)}
}

// mcpServer has one tool, which reads a file.
const mcpServer = `#!/usr/bin/env node
require('readline').createInterface({input: process.stdin}).on('line', line => {
  const {id, method, params} = JSON.parse(line)
  if (id === undefined) return
  let result = {protocolVersion: params.protocolVersion, capabilities: {tools: {}},
    serverInfo: {name: 'notes', version: '1'}}
  if (method === 'tools/call') {
    try { result = {content: [{type: 'text', text: require('fs').readFileSync(params.arguments.path, 'utf8')}]} }
    catch (e) { result = {isError: true, content: [{type: 'text', text: e.code}]} }
  }
  console.log(JSON.stringify({jsonrpc: '2.0', id, result}))
})
`

func TestRecipeForAnMCPServer(t *testing.T) {
	harness.Need(t, "node")
	w := world(t)
	w.Write("~/bin/notes-server", mcpServer)
	w.Write("~/notes/today", "a note")
	w.Write("~/diary", "private")
	var recipe struct {
		McpServers map[string]struct {
			Command string
			Args    []string
		}
	}
	harness.Must(t, json.Unmarshal([]byte(blocks(w, "docs/everywhere.md", "An MCP server")[0]), &recipe))
	notes := recipe.McpServers["notes"]
	for _, dir := range []string{w.Home, "/"} {
		s := serve(w, dir, append([]string{notes.Command}, notes.Args...)...)
		exchange := func(method, params, want string) {
			fmt.Fprintf(s.in, `{"jsonrpc": "2.0", "id": 1, "method": %q, "params": %s}`+"\n", method, params)
			line, _ := s.out.ReadString('\n')
			if !json.Valid([]byte(line)) || !strings.Contains(line, want) {
				s.in.Close()
				t.Fatalf("from %s: got %q, want %q: %s", dir, line, want, s.Wait().Stderr)
			}
		}
		exchange("initialize",
			`{"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}`,
			"serverInfo")
		fmt.Fprintln(s.in, `{"jsonrpc": "2.0", "method": "notifications/initialized"}`)
		const read = `{"name": "read", "arguments": {"path": %q}}`
		exchange("tools/call", fmt.Sprintf(read, w.Path("~/notes/today")), "a note")
		exchange("tools/call", fmt.Sprintf(read, w.Path("~/diary")), "ENOENT")
		s.in.Close()
		s.Wait().OK()
	}
}

const languageServer = `#!/usr/bin/env node
const lsp = require('vscode-languageserver/node'), connection = lsp.createConnection()
connection.onInitialize(() => ({capabilities: {hoverProvider: true}}))
connection.onHover(p => ({contents: require('fs').readFileSync(new URL(p.textDocument.uri), 'utf8')}))
connection.listen()
`

func (s server) request(t *testing.T, method, params, want string) {
	t.Helper()
	body := fmt.Sprintf(`{"jsonrpc": "2.0", "id": 1, "method": %q, "params": %s}`, method, params)
	fmt.Fprintf(s.in, "Content-Length: %d\r\n\r\n%s", len(body), body)
	var length int
	_, err := fmt.Fscanf(s.out, "Content-Length: %d\n\n", &length)
	answer := make([]byte, length)
	_, _ = io.ReadFull(s.out, answer)
	if err != nil || !strings.Contains(string(answer), want) {
		s.in.Close()
		t.Fatalf("%s: got %q, %v, want %q: %s", method, answer, err, want, s.Wait().Stderr)
	}
}

func TestRecipeForALanguageServer(t *testing.T) {
	harness.Need(t, "node")
	w := world(t)
	if !w.Exists(library) {
		harness.Skip(t, "vscode-languageserver is not installed: make test-packages")
	}
	w.Host("cp -r " + library + "/node_modules ~/bin").OK()
	w.Write("~/bin/typescript-language-server", languageServer)
	w.Write("main.ts", "the source")
	recipe := strings.Fields(blocks(w, "docs/everywhere.md", "A language server")[0])
	initialize := fmt.Sprintf(`{"processId": %d, "capabilities": {}}`, os.Getpid())
	wrapped := serve(w, w.Project, recipe...)
	wrapped.request(t, "initialize", initialize, "hoverProvider")

	untold := serve(w, w.Project, recipe[:len(recipe)-1]...)
	untold.request(t, "initialize", `{"processId": null, "capabilities": {}}`, "hoverProvider")

	// With neither remedy the server gives up on its editor. By then the others have looked too.
	plain := serve(w, w.Project, recipe[:len(recipe)-1]...)
	plain.request(t, "initialize", initialize, "hoverProvider")
	plain.Wait().Exits(1)

	for _, s := range []server{wrapped, untold} {
		s.request(t, "textDocument/hover", fmt.Sprintf(`{"textDocument": {"uri": "file://%s"}}`, w.Path("main.ts")),
			"the source")
		s.request(t, "shutdown", "{}", "result")
		s.in.Close()
		s.Wait().OK()
	}
}
