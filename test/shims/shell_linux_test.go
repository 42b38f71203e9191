package shims

import (
	"strings"
	"testing"

	"asb/test/harness"
)

const (
	key          = "ghp_" + "Zk3v9QpLw27XbT5mRc8HdN4sYf6JaU1eGo0W"
	startupFiles = "shell: {startup_files: true}"
)

func openShell(w *harness.World) *harness.Terminal {
	w.T.Cleanup(func() { w.Asb("stop") })
	// As in eachShell, for the private home.
	w.Inside("mkdir -p ~/.local/share/fish/generated_completions").OK()
	return w.Terminal(w.Command(harness.Binary(), "sh"))
}

func TestPromptShowsTheSandbox(t *testing.T) {
	eachShell(t, func(w *harness.World, sh shell) {
		w.Write(sh.startup, sh.prompt+"\n")
		term := openShell(w)
		term.Expect("(asb) ")
		term.Type("tool\n")
		term.Expect("bin inside[]")
		term.Expect("(asb) ")
		term.Type("exit\n")
		term.Wait()
		if screen := term.Screen(); strings.Contains(screen, "own0") || strings.Contains(screen, "(asb) (asb)") {
			w.T.Error("want one mark, and none of the user's start-up files")
		}
	})
}

func TestOwnStartupFilesKeepTheMark(t *testing.T) {
	eachShell(t, func(w *harness.World, sh shell) {
		w.Write("~/.config/asb/config.yaml", startupFiles)
		w.Write("~/dotfiles/rc", sh.prompt+"\nalias mine='tool aliased'\n")
		w.Host("mkdir -p ~/.config/fish; ln -s ~/dotfiles/rc " + sh.startup + "; asb shim add tool; " +
			"asb shim env >> " + sh.startup).
			OK()
		term := openShell(w)
		term.Expect("(asb) own0> ")
		term.Type("mine; false\n")
		term.Expect("bin inside[aliased]")
		term.Expect("(asb) own1> ")
		term.Type("exit\n")
		term.Wait()
		if strings.Contains(term.Screen(), "warning") {
			w.T.Error("want no warning")
		}
	})
}

func TestStartupFilesWithAKeyAreNamed(t *testing.T) {
	w := world(t)
	w.Write("~/.bashrc", w.Read("/etc/skel/.bashrc"))
	w.Write("~/.bash_profile", "export GITHUB_TOKEN="+key+"\n")
	w.Write("~/.config/fish/conf.d/work.fish", "set -gx GITHUB_TOKEN "+key+"\n")
	w.Write("~/.zshrc", "denied")
	const search = "grep -rl -e " + key + " -e denied ~/.??* | sort | grep -v /.asb/"
	w.Inside(search).Fails().Silent()

	w.Write("~/.config/asb/config.yaml", startupFiles+"\nfilesystem: {deny_read: [~/.zshrc]}")
	keyed := []string{w.Path("~/.bash_profile"), w.Path("~/.config/fish/conf.d/work.fish")}
	w.Inside(search).
		OK().
		Prints(strings.Join(keyed, "\n")).
		Has("looks like a key, in " + strings.Join(keyed, ", ") + "\n")
	w.Asb("bash", "-lc", "tool").OK().Prints("bin inside[]").Lacks(key)
	w.Inside("echo >> ~/.config/fish/conf.d/work.fish").Fails()

	w.Write("~/.config/asb/config.yaml", "")
	w.Inside("grep -rl " + key + " ~").Fails().Silent()
	w.Write(".asb.yaml", startupFiles)
	w.Inside("grep -rl " + key + " ~").Fails().Has("not approved")
}

func TestEditorSettingsAreCarriedWithoutKeys(t *testing.T) {
	w := world(t)
	files := map[string]string{
		".inputrc":            "set editing-mode vi\n\"\\e[A\": history-search-backward\n",
		".lesskey":            "#env\nLESS = -iR\n",
		".gdbinit":            "set print pretty on\nset history save on\n",
		".vimrc":              "set shiftwidth=3\nlet g:user_emmet_leader_key='<C-Z>'\nlet mapleader = \",\"\n",
		".vim/colors/own.vim": "hi Normal ctermfg=7\n",
	}
	var names, want string
	for name, content := range files {
		w.Write("~/"+name, content)
		names, want = names+" "+name, want+content
	}
	w.Write("~/.vim/undo/notes", "private")
	w.Inside("cd; test ! -e .vim/undo && cat" + names).OK().Prints(strings.TrimSpace(want)).Silent()
	w.Write("~/.vimrc", "let g:token = '"+key+"'\nset shiftwidth=3\n")
	w.Inside("cat ~/.vimrc").
		OK().
		Prints("let g:token = 'withheld'\nset shiftwidth=3").
		Has("~/.vimrc is carried in without")
	w.Inside("cat ~/.gdbinit", "--hide", "~/.gdbinit").Fails().Prints("")
}
