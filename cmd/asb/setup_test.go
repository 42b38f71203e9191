package main

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra/doc"
)

var share = flag.String("share", "", "keep the man pages and completions in this directory")

// TestManual also makes these files for a release. As a test, it keeps the Markdown renderer out
// of the binary.
func TestManual(t *testing.T) {
	dir := *share
	if dir == "" {
		dir = t.TempDir()
	}
	place := func(name string) string {
		if err := os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755); err != nil {
			t.Fatal(err)
		}
		return filepath.Join(dir, name)
	}
	root := rootCommand(newConsole())
	root.DisableAutoGenTag = true
	page := place("man/man1/asb.1")
	if err := errors.Join(
		doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: "asb", Manual: "asb manual"}, filepath.Dir(page)),
		root.GenBashCompletionFileV2(place("bash-completion/completions/asb"), true),
		root.GenZshCompletionFile(place("zsh/site-functions/_asb")),
		root.GenFishCompletionFile(place("fish/vendor_completions.d/asb.fish"), true),
	); err != nil {
		t.Fatal(err)
	}
	index, _ := os.ReadFile(page)
	for _, cmd := range root.Commands() {
		if cmd.IsAvailableCommand() && (cmd.Short == "" || !strings.Contains(string(index), "asb-"+cmd.Name()+"(1)")) {
			t.Errorf("asb %s has no summary, or asb.1 does not lead to its page", cmd.Name())
		}
	}
}
