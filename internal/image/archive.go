package image

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"

	"asb/internal/hint"
)

const blockSize = 512

var errTruncated = errors.New("the archive is truncated")

// untar unpacks a tar archive, plain or gzipped, and reads r to its end.
func (u *unpacker) untar(r io.Reader) error {
	plain, err := decompress(r)
	if err == nil {
		err = u.readEntries(&counter{Reader: plain})
	}
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errTruncated
	case errors.Is(err, tar.ErrHeader):
		return errors.New("not a tar archive, or a damaged one")
	}
	return err
}

func (u *unpacker) readEntries(r *counter) error {
	archive := tar.NewReader(r)
	for {
		before := r.bytes
		h, err := archive.Next()
		switch {
		// An archive that is cut between two entries lacks only its closing blocks. So do some
		// tools' layers, which have a digest instead.
		case errors.Is(err, io.EOF) && r.bytes-before < blockSize && u.layer == nil:
			return errTruncated
		case errors.Is(err, io.EOF):
			_, err = io.Copy(io.Discard, io.LimitReader(r, maxBytes)) // to reach gzip's checksum
			return err
		case err != nil:
			return err
		}
		if err := u.add(h, archive); err != nil {
			return err
		}
		if _, err := io.Copy(io.Discard, archive); err != nil {
			return err
		}
	}
}

func decompress(r io.Reader) (io.Reader, error) {
	buffered := bufio.NewReaderSize(r, 256<<10)
	head, err := buffered.Peek(6)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if bytes.HasPrefix(head, []byte("\x1f\x8b")) {
		return gzip.NewReader(buffered)
	}
	for program, magic := range map[string]string{"zstd": "\x28\xb5\x2f\xfd", "xz": "\xfd7zXZ\x00", "bzip2": "BZh9"} {
		if bytes.HasPrefix(head, []byte(magic)) {
			return nil, hint.With(fmt.Errorf("compressed with %s, and asb reads plain and gzipped archives", program),
				"decompress an archive with %s -d; save an image with docker save or podman save", program)
		}
	}
	return buffered, nil
}

// A counter counts the bytes read through it.
type counter struct {
	io.Reader
	bytes int64
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.bytes += int64(n)
	return n, err
}
