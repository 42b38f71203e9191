package image

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"asb/internal/hint"
)

func (s *shop) hasRun(steps ...string) {
	s.Helper()
	if !slices.Equal(s.ran, steps) {
		s.Fatalf("ran %q, want %q", s.ran, steps)
	}
	s.ran = nil
}

func TestStepsAreCachedByContent(t *testing.T) {
	s := newShop(t)
	req := Request{Base: s.write("root.tar", archiveOf("f=1")), Setup: []string{"a", "b"}}
	if img, err := Find(s.state, req); img != nil || err != nil {
		t.Fatalf("found %v, %v", img, err)
	}
	s.expect(req, "f=1 log=ab")
	s.hasRun("a", "b")
	if !s.expect(req, "f=1 log=ab").Cached {
		t.Error("not cached")
	}
	s.expect(Request{Base: s.write("same.tgz", gzipped(archiveOf("f=1"))), Setup: req.Setup}, "f=1 log=ab")
	s.expect(Request{Base: req.Base}, "f=1")
	s.hasRun()

	s.expect(Request{Base: req.Base, Setup: []string{"a", "b", "c"}}, "f=1 log=abc")
	s.hasRun("c")
	s.expect(Request{Base: req.Base, Setup: []string{"ab"}}, "f=1 log=ab")
	s.hasRun("ab")
	s.write("root.tar", archiveOf("f=2", "g=3"))
	s.expect(req, "f=2 g=3 log=ab")
	s.hasRun("a", "b")
	req.Fresh = true
	s.expect(req, "f=2 g=3 log=ab")
	s.hasRun("a", "b")
}

func TestAFailedStepLeavesOnlyTheBase(t *testing.T) {
	s := newShop(t)
	req := Request{Base: s.write("root.tar", archiveOf("f=1"))}
	s.expect(req, "f=1")
	s.refuse(Request{Base: req.Base, Setup: []string{"a", "fail"}}, "step 2")
	s.write("root.tar", archiveOf("f=1", "g=2"))
	s.refuse(Request{Base: req.Base, Setup: []string{"fail"}, Fresh: true}, "step 1")
}

func TestOldTreesGoUnlessTheyAreInUse(t *testing.T) {
	s := newShop(t)
	req := Request{Base: s.write("root.tar", archiveOf("f=1")), Fresh: true}
	running, err := s.prepare(req)
	check(t, err)
	unused := s.expect(Request{Base: s.write("other.tar", archiveOf("g=1"))}, "g=1")
	check(t, os.Chtimes(unused.tree.recordPath(), time.Time{}, time.Now().Add(-keepUnused-day)))
	check(t, os.MkdirAll(filepath.Join(s.state.Images(), "trees", "123", "root"), 0o700)) // left by kill -9
	s.expect(req, "f=1")
	if got := listing(t, running.Root); got != "f=1" || s.trees() != 2 {
		t.Fatalf("the running image holds %q, and there are %d trees", got, s.trees())
	}
	running.Close()
	s.expect(Request{Base: s.write("root.tar", archiveOf("f=2", "g=3"))}, "f=2 g=3")
	if s.trees() != 1 {
		t.Fatalf("%d trees", s.trees())
	}
}

func TestConcurrentCallersBuildOnce(t *testing.T) {
	s := newShop(t)
	var runs atomic.Int32
	req := Request{
		Base: s.write("root.tar", archiveOf("f=1")), Setup: []string{"a"},
		Run: func(*Image, string) error { runs.Add(1); return nil }, Progress: func(hint.Notice) {},
	}
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			if _, err := Prepare(context.Background(), s.state, req); err != nil {
				t.Error(err)
			}
		})
	}
	if callers.Wait(); runs.Load() != 1 {
		t.Fatalf("%d runs", runs.Load())
	}
}

func TestDirectoryIsCopiedAgainWhenItChanges(t *testing.T) {
	s := newShop(t)
	file := s.write("root/bin/a", []byte("1"))
	req := Request{Base: filepath.Join(s.dir, "root")}
	check(t, os.Link(file, file+"2"))
	check(t, os.Symlink("/nowhere", file+"3"))
	img := s.expect(req, "bin/a=1 bin/a2=1 bin/a3->/nowhere")
	first, _ := os.Stat(filepath.Join(img.Root, "bin/a"))
	if second, _ := os.Stat(filepath.Join(img.Root, "bin/a2")); !os.SameFile(first, second) {
		t.Error("a hard link became a copy")
	}
	s.write("root/bin/a", []byte("22"))
	s.expect(req, "bin/a=22 bin/a2=22 bin/a3->/nowhere")
	s.refuse(Request{Base: filepath.Dir(string(s.state))}, "asb's own state")
}

func TestALinkThatASandboxCouldMakeIsNotFollowed(t *testing.T) {
	s := newShop(t)
	private := filepath.Dir(s.write("private/key", []byte("secret")))
	project := filepath.Dir(filepath.Dir(s.write("project/hidden/key", []byte("secret"))))
	for link, target := range map[string]string{
		"project/root": private, "project/up": "..", "project/current": "hidden", "alias": "project",
	} {
		check(t, os.Symlink(target, filepath.Join(s.dir, link)))
	}
	for _, base := range []string{"project/root", "project/up/private", "alias/root", "project/current"} {
		s.refuse(Request{Base: filepath.Join(s.dir, base), Writable: []string{project}}, "a sandbox could have made")
		s.expect(Request{Base: filepath.Join(s.dir, base)}, "key=secret")
	}
	s.expect(Request{Base: filepath.Join(s.dir, "alias/hidden"), Writable: []string{project}}, "key=secret")
}
