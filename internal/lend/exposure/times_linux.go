package exposure

import (
	"time"

	"golang.org/x/sys/unix"
)

// timesOf gives the change time for both where the file system keeps no birth time.
func timesOf(path string) (born, changed time.Time) {
	var st unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BTIME|unix.STATX_CTIME, &st) != nil {
		return time.Unix(0, 0), time.Unix(0, 0)
	}
	if st.Mask&unix.STATX_BTIME == 0 || st.Btime.Sec == 0 {
		st.Btime = st.Ctime
	}
	return time.Unix(st.Btime.Sec, int64(st.Btime.Nsec)), time.Unix(st.Ctime.Sec, int64(st.Ctime.Nsec))
}
