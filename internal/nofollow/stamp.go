package nofollow

import (
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// Stamp returns a value that changes whenever a file or a directory's entries do, and that unlike
// the modification time cannot be set back. While the file is Fresh, a change can leave it as it is.
// Journals store it, so its form is fixed.
func (i Info) Stamp() string {
	stamp := strconv.AppendUint(make([]byte, 0, 64), i.Inode, 10)
	for _, n := range [...]int64{i.Size, i.Modified, i.Changed} {
		stamp = strconv.AppendInt(append(stamp, ' '), n, 10)
	}
	return string(stamp)
}

// Fresh reports whether the file, described at or after now, could change again within the same tick
// of its file system's clock. If it is not fresh, every later change gives it another Stamp.
func (i Info) Fresh(now time.Time) bool {
	tick := 20 * time.Millisecond
	if i.Changed%int64(time.Second) == 0 { // a clock that keeps whole seconds may keep only even ones
		tick = 2 * time.Second
	}
	return i.Changed > now.Add(-tick).UnixNano()
}

// TrustedStamp is Stamp for a cache: it is empty while the file is Fresh.
func (i Info) TrustedStamp(now time.Time) string {
	if i.Fresh(now) {
		return ""
	}
	return i.Stamp()
}

// Stamp returns the TrustedStamp of what a system call has described.
func Stamp(st *unix.Stat_t, now time.Time) string { return InfoOf(st).TrustedStamp(now) }

// StampOf returns the TrustedStamp that path has now, which is empty if nothing is there.
func StampOf(path string) string {
	var st unix.Stat_t
	now := time.Now()
	if unix.Lstat(path, &st) != nil {
		return ""
	}
	return Stamp(&st, now)
}
