package nofollow

import (
	"testing"
	"time"
)

func TestFreshFollowsTheClockOfTheFileSystem(t *testing.T) {
	now := time.Unix(100, 500e6)
	cases := map[int64]bool{101e9 + 1: true, 100_499e6: true, 100_400e6: false, 99e9: true, 98e9: false}
	for changed, fresh := range cases {
		info := Info{Changed: changed}
		if info.Fresh(now) != fresh || (info.TrustedStamp(now) == "") != fresh {
			t.Errorf("changed at %d: want fresh to be %v", changed, fresh)
		}
	}
}

// The journals of released versions hold stamps in this form.
func TestStampKeepsItsForm(t *testing.T) {
	if got := (Info{Mode: 0o644, Inode: 1, Size: 2, Modified: -3, Changed: 4}).Stamp(); got != "1 2 -3 4" {
		t.Errorf("got %q", got)
	}
}
