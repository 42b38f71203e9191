package agents

import (
	"errors"
	"fmt"
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"asb/test/harness"
)

// installed is where the tests see the agents: an ordinary user may be unable to reach the checkout.
const installed = "/mnt/agents"

func TestMain(m *testing.M) {
	prefix := os.Getenv("ASB_TEST_AGENTS")
	if prefix == "" {
		fmt.Println("the real agents are tested by: make test-agents")
		return
	}
	harness.Main(m, func() error {
		return errors.Join(
			os.Mkdir(installed, 0o755),
			unix.Mount(prefix, installed, "", unix.MS_BIND, ""),
			harness.AppendTo("/etc/hosts",
				"127.0.0.1 api.anthropic.com\n"), // for an agent outside that cannot be pointed at the model
			os.WriteFile("/proc/sys/net/ipv4/ip_unprivileged_port_start", []byte("443"), 0),
		)
	})
}
