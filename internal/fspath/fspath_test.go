package fspath

import (
	"errors"
	"os"
	"strings"
	"testing"
)

func FuzzResolveAgreesWithTheKernel(f *testing.F) {
	dir := Find(f.TempDir()).Path
	err := errors.Join(
		os.MkdirAll(dir+"/a/b", 0o700),
		os.Symlink("a/b", dir+"/l"),
		os.Symlink(dir+"/l/..", dir+"/a/b/m"),
		os.Symlink("o", dir+"/o"),
	)
	if err != nil {
		f.Fatal(err)
	}
	for _, path := range []string{"l/../b", "l/m/b//./m", "o", "x/../a"} {
		f.Add(path)
	}
	f.Fuzz(func(t *testing.T, path string) {
		if strings.Trim(path, "ablmox./") != "" || len(path) > 60 || strings.Count(path, "..") > 1 {
			return
		}
		place, _ := Resolver{}.Resolve(dir + "/" + path)
		want, err := os.Stat(dir + "/" + path)
		got, _ := os.Lstat(place.Path)
		elsewhere := place.Exists && !os.SameFile(got, want)
		if place.Exists != (err == nil) || elsewhere {
			t.Fatalf("%q led to %+v: %v", path, place, err)
		}
	})
}

func TestWithin(t *testing.T) {
	for _, c := range []struct {
		path, dir string
		want      bool
	}{
		{"/a", "/a", true}, {"/a/b", "/a", true}, {"/ab", "/a", false}, {"/a", "/a/b", false}, {"/a", "/", true},
		{"/a", "", false}, {"a/b", "a", true}, {"a", ".", true}, {"/a", ".", false},
	} {
		if got := Within(c.path, c.dir); got != c.want {
			t.Errorf("Within(%q, %q) = %v", c.path, c.dir, got)
		}
	}
}
