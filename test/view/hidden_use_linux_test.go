package view

import (
	"testing"

	"asb/test/harness"
)

func TestHiddenEnvFileShowsPublicKeys(t *testing.T) {
	w := harness.New(t)
	w.Write(".env", "DB=private\nVITE_API=https://prod\nVITE_CLIENT_SECRET=private\n")
	w.Write("web/.env.production", "NEXT_PUBLIC_URL=https://prod\n")
	w.Asb("cat", ".env").OK().Prints("VITE_API=https://prod").Has("did not get all of it: .env")
	w.Asb("cat", "web/.env.production").OK().Prints("NEXT_PUBLIC_URL=https://prod").Silent()
	w.Asb("run", "cat", ".env").OK().Has("VITE_API=https://prod").Lacks("private\n")
	w.Asb("--hide", ".env", "cat", ".env").Lacks("VITE_API")
	w.Inside("echo VITE_API=changed > .env").Fails()
}

func TestRemovingADirectoryWithAHiddenFile(t *testing.T) {
	w := harness.New(t)
	w.Host(`git init -q && echo '.env
		wt' | tr -d '\t' > .gitignore && git add . && git -c user.name=a -c user.email=a@b commit -qm first &&
		git worktree add -q wt`).OK()
	for _, path := range []string{".env", "wt/.env", "app/api/.env", "keys/a.pem", "keys/.env"} {
		w.Write(path, "DB=private")
	}
	w.Write("app/main.js", "code")
	w.Write("wt/work", "unsaved")

	w.Asb("git", "worktree", "remove", "wt").Fails().Has("untracked files").Lacks("has kept")
	w.Asb("git", "worktree", "remove", "--force", "wt").OK().Has("asb accept wt/.env")
	w.Inside("rm -r app && test ! -e app && ! grep -rs --include=.env private . ~/.local").OK().Lacks("busy")
	w.Host("test ! -e wt && test ! -e app && asb undo --yes && asb accept --yes app/api/.env").OK()
	w.Host("cat app/main.js app/api/.env").OK().Prints("codeDB=private")

	w.Inside("rm -r missing").Exits(1).Has("missing")
	w.Inside("rm -rf .env").Fails()
	w.Inside("rm -rf keys", "--hide", "*.pem").Fails().Has("busy")
	w.Inside("/run/asb/asb finish-removal app . ..").Exits(125).Has("nothing but hidden files")
	w.Host("cat .env keys/a.pem keys/.env app/api/.env | grep -o private | wc -l").OK().Prints("4")
}
