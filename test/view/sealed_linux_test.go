package view

import (
	"testing"

	"asb/test/harness"
)

func TestJoiningPackageManagerSealsSecrets(t *testing.T) {
	w := withSecrets(t)
	w.Write("mise.local.toml", "[env]\nTOKEN = 'abc'\n") // the host loads it, so it has a private copy too
	w.Host("echo mise.local.toml >>.git/info/exclude").OK()
	w.Asb("start").OK()
	defer w.Asb("stop")
	w.Asb("sh", "sh", "-c", closed).OK().Prints("")
	w.Asb("sh", "npm", "test", closed).OK().Has("./.envrc\n", "./mise.local.toml\n", "--show .envrc")
	w.Asb("grant", "--show", "mise.local.toml").OK()
	w.Asb("sh", "sh", "-c", "grep abc mise.local.toml && echo \"[hooks]\nenter = 'x'\" >>mise.local.toml").OK()
	w.Host("grep hooks mise.local.toml").Fails()
	w.Asb("grant", "--show", ".envrc").OK()
	w.Asb("sh", "npm", "test", "cat .envrc").OK().Has("DB_PASSWORD")
}

func TestSecretThatAppearsIsSealed(t *testing.T) {
	w := withSecrets(t)
	w.Env = append(w.Env, "TOKEN="+vendorToken)
	npm := w.Start(w.Command(harness.Binary(), "exec", "--allow", "a.test", "--secret", "TOKEN@a.test", "npm", "test",
		`echo "machine a.test password $TOKEN" >local/.netrc; touch up
		until test -e late.tfstate; do sleep 0.02; done
		while cat late.tfstate >/dev/null 2>&1; do sleep 0.05; done; echo >>local/.netrc`))
	w.Await("up")
	w.Write("late.tfstate", "{}")
	npm.Wait().OK().Has("late.tfstate")
	w.Asb("exec", "--allow", "a.test", "--secret", "TOKEN@a.test", "npm", "test", "grep -c $TOKEN local/.netrc").
		OK().Prints("1")
}
