package planner

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"asb/internal/plan"

	"github.com/aymanbagabas/go-udiff"
)

// TestGoldenPlans shows any change of a decision as a diff. To accept one:
//
//	UPDATE=1 go test ./internal/planner -run Golden
func TestGoldenPlans(t *testing.T) {
	for name, arrange := range situations() {
		t.Run(name, func(t *testing.T) {
			in := everyday()
			arrange(&in)
			p, err := Build(in.req, in.settings, in.facts)
			if err != nil {
				t.Fatal(err)
			}
			got, path := dump(t, p), filepath.Join("testdata", name+".golden")
			if os.Getenv("UPDATE") != "" {
				if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			want, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			if got != string(want) {
				t.Error(udiff.Unified(path, "now", string(want), got))
			}
		})
	}
}

// dump writes one line for each value of the Plan's JSON, and then what the JSON leaves out.
func dump(t *testing.T, p plan.Plan) string {
	var out strings.Builder
	// Their order means nothing.
	slices.SortFunc(p.Home.Carried, func(x, y plan.Carried) int { return strings.Compare(x.Path, y.Path) })
	data, err := json.Marshal(p)
	if err != nil {
		t.Fatal(err)
	}
	flatten(&out, "", data)
	for _, f := range p.Files {
		fmt.Fprintf(&out, "content of %s: %q\n", f.Path, f.Content)
	}
	for _, f := range p.Home.Carried {
		fmt.Fprintf(&out, "content of ~/%s: %q\n", f.Path, f.Content)
	}
	for _, r := range p.Git.Repositories {
		for _, name := range slices.Sorted(maps.Keys(r.Files)) {
			fmt.Fprintf(&out, "content of %s/%s: %q\n", r.Private, name, r.Files[name])
		}
	}
	for _, g := range p.Guards {
		if len(g.Names) > 0 {
			fmt.Fprintf(&out, "names in %s: %q\n", g.Path, g.Names)
		}
	}
	for _, s := range p.Network.Secrets {
		fmt.Fprintf(&out, "value of %s: %q\n", s.StandIn, s.Value.Reveal())
	}
	for _, name := range slices.Sorted(maps.Keys(p.EnvReasons)) {
		fmt.Fprintf(&out, "reason for $%s: %s\n", name, p.EnvReasons[name])
	}
	patterns := slices.Compact(slices.Sorted(slices.Values(p.EnvPatterns)))
	fmt.Fprintf(&out, "passed if set: %s\n", strings.Join(patterns, " "))
	return out.String()
}

// flatten descends through objects, and gives each item of a list a line of its own.
func flatten(out *strings.Builder, key string, data json.RawMessage) {
	var object map[string]json.RawMessage
	var list []json.RawMessage
	switch {
	case json.Unmarshal(data, &object) == nil && len(object) > 0:
		for _, name := range slices.Sorted(maps.Keys(object)) {
			flatten(out, key+"."+name, object[name])
		}
	case json.Unmarshal(data, &list) == nil && len(list) > 0:
		for _, item := range list {
			fmt.Fprintf(out, "%s[] %s\n", key, item)
		}
	default:
		fmt.Fprintf(out, "%s %s\n", key, data)
	}
}
