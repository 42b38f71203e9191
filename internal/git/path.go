package git

import (
	"os/user"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/fspath"
)

// Optional goes before a path in a setting, and has git pass over the setting while nothing is there.
const Optional = ":(optional)"

// Expand returns the file that a setting's value names. A relative path is taken from dir.
func Expand(value, dir, home string) string {
	return expand(strings.TrimPrefix(value, Optional), dir, home)
}

// Readings returns each file that some version of git takes a value for. One that does not know
// Optional takes it for a part of the name.
func Readings(value, dir, home string) []string {
	return slices.Compact([]string{Expand(value, dir, home), expand(value, dir, home)})
}

func expand(value, dir, home string) string {
	first, rest, _ := strings.Cut(value, "/")
	switch {
	case first == "~":
		return filepath.Join(home, rest)
	case strings.HasPrefix(first, "~"):
		if account, err := user.Lookup(first[1:]); err == nil {
			return filepath.Join(account.HomeDir, rest)
		}
		return filepath.Join(filepath.Dir(home), first[1:], rest) // an account of a directory service
	case first == "%(prefix)":
		return fspath.From("/usr", rest)
	case first == "..":
		dir = fspath.Find(dir).Path // the parent of where a link leads, and not the link's
	}
	return fspath.From(dir, value)
}

// Path returns the file that key names, or "" if it is not set. It passes over an Optional one that
// is missing.
func (c Config) Path(key, dir, home string) string {
	for _, value := range slices.Backward(c.All(key)) {
		if value == "" {
			break
		}
		if path := Expand(value, dir, home); !strings.HasPrefix(value, Optional) || fspath.Find(path).Exists {
			return path
		}
	}
	return ""
}
