package known

import (
	"slices"
	"strings"
	"testing"

	"asb/internal/document"
	"asb/internal/rule"
)

func TestTableIsWellFormed(t *testing.T) {
	for _, a := range With(nil) {
		hosts := slices.Concat(a.Hosts, a.Telemetry)
		for _, p := range a.Uses() {
			hosts = append(hosts, p.Hosts...)
		}
		for _, h := range hosts {
			if _, err := rule.ParseHost(strings.Split(h, "/")[0]); err != nil {
				t.Errorf("%s: %v", a.Name, err)
			}
		}
		if len(a.Uses()) != len(a.Providers)+1 || len(a.Dirs) == 0 {
			t.Errorf("%s names an unknown provider, or no directory", a.Name)
		}
		for _, login := range a.Logins {
			if !document.Structured(login.Path) {
				t.Errorf("%s cannot be parsed", login.Path)
			}
		}
	}
}
