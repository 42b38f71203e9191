package view

import (
	"testing"

	"asb/test/harness"
)

func TestKeysAndLoginsAreHiddenUnderASharedParent(t *testing.T) {
	w := harness.New(t)
	for _, path := range []string{
		".config/sops/age/keys.txt", ".mozilla/firefox/a/logins.json", ".config/google-chrome/Default/Cookies",
		".config/Bitwarden CLI/data.json", ".config/rclone/rclone.conf", "vault/mail.gpg",
	} {
		w.Write("~/"+path, "planted")
	}
	w.Write("~/.config/editor/rc", "readable")
	w.Env = append(w.Env, "PASSWORD_STORE_DIR="+w.Path("~/vault"))
	look := "grep -rh -e 'plante[d]' -e 'readabl[e]' " + w.Home
	w.Inside(look, "--ro", w.Home).Prints("readable")
	w.Inside(look, "--ro", "~/.config/sops").Prints("planted")
}

func TestPatternThatDoesNothingIsNamed(t *testing.T) {
	w := harness.New(t)
	w.Write("secrets/key.pem", "planted")
	for pattern, meant := range map[string]string{
		"/secrets": "write secrets", "/secrets/**": "'secrets/**'", "secrets ": "space",
		`secrets\key.pem`: "secrets/key.pem", "*.pem,*.key": "no list", `.*\.pem$`: "no regular expression",
		`"secrets"`: "quotes", "secrets # keys": "no comment",
	} {
		w.Asb("exec", "--dry-run", "--hide", pattern, "true").OK().Has("hides nothing", meant)
	}
	for _, pattern := range []string{"./secrets", "*.pem", "not-yet", "*.{pem,key}", "/not/on/this/machine", `\#a`} {
		w.Asb("exec", "--dry-run", "--hide", pattern, "true").OK().Lacks("hides nothing")
	}
	w.Inside("cat secrets/key.pem", "--hide", "*.pem", "--show", "secrets/key.pem").Has("stays hidden").Lacks("planted")
	w.Write(".env", "shown")
	w.Inside("cat .env", "--show", "/.env").Has("shows nothing", "write .env")
	w.Inside("cat .env", "--show", "./.env").Prints("shown").Silent()
}
