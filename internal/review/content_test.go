package review

import (
	"bytes"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
)

func TestSparseContentHasOneNameWhereverItsHolesAre(t *testing.T) {
	dir, random := t.TempDir(), rand.New(rand.NewPCG(1, 1))
	create := func(name string) *os.File {
		f := must(os.Create(filepath.Join(dir, name)))
		t.Cleanup(func() { f.Close() })
		return f
	}
	for range 10 {
		data := make([]byte, 2*minHoles+random.IntN(minHoles))
		size, holey, dense, copied := int64(len(data)), create("holey"), create("dense"), create("copied")
		must(0, holey.Truncate(size))
		for _, at := range []int{random.IntN(len(data)), random.IntN(len(data)), len(data) - 1}[:random.IntN(4)] {
			data[at] = 1
			must(holey.WriteAt([]byte{1}, int64(at)))
		}
		must(dense.Write(data))
		id := must(CopyContent(copied, holey, size, ""))
		if !IsSparse(id) || must(CopyContent(io.Discard, dense, size, id)) != id {
			t.Fatalf("%s is not the name of the same content without holes", id)
		}
		if !bytes.Equal(must(os.ReadFile(copied.Name())), data) || DataSize(copied, size) > minHoles {
			t.Fatal("the copy differs, or has lost its holes")
		}
		if asGit := BlobID(string(data)); must(CopyContent(io.Discard, holey, size, asGit)) != asGit {
			t.Fatal("it does not match the name that git gives it")
		}
		must(holey.WriteAt([]byte{2}, random.Int64N(size)))
		if must(CopyContent(io.Discard, holey, size, id)) == id {
			t.Fatal("a change kept its name")
		}
	}
}
