package shims

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"asb/test/harness"
)

// checkout is where the tests see the source tree, and library the language servers' library: an
// ordinary user may be unable to reach them.
const (
	checkout = "/mnt/checkout"
	library  = "/mnt/library"
)

func TestMain(m *testing.M) {
	harness.Main(m, provide("../..", checkout), provide("../../.cache/vscode-languageserver-9.0.1", library))
}

func provide(from, to string) func() error {
	return func() error {
		if _, err := os.Stat(from); err != nil {
			return nil // the test that needs it says so
		}
		if err := os.Mkdir(to, 0o755); err != nil {
			return err
		}
		return unix.Mount(from, to, "", unix.MS_BIND, "")
	}
}

// tool tells where it runs, and what it was given.
const tool = "#!/bin/sh\necho \"$(basename \"$(dirname \"$0\")\") ${ASB_SANDBOX:+in}side[$(IFS='|'; echo \"$*\")]\"\n"

// world is an account with a program named tool in ~/bin.
func world(t *testing.T) *harness.World {
	t.Parallel()
	w := harness.New(t)
	w.Write("~/bin/tool", tool)
	w.Env = append(w.Env, "PATH="+w.Path("~/bin")+":"+os.Getenv("PATH"))
	return w
}

// shimmed runs a script on the host, with the shims on its PATH.
func shimmed(w *harness.World, script string) harness.Result {
	w.T.Helper()
	return w.Host(`eval "$(asb shim env sh)"; ` + script)
}

// blocks returns the code blocks in one section of a page of the manual.
func blocks(w *harness.World, page, heading string) (found []string) {
	w.T.Helper()
	_, section, _ := strings.Cut(w.Read(checkout+"/"+page), "# "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n##")
	for _, match := range regexp.MustCompile("(?s)```\\w+\n(.*?)```").FindAllStringSubmatch(section, -1) {
		found = append(found, match[1])
	}
	if found == nil {
		w.T.Fatalf("%s has no code under %q", page, heading)
	}
	return found
}

// A shell is one of those that asb supports, with the lines that differ between them.
type shell struct{ name, startup, prompt, prepend string }

// Each prompt is put together by the shell, so that no echo of a typed line looks like it.
func shells() []shell {
	return []shell{
		{"bash", "~/.bashrc", `PROMPT_COMMAND='PS1="own$?> "'`, `PATH=~/manager:$PATH`},
		{"zsh", "~/.zshrc", `own() { PS1='own%?> ' }; precmd_functions=(own)`, `PATH=~/manager:$PATH`},
		{
			"fish",
			"~/.config/fish/config.fish",
			`function fish_prompt; printf 'own%s> ' $status; end`,
			`set -gx PATH ~/manager $PATH`,
		},
	}
}

func eachShell(t *testing.T, test func(*harness.World, shell)) {
	t.Parallel()
	for _, sh := range shells() {
		t.Run(sh.name, func(t *testing.T) {
			harness.Need(t, sh.name)
			w := world(t)
			w.Env = append(w.Env, "SHELL=/usr/bin/"+sh.name)
			// Without this, fish reads every manual page in the background.
			w.Write("~/.local/share/fish/generated_completions/none", "")
			test(w, sh)
		})
	}
}
