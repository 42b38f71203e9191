// Package review holds what a command changed in a project, as a Set, and judges it. Its folders make
// a Set (copy), show it (patch), bring it into the project (apply), take it back (undo) and keep the
// records (runs). A copy and the project are both hostile input: no link in either is followed, and
// no program is run on them.
package review

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"asb/internal/text"

	"asb/internal/fspath"
)

// A Name is a path, which may hold any bytes. In JSON it is quoted as Go would if it is not UTF-8
// or begins with a double quote.
type Name string

// MarshalText implements encoding.TextMarshaler.
func (n Name) MarshalText() ([]byte, error) {
	if !utf8.ValidString(string(n)) || strings.HasPrefix(string(n), `"`) {
		return []byte(strconv.Quote(string(n))), nil
	}
	return []byte(n), nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (n *Name) UnmarshalText(data []byte) (err error) {
	s := string(data)
	if strings.HasPrefix(s, `"`) {
		s, err = strconv.Unquote(s)
	}
	*n = Name(s)
	return err
}

// QuotePath quotes a path as git does, if it has anything in it that could be misread.
func QuotePath(name Name) string {
	s := string(name)
	// Some versions of git apply misread a header in which a directory's name ends in a space.
	if !strings.Contains(s+"/", " /") && !strings.ContainsFunc(s, func(r rune) bool {
		return r == '"' || r == '\\' || r == utf8.RuneError || !unicode.IsPrint(r)
	}) {
		return s
	}
	quoted := []byte{'"'}
	for _, b := range []byte(s) {
		if i := strings.IndexByte("\t\n\r\"\\", b); i >= 0 {
			quoted = append(quoted, '\\', `tnr"\`[i])
		} else if b < ' ' || b > '~' {
			quoted = fmt.Appendf(quoted, `\%03o`, b)
		} else {
			quoted = append(quoted, b)
		}
	}
	return string(append(quoted, '"'))
}

// Join is path.Join for a clean directory and one name, at a fraction of the cost.
func Join(dir, name string) string {
	if dir == "." {
		return name
	}
	return dir + "/" + name
}

// DirOf is path.Dir for a clean relative path, at a cost that does not grow with its depth.
func DirOf(rel string) string {
	if i := strings.LastIndexByte(rel, '/'); i >= 0 {
		return rel[:i]
	}
	return "."
}

// Moved returns where a path is now that the project from has become to.
func Moved(path, from, to Name) Name {
	if fspath.Within(path, from) {
		return to + path[len(from):]
	}
	return path
}

// Some names the first few of the paths.
func Some(paths []Name) string {
	quoted := make([]string, len(paths))
	for i, path := range paths {
		quoted[i] = QuotePath(path)
	}
	return text.Some(quoted)
}
