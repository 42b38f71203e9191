package config

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/hint"
	"asb/internal/rule"
)

// anchor splits a path into the directory that it starts from and the rest.
func anchor(it item) (dir, rest string, err error) {
	first, after, _ := strings.Cut(it.text, "/")
	switch {
	case it.text == "" || strings.ContainsAny(it.text, "\x00\n"):
		return "", "", fmt.Errorf("%q is not a path", it.text)
	case first == "":
		return "/", after, nil
	case first == "~":
		dir, err = os.UserHomeDir()
		return dir, after, err
	case first[0] == '~' || first[0] == '$':
		return "", "", hint.With(fmt.Errorf("%s in %q is not expanded", first, it.text),
			"write ~/ for your home, or ./ before a name that starts with %c", first[0])
	case it.dir != "":
		return it.dir, it.text, nil
	}
	dir, err = currentDir()
	return dir, it.text, err
}

// currentDir resolves links, so that .. leads where it does for the kernel.
func currentDir() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

func absolute(it item) (string, error) {
	dir, rest, err := anchor(it)
	return filepath.Join(dir, rest), err
}

func hostPath() kind[string] { return kind[string]{form: form{noun: "path"}, parse: absolute} }

func home() kind[string] {
	return kind[string]{form: form{noun: "word or path"}, parse: func(it item) (string, error) {
		if it.text == HomeProject || it.text == HomeTmp {
			return it.text, nil
		}
		return absolute(it)
	}}
}

// imageSource goes by spelling alone: a directory made inside must not stand in for a reference.
func imageSource() kind[string] {
	return kind[string]{form: form{noun: "path or reference"}, parse: func(it item) (string, error) {
		archive := slices.ContainsFunc([]string{".tar", ".tgz", ".gz", ".zst", ".xz", ".bz2", ".oci"},
			func(ext string) bool { return strings.HasSuffix(it.text, ext) })
		if archive || strings.IndexAny(it.text, "/.~$") == 0 {
			return absolute(it)
		}
		return nonEmpty(it.text)
	}}
}

func share() kind[Share] {
	mode := either("ro", "rw")
	return kind[Share]{
		form{fields: []field{{name: "path", required: true}, {name: "mode", enum: mode.enum}, optionalField()}},
		func(it item) (s Share, err error) {
			s.Path, err = absolute(it.field("path"))
			if err == nil && it.fields["mode"] != nil {
				s.Writable, err = mode.parse(it.field("mode"))
			}
			if err == nil {
				s.Optional, err = it.optional()
			}
			return s, err
		},
		func(s Share) string { return s.Path + " (" + mode.show(s.Writable) + ")" },
	}
}

func writableShare() kind[Share] {
	return kind[Share]{form{noun: "path"}, func(it item) (Share, error) {
		path, err := absolute(it)
		return Share{Path: path, Writable: true}, err
	}, func(s Share) string { return s.Path }}
}

func pattern() kind[[]string] {
	return kind[[]string]{form{noun: "pattern"}, parsePattern, func(patterns []string) string { return patterns[0] }}
}

// parsePattern leaves a pattern relative to the project unless it starts with /, ~, ./ or ../.
// In a flag, a/b may also have been completed from the current directory, so it means both.
func parsePattern(it item) ([]string, error) {
	dir, rest, err := anchor(it)
	if err != nil {
		return nil, err
	}
	if strings.Contains(it.text, ", ") {
		return nil, hint.With(fmt.Errorf("%q looks like several patterns", it.text),
			`give each on its own, or write ,\ for a name with a comma and a space`)
	}
	patterns := []string{filepath.Join(rule.QuotePath(dir), rest)}
	switch first, after, _ := strings.Cut(it.text, "/"); {
	case slices.Contains([]string{"", "~", ".", ".."}, first):
	case it.dir == "" && after != "" && first != "**":
		patterns = []string{it.text, patterns[0]}
	default:
		patterns = []string{it.text}
	}
	if it.text == "." {
		patterns = []string{it.text} // a slip, which ParsePath refuses
	}
	_, err = each(patterns, rule.ParsePath)
	return patterns, err
}
