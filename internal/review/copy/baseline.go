package copies

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"

	"asb/internal/nofollow"
	"asb/internal/review"
)

// The baseline file is a version line, the Source as a line of JSON, the nodes in preorder and a
// checksum. The nodes are not JSON because decoding that takes longer than scanning the project.
const baselineVersion = "asb baseline 1\n"

var errBadBaseline = errors.New("it is missing or damaged, or another version of asb wrote it")

// A baseline describes a copy as it was when a run began, or the project when a snapshot was taken.
type baseline struct {
	source Source
	top    *node // its children are the roots
}

func (b baseline) encode(sizeHint int) []byte {
	source, _ := json.Marshal(b.source) // plain data cannot fail
	data := append(append(make([]byte, 0, sizeHint), baselineVersion...), source...)
	data = appendNode(append(data, '\n'), b.top)
	return binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
}

func appendNode(data []byte, n *node) []byte {
	for _, s := range [...]string{n.name, n.note} {
		data = append(binary.AppendUvarint(data, uint64(len(s))), s...)
	}
	for _, i := range [...]nofollow.Info{n.info, n.copied} {
		for _, v := range [...]uint64{uint64(i.Mode), i.Inode, uint64(i.Size), uint64(i.Modified), uint64(i.Changed)} {
			data = binary.LittleEndian.AppendUint64(data, v)
		}
	}
	data = binary.AppendUvarint(append(append(data, n.id[:]...), byte(n.flags)), uint64(len(n.children)))
	for _, c := range n.children {
		data = appendNode(data, c)
	}
	return data
}

// inspect returns the baseline, decoded and as stored, and what the copy holds now. The baseline is
// empty if it cannot be read.
func (c Copy) inspect(files *nofollow.Dir) (base baseline, stored []byte, now *node, err error) {
	stored, _ = os.ReadFile(baselineIn(string(c)))
	base, _ = decodeBaseline(stored)
	now, err = (&treeScan{Opener: review.Opener{Root: files}}).all(base.top, "")
	return base, stored, now, err
}

// baselineIn returns the file that holds the baseline of a copy or a slot.
func baselineIn(dir string) string { return filepath.Join(dir, "baseline") }

func readBaseline(dir string) (baseline, error) {
	stored, err := os.ReadFile(baselineIn(dir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return baseline{}, err
	}
	base, err := decodeBaseline(stored)
	if err != nil {
		return base, fmt.Errorf("%s: %w", baselineIn(dir), err)
	}
	return base, nil
}

func writeBaseline(path string, data []byte) error {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return err
	}
	dir, err := nofollow.OpenTree(path)
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Put("baseline", true, func(f *os.File) error { _, err := f.Write(data); return err })
}

func decodeBaseline(data []byte) (baseline, error) {
	end := len(data) - crc32.Size
	if end < len(baselineVersion) || !bytes.HasPrefix(data, []byte(baselineVersion)) ||
		crc32.ChecksumIEEE(data[:end]) != binary.LittleEndian.Uint32(data[end:]) {
		return baseline{}, errBadBaseline
	}
	source, nodes, _ := bytes.Cut(data[len(baselineVersion):end], []byte("\n"))
	b, d := baseline{top: &node{}}, decoder{rest: nodes}
	if d.node(b.top); d.failed || json.Unmarshal(source, &b.source) != nil {
		return baseline{}, errBadBaseline
	}
	return b, nil
}

type decoder struct {
	rest   []byte
	failed bool
}

// length reads a count of things that each take at least size bytes.
func (d *decoder) length(size int) int {
	v, n := binary.Uvarint(d.rest)
	if d.failed = d.failed || n <= 0 || v > uint64((len(d.rest)-n)/size); d.failed {
		return 0
	}
	d.rest = d.rest[n:]
	return int(v)
}

func (d *decoder) take(n int) (taken []byte) {
	taken, d.rest = d.rest[:n], d.rest[n:]
	return taken
}

func (d *decoder) node(n *node) {
	const fixed = 2*5*8 + len(n.id) + 1
	n.name = string(d.take(d.length(1)))
	n.note = string(d.take(d.length(1)))
	if d.failed = d.failed || len(d.rest) < fixed; d.failed {
		return
	}
	n.info, n.copied = d.info(), d.info()
	n.id, n.flags = [20]byte(d.take(len(n.id))), flags(d.take(1)[0])
	children := make([]node, d.length(fixed))
	n.children = make([]*node, len(children))
	for i := range children {
		n.children[i] = &children[i]
		d.node(&children[i])
	}
}

func (d *decoder) info() nofollow.Info {
	next := func() uint64 { return binary.LittleEndian.Uint64(d.take(8)) }
	return nofollow.Info{
		Mode:     uint32(next()),
		Inode:    next(),
		Size:     int64(next()),
		Modified: int64(next()),
		Changed:  int64(next()),
	}
}
