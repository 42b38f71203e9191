package store

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io"
	"math"
	"sort"
	"strings"

	"asb/internal/nofollow"
)

// The layout is that of gitformat-pack(5), with version 2 indexes.
const (
	indexMagic    = "\xfftOc\x00\x00\x00\x02"
	indexNames    = int64(len(indexMagic)) + 256*4
	offsetDelta   = 6
	refDelta      = 7
	maxDeltaChain = 256 // git makes chains of 50
)

var errBadPack = errors.New("its pack is damaged")

type readerAtCloser interface {
	io.ReaderAt
	io.Closer
}

// A pack is read in place, so a large one costs no memory.
type pack struct {
	index, data readerAtCloser
	path        string // of the index
}

func openPacks(objects *nofollow.Dir) []pack {
	dir, err := objects.Sub("pack")
	if err != nil {
		return nil
	}
	defer dir.Close()
	var packs []pack
	names, _ := dir.Names()
	for _, name := range names {
		base, ok := strings.CutSuffix(name, ".idx")
		if !ok {
			continue
		}
		index, _, err := dir.OpenFile(name)
		if err != nil {
			continue
		}
		if data, _, err := dir.OpenFile(base + ".pack"); err == nil {
			packs = append(packs, pack{index, data, dir.Path(name)})
		} else {
			index.Close()
		}
	}
	return packs
}

// at returns n bytes of the index, with zeros past its end.
func (p pack) at(offset, n int64) []byte {
	buf := make([]byte, n)
	_, _ = p.index.ReadAt(buf, offset)
	return buf
}

func (p pack) word(offset int64) int64 { return int64(binary.BigEndian.Uint32(p.at(offset, 4))) }

func (p pack) find(id ID) (offset int64, ok bool) {
	want, _ := hex.DecodeString(string(id))
	if string(p.at(0, int64(len(indexMagic)))) != indexMagic {
		return 0, false
	}
	count, width := p.word(indexNames-4), int64(len(want))
	i, ok := sort.Find(int(count),
		func(i int) int { return bytes.Compare(want, p.at(indexNames+int64(i)*width, width)) })
	offsets := indexNames + count*(width+4)
	offset = p.word(offsets + int64(i)*4)
	if offset > math.MaxInt32 {
		offset = int64(binary.BigEndian.Uint64(p.at(offsets+count*4+(offset&math.MaxInt32)*8, 8)))
	}
	return offset, ok
}

// object opens the entry at offset. Names are width bytes long.
func (p pack) object(offset int64, width, depth int) (object, error) {
	if offset <= 0 || depth > maxDeltaChain {
		return object{}, errBadPack
	}
	r := bufio.NewReader(io.NewSectionReader(p.data, offset, math.MaxInt64-offset))
	kind, size, err := readEntryHeader(r)
	if err != nil {
		return object{}, err
	}
	if kind < offsetDelta {
		z, err := zlib.NewReader(r)
		return object{
			kind:   [...]string{1: "commit", 2: "tree", 3: "blob", 4: "tag", 5: ""}[kind],
			size:   size,
			Reader: z,
		}, err
	}
	base, err := p.object(p.baseOffset(r, kind, offset, width), width, depth+1)
	if err != nil {
		return object{}, err
	}
	z, err := zlib.NewReader(r)
	if err != nil {
		return object{}, err
	}
	return patch(base, object{size: size, Reader: z})
}

func readEntryHeader(r *bufio.Reader) (kind byte, size int64, err error) {
	first, err := r.ReadByte()
	var high uint64
	if err == nil && first&0x80 != 0 {
		high, err = binary.ReadUvarint(r)
	}
	if err != nil || high > math.MaxInt64>>4 {
		return 0, 0, errBadPack
	}
	return first >> 4 & 7, int64(high<<4) | int64(first&15), nil
}

// baseOffset returns where a delta's base is, or 0.
func (p pack) baseOffset(r *bufio.Reader, kind byte, offset int64, width int) int64 {
	if kind == refDelta {
		name := make([]byte, width)
		_, err := io.ReadFull(r, name)
		if base, ok := p.find(ID(hex.EncodeToString(name))); ok && err == nil {
			return base
		}
		return 0
	}
	distance := int64(-1)
	for range 8 {
		b, err := r.ReadByte()
		if distance = (distance+1)<<7 | int64(b&0x7f); err == nil && b&0x80 == 0 {
			return offset - distance
		}
	}
	return 0
}

func patch(base, delta object) (object, error) {
	source, err := load(base)
	if err != nil {
		return object{}, err
	}
	instructions, err := load(delta)
	if err != nil {
		return object{}, err
	}
	content, err := applyDelta(source, instructions)
	return object{kind: base.kind, size: int64(len(content)), Reader: bytes.NewReader(content)}, err
}

func load(o object) ([]byte, error) {
	if o.size > maxInMemory {
		return nil, errBadDelta()
	}
	return io.ReadAll(io.LimitReader(o, o.size))
}
