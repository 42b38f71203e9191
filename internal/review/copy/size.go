package copies

import (
	"sync"
	"sync/atomic"

	"asb/internal/nofollow"
	"asb/internal/review"
)

// A size is an amount of files, or a limit on them. A limit of 0 is none.
type size struct{ files, bytes int64 }

func (s size) plus(other size) size { return size{s.files + other.files, s.bytes + other.bytes} }

func (s size) exceeds(limit size) bool {
	tooMany := limit.files > 0 && s.files > limit.files
	return tooMany || (limit.bytes > 0 && s.bytes > limit.bytes)
}

// A tally adds up what a scan finds, and tells it when to give up.
type tally struct {
	limit size
	large int64 // unless it is 0, a file with more bytes is not counted but listed

	files, entries, bytes atomic.Int64

	mu         sync.Mutex
	largeFiles []*node
}

// entriesPerFile is how many directories and files of git's may go with each file of the work tree.
const entriesPerFile = 5

func (t *tally) add(n *node) {
	if t.entries.Add(1); !n.isDir() && !n.is(inGit) {
		t.files.Add(1)
	}
	if t.large == 0 || n.bytes <= t.large {
		t.bytes.Add(n.bytes)
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.largeFiles = append(t.largeFiles, n)
}

func (t *tally) size() size {
	return size{max(t.files.Load(), t.entries.Load()/entriesPerFile), t.bytes.Load()}
}

func (t *tally) full() bool { return t.size().exceeds(t.limit) }

// sizeOnDisk returns the bytes that a copy of the entry at rel would take.
func sizeOnDisk(root *nofollow.Dir, rel string, n *node) int64 {
	const worthALook = 1 << 20
	switch {
	case !n.info.IsFile():
		return 0
	case n.info.Size < worthALook:
		return n.info.Size
	}
	f, info, err := root.OpenFile(rel)
	if err != nil {
		return n.info.Size
	}
	defer f.Close()
	return review.DataSize(f, info.Size)
}
