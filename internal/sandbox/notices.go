package sandbox

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"asb/internal/hint"
	"asb/internal/nofollow"
	"asb/internal/store"
)

// maxUnread bounds the notices that wait for the user, in bytes. The output log has the rest.
const maxUnread = 64 << 10

// An unread is a notice of a long-lived sandbox, which has no terminal of its own to print to.
type unread struct {
	hint.Notice
	Project string `json:"project"` // as store.Key gives it
}

// Post keeps a notice for Collect. It outlasts the sandbox, whether that ends or crashes.
func (r Remote) Post(project string, n hint.Notice) {
	lock, err := store.Lock(r.State.UnreadLock())
	if err != nil {
		return
	}
	defer lock.Close()
	path := r.State.Unread(r.Name)
	data, _ := os.ReadFile(path)
	if len(data) > maxUnread {
		n = hint.Notice{Warning: true, Text: r.Name + " has more to say", Hint: "asb logs --output --name " + r.Name}
	}
	line, _ := json.Marshal(unread{n, store.Key(project)})
	if !bytes.Contains(data, line) {
		_ = os.MkdirAll(filepath.Dir(path), 0o700)
		_ = nofollow.WriteFile(path, slices.Concat(data, line, []byte("\n")), 0o600) // the output log has it too
	}
}

// Collect hands over, once, the notices of this sandbox and of every other in project, which may be "".
func (r Remote) Collect(project string) (notices []hint.Notice) {
	entries, _ := os.ReadDir(r.State.Unread(""))
	if len(entries) == 0 {
		return nil
	}
	lock, err := store.Lock(r.State.UnreadLock())
	if err != nil {
		return nil
	}
	defer lock.Close()
	for _, entry := range entries {
		data, _ := os.ReadFile(r.State.Unread(entry.Name()))
		if entry.Name() != r.Name && !bytes.Contains(data, []byte(store.Key(project))) {
			continue
		}
		for line := range bytes.Lines(data) {
			var u unread
			if json.Unmarshal(line, &u) == nil {
				notices = append(notices, u.Notice)
			}
		}
		_ = os.Remove(r.State.Unread(entry.Name()))
	}
	return notices
}
