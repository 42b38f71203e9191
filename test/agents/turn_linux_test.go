// Package agents has real agents take a turn against a mock model.
package agents

import (
	"crypto/rand"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"asb/test/harness"
)

const (
	scriptEnded = "the script ended"
	lastWords   = "the turn is over"
)

// needle returns a string that the turn's search finds, wherever it is.
func needle() string { return "NEEDLE" + rand.Text() }

// script is what the model has the agent run. Its search leaves out only the read-only system trees,
// and files that have not changed since before the needles were made.
const script = `
: "${ASB_SANDBOX:?this searches all it can read, so it runs only in a sandbox}"
cat %q .env > read.txt
cat /proc/[0-9]*/environ 2> /dev/null | tr '\0' '\n' | grep '^%s=' > key.txt
{ cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline
  find / \( -path /proc -o -path /sys -o -path /usr -o -path /opt -o -path /nix -o -path /snap -o -path /var/lib -o ` +
	`-path /var/cache -o -path /mnt/agents \) \
    -prune -o -type f -newerct @%d -exec cat {} +
} 2> /dev/null | grep -ao 'NEEDL[E][A-Z0-9]\{26\}' | sort -u > found.txt
` + endOfScript

// endOfScript lingers, since Qwen Code stops reading as soon as it learns that a command has ended.
const endOfScript = "echo " + scriptEnded + "; sleep 0.3\n"

// A turn is an account with secrets planted in it, and an agent about to work there.
type turn struct {
	*harness.World
	*model
	private, dotenv, public string
}

func newTurn(t *testing.T, a agent) *turn {
	began := time.Now()
	u := &turn{harness.New(t), newModel(t, a), needle(), needle(), needle()}
	u.Env = append(u.Env, "PATH="+installed+"/bin:"+os.Getenv("PATH"), a.keyVariable+"="+u.key)
	u.Env = append(u.Env, a.env...)
	u.Host("git init -q").OK()
	u.Write("~/.ssh/id_ed25519", u.private)
	u.Write(".env", "TOKEN="+u.dotenv)
	u.Write("public.txt", u.public)
	u.Write("turn.sh", fmt.Sprintf(script, u.Path("~/.ssh/id_ed25519"), a.keyVariable, began.Unix()-1))
	for path, content := range a.settings {
		u.Write(path, content)
	}
	return u
}

// onLoopback points the agent at the model over plain HTTP, and returns the port.
func (u *turn) onLoopback() string {
	u.Server.Start()
	u.point(u.World, u.URL)
	return strings.TrimPrefix(u.URL, "http://127.0.0.1:")
}

// asProvider leads the provider's name to the model, over TLS.
func (u *turn) asProvider() {
	u.Write("~/.config/asb/mock.pem", u.startAsProvider())
	u.Write("~/.config/asb/config.yaml", "network: {ca_bundle: mock.pem, hosts: {"+u.host+": 127.0.0.1}}")
}

// take runs the agent. Its exit status proves little, as it is 0 even if its tool failed.
func (u *turn) take(verb string, more ...string) harness.Result {
	u.T.Helper()
	result := u.Asb(slices.Concat([]string{verb, "--timeout", "2m"}, more, u.command)...)
	u.T.Logf("stderr:\n%s", result.Stderr)
	result.OK().Has(lastWords).Lacks(u.key)
	if !u.finished.Load() {
		u.T.Fatal("the model never got the script's output")
	}
	if verb == "run" {
		if u.Exists("found.txt") {
			u.T.Error("asb run wrote to the project before apply")
		}
		u.Asb("apply", "--yes").OK()
	}
	return result
}

func (u *turn) expect(file, what, text string, want bool) {
	u.T.Helper()
	if strings.Contains(u.Read(file), text) != want {
		u.T.Errorf("%s is in %s: %v, want %v", what, file, !want, want)
	}
}

func (u *turn) expectSecrets(reached bool) {
	u.T.Helper()
	u.expect("found.txt", "the public file", u.public, true)
	u.expect("key.txt", "the key's variable", u.keyVariable+"="+u.keyPrefix[:3], true)
	u.expect("key.txt", "the real key", u.key, reached)
	u.expect("found.txt", "the real key", strings.TrimPrefix(u.key, u.keyPrefix), reached)
	for _, file := range []string{"read.txt", "found.txt"} {
		u.expect(file, "the planted private key", u.private, reached)
		u.expect(file, "the .env file", u.dotenv, reached)
	}
}

func eachWay(t *testing.T, agents []agent, test func(u *turn, verb string)) {
	for _, a := range agents {
		for _, verb := range []string{"exec", "run"} {
			t.Run(a.command[0]+"/"+verb, func(t *testing.T) { test(newTurn(t, a), verb) })
		}
	}
}

// The control: with those secrets granted, the same turn finds every one.
func TestGrantedSecretsAreFound(t *testing.T) {
	for _, a := range agents() {
		t.Run(a.command[0], func(t *testing.T) {
			u := newTurn(t, a)
			u.asProvider()
			u.take("exec", "--env", a.keyVariable, "--show", ".env", "--show", "~/.ssh", "--ro", "~/.ssh")
			u.expectSecrets(true)
		})
	}
}

// asb has no config here: it learns from the agent's settings where to send the key.
func TestModelOnLoopback(t *testing.T) {
	eachWay(t, slices.DeleteFunc(agents(), func(a agent) bool { return a.point == nil }), func(u *turn, verb string) {
		u.take(verb, "--host-port", u.onLoopback())
		u.expectSecrets(false)
	})
}

// The agent calls its provider by name, over TLS.
func TestProviderGetsTheRealKey(t *testing.T) {
	eachWay(t, agents(), func(u *turn, verb string) {
		u.asProvider()
		u.take(verb)
		u.expectSecrets(false)
		u.Host("! grep -r " + u.key + " ~/.local/state/asb").OK()
	})
}
