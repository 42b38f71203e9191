package store

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"io"
	"path"
	"strings"

	"asb/internal/nofollow"
)

// LooseID returns the object that rel would hold, if it is the path of a loose one.
func LooseID(rel string) (ID, bool) {
	id := ID(path.Base(path.Dir(rel)) + path.Base(rel))
	return id, id.valid() && strings.HasSuffix(rel, "objects/"+id.loosePath())
}

// Spoiled reports whether the file rel is named as a loose object or as a pack, and its content is
// not what that name or its own checksum promises. It holds no object then, and git fsck fails on it.
func Spoiled(root *nofollow.Dir, rel string) bool {
	id, loose := LooseID(rel)
	extension := path.Ext(rel)
	packed := strings.HasSuffix(path.Dir(rel), "objects/pack") && (extension == ".pack" || extension == ".idx")
	f, info, err := root.OpenFile(rel)
	if err != nil {
		return false
	}
	defer f.Close()
	switch {
	case loose:
		o, err := readLoose(f)
		if err != nil {
			return true
		}
		h := NewHash(o.kind, o.size, len(id) == 2*sha256.Size)
		_, err = io.CopyN(h, o, min(o.size, maxObject))
		return err != nil || (o.size <= maxObject && Sum(h) != id)
	case packed:
		return !endsInChecksum(f, info.Size, false) && !endsInChecksum(f, info.Size, true)
	}
	return false
}

func endsInChecksum(f io.ReaderAt, size int64, sha256Names bool) bool {
	h := sha1.New()
	if sha256Names {
		h = sha256.New()
	}
	sum := make([]byte, h.Size())
	end := size - int64(len(sum))
	if _, err := f.ReadAt(sum, end); err != nil {
		return false
	}
	_, err := io.Copy(h, io.NewSectionReader(f, 0, end))
	return err == nil && bytes.Equal(h.Sum(nil), sum)
}
