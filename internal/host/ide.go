package host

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

	"asb/internal/fspath"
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

func (g *gatherer) editor() error {
	wanted := g.settings.Agent.IDE
	if g.Agent == nil || g.Agent.Name != "claude" {
		if wanted && g.Agent != nil {
			g.Once("ide "+g.Agent.Name, "--ide does nothing for "+g.Agent.Name+": it links Claude Code only", "")
		}
		return nil
	}
	dir := g.agentPath(g.Agent.Agent, EditorLocks)
	found := g.findEditor(dir)
	switch {
	case wanted && found.Port == 0:
		g.warn(
			"no editor is linked: none that runs has a lock file for this project in "+dir,
			"open the project in an editor that has the Claude Code extension",
		)
	case !wanted && found.Port != 0:
		g.Once(
			"ide",
			"an editor has this project open, and claude cannot reach it",
			"to link them, add --ide or set agent.ide; the agent can then use the editor to reach files outside the sandbox",
		)
		found = Editor{Others: append(found.Others, filepath.Join(g.read.Place(dir).Path, LockName(found.Port)))}
	}
	g.Editor = found
	return nil
}

// LockName returns the name of the lock file for a port.
func LockName(port uint16) string { return strconv.Itoa(int(port)) + ".lock" }

// findEditor prefers the editor in whose terminal asb runs, and then the newest.
func (g *gatherer) findEditor(dir string) (found Editor) {
	entries, _ := os.ReadDir(dir)
	var newest time.Time
	for _, entry := range entries {
		port, _ := strconv.ParseUint(strings.TrimSuffix(entry.Name(), ".lock"), 10, 16)
		info, err := entry.Info()
		if err != nil || port == 0 || entry.Name() != LockName(uint16(port)) {
			continue
		}
		found.Others = append(found.Others, filepath.Join(g.read.Place(dir).Path, entry.Name()))
		own := g.Env[EditorPortVariable]+".lock" == entry.Name()
		lock, ok := g.editorLock(filepath.Join(dir, entry.Name()), own)
		made := info.ModTime()
		if own {
			made = time.Now().Add(time.Hour)
		}
		if ok && made.After(newest) {
			found.Port, found.Lock, newest = uint16(port), lock, made
		}
	}
	found.Others = slices.DeleteFunc(
		found.Others,
		func(path string) bool { return filepath.Base(path) == LockName(found.Port) },
	)
	return found
}

// editorLock returns a lock for this project, less its other folders and its process, which do not
// exist inside. A lock opens a port of the host, so one that a sandbox could have written counts for
// nothing, nor does one whose editor has ended and left the port to others.
func (g *gatherer) editorLock(path string, own bool) (lock EditorLock, ok bool) {
	place, genuine := g.read.Genuine(path)
	if !genuine || g.read.MayHaveChanged(place.Path) || fspath.Within(place.Path, g.Project.Path) {
		return lock, false
	}
	data, err := nofollow.ReadFile(place.Path, maxEditorLock)
	if errors.Join(err, json.Unmarshal(data, &lock)) != nil || lock.Pid <= 0 || syscall.Kill(lock.Pid, 0) != nil {
		return lock, false
	}
	for _, folder := range lock.Folders {
		resolved := g.read.Place(folder).Path
		if filepath.IsAbs(folder) && fspath.Within(g.Project.Cwd, resolved) &&
			(own || fspath.Within(resolved, g.Project.Path)) {
			lock.Folders, lock.Pid = slices.Compact([]string{folder, resolved}), 0
			return lock, true
		}
	}
	return lock, false
}
