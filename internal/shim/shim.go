// Package shim keeps the scripts that make commands start in asb by themselves. They lie in asb's
// state, so no sandbox can write them, and inside a command is found as if there were none.
package shim

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/hint"
	"asb/internal/lend/exposure"
	"asb/internal/nofollow"
	"asb/internal/store"
)

// A Shim is one command's script.
type Shim struct {
	Name    string `json:"name"`
	Path    string `json:"path"`
	Program string `json:"program"`           // what it would start; empty if that is gone
	Problem string `json:"problem,omitempty"` // why typing Name does not start Program in this asb
	Fix     string `json:"fix,omitempty"`
}

// Names returns the commands that have a shim, sorted.
func Names(state store.Dir) (names []string) {
	entries, _ := os.ReadDir(state.Shims())
	for _, entry := range entries {
		if validName(entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	return names
}

// List judges each shim by this process's PATH.
func List(state store.Dir) []Shim {
	shims := []Shim{}
	for _, name := range Names(state) {
		s := Shim{Name: name, Path: filepath.Join(state.Shims(), name), Program: program(state, name)}
		first, _ := exec.LookPath(name)
		content, _ := os.ReadFile(s.Path)
		switch {
		case !slices.ContainsFunc(filepath.SplitList(os.Getenv("PATH")), isShims(state)):
			s.Problem = "the shims are not on PATH"
			s.Fix = "add the line that `asb shim env` prints to the end of your shell's start-up file, " +
				"and open a new shell"
		case !sameFile(first, s.Path):
			s.Problem = "shadowed by " + first
			s.Fix = "move the line that `asb shim env` prints to the end of your shell's start-up file"
		case s.Program == "":
			s.Problem, s.Fix = "the program is not installed", "asb shim remove "+name
		case string(content) != script(name):
			s.Problem, s.Fix = "it does not start this asb", "asb shim add "+name
		}
		shims = append(shims, s)
	}
	return shims
}

// Check says why a command cannot have a shim, or returns nil.
func Check(state store.Dir, name string) error {
	if !validName(name) {
		return hint.With(fmt.Errorf("%q is not the name of a command", name),
			"give it as you type it, without a directory or arguments: asb shim add npm")
	}
	found := program(state, name)
	step, untrusted := exposure.Read(state).Untrusted(self())
	switch {
	case name == "asb" || sameFile(found, self()):
		return fmt.Errorf("%s is asb itself, which cannot have a shim", name)
	case found == "":
		return hint.With(fmt.Errorf("there is no %s on PATH", name), "install it first")
	case untrusted:
		return hint.With(fmt.Errorf("a shim would start %s, which a sandbox could write", step),
			"install asb outside your projects, and add the shim with that one")
	}
	return checkPath(state)
}

// Add writes the shim of a command that has passed Check.
func Add(state store.Dir, name string) error {
	if err := os.MkdirAll(state.Shims(), 0o700); err != nil {
		return err
	}
	return errors.Join(
		writeHooks(state),
		nofollow.Save(filepath.Join(state.Shims(), name), []byte(script(name)), 0o755),
	)
}

// Remove removes one of Names. The directory goes with the last.
func Remove(state store.Dir, name string) error {
	err := os.Remove(filepath.Join(state.Shims(), name))
	if err == nil && Names(state) == nil {
		return nofollow.RemoveAll(state.Shims())
	}
	return err
}

// LeavePath takes the shims off this process's PATH, so that nothing it starts comes back to them.
func LeavePath(state store.Dir) error {
	path := withoutShims(state)
	if strings.Join(path, ":") == os.Getenv("PATH") {
		return nil
	}
	// An empty PATH would mean the working directory.
	return os.Setenv("PATH", cmp.Or(strings.Join(path, ":"), os.DevNull))
}

func withoutShims(state store.Dir) []string {
	return slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), isShims(state))
}

func isShims(state store.Dir) func(dir string) bool {
	shims := state.Shims()
	return func(dir string) bool {
		sameName := filepath.Base(dir) == filepath.Base(shims) // spares a stat for most of PATH
		return sameName && (dir == shims || sameFile(dir, shims))
	}
}

// program returns the first program of that name on PATH that is not its shim, or "".
func program(state store.Dir, name string) string {
	for _, dir := range withoutShims(state) {
		path, err := exec.LookPath(filepath.Join(dir, name))
		if err == nil && filepath.IsAbs(dir) && !sameFile(path, filepath.Join(state.Shims(), name)) {
			return path
		}
	}
	return ""
}

// validName admits what every shell reads as one plain word, since the hooks evaluate it.
func validName(name string) bool {
	const first = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
	return name != "" && len(name) <= 255 && strings.Contains(first, name[:1]) && strings.Trim(name, first+".+-") == ""
}

func script(name string) string {
	return fmt.Sprintf("#!/bin/sh\nexec %s shim run %s \"$@\"\n", quote(self()), name)
}

// quote does without text.Quote's $'…', which dash and fish lack.
func quote(s string) string {
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// self prefers asb's name on PATH, which may be a link that outlasts an upgrade.
func self() string {
	running, _ := os.Executable()
	named, err := exec.LookPath("asb")
	if err == nil && sameFile(named, running) {
		return named
	}
	return running
}

func sameFile(a, b string) bool {
	x, errX := os.Stat(a)
	y, errY := os.Stat(b)
	return errX == nil && errY == nil && os.SameFile(x, y)
}
