package host

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

func TestSearchReadsOnlyWhatChanged(t *testing.T) {
	dir, cache := realOrSame(t.TempDir()), filepath.Join(t.TempDir(), "cache")
	read := 0
	find := func() []string {
		s := &search{
			root:   dir,
			cache:  cache,
			wanted: func(_ string, e os.DirEntry) bool { read++; return e.Name() == ".env" },
		}
		s.run(bound{100, 100})
		s.save()
		return s.found
	}
	if err := os.MkdirAll(dir+"/a/b", 0o700); err != nil {
		t.Fatal(err)
	}
	time.Sleep(50 * time.Millisecond) // a directory that has just changed is not cached
	find()
	if read = 0; find() != nil || read != 0 {
		t.Fatalf("read %d entries again", read)
	}
	// Setting the modification time back does not get a file past the cache.
	info, _ := os.Stat(dir + "/a/b")
	if err := errors.Join(
		os.WriteFile(dir+"/a/b/.env", nil, 0o600),
		os.Chtimes(dir+"/a/b", time.Time{}, info.ModTime()),
	); err != nil {
		t.Fatal(err)
	}
	if got := find(); !slices.Equal(got, []string{dir + "/a/b/.env"}) || read != 1 {
		t.Fatalf("found %v in %d entries", got, read)
	}
}
