package review

import (
	"cmp"
	"path"
	"slices"
)

// A Summary counts the changes to files and links.
type Summary struct {
	Created    []Name        `json:"created"`
	Modified   []Name        `json:"modified"`
	Deleted    []Name        `json:"deleted"`
	Insertions int           `json:"insertions"`
	Deletions  int           `json:"deletions"`
	Ignored    []IgnoredPath `json:"ignored"`
	Withheld   []Name        `json:"withheld"`
}

// An IgnoredPath stands for the changes to ignored files in one directory.
type IgnoredPath struct {
	Path     Name `json:"path"`
	Created  int  `json:"created"`
	Modified int  `json:"modified"`
	Deleted  int  `json:"deleted"`
}

// Files returns the number of files that a plain apply writes or deletes.
func (s Summary) Files() int { return len(s.Created) + len(s.Modified) + len(s.Deleted) }

// Summarize sums changes up. Its lists are never nil.
func Summarize(changes []Change) Summary {
	s := Summary{Created: []Name{}, Modified: []Name{}, Deleted: []Name{}, Ignored: []IgnoredPath{}, Withheld: []Name{}}
	ignored := map[Name]*IgnoredPath{}
	for _, c := range changes {
		switch {
		case c.Status() == 0:
		case c.Withheld != "":
			s.Withheld = append(s.Withheld, c.Path)
		case c.IgnoredAs != "":
			group := c.ignoredGroup()
			if ignored[group] == nil {
				ignored[group] = &IgnoredPath{Path: group}
			}
			*byStatus(c, &ignored[group].Created, &ignored[group].Modified, &ignored[group].Deleted)++
		default:
			list := byStatus(c, &s.Created, &s.Modified, &s.Deleted)
			*list, s.Insertions, s.Deletions = append(*list, c.Path), s.Insertions+c.Insertions, s.Deletions+c.Deletions
		}
	}
	for _, group := range ignored {
		s.Ignored = append(s.Ignored, *group)
	}
	slices.SortFunc(s.Ignored, func(a, b IgnoredPath) int { return cmp.Compare(a.Path, b.Path) })
	return s
}

// ignoredGroup returns the ignored directory that holds the file or, if the file itself matched a
// rule, its parent; either with a slash at its end.
func (c Change) ignoredGroup() Name {
	if c.IgnoredAs != c.Path {
		return c.IgnoredAs + "/"
	}
	return Name(path.Dir(string(c.Path)) + "/")
}

func byStatus[T any](c Change, created, modified, deleted T) T {
	switch c.Status() {
	case 'A':
		return created
	case 'D':
		return deleted
	}
	return modified
}
