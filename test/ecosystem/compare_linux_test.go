package ecosystem

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"asb/test/harness"
)

// matcher returns a test for a pattern. An empty pattern matches nothing.
func matcher(pattern string) func(string) bool {
	if pattern == "" {
		return func(string) bool { return false }
	}
	return regexp.MustCompile(pattern).MatchString
}

// steady replaces durations and dates, and drops what is to be ignored.
func (a account) steady(text string) string {
	const (
		duration = `\b(\d+m )?\d+(\.\d+)? ?(ms|s)( \d+ms)?\b`
		date     = `\w{3}, \d\d \w{3} \d{4} [\d:]{8} \w+|\d{4}-\d\d-\d\d[T ][\d:.]{8,}|\b1\d{12}(\d{6})?\b`
	)
	if a.ignored != "" {
		text = regexp.MustCompile(a.ignored).ReplaceAllString(text, "")
	}
	return regexp.MustCompile(duration+"|"+date).ReplaceAllString(text, "TIME")
}

// lines returns the lines of output that must be the same on both sides, each after a label. They are
// sorted, since managers work in parallel.
func (a account) lines(label, output string) (lines []string) {
	progress := matcher(a.progress)
	for line := range strings.Lines(a.steady(output)) {
		line = strings.TrimSpace(line)
		if line != "" && !progress(line) {
			lines = append(lines, label+line)
		}
	}
	slices.Sort(lines)
	return lines
}

// tree returns the mode and content of everything in the project.
func (a account) tree() files {
	volatile, scratch := matcher(a.volatile), matcher(a.scratch)
	return a.walk(a.Project, scratch, func(path string, _ fs.FileInfo, content string) string {
		if volatile(path) {
			return ""
		}
		return a.steady(content)
	})
}

// home returns the mode, time and content of everything in the home but the project and asb's state.
func (a account) home() files {
	skip := func(path string) bool { return path == "project" || path == ".local/state" }
	home := a.walk(a.Home, skip, func(_ string, info fs.FileInfo, content string) string {
		if info.IsDir() {
			return ""
		}
		return fmt.Sprintln(info.ModTime()) + content
	})
	delete(home, ".local")
	return home
}

func (a account) walk(
	top string,
	skip func(string) bool,
	describe func(path string, info fs.FileInfo, content string) string,
) files {
	found := files{}
	harness.Must(a.T, fs.WalkDir(os.DirFS(top), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case skip(path) && entry.IsDir():
			return fs.SkipDir
		case skip(path):
			return nil
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		content, err := contentOf(filepath.Join(top, path), info)
		found[path] = fmt.Sprintln(info.Mode()) + describe(path, info, content)
		return err
	}))
	return found
}

func contentOf(path string, info fs.FileInfo) (string, error) {
	if info.Mode()&fs.ModeSymlink != 0 {
		return os.Readlink(path)
	}
	if !info.Mode().IsRegular() {
		return "", nil
	}
	data, err := os.ReadFile(path)
	return string(data), err
}

func (a account) sameFiles(what string, want, got files) {
	a.T.Helper()
	a.same(what, slices.Sorted(maps.Keys(want)), slices.Sorted(maps.Keys(got)))
	for _, path := range slices.Sorted(maps.Keys(want)) {
		if got[path] != "" && got[path] != want[path] {
			a.same(what+": "+path, strings.Split(want[path], "\n"), strings.Split(got[path], "\n"))
		}
	}
}

func (a account) same(what string, want, got []string) {
	a.T.Helper()
	if !slices.Equal(want, got) {
		a.T.Errorf("%s differs (- wanted, + found):\n%s%s", what, onlyIn("-", want, got), onlyIn("+", got, want))
	}
}

// onlyIn lists the first few lines that others lacks.
func onlyIn(sign string, lines, others []string) string {
	const most = 12
	lines = slices.Clone(lines)
	for _, other := range others {
		if i := slices.Index(lines, other); i >= 0 {
			lines = slices.Delete(lines, i, i+1)
		}
	}
	var out strings.Builder
	for _, line := range lines[:min(len(lines), most)] {
		fmt.Fprintf(&out, "%s %.250q\n", sign, line)
	}
	return out.String()
}
