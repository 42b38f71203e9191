package review

import (
	"bytes"
	"errors"
	"io"
	"os"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	gitstore "asb/internal/git/store"
)

// ErrShrank means that a file became shorter while it was copied.
var ErrShrank = errors.New("it keeps changing while it is read")

type buffer [128 << 10]byte

var buffers sync.Pool

// CopyBlob copies size bytes, and returns the SHA-1 that git gives them.
func CopyBlob(w io.Writer, r io.Reader, size int64) ([20]byte, error) {
	buf, _ := buffers.Get().(*buffer)
	if buf == nil {
		buf = new(buffer)
	}
	defer buffers.Put(buf)
	h := gitstore.NewHash("blob", size, false)
	if f, ok := w.(*os.File); ok && size > int64(len(buf)) && hasHoles(r, size) && f.Truncate(size) == nil {
		w = holeWriter{f}
	}
	n, err := io.CopyBuffer(io.MultiWriter(w, h), io.LimitReader(r, size), buf[:])
	if err == nil && n < size {
		err = ErrShrank
	}
	return [20]byte(h.Sum(nil)), err
}

// hasHoles reports whether r is a sparse file. It must be at its start.
func hasHoles(r io.Reader, size int64) bool {
	f, ok := r.(*os.File)
	if !ok {
		return false
	}
	hole, err := f.Seek(0, unix.SEEK_HOLE)
	_, _ = f.Seek(0, io.SeekStart) // or the copy comes up short, and says so
	return err == nil && hole < size
}

// A holeWriter skips blocks of zeros, in an empty file that already has its length.
type holeWriter struct{ file *os.File }

func (w holeWriter) Write(data []byte) (n int, err error) {
	var zeros [4096]byte
	for block := range slices.Chunk(data, len(zeros)) {
		if bytes.Equal(block, zeros[:len(block)]) {
			_, err = w.file.Seek(int64(len(block)), io.SeekCurrent)
		} else {
			_, err = w.file.Write(block)
		}
		if err != nil {
			return 0, err
		}
	}
	return len(data), nil
}

// BlobID returns the SHA-1 that git gives a text.
func BlobID(content string) gitstore.ID {
	h := gitstore.NewHash("blob", int64(len(content)), false)
	_, _ = io.WriteString(h, content) // a hash takes all
	return gitstore.Sum(h)
}
