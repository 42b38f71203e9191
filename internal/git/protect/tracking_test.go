package protect

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"asb/internal/git"
)

const original = "# mine\n[remote \"origin\"]\n\turl = u\n" +
	"[branch \"main\"]\n\tremote = origin\n\tmerge = refs/heads/main\n"

// bringBack returns the real config after a sandbox has left private in its copy.
func bringBack(t *testing.T, onHost, private string) string {
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	path := filepath.Join(dir, "config")
	if err := os.WriteFile(path, []byte(onHost), 0o600); err != nil {
		t.Fatal(err)
	}
	before, _ := git.ParseConfig(original)
	after, _ := git.ParseConfig(private)
	if _, err := track(path, change{after.Without(before), before.Without(after)}); err != nil {
		t.Fatal(err)
	}
	data, _ := os.ReadFile(path)
	return string(data)
}

func TestOnlyCheckedTrackingGoesBack(t *testing.T) {
	for _, refused := range []string{
		"[branch \"x\"]\nremote = ../evil\nmerge = refs/heads/x\n",
		"[branch \"x\"]\nremote = ext::evil\n",
		"[branch \"x\"]\nremote = origin\nmerge = --upload-pack=evil\n",
		"[branch \"x\"]\nmergeoptions = -s evil\n",
		"[remote \"new\"]\nurl = evil\n[branch \"main\"]\npushremote = new\n",
		"[core]\nfsmonitor = evil\n",
	} {
		if got := bringBack(t, original, original+refused); got != original {
			t.Errorf("%q gave %q", refused, got)
		}
	}
	const meanwhile, tracking = "[user]\n\tname = Ada\n", "[branch \"x\"]\n\tremote = origin\n\tmerge = refs/heads/x\n"
	if got := bringBack(t, original+meanwhile, original+tracking); got != original+meanwhile+tracking {
		t.Errorf("got %q", got)
	}
}

func FuzzWriteBack(f *testing.F) {
	f.Add(original + "[branch \"a\\\"]\"]\nremote = origin\nmerge = \"refs/x\\\"\"\n[core]\npager = x\n")
	f.Add("[branch.main]\nrebase\n")
	f.Fuzz(func(t *testing.T, private string) {
		before, _ := git.ParseConfig(original)
		after, _ := git.ParseConfig(private)
		tracking, _ := change{after.Without(before), before.Without(after)}.split(before)
		got, _ := tracking.apply(original)
		config, err := git.ParseConfig(got)
		if err != nil || !strings.HasPrefix(got, "# mine\n[remote \"origin\"]\n\turl = u\n") {
			t.Fatalf("%q: %v", got, err)
		}
		for _, e := range config[1:] {
			if !isTracking(e, config.KeySet()) {
				t.Fatalf("%v went back", e)
			}
		}
	})
}
