package nofollow

import (
	"os"
	"strconv"
)

func (d *Dir) kernelPath() (string, error) { return os.Readlink("/proc/self/fd/" + strconv.Itoa(d.fd)) }
