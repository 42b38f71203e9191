package view

import (
	"os"
	"testing"

	"asb/test/harness"
)

const vendorToken = "ghp_" + "Zq81mXv4Lk02TtYb7Rw5NcEe93HdUuPa6GsJ"

// withSecrets is a repository with secrets under several names. Its npm runs the rest of its arguments.
func withSecrets(t *testing.T) *harness.World {
	harness.Need(t, "git")
	w := harness.New(t)
	w.Write("~/bin/npm", "#!/bin/sh\nshift; exec sh -c \"$1\"\n")
	w.Env = append(w.Env, "PATH="+w.Path("~/bin")+":"+os.Getenv("PATH"))
	w.Write(".gitignore", "\ufeff.envrc\r\n*.tfstate\r\nlocal/\r\ndist/\r\nnode_modules\r\n*.local\r\n")
	w.Write("app/.gitignore", "notes.txt\n!kept.local\n")
	for _, path := range []string{
		"local/deep/any", "app/notes.txt", "excluded", "global.bak",
		"app/kept.local", "dist/bundle.js", "node_modules/x/a.local", "forced.local", "untracked.txt",
	} {
		w.Write(path, "token = "+vendorToken+"\n")
	}
	w.Write(".envrc", "export DB_PASSWORD=abc\n")
	w.Write("prod.tfstate", "{}")
	w.Write("plain.local", "password = input()\n")
	w.Write("~/.config/git/ignore", "*.bak\n")
	w.Host("git init -q && echo excluded >>.git/info/exclude && git add -f forced.local").OK()
	return w
}

// closed lists the files that fail to open.
const closed = `for f in $(find . -name .git -prune -o -type f -print | sort)
	do cat $f >/dev/null 2>&1 || echo $f; done`

const sealed = "./.envrc\n./app/notes.txt\n./excluded\n./global.bak\n./local/deep/any\n./prod.tfstate"

func TestIgnoredSecretsFailToOpen(t *testing.T) {
	w := withSecrets(t)
	w.Inside(closed).OK().Prints("")
	w.Asb("npm", "test", closed).OK().Prints(sealed).Has("--show .envrc")
	w.Asb("npm", "test", closed).OK().Prints(sealed).Silent()
	w.Inside(closed, "--agent", "claude").OK().Prints(sealed)
	w.Inside("true && CI=1 npm test '" + closed + "'").OK().Prints(sealed)
	w.Asb("run", "--agent", "claude", "sh", "-c", closed).OK().Prints(sealed).Has("no files changed")
	w.Asb("exec", "--show", ".envrc", "npm", "test", "cat .envrc").OK().Has("DB_PASSWORD")
	w.Asb("why", "--agent", "claude", ".envrc").Has("holds a secret")
	w.Asb("npm", "test", "chmod 644 .envrc || echo >.envrc || rm .envrc || mv local other").Fails()

	// A file that gains or loses its secret, in a directory that has not changed.
	w.Host("echo 'key: " + vendorToken + "' >>plain.local; echo nothing >excluded").OK()
	w.Asb("npm", "test", closed).OK().Has("./plain.local\n").Lacks("./excluded")
}

func TestSandboxCannotUnsealAFile(t *testing.T) {
	w := withSecrets(t)
	w.Asb("npm", "test", `rm .gitignore app/.gitignore .git/info/exclude
		git update-index --add --cacheinfo 100644,$(echo x | git hash-object -w --stdin),.envrc`).OK()
	w.Asb("npm", "test", closed).OK().Prints(sealed)
}

func TestSecretsAreSealedInASharedDirectory(t *testing.T) {
	w := withSecrets(t)
	w.Write("~/other/file", "")
	share := w.Project
	w.Project = w.Path("~/other")
	for _, how := range []string{"--rw", "--ro"} {
		w.Asb("exec", how, share, "npm", "test", "cd "+share+"; "+closed).OK().Prints(sealed)
	}
}

func TestSecretBesideAToolFailsToOpen(t *testing.T) {
	w := withSecrets(t)
	w.Write("~/bin/deploy", "#!/bin/sh\nexport GITHUB_TOKEN="+vendorToken+"\necho deployed\n")
	w.Write("~/bin/ask", "#!/bin/sh\npassword=$(cat \"$1\"); curl -H \"Authorization: Bearer $TOKEN\"\n")
	w.Write("~/bin/id_ed25519", "a key")
	w.Inside("cd ~/bin; " + closed).OK().Prints("./deploy\n./id_ed25519").Has("beside a tool")
	w.Asb("deploy").OK().Prints("deployed")
	w.Inside("deploy", "--show", "~/bin/deploy").OK().Prints("deployed")
}
