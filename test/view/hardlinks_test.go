package view

import (
	"strings"
	"testing"

	"asb/test/harness"
)

// linked gives the project a file that another project has too, and two names of one of its own.
func linked(t *testing.T) *harness.World {
	w := harness.New(t)
	w.Host(`mkdir -p ~/store node_modules/a node_modules/b; echo pure >~/store/f; chmod 750 ~/store/f; ` +
		`touch -d 2020-01-02 ~/store/f
		ln ~/store/f node_modules/a/f; ln ~/store/f node_modules/b/f; chmod 555 node_modules/b; echo own >one
		ln one two`).
		OK()
	return w
}

func TestWriteReachesNoOtherProjectThroughAHardLink(t *testing.T) {
	t.Parallel()
	w := linked(t)
	before := w.Host("stat -c '%a %y' node_modules/a/f; stat -c %a node_modules/b; stat -c %i one").Stdout
	w.Inside("true").OK().Has("its own copy of 1 file", "node_modules/a/f", "hard_links: keep")
	w.Host("stat -c '%a %y' node_modules/a/f; stat -c %a node_modules/b; stat -c %i one").
		Prints(strings.TrimSpace(before))
	w.Inside("echo more >>node_modules/a/f; echo more >>one").OK().Lacks("own copy")
	w.Host("cat ~/store/f node_modules/b/f two; ls -A node_modules/a").Prints("pure\npure\nmore\nown\nmore\nf")

	control := linked(t)
	control.Write("~/.config/asb/config.yaml", "filesystem: {hard_links: keep}")
	control.Inside("echo more >>node_modules/a/f").OK().Lacks("own copy")
	control.Host("cat ~/store/f").Prints("pure\nmore")
}

func TestHardLinksThatAppearLaterAreFound(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ outside, inside string }{
		"a reinstall": {"ln ~/store/g node_modules/.pnpm/p199/lib/g; touch node_modules/.modules.yaml",
			"node_modules/.pnpm/p199/lib/g"},
		"a deep new tree": {"mkdir -p src/d199/x/.venv/lib; ln ~/store/g src/d199/x/.venv/lib",
			"src/d199/x/.venv/lib/g"},
		"a tree moved in":      {"mv ~/old env", "env/lib/g"},
		"a closed directory":   {"mkdir env; ln ~/store/g env; chmod 0 env", "env/g"},
		"a copy made of links": {"cp -al . ~/copy; ln -f ~/copy/src/d199/f ~/store/g", "src/d199/f"},
		"a local clone": {"git clone -q . ~/clone; " +
			"ln -f $(ls ~/clone/.git/objects/??/* | head -1) ~/store/g", "$(ls .git/objects/??/* | head -1)"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := harness.New(t)
			w.Host(`mkdir -p ~/store ~/old/lib; echo pure >~/store/g; ln ~/store/g ~/old/lib; echo a >a
				git init -q; git add a; git -c user.name=T -c user.email=t@example.com commit -qm a
				mkdir -p $(seq -f src/d%g/x 200) $(seq -f node_modules/.pnpm/p%g/lib 200); for d in src/*
				do echo $d >$d/f; done; sleep 0.1`).OK()
			w.Inside("true").OK().Lacks("own copy")
			before := w.Host(c.outside + "; cksum ~/store/g").OK().Stdout
			w.Inside("f=" + c.inside + "; chmod u+rwx $(dirname $f) $f; echo more >>$f").OK().Has("own copy")
			w.Host("cksum ~/store/g").Prints(strings.TrimSpace(before))
		})
	}
}

func TestFilesStayLinkedWhereNothingCanWriteThem(t *testing.T) {
	t.Parallel()
	w := linked(t)
	w.Inside("true", "--read-only").OK()
	w.Asb("exec", "--dry-run", "true").OK()
	w.Asb("run", "sh", "-c", "echo more >>node_modules/a/f").OK()
	w.Host("stat -c %h ~/store/f; cat ~/store/f").Prints("3\npure")
}
