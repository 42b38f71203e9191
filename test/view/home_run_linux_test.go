package view

import (
	"testing"

	"asb/test/harness"
)

// An overlay cannot hold the upper layer of another, so it stands for any file system that cannot.
func TestRunsHomeIsSeparateWithoutAnOverlay(t *testing.T) {
	harness.Need(t, "unshare", "setpriv")
	w := world(t)
	w.Write("~/inner", `set -e
		asb exec -- sh -c 'cd; mkdir .cache; echo echo old > tool; chmod +x tool; ln -s tool link'
		asb run -- sh -c 'cd; grep -c " $HOME .*lowerdir=/proc" /proc/self/mountinfo; ./link
		echo echo planted > tool; echo warm > .cache/new'
		asb exec -- sh -c '~/link; ls ~/.cache'
		asb run -- sh -c '~/link; cat ~/.cache/new'`)
	w.Host(`mkdir -p ~/fs ~/state; XDG_STATE_HOME=~/state unshare -Umc --keep-caps sh -c '
		mount -t tmpfs none ~/fs && mkdir ~/fs/l ~/fs/u ~/fs/w &&
		mount -t overlay -o userxattr,lowerdir=$HOME/fs/l,upperdir=$HOME/fs/u,workdir=$HOME/fs/w none ~/state &&
		exec setpriv --inh-caps=-all --ambient-caps=-all sh ~/inner'`).OK().Prints("0\nold\nold\nold\nwarm")
}
