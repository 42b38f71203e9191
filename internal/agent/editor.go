package agent

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"asb/internal/agent/known"
	"asb/internal/fspath"
	"asb/internal/lend/sight"
	"asb/internal/nofollow"
)

// Where Claude Code looks for editors, and how an editor's terminal names its own.
const (
	EditorLocks        = ".claude/ide"
	EditorPortVariable = "CLAUDE_CODE_SSE_PORT"
)

const maxEditorLock = 64 << 10

// An Editor has the project open, and waits for Claude Code on a port of the host's loopback.
type Editor struct {
	Port   uint16 // 0 if there is none
	Lock   EditorLock
	Pid    int
	File   string   // the lock's
	Others []string // the other lock files
}

// An EditorLock is the file PORT.lock, by which an editor makes itself known.
type EditorLock struct {
	Name      string   `json:"ideName"`
	Folders   []string `json:"workspaceFolders"`
	Transport string   `json:"transport,omitempty"`
	Token     string   `json:"authToken,omitempty"`
	Pid       int      `json:"pid,omitempty"`
}

// FindEditor returns the editor that Claude Code may reach, and the lock files of those that it may not.
func FindEditor(h sight.Host, a known.Agent, wanted bool) Editor {
	if name := a.Name; name != "claude" {
		if wanted {
			h.Once("ide "+name, "--ide does nothing for "+name+": it links Claude Code only", "")
		}
		return Editor{}
	}
	dir := RealPath(h.Reader, a, EditorLocks)
	found := runningEditor(h, dir)
	switch {
	case wanted && found.Port == 0:
		h.Warn("no editor is linked: none that runs has a lock file for this project in "+dir,
			"open the project in an editor that has the Claude Code extension")
	case !wanted && found.Port != 0:
		h.Once(
			"ide",
			"an editor has this project open, and claude cannot reach it",
			"to link them, add --ide or set agent.ide; "+
				"the agent can then use the editor to reach files outside the sandbox",
		)
		found = Editor{Others: append(found.Others, filepath.Join(h.Place(dir).Path, LockName(found.Port)))}
	}
	return found
}

// LockName returns the name of the lock file for a port.
func LockName(port uint16) string { return strconv.Itoa(int(port)) + ".lock" }

// runningEditor prefers the editor in whose terminal asb runs, and then the newest.
func runningEditor(h sight.Host, dir string) (found Editor) {
	entries, _ := os.ReadDir(dir)
	var newest time.Time
	for _, entry := range entries {
		port, _ := strconv.ParseUint(strings.TrimSuffix(entry.Name(), ".lock"), 10, 16)
		info, err := entry.Info()
		if err != nil || port == 0 || entry.Name() != LockName(uint16(port)) {
			continue
		}
		found.Others = append(found.Others, filepath.Join(h.Place(dir).Path, entry.Name()))
		own := h.Env[EditorPortVariable]+".lock" == entry.Name()
		lock, ok := editorLock(h, filepath.Join(dir, entry.Name()), own)
		made := info.ModTime()
		if own {
			made = time.Now().Add(time.Hour)
		}
		if ok && made.After(newest) {
			found.Port, found.Pid, found.File = uint16(port), lock.Pid, filepath.Join(dir, entry.Name())
			lock.Pid = 0 // it means nothing inside
			found.Lock, newest = lock, made
		}
	}
	chosen := func(path string) bool { return filepath.Base(path) == LockName(found.Port) }
	found.Others = slices.DeleteFunc(found.Others, chosen)
	return found
}

// editorLock returns a lock for this project, less its other folders, which do not
// exist inside. A lock opens a port of the host, so one that a sandbox could have written counts for
// nothing, nor does one whose editor has ended and left the port to others.
func editorLock(h sight.Host, path string, own bool) (lock EditorLock, ok bool) {
	place, genuine := h.Genuine(path)
	if !genuine || h.MayHaveChanged(place.Path) || fspath.Within(place.Path, h.Project) {
		return lock, false
	}
	data, err := nofollow.ReadFile(place.Path, maxEditorLock)
	if errors.Join(err, json.Unmarshal(data, &lock)) != nil || lock.Pid <= 0 || syscall.Kill(lock.Pid, 0) != nil {
		return lock, false
	}
	for _, folder := range lock.Folders {
		resolved := h.Place(folder).Path
		if filepath.IsAbs(folder) && fspath.Within(h.Cwd, resolved) &&
			(own || fspath.Within(resolved, h.Project)) {
			lock.Folders = slices.Compact([]string{folder, resolved})
			return lock, true
		}
	}
	return lock, false
}
