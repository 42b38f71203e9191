// Package uploads tests what may be sent to git hosts and registries, with the real clients.
package uploads

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"asb/test/harness"
	"asb/test/network/fixture"
)

func TestMain(m *testing.M) { harness.Main(m, fixture.Prepare, mountGitea) }

const (
	mine   = "ghp_Zq81mXv4Lk02TtYb7Rw5NcEe93HdUuPa6GsJ" // the user's secret, as $TOKEN
	theirs = "ghp_someoneElses0123456789someoneElses01"

	prompt = "or [n]o? "
)

// An internet is the presets' hosts, on loopback. It notes what arrives that is no plain read.
type internet struct {
	*harness.World
	*http.ServeMux
	address string

	mu      sync.Mutex
	arrived []string
}

func hosts() []string {
	return strings.Fields(`github.com api.github.com lfs.github.com github-cloud.s3.amazonaws.com codeberg.org
		gitlab.com raw.githubusercontent.com api.anthropic.com api.openai.com code.claude.com
		www.googleapis.com api.test`)
}

// internets gives each an address of its own, since real clients want port 443.
var internets atomic.Int32

// newInternet's project has an agent, which is a shell.
func newInternet(t *testing.T) *internet {
	harness.Need(t, "curl", "git")
	t.Parallel()
	n := &internet{World: harness.New(t), ServeMux: http.NewServeMux()}
	number := internets.Add(1)
	n.address = fmt.Sprintf("127.1.%d.%d", number/256, number%256)
	certificate, authority := fixture.Certificate(t, hosts()...)
	n.Write("~/company.pem", authority)
	fixture.HTTP(t, n.address+":443", n, certificate)
	n.Write("~/.gitconfig", "[user]\nname = A\nemail = a@example.com\n[init]\ndefaultBranch = main\n")
	n.Write("~/bin/claude", "#!/bin/sh\nfor script; do :; done; eval \"$script\"\n")
	n.Env = append(n.Env, "TOKEN="+mine, "PATH="+n.Path("~/bin")+":"+strings.TrimPrefix(n.Env[1], "PATH="))
	n.configure("", "")
	return n
}

func (n *internet) configure(network, more string) {
	fixture.Configure(n.World, `
secrets: [{env: TOKEN, hosts: [github.com, api.github.com, codeberg.org, gitlab.com]}]
network: {ca_bundle: ~/company.pem, hosts: {%s: %s}, %s}
%s`, strings.Join(hosts(), ": "+n.address+", "), n.address, network, more)
}

func (n *internet) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet {
		n.note(r.Method + " " + r.Host + r.URL.EscapedPath())
	}
	if _, pattern := n.Handler(r); pattern == "" {
		_, _ = io.Copy(io.Discard, r.Body)
		fmt.Fprintln(w, "took", strings.ReplaceAll(r.Header.Get("Authorization"), mine, "MINE"))
		return
	}
	n.ServeMux.ServeHTTP(w, r)
}

func (n *internet) note(what string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.arrived = append(n.arrived, what)
}

// took returns what has arrived since the last call.
func (n *internet) took() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	arrived := n.arrived
	n.arrived = nil
	return arrived
}

// agent runs a script as an agent, with no terminal, so a question fails it.
func (n *internet) agent(script string, flags ...string) harness.Result {
	n.T.Helper()
	return n.Asb(slices.Concat([]string{"exec"}, flags, []string{"--", "claude", "set -e; " + script})...)
}

// onTerminal runs asb exec with the arguments.
func (n *internet) onTerminal(args ...string) *harness.Terminal {
	return n.Terminal(n.Command(harness.Binary(), append([]string{"exec"}, args...)...))
}

func answer(term *harness.Terminal, question, key string) {
	term.Expect(question)
	term.Expect(prompt)
	term.Type(key + "\r")
}

// statuses returns a script that runs curl with each line of arguments and prints its status, and
// what it prints if all are want.
func statuses(want, lines string) (script, output string) {
	for line := range strings.Lines(strings.TrimSpace(lines)) {
		script += "curl -sS -o /dev/null -w '%{http_code} ' " + strings.TrimSpace(line) + "\n"
		output += want + " "
	}
	return script, strings.TrimSpace(output)
}

// agentGets checks the status of an agent's requests, and that none arrived which was refused.
func (n *internet) agentGets(want, lines string, flags ...string) harness.Result {
	n.T.Helper()
	script, output := statuses(want, lines)
	n.took()
	result := n.agent(script, flags...).Prints(output)
	if arrived := n.took(); want == "403" && len(arrived) > 0 {
		n.T.Errorf("arrived: %q", arrived)
	}
	return result
}

const asMe = `-H "Authorization: Bearer $TOKEN" `

// refused returns a script in which each line must fail.
func refused(lines string) (script string) {
	for line := range strings.Lines(strings.TrimSpace(lines)) {
		script += fmt.Sprintf("if %s </dev/null; then echo PASSED: %q; fi\n", strings.TrimSpace(line), line)
	}
	return script
}
