package exposure

import (
	"time"

	"golang.org/x/sys/unix"
)

func describe(path string) description {
	var st unix.Stat_t
	if unix.Lstat(path, &st) != nil {
		return description{born: time.Unix(0, 0), changed: time.Unix(0, 0)}
	}
	return description{st.Ino, time.Unix(st.Btim.Unix()), time.Unix(st.Ctim.Unix()), st.Btim.Sec > 0}
}
