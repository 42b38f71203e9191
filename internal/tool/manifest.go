package tool

import (
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/document"
	"asb/internal/fspath"
	"asb/internal/lend/sight"
	"asb/internal/nofollow"
	"asb/internal/tool/known"
)

// PathDependencies returns the values in a manifest that are paths, and could leave the project.
func PathDependencies(manifest string) (paths []string) {
	data, _ := nofollow.ReadFile(manifest, sight.MaxSettings)
	content := string(data)
	signs := []string{"../", "file:", "link:", `"/`, "'/", " /", "\t/"}
	if !slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(content, sign) }) {
		return nil // most are not worth parsing
	}
	var values []string
	if document.Structured(manifest) {
		doc, _ := document.Parse(manifest, content)
		values = texts(map[string]any(doc))
	} else {
		for line := range strings.Lines(content) {
			line, _, _ = strings.Cut(line, "//")
			values = append(values, strings.Fields(strings.ReplaceAll(line, `"`, ""))...)
		}
	}
	for _, value := range values {
		for _, scheme := range []string{"file://", "file:", "link:", "portal:"} {
			if _, rest, ok := strings.Cut(value, scheme); ok {
				value = rest
			}
		}
		if strings.HasPrefix(strings.TrimPrefix(value, "./"), "../") || filepath.IsAbs(value) {
			paths = append(paths, value)
		}
	}
	slices.Sort(paths)
	return paths
}

func texts(value any) (all []string) {
	switch value := value.(type) {
	case string:
		return []string{value}
	case []any:
		for _, item := range value {
			all = append(all, texts(item)...)
		}
	case map[string]any:
		for _, item := range value {
			all = append(all, texts(item)...)
		}
	}
	return all
}

// IsPackage reports whether a directory has a manifest of its own.
func IsPackage(dir string) bool {
	has := func(name string) bool { return fspath.Exists(filepath.Join(dir, name)) }
	return slices.ContainsFunc(known.Manifests(), has)
}
