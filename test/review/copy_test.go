package review_test

import (
	"fmt"
	"testing"
)

func TestSparseFilesStaySparse(t *testing.T) {
	const blocks = `test "$(du -k %s | cut -f1)" -lt 1024`
	w := plain(t,
		"echo head > disk; truncate -s 32m disk; echo tail >> disk; truncate -s 48m disk; cksum < disk > ~/sum")
	w.run(fmt.Sprintf(blocks, "disk") + `; cksum < disk; echo more >> disk; truncate -s 16m new
		cat disk new | cksum > sums`).
		OK().
		Has(w.Read("~/sum"))
	w.apply().OK()
	w.sh(fmt.Sprintf(blocks, "disk") + ";" + fmt.Sprintf(blocks, "new") + "; cat disk new | cksum | cmp - sums")
}
