package gitstore

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
)

// A reference is one object's claim that another exists.
type reference struct {
	id   ID
	kind string
}

// references checks the form of a commit or a tree, and returns what it points to.
func references(r reference, content []byte) ([]reference, error) {
	switch r.kind {
	case "commit":
		return parseCommit(content, len(r.id))
	case "tree":
		return parseTree(content, len(r.id)/2)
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

func parseTree(content []byte, width int) ([]reference, error) {
	var refs []reference
	seen := map[string]bool{}
	for len(content) > 0 {
		entry, rest, _ := bytes.Cut(content, []byte{0})
		mode, name, _ := strings.Cut(string(entry), " ")
		if len(rest) < width {
			return nil, errors.New("it is not a well-formed tree")
		}
		id := ID(hex.EncodeToString(rest[:width]))
		if name == "" || name == "." || name == ".." || strings.Contains(name, "/") || IsDotGit(name) || seen[name] ||
			mode == "120000" && strings.EqualFold(name, ".gitmodules") {
			return nil, fmt.Errorf("it has the unsafe entry %q", name)
		}
		switch mode {
		case "40000", "040000":
			refs = append(refs, reference{id, "tree"})
		case "100644", "100664", "100755", "120000":
			refs = append(refs, reference{id, "blob"})
		case "160000": // a submodule's commit is in another repository
		default:
			return nil, fmt.Errorf("its entry %q has the mode %q", name, mode)
		}
		seen[name], content = true, rest[width:]
	}
	return refs, nil
}

// IsDotGit reports whether some file system takes name for ".git".
func IsDotGit(name string) bool {
	if !strings.ContainsAny(name, "gG") {
		return false // most names, quickly
	}
	name = strings.Map(func(r rune) rune {
		if r >= 0x200c && r <= 0x200f || r >= 0x202a && r <= 0x202e || r >= 0x206a && r <= 0x206f || r == 0xfeff {
			return -1 // HFS+ skips these
		}
		return r
	}, name)
	name = strings.TrimRight(name, ". ")
	return strings.EqualFold(name, ".git") || strings.EqualFold(name, "git~1")
}
