package exec

import (
	"fmt"
	"os"
	"testing"

	"asb/test/harness"
)

func TestParentsOfAGuardCannotMove(t *testing.T) {
	w := world(t)
	w.Write("apps/web/.env", "SECRET=1")
	w.Write("apps/free/file", "x")
	w.Inside("mv apps/web apps/moved").Fails().Has("busy")
	w.Inside("mv apps moved").Fails().Has("busy")
	w.Inside("mv apps/web/.env apps/web/plain").Fails()
	w.Inside("ln apps/web/.env link; cat link apps/web/.env apps/free/file").Prints("x").Lacks("SECRET")
	w.Inside("mv apps/free apps/moved").OK()
	// The pins are no mounts in the command's view, so these do not cross a device.
	w.Inside(`touch a && ln a apps/web/b && python3 -c 'import os; os.rename("a", "apps/web/c")'`).OK()
}

func TestGuardReturnsWhenTheHostReplacesTheFile(t *testing.T) {
	w := world(t)
	w.Write("app/.env", "SECRET=0")
	const covered = `until grep -q "$PWD/app/.env " /proc/self/mountinfo; do sleep 0.02; done`
	p := w.Start(w.Command(
		harness.Binary(),
		"exec",
		"sh",
		"-c",
		`for i in 1 2 3; do touch ready$i; until test -e go$i; do sleep 0.02; done; `+covered+
			`; cat app/.env; done; mv app moved`,
	))
	for i, replace := range []string{
		"sed -i s/0/1/ app/.env", "sed -i s/1/2/ app/.env", "rm -r app && mkdir app && echo SECRET=3 >app/.env",
	} {
		w.Await(fmt.Sprint("ready", i+1))
		w.Host(replace).OK()
		harness.Must(t, os.WriteFile(w.Path(fmt.Sprint("go", i+1)), nil, 0o644))
	}
	p.Wait().Fails().Lacks("SECRET").Has("protected again", "busy")
	if got := w.Read("app/.env"); got != "SECRET=3\n" {
		t.Errorf("the host's file holds %q", got)
	}
}
