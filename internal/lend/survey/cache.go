package survey

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"asb/internal/nofollow"
	"asb/internal/store"
)

// A cache holds a tree's nodes, parents first, and its samples. It lies where no sandbox can write,
// and one that is missing or damaged only costs a whole walk. Each start reads one for every root,
// so it is plain numbers and strings, which take a tenth of gob's time.

// cacheLife is how long a cache is kept that has not been written.
const cacheLife = 30 * 24 * time.Hour

// build tells this asb from another, whose tables or whose cache may differ.
var build = sync.OnceValue(func() string {
	self, _ := os.Executable()
	info, err := os.Stat(self)
	if err != nil {
		return time.Now().String()
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
})

// cache names the file by all that a finding depends on.
func (t *tree) cache() string {
	question := fmt.Sprintf("%q %q %q %q %d %t", []string{t.Path, t.Named, t.prefix()},
		t.skip, t.anywhere, t.q.Caches, t.Wants, t.GitDir)
	if t.Wants&Denied != 0 {
		question += fmt.Sprintf(" %q %q", t.q.Hiding.Project, t.q.Hiding.Deny)
	}
	return t.q.State.Survey(store.Key(question))
}

func (t *tree) save() {
	if !t.unsaved {
		return
	}
	var e encoder
	e.text(build())
	e.node(t.top)
	e.number(uint64(len(t.samples)))
	for _, s := range t.samples {
		e.text(s.rel)
		e.number(s.names, uint64(s.zone))
	}
	path := t.cache()
	if _, err := os.Lstat(path); err != nil {
		prune(filepath.Dir(path))
	}
	t.unsaved = os.MkdirAll(filepath.Dir(path), 0o700) != nil || nofollow.WriteFile(path, e, 0o600) != nil
}

func prune(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > cacheLife {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

func (t *tree) load() {
	data, _ := os.ReadFile(t.cache())
	d := decoder{data: data, all: string(data)}
	if d.text() != build() {
		return
	}
	top := d.node()
	all := make(samples, d.count())
	for i := range all {
		all[i] = sample{d.text(), d.number(), zone(d.number())}
	}
	if !d.broken && d.at == len(data) {
		t.top, t.nodes, t.samples = top, top.appendAll(nil), all
	}
}

type encoder []byte

func (e *encoder) number(numbers ...uint64) {
	for _, n := range numbers {
		*e = binary.AppendUvarint(*e, n)
	}
}

func (e *encoder) text(s string) {
	e.number(uint64(len(s)))
	*e = append(*e, s...)
}

func (e *encoder) node(n *node) {
	var folds uint64
	if n.folds {
		folds = 1
	}
	e.text(n.rel)
	e.text(n.stamp)
	e.number(uint64(n.zone), folds, uint64(len(n.found)))
	for _, f := range n.found {
		e.text(f.rel)
		e.number(uint64(f.kind), f.file.device, f.file.inode, f.names)
	}
	e.number(uint64(len(n.children)))
	for _, child := range n.children {
		e.node(child)
	}
}

// A decoder that is broken returns zeros.
type decoder struct {
	data   []byte
	all    string // data, for every text to be a part of
	at     int
	broken bool
}

func (d *decoder) number() uint64 {
	n, size := binary.Uvarint(d.data[d.at:])
	if size <= 0 || d.broken {
		d.broken = true
		return 0
	}
	d.at += size
	return n
}

// count reads the length of something that takes at least as many bytes.
func (d *decoder) count() int {
	n := d.number()
	if n > uint64(len(d.data)-d.at) {
		d.broken = true
		return 0
	}
	return int(n)
}

func (d *decoder) text() string {
	size := d.count()
	d.at += size
	return d.all[d.at-size : d.at]
}

func (d *decoder) node() *node {
	n := &node{rel: d.text(), stamp: d.text(), context: context{zone(d.number()), d.number() == 1}}
	for left := d.count(); left > 0 && !d.broken; left-- {
		n.found = append(n.found, finding{d.text(), Kind(d.number()), fileID{d.number(), d.number()}, d.number()})
	}
	for left := d.count(); left > 0 && !d.broken; left-- {
		n.children = append(n.children, d.node())
	}
	return n
}
