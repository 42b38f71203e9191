package test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// Some released JSON fields depend on the machine, on a failure or on a signed release, so test/compat
// never sees them printed. This goes by their names alone.
func TestRareJSONFieldsRemain(t *testing.T) {
	tag, today := regexp.MustCompile(`json:"(\w+)`), map[string]bool{}
	for _, p := range product(t, "linux") {
		for _, file := range p.GoFiles {
			for _, match := range tag.FindAllStringSubmatch(read(t, filepath.Join(p.Dir, file)), -1) {
				today[match[1]] = true
			}
		}
	}
	lists, _ := filepath.Glob("compat/testdata/*/json-rare.txt")
	if len(lists) == 0 {
		t.Fatal("no release has a list")
	}
	for _, list := range lists {
		for name := range strings.FieldsSeq(read(t, list)) {
			if !today[name] {
				t.Errorf("the field %s of %s is gone", name, list)
			}
		}
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}
