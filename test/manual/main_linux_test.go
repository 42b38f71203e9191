// Package manual follows the manual at a real shell, and compares what appears with its transcripts.
package manual

import (
	"errors"
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"asb/test/harness"
	"asb/test/network/fixture"
)

// checkout is where the tests see the source tree, and peers the other sandboxes: an ordinary
// user may be unable to reach them.
const (
	checkout = "/mnt/checkout"
	peers    = "/mnt/peers"
)

func TestMain(m *testing.M) {
	harness.Main(m, fixture.Prepare, nameFixtures, provide("../..", checkout),
		provide(os.Getenv("ASB_BENCH_PEERS"), peers))
}

func nameFixtures() error {
	const names = "registry.example.com api.example.com metrics.example.com github.com"
	return harness.AppendTo("/etc/hosts", fixture.Addr+" "+names+"\n")
}

func provide(from, to string) func() error {
	return func() error {
		if from == "" {
			return nil
		}
		return errors.Join(os.Mkdir(to, 0o755), unix.Mount(from, to, "", unix.MS_BIND, ""))
	}
}
