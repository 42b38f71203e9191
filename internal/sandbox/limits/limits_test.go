package limits

import (
	"strings"
	"testing"

	"asb/internal/plan"
)

func TestStatusReadsLikeTheFlags(t *testing.T) {
	for want, s := range map[string]Status{
		"1.5g of 16g, by cgroup": {Kind: Memory, Used: 3 << 29, Limit: 16 << 30, Mechanism: Cgroup},
		"12 of 2048, by rlimit":  {Kind: Pids, Used: 12, Limit: 2048, Mechanism: Rlimit},
		"0.33 of 1.5, by affinity (in whole)": {
			Kind: CPUs, Used: 1.0 / 3, Limit: 1.5, Mechanism: Affinity, Slack: "in whole",
		},
	} {
		if got := s.String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestOnlyACapThatTheUserSetIsRefused(t *testing.T) {
	for _, required := range []bool{false, true} {
		caps := wanted(plan.Resources{Memory: plan.Cap[int64]{Value: 1 << 30, Required: required}})
		if len(caps) != 1 || refusal(caps) != nil {
			t.Fatalf("got %v, %v", caps, refusal(caps))
		}
		caps[0].Skipped = "no way"
		err := refusal(caps)
		unexplained := err != nil && !strings.Contains(err.Error(), "resources.memory: no way")
		if (err != nil) != required || unexplained {
			t.Errorf("required=%v: %v", required, err)
		}
	}
}
