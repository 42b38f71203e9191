package view

import (
	"strings"
	"testing"

	"asb/internal/text"
	"asb/test/harness"
)

const commit = "git -c user.name=T -c user.email=t@example.com commit -q"

func TestTrackedEnvFileIsShownOnlyWhileGitHasItsContent(t *testing.T) {
	t.Parallel()
	w := harness.New(t)
	w.Host("git init -q; echo KEY= >.env; git add .env; " + commit + " -m env").OK()
	w.Inside("cat .env").Prints("KEY=")
	w.Write(".env", "KEY=private\n")
	w.Inside("cat .env").Prints("").Has(".env is hidden", "--show .env")
	w.Inside("cat .env").Prints("").Lacks("hidden")
	w.Inside("cat .env", "--show", ".env").Prints("KEY=private")
	w.Host("echo KEY=public >.env; git add .env").OK()
	w.Inside("cat .env").Prints("KEY=public")
}

func TestEnvFileThatWasTrackedInsideHoldsNoLaterSecret(t *testing.T) {
	t.Parallel()
	w := harness.New(t)
	w.Host("git init -q").OK()
	w.Inside("echo KEY= >.env; git add -f .env").OK()
	w.Inside("cat .env").Prints("KEY=")
	w.Write(".env", "KEY=private\n")
	w.Inside("cat .env").Prints("")
}

func TestEnvLinkGoesByItsOwnName(t *testing.T) {
	t.Parallel()
	w := harness.New(t)
	w.Host(`git init -q; mkdir a; echo private >prod.template; ln -s prod.template .env
		echo public >a/.env.example; ln -s .env.example a/.env; git add a`).OK()
	w.Inside("cat .env prod.template a/.env").Prints("public")
}

func TestBackupsOfHiddenFilesAreHidden(t *testing.T) {
	t.Parallel()
	w := harness.New(t)
	hidden := []string{
		".env~",
		"#.env#",
		".env.swp",
		".env___jb_old___",
		"a.pem~",
		".a.pem.swp",
		"d/#key#",
		"d/key.bak",
	}
	for _, name := range append(hidden, "notes~", ".env.example~") {
		w.Write(name, name+"\n")
	}
	w.Inside("cat "+text.Command(hidden)+" notes~ .env.example~", "--hide", "*.pem", "--hide", "./d/key").
		OK().
		Prints("notes~\n.env.example~")
	w.Inside("cat .env~", "--show", ".env").Prints(".env~")
}

func TestFilesThatLookLikeSecretsAreNamedOnce(t *testing.T) {
	t.Parallel()
	w := harness.New(t)
	secrets := map[string]string{
		"prod.env":                "A=private",
		"a b/.dev.vars":           "A=private",
		"infra/terraform.tfstate": "private",
		".netrc":                  "password private",
		".npmrc":                  "//r.test/:_authToken=private-0123456789",
		"id_ed25519":              "private",
		"tls.pem":                 "-----BEGIN PRIVATE KEY-----\nprivate\n-----END PRIVATE KEY-----\n",
	}
	harmless := map[string]string{
		"a b/.npmrc": "fund=false",
		"ca.pem":     "-----BEGIN CERTIFICATE-----",
		"test.env":   "A=1",
		"sample.env": "A=1",
	}
	for _, files := range []map[string]string{secrets, harmless} {
		for name, content := range files {
			w.Write(name, content+"\n")
		}
	}
	w.Host("git init -q; git add test.env").OK()
	const count = "grep -rl private . --exclude-dir=.git | wc -l"
	first := w.Inside(count).
		Prints("6"). // .npmrc has a stand-in
		Has("look like secrets").
		Lacks("a b/.npmrc", "ca.pem", "test.env", "sample.env")
	w.Inside(count).Prints("6").Lacks("look like secrets")
	_, hide, _ := strings.Cut(first.Stderr, "from now on: ")
	w.Host(hide).OK()
	w.Inside(count).Prints("0")
}

func TestProjectHasTheNameThatTheShellHasForIt(t *testing.T) {
	t.Parallel()
	for _, link := range []string{"~/code", "~/../code"} {
		w := harness.New(t)
		w.Host("mkdir -p ~/../disk/p/src; git init -q ~/../disk/p; echo private >~/../disk/other; " +
			"ln -s $(realpath ~/../disk) " + link).
			OK()
		w.Host("cd " + link + `/p; top=$PWD; cd src; asb exec -- sh -c '[ "$PWD" = "$1" ] && echo made >"$0/f" && ` +
			`! cat "$0/../other"' "$top" "$PWD"; echo $?; cat ../f`).
			Prints("0\nmade")
	}
}
