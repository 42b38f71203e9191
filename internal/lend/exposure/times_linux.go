package exposure

import (
	"time"

	"golang.org/x/sys/unix"
)

func describe(path string) description {
	const wanted = unix.STATX_INO | unix.STATX_BTIME | unix.STATX_CTIME
	var st unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, wanted, &st) != nil {
		return description{born: time.Unix(0, 0), changed: time.Unix(0, 0)}
	}
	knowsBirth := st.Mask&unix.STATX_BTIME != 0 && st.Btime.Sec != 0
	if !knowsBirth {
		st.Btime = st.Ctime
	}
	at := func(t unix.StatxTimestamp) time.Time { return time.Unix(t.Sec, int64(t.Nsec)) }
	return description{st.Ino, at(st.Btime), at(st.Ctime), knowsBirth}
}
