package store

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A reference is one object's claim that another exists.
type reference struct {
	id   ID
	kind string
}

// references checks the form of a commit, a tree or a tag, and returns what it points to.
func references(r reference, content []byte) ([]reference, error) {
	switch r.kind {
	case "commit":
		return parseCommit(content, len(r.id))
	case "tree":
		return parseTree(content, len(r.id)/2)
	case "tag":
		return parseTag(content, len(r.id))
	}
	return nil, nil
}

func parseCommit(content []byte, idLength int) ([]reference, error) {
	head, _, _ := strings.Cut(string(content), "\n\n")
	lines := strings.Split(head, "\n")
	var refs []reference
	for prefix, kind := "tree ", "tree"; len(lines) > 0; prefix, kind = "parent ", "commit" {
		id, ok := strings.CutPrefix(lines[0], prefix)
		if !ok || len(id) != idLength || !ID(id).valid() {
			break
		}
		refs, lines = append(refs, reference{ID(strings.Clone(id)), kind}), lines[1:]
	}
	if len(refs) == 0 || len(lines) < 2 || strings.Contains(head, "\x00") ||
		!strings.HasPrefix(lines[0], "author ") || !strings.HasPrefix(lines[1], "committer ") {
		return nil, errors.New("it is not a well-formed commit")
	}
	return refs, nil
}

func parseTag(content []byte, idLength int) ([]reference, error) {
	var r reference
	_, err := fmt.Sscanf(string(content), "object %s\ntype %s\n", &r.id, &r.kind)
	if err != nil || len(r.id) != idLength || !r.id.valid() ||
		!slices.Contains([]string{"commit", "tree", "blob", "tag"}, r.kind) ||
		!bytes.HasPrefix(content, fmt.Appendf(nil, "object %s\ntype %s\ntag ", r.id, r.kind)) {
		return nil, errors.New("it is not a well-formed tag")
	}
	return []reference{r}, nil
}

// Submodule is the mode of an entry that names a commit in another repository.
const Submodule = "160000"

// An Entry is what a tree has under one name.
type Entry struct {
	Mode string
	ID   ID
}

// kind returns that of the object that the entry needs, or "".
func (e Entry) kind() string {
	switch e.Mode {
	case "40000", "040000":
		return "tree"
	case "100644", "100664", "100755", "120000":
		return "blob"
	}
	return ""
}

func parseTree(content []byte, width int) (refs []reference, err error) {
	entries, err := parseEntries(content, width)
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if e := entries[name]; e.Mode != Submodule {
			refs = append(refs, reference{e.ID, e.kind()})
		}
	}
	return refs, err
}

func parseEntries(content []byte, width int) (map[string]Entry, error) {
	entries := map[string]Entry{}
	for len(content) > 0 {
		entry, rest, _ := bytes.Cut(content, []byte{0})
		mode, name, _ := strings.Cut(string(entry), " ")
		if len(rest) < width {
			return nil, errors.New("it is not a well-formed tree")
		}
		e := Entry{mode, ID(hex.EncodeToString(rest[:width]))}
		badName := name == "" || name == "." || name == ".." || strings.Contains(name, "/") || IsDotGit(name)
		linkedModules := mode == "120000" && strings.EqualFold(name, ".gitmodules")
		if badName || linkedModules || entries[name].ID != "" {
			return nil, fmt.Errorf("it has the unsafe entry %q", name)
		}
		if e.kind() == "" && mode != Submodule {
			return nil, fmt.Errorf("its entry %q has the mode %q", name, mode)
		}
		entries[name], content = e, rest[width:]
	}
	return entries, nil
}

// IsDotGit reports whether some file system takes name for ".git".
func IsDotGit(name string) bool {
	if !strings.ContainsAny(name, "gG") {
		return false // most names, quickly
	}
	name = strings.Map(func(r rune) rune {
		switch {
		case r >= 0x200c && r <= 0x200f, r >= 0x202a && r <= 0x202e, r >= 0x206a && r <= 0x206f, r == 0xfeff:
			return -1 // HFS+ skips these
		}
		return r
	}, name)
	name = strings.TrimRight(name, ". ")
	return strings.EqualFold(name, ".git") || strings.EqualFold(name, "git~1")
}
