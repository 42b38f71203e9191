package home

import (
	"os"
	"path/filepath"
	"testing"

	"asb/internal/plan"
)

func TestLayerFollowsItsRun(t *testing.T) {
	dir := newHome(t).plan.Source
	layerOf := func(name string) plan.Home {
		return plan.Home{
			Source: filepath.Join(dir, name, "layer"),
			Layer:  plan.Layer{Base: dir, Caches: []string{"a/cache"}},
		}
	}
	first, second := layerOf("copy1"), layerOf("copy2")
	hand := func(p plan.Home, run, want string) {
		t.Helper()
		must(t, os.MkdirAll(filepath.Join(dir, run), 0o700))
		must(t, HandTo(p, filepath.Join(dir, run)))
		if got := contents(p.Source+"/a/settings") + "," + contents(p.Source+"/a/cache/entry"); got != want {
			t.Fatalf("%s has %q, want %q", run, got, want)
		}
		must(t, os.MkdirAll(p.Source+"/a/cache", 0o700))
		must(t, os.WriteFile(p.Source+"/a/settings", []byte(run), 0o600))
		must(t, os.WriteFile(p.Source+"/a/cache/entry", []byte(run), 0o600))
	}
	hand(first, "one", ",")
	hand(first, "one", "one,one")
	hand(first, "two", ",one")
	hand(first, "one", "one,two")
	hand(second, "two", "two,")
	must(t, os.RemoveAll(filepath.Join(dir, "one")))
	hand(first, "three", ",one")
}

// This is a run's home on macOS.
func TestLayerIsFilledWithoutAnOverlay(t *testing.T) {
	dir := newHome(t).plan.Source
	base, layer, outside := dir+"/base", dir+"/layer", dir+"/outside"
	for _, path := range []string{base + "/chats/old", base + "/linked/file", outside + "/kept"} {
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		must(t, os.WriteFile(path, []byte(filepath.Base(path)), 0o600))
	}
	must(t, os.Mkdir(layer, 0o700))
	must(t, os.Symlink(outside, layer+"/linked"))
	h, err := Prepare(plan.Plan{Platform: plan.Darwin, Lent: plan.Lent{State: dir}, Home: plan.Home{
		Source:  layer,
		Layer:   plan.Layer{Base: base, Transcripts: []string{"chats/*", "linked/*"}},
		Carried: []plan.Carried{{Path: "settings", Content: "yours"}},
	}})
	must(t, err)
	if got := contents(layer+"/chats/*") + contents(layer+"/settings"); got != "oldyours" {
		t.Errorf("the layer has %q", got)
	}
	must(t, os.WriteFile(layer+"/settings", []byte("planted"), 0o600))
	must(t, os.WriteFile(layer+"/chats/young", []byte("young"), 0o600))
	must(t, h.Close())
	if got := contents(base+"/*/*") + contents(base+"/settings") + contents(
		outside+"/*",
	); got != "oldyoungfileyourskept" {
		t.Errorf("afterwards there is %q", got)
	}
}
