package matrix

func (features) Caps() dimension {
	return dimension{name: "caps", values: []value{
		{name: "default"},
		{name: "set", prepare: func(c *cell) { c.flag("--pids", "300", "--memory", "64m", "--cpus", "1") }},
	}}
}

func (features) Limits(c *cell) {
	const processes = `awk '/^Max processes/ {print $3}' /proc/self/limits`
	const fill = "dd if=/dev/zero bs=96M count=1"
	if c.is("caps=default") {
		c.prints("processes have the default cap", processes, "2048")
		c.prints("96 MiB can be used", fill+" | wc -c", "100663296")
		return
	}
	c.prints("processes are capped", processes, "300")
	c.prints("CPUs are capped, by affinity or a cgroup", "[ $(nproc) = 1 ] || grep -q /asb- /proc/self/cgroup", "")
	c.prints("/tmp holds half of the memory", `df -Pk /tmp | awk 'NR == 2 {print $2}'`, "32768")
	// Nobody reads the FIFO, so dd holds its buffer until it is killed.
	c.prints("a process over the memory cap is killed",
		"mkfifo /tmp/unread; timeout 120 "+fill+" 1<>/tmp/unread; echo $?", "137")
	c.afterwards(func() {
		told := c.result
		if c.is("mode=start") { // a joined command that succeeds is told nothing
			told = c.Asb("logs", "--output", "--name", "cell")
		}
		told.Has("out of memory")
	})
}
