package inside

import (
	"bytes"
	"path/filepath"
	"slices"
	"testing"

	"asb/internal/config"
)

// What the question shows must be what is granted: cleaning it again, anywhere, changes nothing.
func FuzzQuery(f *testing.F) {
	for _, seed := range []string{
		`{}`, `{"why":"/a/../b"}`, `{"logsAfter":"2020-01-01T00:00:00Z"}`,
		`{"grants":[{"flag":"hide","value":"a"}]}`,
		`{"grants":[{"flag":"rw","value":"a/../../b\u001b"},` +
			`{"flag":"show","value":"./a/*"},{"flag":"allow","value":"A.test:1"}]}`,
		`{"grants":[{"flag":"host-port","value":"1-9"},{"flag":"publish","value":"1:2"}]}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		q, err := readQuery(bytes.NewReader(data))
		if err != nil {
			return
		}
		again, err := q.Grants.Clean("/elsewhere")
		if err != nil || !slices.Equal(again, q.Grants) || len(again) > maxAsked {
			t.Errorf("%q became %q: %v", q.Grants, again, err)
		}
		for _, g := range q.Grants {
			isPath := g.Flag == config.GrantRead || g.Flag == config.GrantWrite
			unclean := isPath && g.Value != filepath.Join("/", g.Value)
			if unclean || !slices.Contains(config.Grantable(), g.Flag) {
				t.Errorf("%q got through", g)
			}
		}
	})
}
