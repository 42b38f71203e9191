package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

type sample struct {
	SchemaVersion int    `json:"schemaVersion"`
	Text          string `json:"text"`
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestRead(t *testing.T) {
	for name, c := range map[string]struct{ content, text, failure string }{
		"this format":      {`{"schemaVersion": 2, "text": "a"}`, "a", ""},
		"an older format":  {`{"schemaVersion": 1, "text": "a"}`, "a", ""},
		"an unknown field": {`{"schemaVersion": 2, "text": "a", "more": 1}`, "a", ""},
		"a newer format":   {`{"schemaVersion": 3, "text": []}`, "", "has format 3"},
		"a wrong type":     {`{"schemaVersion": 2, "text": []}`, "", "file.json: "},
		"cut short":        {`{"schemaVersion": 2, "te`, "", "file.json: "},
		"empty":            {"", "", "file.json: "},
	} {
		path := filepath.Join(t.TempDir(), "file.json")
		must(t, os.WriteFile(path, []byte(c.content), 0o600))
		got, err := Read[sample](path, 2)
		if got.Text != c.text || (err == nil) != (c.failure == "") ||
			(err != nil && !strings.Contains(err.Error(), c.failure)) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestWriteIsPrivateAndLeavesOneFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "file.json")
	if _, err := Read[sample](path, 1); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gives %v", err)
	}
	must(t, Write(path, sample{1, "the first and longer"}))
	must(t, Write(path, sample{1, "second"}))
	got, err := Read[sample](path, 1)
	must(t, err)
	info, err := os.Stat(path)
	must(t, err)
	entries, _ := os.ReadDir(filepath.Dir(path))
	if got.Text != "second" || info.Mode() != 0o600 || len(entries) != 1 {
		t.Errorf("got %+v with mode %v, among %v", got, info.Mode(), entries)
	}
}

func TestLockIsHeldUntilClosed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "lock")
	held, err := Lock(path)
	must(t, err)
	if _, err := TryLock(path); !errors.Is(err, ErrLocked) {
		t.Errorf("a held lock gives %v", err)
	}
	must(t, held.Close())
	held, err = TryLock(path)
	must(t, err)
	must(t, held.Close())
}

// Stored state is found by these keys, so they can never change.
func TestKey(t *testing.T) {
	for path, want := range map[string]string{"": "e3b0c44298fc1c14", "abc": "ba7816bf8f01cfea"} {
		if Key(path) != want {
			t.Errorf("Key(%q) = %s, want %s", path, Key(path), want)
		}
	}
}

func TestOpen(t *testing.T) {
	home, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	t.Setenv("HOME", home)
	must(t, os.Symlink(".", home+"/link"))
	for variable, want := range map[string]string{
		"": "/.local/state/asb", "relative": "/.local/state/asb", home + "/x": "/x/asb", home + "/link/y": "/y/asb",
	} {
		t.Setenv("XDG_STATE_HOME", variable)
		dir, err := Open()
		if err != nil || string(dir) != home+want {
			t.Errorf("XDG_STATE_HOME=%s: got %s, %v", variable, dir, err)
		}
	}
}

func TestSeedLastsAndIsTheUsersOwn(t *testing.T) {
	mine, theirs := Dir(t.TempDir()), Dir(t.TempDir())
	var seeds [3][32]byte
	for i, dir := range []Dir{mine, mine, theirs} {
		var err error
		seeds[i], err = dir.Seed()
		must(t, err)
	}
	if seeds[0] != seeds[1] || seeds[0] == seeds[2] {
		t.Errorf("got %x", seeds)
	}
}
