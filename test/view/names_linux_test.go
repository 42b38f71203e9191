package view

import "testing"

func TestOddNamesAreHiddenAndRemembered(t *testing.T) {
	w := world(t)
	for _, dir := range []string{"bad\xff", "line\n\x1b[31m", `back\slash "*"`} {
		w.Write(dir+"/.env", "planted\n")
	}
	w.Inside("git init -q; cat */.env; git status -s").OK().Prints("").Lacks("\x1b")
	w.Inside("test -z \"$(find . -name .env -size +0)\" && git status -s").OK().Prints("").Silent()
}
