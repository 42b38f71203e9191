package nofollow

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

func TestNoLinkIsFollowed(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err = errors.Join(err, os.Mkdir(dir+"/real", 0o700), os.Symlink("real", dir+"/link")); err != nil {
		t.Fatal(err)
	}
	for name, do := range map[string]func(string) error{
		"write":  func(in string) error { return WriteFile(in+"/f", nil, 0o600) },
		"read":   func(in string) error { _, err := ReadFile(in+"/f", 9); return err },
		"list":   func(in string) error { _, err := ReadDir(in); return err },
		"mkdir":  func(in string) error { return Mkdir(in+"/d", 0o700) },
		"link":   func(in string) error { return Symlink("x", in+"/l") },
		"rename": func(in string) error { return Rename(dir+"/real/f", in+"/g") },
		"remove": func(in string) error { return Remove(in + "/f") },
	} {
		if err := os.WriteFile(dir+"/real/f", nil, 0o600); err != nil {
			t.Fatal(err)
		}
		if linked, direct := do(dir+"/link"), do(dir+"/real"); linked == nil || direct != nil {
			t.Errorf("%s: through the link %v, directly %v", name, linked, direct)
		}
	}
}

func TestReadFileRefusesPipesAndLargeFiles(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err = errors.Join(
		err,
		unix.Mkfifo(dir+"/pipe", 0o600),
		os.WriteFile(dir+"/f", []byte("four"), 0o600),
	); err != nil {
		t.Fatal(err)
	}
	_, pipe := ReadFile(dir+"/pipe", 4)
	_, large := ReadFile(dir+"/f", 3)
	if data, err := ReadFile(dir+"/f", 4); pipe == nil || large == nil || string(data) != "four" {
		t.Fatal(pipe, large, err)
	}
}
