package protect

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"
)

func TestJournalIsFoundWholeOrNotAtAll(t *testing.T) {
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	path := journalPath(dir)
	want := journal{
		Version:  1,
		Project:  "/p",
		Controls: map[string]entry{"/p/caf\xe9/.git/config": {Data: []byte("x"), Mode: 0o644}},
	}
	if err := want.write(path); err != nil {
		t.Fatal(err)
	}
	var got journal
	if found, err := got.read(path); !found || !reflect.DeepEqual(got, want) {
		t.Fatalf("read %+v, %v", got, err)
	}
	info, _ := os.Stat(path)
	for size := info.Size() - 1; size >= 0; size-- {
		if err := os.Truncate(path, size); err != nil {
			t.Fatal(err)
		}
		if found, err := new(journal).read(path); found || err != nil {
			t.Fatalf("cut to %d bytes: found %v, %v", size, found, err)
		}
	}
}
