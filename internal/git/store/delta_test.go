package store

import (
	"encoding/binary"
	"io"
	"strings"
	"testing"

	"asb/internal/nofollow"
)

// Files this large make git copy 64 KiB at a time, from offsets of three bytes.
func TestDeltasOfGit(t *testing.T) {
	dir, listed := history(t, `seq 60000 > big
		for i in 7 30011 59000 12345 41 50505; do
		sed "${i}s/$/ changed/; $((i+90)),$((i+400))d" big > next; seq $i $((i+200)) >> next
			mv next big; git add big; git commit -qm $i; done
		git repack -qadf; git cat-file --batch-all-objects --batch-check='%(objectname) %(objecttype) %(deltabase)'`)
	gitDir, err := nofollow.OpenTree(dir + "/.git")
	if err != nil {
		t.Fatal(err)
	}
	defer gitDir.Close()
	s, deltas := OpenStore(gitDir), 0
	defer s.Close()
	for line := range strings.Lines(listed) {
		fields := strings.Fields(line)
		if fields[1] != "blob" || strings.Trim(fields[2], "0") == "" {
			continue
		}
		deltas++
		if err := s.CopyBlob(io.Discard, ID(fields[0])); err != nil { // which checks the hash
			t.Errorf("%s: %v", fields[0], err)
		}
	}
	if deltas < 5 {
		t.Errorf("git made only %d deltas", deltas)
	}
}

func TestDamagedDeltas(t *testing.T) {
	got, err := applyDelta([]byte("abcd"), []byte("\x04\x03\x91\x01\x02\x01x"))
	if string(got) != "bcx" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	for name, delta := range map[string]string{
		"empty":                "",
		"another base":         "\x05\x01\x01x",
		"too large":            "\x04\xff\xff\xff\xff\x0f\x01x",
		"shorter than it says": "\x04\x02\x01x",
		"longer than it says":  "\x04\x01\x02xy",
		"reserved instruction": "\x04\x01\x00\x01x",
		"cut in an insertion":  "\x04\x02\x02x",
		"cut in a copy":        "\x04\x02\x91\x01",
		"beyond the base":      "\x04\x02\x91\x03\x02",
		"offset that wraps":    "\x04\x02\x9f\xff\xff\xff\xff\x02",
	} {
		if got, err := applyDelta([]byte("abcd"), []byte(delta)); err == nil {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func FuzzDelta(f *testing.F) {
	f.Add([]byte("abcd"), []byte("\x04\x03\x91\x01\x02\x01x"))
	f.Fuzz(func(t *testing.T, base, delta []byte) {
		result, err := applyDelta(base, delta)
		if err != nil {
			return
		}
		_, n := binary.Uvarint(delta)
		size, _ := binary.Uvarint(delta[n:])
		if uint64(len(result)) != size || size > maxInMemory {
			t.Errorf("%d bytes, of a declared %d", len(result), size)
		}
	})
}
