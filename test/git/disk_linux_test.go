package git

import (
	"testing"

	"asb/test/harness"
)

// withMounts runs a script that may mount. In it, `plain` runs a command without that right.
func withMounts(w *harness.World, script string) harness.Result {
	harness.Need(w.T, "unshare", "setpriv")
	return w.Run(
		w.Command("unshare", "-Umc", "--keep-caps", "sh", "-c",
			`plain() { setpriv --inh-caps=-all --ambient-caps=-all "$@"; }; `+script),
	)
}

func TestFullDiskLeavesNoControlFile(t *testing.T) {
	w := repository(t)
	withMounts(
		w,
		`mkdir ~/state && mount -t tmpfs -o size=20m,nr_inodes=400 none ~/state && export XDG_STATE_HOME=~/state &&
		plain asb exec -- sh -c 'i=0; while true > ~/f$i; do i=$((i+1)); done 2>/dev/null; echo ../x > .git/commondir'`,
	).OK().
		Has("renamed to .git/commondir.")
	w.Host("test ! -e .git/commondir && cat .git/commondir.*").OK().Prints("../x")
}

func TestControlFileThatStaysFailsTheCommandAndIsNotForgotten(t *testing.T) {
	w := repository(t)
	// A mount point cannot be renamed.
	withMounts(w, `plain asb exec -- sh -c 'touch .git/commondir ready; until [ -e go ]; do sleep 0.02; done' 2>&1 &
		`+until("[ -e ready ]")+`echo ../x > ~/x; mount --bind ~/x .git/commondir; touch go; wait $!; echo "status $?"
		for i in 1 2; do plain asb exec -- true 2>&1 | grep -q 'still in place.*commondir' && echo "told $i"; done`).
		Has("status 125", "told 1", "told 2")
	w.Inside("true").OK().Has("it is moved to")
	w.Inside("test ! -e .git/commondir").OK().Silent()
}
