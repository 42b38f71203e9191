package darwin

import (
	"errors"
	"os"
	"testing"

	"asb/internal/plan"
)

func TestPrepareFollowsNoLinkAndLosesNothing(t *testing.T) {
	home, outside, tmp := t.TempDir(), t.TempDir(), t.TempDir()+"/fs/tmp"
	p := plan.Plan{
		Mounts: []plan.Mount{bind(home, true), {Kind: plan.Tmpfs, Source: tmp, Path: tmp}},
		Files:  []plan.File{{Path: tmp + "/a/file", Content: "text", Mode: 0o444}},
	}
	wanted := map[string]string{
		"/new/tool": "/opt",
		"/trap/bin": "/opt",
		"/stale":    "/opt",
		"/empty":    "/opt",
		"/full":     "",
		"/file":     "",
	}
	for name := range wanted {
		p.Links = append(p.Links, plan.Link{Path: home + name, Target: "/opt"})
	}
	if err := errors.Join(
		os.Symlink(outside, home+"/trap"), os.Symlink("/old", home+"/stale"), os.Mkdir(home+"/empty", 0o700),
		os.MkdirAll(home+"/full/work", 0o700), os.WriteFile(home+"/file", []byte("work"), 0o600), Prepare(p),
	); err != nil {
		t.Fatal(err)
	}
	for name, want := range wanted {
		if got, _ := os.Readlink(home + name); got != want {
			t.Errorf("%s leads to %q, want %q", name, got, want)
		}
	}
	if litter, _ := os.ReadDir(outside); len(litter) > 0 {
		t.Errorf("a link was followed out: %v", litter)
	}
	if got, err := os.ReadFile(tmp + "/a/file"); string(got) != "text" {
		t.Errorf("the generated file holds %q: %v", got, err)
	}
}
