package store

import (
	"strings"

	"asb/internal/nofollow"
)

// A LogEntry is one line of a reflog. An id is empty where the ref did not exist.
type LogEntry struct {
	Old, New ID
	Author   string // with the time
	Message  string
}

// ReadLog returns the entries of the reflog at rel, newest first. One that cannot be read has none.
func ReadLog(dir *nofollow.Dir, rel string) (entries []LogEntry) {
	idOf := func(text string) ID {
		if !ID(text).valid() || strings.Trim(text, "0") == "" {
			return ""
		}
		return ID(text)
	}
	for _, line := range readLog(dir, rel) {
		head, message, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		if fields := strings.SplitN(head, " ", 3); len(fields) == 3 {
			entries = append(entries, LogEntry{idOf(fields[0]), idOf(fields[1]), fields[2], message})
		}
	}
	return entries
}
