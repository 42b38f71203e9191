package host

import (
	"time"

	"golang.org/x/sys/unix"
)

// born returns when path was made, or the zero time if that is unknown. Here a program can set
// the birth time, but not the change time, so the earlier of the two counts.
func born(path string) time.Time {
	var st unix.Stat_t
	if unix.Lstat(path, &st) != nil {
		return time.Time{}
	}
	return time.Unix(0, min(st.Btim.Nano(), st.Ctim.Nano()))
}
