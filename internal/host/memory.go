package host

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"

	"asb/internal/fspath"
	"asb/internal/hint"
	"asb/internal/store"
	"asb/internal/text"
)

const memoryVersion = 1

// memory is what asb keeps of a project, out of every sandbox's reach.
type memory struct {
	SchemaVersion int      `json:"schemaVersion"`
	Path          string   `json:"path"`
	WorkTree      bool     `json:"workTree"`
	Repositories  nameList `json:"repositories,omitempty"` // nested work trees that no sandbox made
	Hidden        nameList `json:"hidden,omitempty"`       // .env files; once hidden, always hidden
	Sealed        nameList `json:"sealed,omitempty"`       // other files with secrets; the same, while they hold one
	Covered       nameList `json:"covered,omitempty"`      // each TokenFile, as NAME:PATH; the same
	Tracked       nameList `json:"tracked,omitempty"`      // .env files that git tracked at first sight
	Committed     nameList `json:"committed,omitempty"`    // digests of their contents that git was seen to have
	TeamConfig    bool     `json:"teamConfig,omitempty"`   // git has tracked the project's config
	Links         []Link   `json:"links,omitempty"`        // hidden links: removing one must not show its target
	Told          nameList `json:"told,omitempty"`         // the notices that are shown once
}

// A nameList survives JSON even if a name is not UTF-8: each is stored as Go would quote it.
type nameList []string

func (l nameList) MarshalJSON() ([]byte, error) {
	quoted := make([]string, len(l))
	for i, path := range l {
		q := strconv.Quote(path)
		quoted[i] = q[1 : len(q)-1]
	}
	return json.Marshal(quoted)
}

func (l *nameList) UnmarshalJSON(data []byte) (err error) {
	err = json.Unmarshal(data, (*[]string)(l))
	for i := 0; i < len(*l) && err == nil; i++ {
		(*l)[i], err = strconv.Unquote(`"` + (*l)[i] + `"`)
	}
	return err
}

func readMemory(state store.Dir, project string) (memory, error) {
	path := state.Project(project).Memory()
	m, err := store.Read[memory](path, memoryVersion)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && len(hint.Of(err)) == 0 {
		err = hint.With(err, "have asb look at the project afresh: rm %s", text.Quote(path))
	}
	return m, err
}

// enclosingMemory returns the nearest remembered project above dir.
func enclosingMemory(state store.Dir, dir string) (string, memory, bool) {
	for parent := range fspath.Parents(dir) {
		if known, err := readMemory(state, parent); err == nil {
			return parent, known, true
		}
	}
	return "", memory{}, false
}

// with adds what another asb stored meanwhile.
func (m memory) with(stored memory) memory {
	m.Repositories = union(m.Repositories, stored.Repositories)
	m.Hidden = union(m.Hidden, stored.Hidden)
	m.Sealed = union(m.Sealed, stored.Sealed)
	m.Covered = union(m.Covered, stored.Covered)
	m.Tracked = union(m.Tracked, stored.Tracked)
	m.Committed = union(m.Committed, stored.Committed)
	m.Links = union(m.Links, stored.Links)
	m.Told = union(m.Told, stored.Told)
	return m
}

func union[T comparable](a, b []T) []T {
	has := make(map[T]bool, len(a))
	for _, item := range a {
		has[item] = true
	}
	return append(slices.Clone(a), slices.DeleteFunc(slices.Clone(b), func(item T) bool { return has[item] })...)
}

func (g *gatherer) recall() error {
	project := g.Project.Path
	m, err := readMemory(g.State, project)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	g.first = m.Path == ""
	if g.first {
		m = memory{SchemaVersion: memoryVersion, Path: project}
		if _, outer, ok := enclosingMemory(g.State, project); ok {
			outside := func(path string) bool { return !fspath.Within(path, project) }
			m.Hidden, m.Tracked = slices.DeleteFunc(outer.Hidden, outside), slices.DeleteFunc(outer.Tracked, outside)
		}
	}
	// A plain directory becomes a work tree only by a .git that no sandbox made.
	promoted := !m.WorkTree && hasGit(project) && (g.first || !g.read.MayHaveMade(filepath.Join(project, ".git")))
	m.WorkTree = m.WorkTree || promoted
	g.memory, g.stale = m, g.first || promoted
	if dir := g.Project.Ignored; dir != "" {
		g.Once("below "+dir,
			fmt.Sprintf("the project is %s: a sandbox may have made the repository or manifest in %s", project, dir),
			"to work on all of that, start there: asb -C "+text.Quote(dir)+" CMD")
	}
	return nil
}

// learn adds item to one of memory's lists, and reports whether it is new.
func (f *Facts) learn(list *nameList, item string) bool {
	if slices.Contains(*list, item) {
		return false
	}
	*list, f.stale = append(*list, item), true
	return true
}
