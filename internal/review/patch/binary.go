package patch

import (
	"compress/zlib"
	"encoding/binary"
	"fmt"
	"io"

	"asb/internal/review"
)

// writeLiteral writes one half of a git binary patch: the content, deflated, in base 85.
func writeLiteral(w io.Writer, s review.Version) error {
	r, size, err := s.Open()
	if err != nil {
		return err
	}
	defer r.Close()
	fmt.Fprintf(w, "literal %d\n", size)
	lines := &base85Lines{w: w}
	deflate, _ := zlib.NewWriterLevel(lines, zlib.BestSpeed)
	if _, err := io.Copy(deflate, r); err != nil {
		return err
	}
	if err := deflate.Close(); err != nil {
		return err
	}
	if err := lines.flush(); err != nil {
		return err
	}
	_, err = fmt.Fprintln(w)
	return err
}

// base85Lines encodes 52 bytes to a line, after a letter that gives their number. The alphabet is
// not that of encoding/ascii85.
type base85Lines struct {
	w       io.Writer
	pending [52]byte
	n       int
	line    []byte
}

const (
	base85Letters  = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	base85Alphabet = "0123456789" + base85Letters + "!#$%&()*+-;<=>?@^_`{|}~"
)

func (l *base85Lines) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		n := copy(l.pending[l.n:], rest)
		if l.n, rest = l.n+n, rest[n:]; l.n == len(l.pending) {
			if err := l.flush(); err != nil {
				return 0, err
			}
		}
	}
	return len(p), nil
}

func (l *base85Lines) flush() error {
	if l.n == 0 {
		return nil
	}
	clear(l.pending[l.n:])
	l.line = append(l.line[:0], base85Letters[l.n-1])
	for i := 0; i < l.n; i += 4 {
		var digits [5]byte
		for word, d := binary.BigEndian.Uint32(l.pending[i:]), 4; d >= 0; word, d = word/85, d-1 {
			digits[d] = base85Alphabet[word%85]
		}
		l.line = append(l.line, digits[:]...)
	}
	l.n = 0
	_, err := l.w.Write(append(l.line, '\n'))
	return err
}
