package secrets

import (
	"testing"

	"asb/test/harness"
)

func TestNoCredentialFromACommandLineIsStored(t *testing.T) {
	s := newSite(t)
	s.Env = append(s.Env, "DB_PASSWORD=planted-in-a-variable")
	s.Host("git init -q").OK()
	const script = `curl -s -u me:planted-1 http://blocked.test; env ls --password planted-2 "$@"; echo >>made`
	work := func(how ...string) {
		s.Asb(append(how, "--", "sh", "-c", script, "sh", token, "planted-in-a-variable", "kept-word")...)
	}
	work("run", "--trace")
	work("run", "--continue")
	work("exec", "--snapshot", "--trace")
	for _, blocked := range []string{"ls", "sh"} {
		s.Write(".asb.yaml", "shell: {blocked_commands: ["+blocked+"]}\n")
		work("run")
	}
	s.Host("rm .asb.yaml; asb trust --yes")
	s.Asb("start", "--name", "box", "--", "sh", "-c", "sleep 600", token).OK()
	defer s.Asb("stop", "--name", "box")
	s.Host("grep -rlas -e planted -e " + token + " ~/.local/state").Prints("")
	s.Asb("show", "run_001").OK().Has("kept-word", "[credential]")
	s.Asb("logs", "--json").OK().Has("blocked.test", "kept-word")
	s.Asb("restart", "--name", "box").OK()
	s.Asb("status", "--name", "box").OK().Has(token)
}

func TestGrantThatDoesNothingSaysSo(t *testing.T) {
	w := harness.New(t)
	for _, path := range []string{".env", "key", "plain"} {
		w.Write(path, "content")
	}
	w.Asb("start", "--hide", "key").OK()
	defer w.Asb("stop")
	w.Asb("grant", "--show", "key").Exits(125).Has("would stay hidden", "asb block-path --remove key")
	w.Asb("grant", "--ro", ".env").Exits(125).Lacks("granted")
	w.Asb("grant", "--show", "plain").OK().Has("changes nothing")
	w.Asb("grant", "--show", ".env").OK().Silent()
	w.Asb("sh", "cat", ".env", "key").Prints("content")
}
