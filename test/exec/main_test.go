package exec

import (
	"fmt"
	"os"
	"testing"

	"asb/test/harness"
)

// The test binary is also the probe that runs inside: "probe.test probe NAME ARG…".
func TestMain(m *testing.M) {
	if len(os.Args) > 2 && os.Args[1] == "probe" {
		fmt.Println(probe(os.Args[2], os.Args[3:]))
		return
	}
	harness.Main(m)
}

// world returns an account for a test that can run beside the others.
func world(t *testing.T) *harness.World {
	t.Parallel()
	return harness.New(t)
}
