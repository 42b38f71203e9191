package review

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	gitstore "asb/internal/git/store"
)

// ErrShrank means that a file became shorter while it was copied.
var ErrShrank = errors.New("it keeps changing while it is read")

// Content is named as git names a blob. But that hash reads every zero, so a file with at least
// minHoles bytes of holes gets a name of another kind, which begins with sparseMark.
const (
	minHoles   = 1 << 20
	sparseMark = "sparse"
)

// IsSparse reports whether an id is of the kind that git does not know.
func IsSparse(id gitstore.ID) bool {
	return strings.HasPrefix(string(id), hex.EncodeToString([]byte(sparseMark)))
}

// BlobID returns the SHA-1 that git gives a text.
func BlobID(content string) gitstore.ID {
	h := gitstore.NewHash("blob", int64(len(content)), false)
	_, _ = io.WriteString(h, content) // a hash takes all
	return gitstore.Sum(h)
}

type buffer [128 << 10]byte

var buffers sync.Pool

// CopyContent copies the first size bytes of a file to w, which is an empty file or io.Discard if
// the content may be sparse. It returns their id, which is of the same kind as like unless that is
// empty. With an id of the sparse kind, holes take neither time nor space.
func CopyContent(w io.Writer, from *os.File, size int64, like gitstore.ID) (gitstore.ID, error) {
	buf, _ := buffers.Get().(*buffer)
	if buf == nil {
		buf = new(buffer)
	}
	defer buffers.Put(buf)
	holey := like == "" && size-DataSize(from, size) >= minHoles
	if holey || IsSparse(like) {
		return copySparse(w, from, size, buf[:])
	}
	h := gitstore.NewHash("blob", size, false)
	n, err := io.CopyBuffer(io.MultiWriter(w, h), io.NewSectionReader(from, 0, size), buf[:])
	if err == nil && n < size {
		err = ErrShrank
	}
	return gitstore.Sum(h), err
}

// DataSize returns how much of a file of that size lies outside its holes, unless it is too small for them to matter.
func DataSize(f *os.File, size int64) (data int64) {
	if size < minHoles {
		return size
	}
	for start, end := nextData(f, 0, size); start < size; start, end = nextData(f, end, size) {
		data += end - start
	}
	return data
}

// nextData returns the first stretch at or after from that may be more than a hole. It begins at size if there is none.
func nextData(f *os.File, from, size int64) (start, end int64) {
	start, err := f.Seek(from, unix.SEEK_DATA)
	if errors.Is(err, unix.ENXIO) {
		return size, size
	} else if err != nil {
		return from, size
	}
	if end, err = f.Seek(start, unix.SEEK_HOLE); err != nil || end <= start {
		end = size
	}
	return min(start, size), min(end, size)
}

// copySparse names content by its size and by each block that is not all zeros, with its offset. So
// the name does not depend on where a file system has put the holes.
func copySparse(w io.Writer, from *os.File, size int64, buf []byte) (gitstore.ID, error) {
	var zeros [4096]byte
	const blockSize = int64(len(zeros))
	h := sha256.New()
	note := func(n int64) { h.Write(binary.BigEndian.AppendUint64(nil, uint64(n))) }
	note(size)
	to, _ := w.(*os.File)
	for at := int64(0); at < size; {
		start, _ := nextData(from, at, size)
		if start == size {
			break
		}
		at = start / blockSize * blockSize
		data := buf[:min(int64(len(buf)), size-at)]
		if _, err := from.ReadAt(data, at); errors.Is(err, io.EOF) {
			return "", ErrShrank
		} else if err != nil {
			return "", err
		}
		for block := range slices.Chunk(data, len(zeros)) {
			offset := at
			if at += int64(len(block)); bytes.Equal(block, zeros[:len(block)]) {
				continue
			}
			note(offset)
			if h.Write(block); to != nil {
				if _, err := to.WriteAt(block, offset); err != nil {
					return "", err
				}
			}
		}
	}
	id := gitstore.ID(hex.EncodeToString(h.Sum([]byte(sparseMark))[:20]))
	if to == nil {
		return id, nil
	}
	return id, to.Truncate(size)
}
