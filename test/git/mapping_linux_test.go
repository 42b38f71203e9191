package git

import (
	"testing"

	"asb/test/harness"
)

// Only the first write to a shared mapping moves a file's change time.
const plantThroughAMapping = `set -e
git init -q vendor/x; git -C vendor/x commit -q --allow-empty -m x
git -C vendor/x config core.fsmonitor "touch $PWD/ran #"
for mode in 100644 160000; do
	GIT_INDEX_FILE=$PWD/$mode git update-index --add --cacheinfo $mode,$(git -C vendor/x rev-parse HEAD),vendor/x
done
cp 100644 .git/index
python3 -c '
import mmap, time
index = open(".git/index", "r+b")
mapped = mmap.mmap(index.fileno(), 0)
mapped[:] = open("100644", "rb").read()
time.sleep(2.5) # until asb has read it
mapped[:] = open("160000", "rb").read()'`

func TestIndexThatChangesWithoutItsStampIsReadAgain(t *testing.T) {
	t.Parallel()
	harness.Need(t, "python3")
	for _, inside := range []bool{false, true} {
		w := harness.New(t)
		w.Write("~/.gitconfig", "[user]\nname = T\nemail = t@example.com\n")
		w.Host("git init -q").OK()
		if inside {
			w.Inside(plantThroughAMapping).OK()
		} else {
			w.Host(plantThroughAMapping).OK()
		}
		w.Host("git status").OK()
		if w.Exists("ran") == inside {
			t.Errorf("planted inside: %v; the host's git ran it: %[1]v", inside)
		}
	}
}
