package view

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"asb/test/harness"
)

// inTmp returns a free name directly in the host's /tmp.
func inTmp(t *testing.T) string {
	path := "/tmp/asb-output-" + rand.Text()
	t.Cleanup(func() { os.Remove(path) })
	return path
}

// keptAt returns the place that a command's hint names.
func keptAt(t *testing.T, r harness.Result) string {
	t.Helper()
	m := regexp.MustCompile(`it is (?:kept for \d+ days )?at ([^;]+);`).FindStringSubmatch(r.Stderr)
	if m == nil {
		t.Fatalf("no place is named: %s", r.Stderr)
	}
	return m[1]
}

func TestOutputArrivesInTmp(t *testing.T) {
	w := harness.New(t)
	w.Write("a", "#!/bin/sh\necho ran\n")
	copied, option, quoted, moved := inTmp(t), inTmp(t), inTmp(t)+" x", inTmp(t)
	defer os.Remove(quoted)
	w.Asb("cp", "a", copied).OK().Silent()
	w.Asb("dd", "status=none", "if=a", "of="+option).OK().Silent()
	w.Inside("cat a > '" + quoted + "'; chmod u+s '" + quoted + "'; false").Exits(1)
	w.Write(filepath.Base(moved), "moved")
	w.Asb("mv", filepath.Base(moved), "/tmp/").OK()
	w.Host(copied + " && cmp a " + option + " && cmp a '" + quoted + "' && test ! -u '" + quoted + "' && cat " + moved).
		OK().Prints("ran\nmoved")
	w.Asb("cp", "a", copied).OK().Lacks("is kept")
}

func TestOutputThatMayNotArriveIsKept(t *testing.T) {
	w := harness.New(t)
	w.Write("a", "new")
	w.Write("plant", "#!/bin/sh\necho planted > \"$(cat name)\"\n")
	taken, dir, link, unnamed, inRun := inTmp(t), inTmp(t), inTmp(t), inTmp(t), inTmp(t)
	w.Write(taken, "mine")
	w.Write("name", unnamed)
	for name, c := range map[string]struct {
		args       []string
		rest, want string
	}{
		"a name that is taken":   {[]string{"cp", "a", taken}, "", "new"},
		"a directory":            {[]string{"exec", "sh", "-c", "mkdir " + dir + "; cp a " + dir}, "/a", "new"},
		"a name of its own":      {[]string{"./plant", "/tmp"}, "", "planted\n"},
		"a pattern":              {[]string{"split", "a", dir + "-"}, "", "new"},
		"/var/tmp":               {[]string{"cp", "a", "/var/tmp/a"}, "", "new"},
		"a run":                  {[]string{"run", "cp", "a", inRun}, "", "new"},
		"the home":               {[]string{"cp", "a", w.Path("~/.a")}, "", "new"},
		"a home that goes":       {[]string{"--home", "tmp", "cp", "a", w.Home}, "", "new"},
		"in place of a project":  {[]string{"--no-project", "exec", "sh", "-c", "mkdir b; echo c > b/c"}, "/c", "c\n"},
		"after a kill by signal": {[]string{"exec", "sh", "-c", "cp a /var/tmp/k; kill -9 $$"}, "", "new"},
	} {
		if got := w.Read(keptAt(t, w.Asb(c.args...)) + c.rest); got != c.want {
			t.Errorf("%s: kept %q, want %q", name, got, c.want)
		}
	}
	target, _ := os.Readlink(keptAt(t, w.Asb("ln", "-s", w.Path("~/secret"), link)))
	if target != w.Path("~/secret") || w.Read(taken) != "mine" {
		t.Errorf("the link leads to %q, and the user's file holds %q", target, w.Read(taken))
	}
	for _, path := range []string{dir, link, unnamed, inRun, "~/.a", "~/a"} {
		if w.Exists(path) {
			t.Errorf("%s is on the host", path)
		}
	}
	w.Asb("./plant").OK().Silent() // a temporary file, for all that asb can tell
}

func TestOutputOfAJoinedCommand(t *testing.T) {
	w := harness.New(t)
	w.Asb("start", "--name", "box").OK()
	defer w.Asb("stop", "--name", "box")
	path := inTmp(t)
	w.Inside("echo a > "+path, "--name", "box").OK().Silent()
	kept := keptAt(t, w.Inside("echo b > /var/tmp/b", "--name", "box"))
	w.Host("cat " + path + " " + kept).OK().Prints("a\nb")
	w.Host("bash -c 'asb exec --name box cat <(echo piped)'").OK().Prints("piped")
}

func TestOnlyNamedPipesPass(t *testing.T) {
	w := harness.New(t)
	bash := func(script string) harness.Result { return w.Run(w.Command("bash", "-c", script)) }
	w.Write("~/private", "private")
	w.Write("unnamed", "#!/bin/sh\ncat <&7\n")
	bash("asb paste <(echo a) <(echo b) <(echo c)").OK().Prints("a\tb\tc").Silent()
	bash("echo a | asb dd status=none of=>(tr a b) | cat").OK().Prints("b")
	bash("asb head -n 1 <(yes)").OK().Prints("y")
	bash("asb cat /dev/fd/7 7< <(echo named)").OK().Prints("named")
	bash("asb ./unnamed 7< <(echo unnamed-pipe)").Fails().Lacks("unnamed-pipe")
	bash("asb cat /dev/fd/7 7< ~/private").Fails().Has("descriptor 7, which is no pipe").Lacks("private")
	bash("asb ls /dev/fd/7 7< ~").Fails().Has("descriptor 7, which is no pipe").Lacks("private")
}

func TestOpeningAHiddenFileIsTold(t *testing.T) {
	const told = "the command opened what is hidden, and did not get all of it: .env\n"
	w := harness.New(t)
	w.Write(".env", "DB=a\n")
	w.Write("sub/.env", "DB=b\n")
	w.Write(".env.empty", "")
	w.Asb("true").OK()
	w.Inside("ls -l .env; cat .env.empty").OK().Silent()
	const load = ". ./.env; test ! -e fail"
	w.Inside(load).OK().Has(told, "--show .env")
	w.Inside(load).OK().Silent()
	w.Asb("cat", ".env").OK().Has(told)
	w.Write(".env", "DB=changed\n")
	w.Inside(load).OK().Has(told)
	w.Write("fail", "")
	w.Inside(load).Fails().Has(told)
	w.Asb("--show", ".env", "cat", ".env").OK().Prints("DB=changed").Silent()

	w.Asb("start", "--name", "box").OK()
	defer w.Asb("stop", "--name", "box")
	w.Inside("cat .env", "--name", "box").OK().Has(told, "asb grant --name box --show .env")
	w.Inside("true", "--name", "box").OK().Silent()
	w.Inside("head .env", "--name", "box").OK().Has(told)
}
