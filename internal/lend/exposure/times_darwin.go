package exposure

import (
	"time"

	"golang.org/x/sys/unix"
)

func timesOf(path string) (born, changed time.Time) {
	var st unix.Stat_t
	if unix.Lstat(path, &st) != nil {
		return time.Unix(0, 0), time.Unix(0, 0)
	}
	return time.Unix(st.Btim.Unix()), time.Unix(st.Ctim.Unix())
}
