package shims

import (
	"strings"
	"testing"

	"asb/test/harness"
)

func TestShimCoversTheFamily(t *testing.T) {
	w := world(t)
	for _, name := range []string{"uv", "uvx", "pypy", "pypy3.10", "pypy3-config"} {
		w.Write("~/bin/"+name, tool)
	}
	w.Asb("shim", "add", "uv", "pypy").OK().Has("uvx", "pypy3.10").Lacks("config")
	shimmed(w, "uvx x; pypy3.10; pypy3-config").OK().Prints("bin inside[x]\nbin inside[]\nbin side[]")
	w.Asb("shim", "remove", "uv").OK()
	shimmed(w, "uvx x; pypy").OK().Prints("bin side[x]\nbin inside[]")
}

func TestShimRefusesWhatIsForTheAccount(t *testing.T) {
	w := world(t)
	w.Write("~/bin/npm", tool)
	w.Asb("shim", "add", "npm").OK()
	for _, args := range []string{"login", "config set a b", "link", "i -g x", "--location=global add x"} {
		shimmed(w, "npm "+args).Exits(125).Prints("").Has("ASB_OFF=1 npm "+args, "asb exec -- npm "+args)
	}
	shimmed(w, "asb exec -- npm login").OK().Prints("bin inside[login]")
	shimmed(w, "npm config set --location=project a b").OK().Has("inside")
	shimmed(w, "npm ls -g --depth=0").OK().Prints("bin side[ls|-g|--depth=0]").Silent()
	shimmed(w, "npm ls; npm ls -g --userconfig=x").OK().Prints("bin inside[ls]\nbin inside[ls|-g|--userconfig=x]")
}

func TestKeysAndProgramsAreNoProjectByAccident(t *testing.T) {
	w := world(t)
	w.Write("~/dotfiles/ssh/key", "private")
	w.Host("cd; ln -s dotfiles/ssh .ssh; git init -q .password-store; git init -q .claude; mkdir -p .config/new").OK()
	w.Asb("shim", "add", "touch").OK()
	for _, dir := range []string{".ssh", ".password-store", ".claude", ".config", ".config/new", "bin"} {
		w.Host("cd ~/"+dir+"; asb touch made").Exits(125).Has("cannot be a project", "-C .")
		shimmed(w, "cd ~/"+dir+"; touch made; test ! -e made").OK().Has("runs with none")
	}
	w.Asb("shim", "add", "tool").OK()
	w.Host("git init -q ~/.config/nvim; cd ~/.config/nvim; asb touch made; ls").OK().Prints("made")
	w.Host("mkdir -p .venv/bin; PATH=$PWD/.venv/bin:$PATH asb touch made; ls").OK().Prints("made")
	w.Host("cd ~/.config/new; asb -C . touch made; ls").OK().Prints("made")
}

func TestManifestMarksAProject(t *testing.T) {
	w := world(t)
	w.Host("mkdir -p app/src plain/src; echo {} > app/package.json; echo mine > app/top; echo mine > plain/top").OK()
	w.Host("cd app/src; asb cat ../top").OK().Prints("mine")
	w.Host("cd plain/src; asb cat ../top").Fails()
	w.Host("echo {} > package.json; cd app/src; asb rm ../package.json; asb cat ../top; asb cat ../../plain/top").
		Fails().Prints("mine")
}

func TestSandboxMakesNoProjectLarger(t *testing.T) {
	for _, plant := range []string{"git init -q", "echo {} > package.json"} {
		t.Run(plant, func(t *testing.T) {
			w := world(t)
			w.Host("mkdir a b; echo mine > b/file").OK()
			w.Inside(plant).OK()
			w.Host("cd a; asb cat ../b/file").Fails().Prints("").Has("a sandbox may have made")
			w.Host("cd a; asb true").OK().Silent()
			w.Host("mkdir ~/empty; cd ~/empty; asb exec sh -c '" + plant + "; mkdir src; echo new > top'").OK()
			w.Host("cd ~/empty/src; asb cat ../top").OK().Prints("new")
		})
	}
}

func TestScaffoldedRepositoryIsItsOwnAndKeepsRestrictions(t *testing.T) {
	w := world(t)
	w.Write("old/file", "sibling")
	w.Write(".asb.yaml", "filesystem: {deny_read: ['*.key', new/deploy]}\n"+
		"profiles: {p: {commands: [touch], filesystem: {cwd: ro}}}")
	w.Asb("trust", "--yes").OK()
	w.Inside("git init -q new; mkdir new/src; echo shown > new/top").OK()
	w.Write("new/a.key", "private")
	w.Write("new/deploy/token", "private")
	const look = "cd new/src; asb exec sh -c 'cat ../top ../a.key ../deploy/token ../../old/file'"
	w.Host(look).Fails().Prints("shown")
	w.Host("cd new; asb touch made").Fails()
	w.Host("cd new; asb mkdir made").OK()
	w.Inside("rm -rf new/.git").OK()
	w.Host(look).Fails().Prints("shown")
}

func TestDeclinedConfigStillTightens(t *testing.T) {
	w := world(t)
	w.Write("~/diary", "private")
	w.Write("file", "shown")
	w.Write(".asb.yaml", "filesystem: {shares: [{path: ~/diary}]}\nshell: {allowed_commands: [cat]}")
	w.Asb("cat", "file", w.Path("~/diary")).Fails().Prints("shown").Has("only its tightening part")
	w.Asb("ls").Exits(125).Has("allowed_commands")
	term := w.Terminal(w.Command("sh", "-c", "exec "+harness.Binary()+" cat file"))
	term.Expect("[y/N]")
	harness.Eventually(t, "the answer is taken", func() bool {
		term.Type("n\n")
		return strings.Contains(term.Screen(), "shown")
	})
	term.Wait()
	w.Asb("trust", "--yes").OK()
	w.Asb("cat", w.Path("~/diary")).OK().Prints("private")
	w.Asb("--no-project-config", "cat", w.Path("~/diary")).Prints("").Lacks("tightening")
	w.Asb("--no-project-config", "ls").Exits(125).Has("allowed_commands")
	w.Write(".asb.yaml", "network: {uploads: own}")
	w.Asb("--no-project-config", "true").Exits(125).Has("without also widening")
	w.Asb("--no-project-config", "--uploads", "deny", "true").OK()
}

func TestCleanForgetsAProject(t *testing.T) {
	w := world(t)
	w.Write(".asb.yaml", "env: {set: {A: approved}}")
	w.Host("git init -q; asb trust --yes").OK()
	w.Inside("echo kept > ~/note; echo $A").OK().Prints("approved")
	w.Host("asb run touch new; asb start").OK()
	w.Asb("clean", "--project", ".").Exits(125).Has("is running")
	w.Asb("stop").OK()
	w.Asb("clean", "--project", ".").Exits(125).Has("unapplied work: run_001")
	w.Asb("clean", "--project", ".", "--yes", "--dry-run").OK().Has("would forget")
	w.Inside("cat ~/note").OK().Prints("kept")
	w.Host("cd; asb clean --project project --yes").OK().Has("run_001", "forgot")
	w.Asb("clean", "--project", ".").Exits(125).Has("keeps nothing")
	w.Inside("echo $A; cat ~/note").Fails().Prints("").Has("not approved")
}

func TestSavedGrantLasts(t *testing.T) {
	w := world(t)
	w.Write("~/a [lib], too/file", "beside")
	w.Write(".env", "KEY=hidden")
	lib := w.Path("~/a [lib], too")
	w.Asb("grant", "--save", "--dry-run", "--ro", lib).OK().Has("would save")
	w.Asb("cat", lib+"/file").Fails().Has("asb grant --save --ro")
	w.Asb("grant", "--save", "--ro", "absent", "--host-port", "5432").Exits(125)
	w.Asb("start").OK()
	defer w.Asb("stop")
	w.Asb("grant", "--save", "--ro", lib, "--show", ".env").OK()
	w.Asb("sh", "cat", lib+"/file", ".env").OK().Prints("besideKEY=hidden").Silent()
	w.Asb("cat", lib+"/file", ".env").OK().Prints("besideKEY=hidden")
	w.Asb("config").OK().Lacks("5432")
	w.Inside("asb grant --save --ro /").Exits(125).Has("does not work inside")
	w.Host("mkdir ~/other; cd ~/other; asb cat '" + lib + "/file'").Fails()
	w.Host("rm -r '" + lib + "'; asb true").OK()
}
