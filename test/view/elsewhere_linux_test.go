package view

import (
	"testing"

	"asb/test/harness"
)

func TestUsersOwnDirectoriesAreNoPartOfTheSystem(t *testing.T) {
	harness.Need(t, "unshare", "setpriv")
	w := harness.New(t)
	w.Write("~/steps", `set -e; cd /opt
		mkdir -p other work/mine work/theirs onpath/bin linked/bin jdk ~/bin
		for dir in other work/mine work/theirs onpath linked jdk; do echo $dir >$dir/f; done
		printf '#!/bin/sh\n' >linked/bin/tool; chmod +x linked/bin/tool; ln -s /opt/linked/bin/tool ~/bin/
		export PATH=/opt/onpath/bin:~/bin:$PATH JAVA_HOME=/opt/jdk; look='echo $(cat /opt/*/f /opt/work/*/f)'
		cd ~/project; asb exec -- sh -c "$look"
		cd /opt/work/mine; asb exec -- sh -c "$look"
		asb exec --ro /opt/other -- sh -c "$look"
		asb why /opt/other/f >&2 || true`)
	w.Host(`unshare -Umc --keep-caps sh -c 'mount -t tmpfs none /opt &&
		exec setpriv --inh-caps=-all --ambient-caps=-all sh ~/steps'`).OK().Has("--ro /opt/other").
		Prints("jdk linked onpath\njdk linked onpath work/mine\njdk linked onpath other work/mine")
}
