package exposure

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"asb/internal/fspath"
)

// Command prepares a program of the host's, such as a browser or a pager, unless a sandbox could
// have written it or its interpreter. The program starts in /, and its PATH loses the directories
// that a sandbox could write, so that it does not find such a program by name either.
func (h History) Command(name string, args ...string) (*exec.Cmd, error) {
	dirs := h.trustedPath()
	path := find(name, dirs)
	if path == "" {
		return nil, &exec.Error{Name: name, Err: exec.ErrNotFound}
	}
	if err := h.vouch(append(interpreter(path), path), dirs); err != nil {
		return nil, err
	}
	cmd := exec.Command(path, args...)
	// An empty PATH would mean the working directory.
	cmd.Dir, cmd.Env = "/", append(os.Environ(), "PATH="+cmp.Or(strings.Join(dirs, ":"), os.DevNull))
	return cmd, nil
}

// Shell is Command for a line of the user's, such as $PAGER. Each word that names a file is checked.
func (h History) Shell(line string) (*exec.Cmd, error) {
	dirs := h.trustedPath()
	expanded := strings.ReplaceAll(os.ExpandEnv(line), "~/", os.Getenv("HOME")+"/")
	words := strings.FieldsFunc(expanded, func(r rune) bool { return strings.ContainsRune(" \t\n|&;()<>='\"`", r) })
	for _, word := range words {
		path := find(word, dirs)
		if _, err := exec.LookPath(word); path == "" && (err == nil || errors.Is(err, exec.ErrDot)) {
			return nil, fmt.Errorf("asb does not start %s: a sandbox could have written it", word)
		}
		if err := h.vouch(append(interpreter(path), word), dirs); err != nil {
			return nil, err
		}
	}
	return h.Command("/bin/sh", "-c", line)
}

// Self prepares another copy of asb. If a sandbox could have replaced its file, then on Linux that
// is the program which is running now, whatever the file has become.
func (h History) Self(args ...string) (*exec.Cmd, error) {
	self, err := os.Executable()
	cmd := exec.Command(self, args...)
	if _, untrusted := h.Untrusted(self); untrusted && runtime.GOOS == "linux" {
		cmd.Path = "/proc/self/exe"
	}
	return cmd, err
}

func (h History) trustedPath() []string {
	return slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool {
		return !filepath.IsAbs(dir) || h.holdsUntrusted(dir)
	})
}

// find returns the absolute path of a program, or "".
func find(name string, dirs []string) string {
	if strings.Contains(name, "/") {
		dirs = []string{""}
	}
	for _, dir := range dirs {
		path := filepath.Join(dir, name)
		if _, err := exec.LookPath(path); err == nil && filepath.IsAbs(path) {
			return path
		}
	}
	return ""
}

// vouch refuses if one of the words names a program or a file that a sandbox could have written.
func (h History) vouch(words, dirs []string) error {
	for _, word := range words {
		path := cmp.Or(find(word, dirs), word)
		if step, untrusted := h.Untrusted(path); untrusted && filepath.IsAbs(path) {
			return fmt.Errorf("asb does not start %s: a sandbox could have written %s", path, step)
		}
	}
	return nil
}

// interpreter returns the words of a script's first line.
func interpreter(path string) []string {
	f, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer f.Close()
	first, _ := bufio.NewReader(f).ReadSlice('\n')
	if line, ok := strings.CutPrefix(string(first), "#!"); ok {
		return strings.Fields(line)
	}
	return nil
}

// holdsUntrusted reports whether a sandbox could have put a program in dir, or changed one there.
func (h History) holdsUntrusted(dir string) bool {
	entry := filepath.Join(fspath.Find(dir).Path, "program")
	if _, untrusted := h.Untrusted(dir); untrusted || h.inProject(entry) || h.MayChange(entry) {
		return true
	}
	if !h.EverLent(entry) {
		return false
	}
	entries, _ := os.ReadDir(dir)
	return slices.ContainsFunc(entries, func(e os.DirEntry) bool {
		_, untrusted := h.Untrusted(filepath.Join(dir, e.Name()))
		return untrusted
	})
}
