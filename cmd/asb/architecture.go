package main

import (
	"runtime"
	"syscall"

	"asb/internal/hint"
)

// explainArchitecture speaks for the system call filter, whose only kill is of a program for another
// architecture. It goes by the status, which a shell or npm passes on from a child.
func explainArchitecture(con *console, status int) {
	if runtime.GOOS != "linux" || status != 128+int(syscall.SIGSYS) {
		return
	}
	con.notice(hint.Notice{
		Warning: true,
		Text: "status 159 stands for SIGSYS, with which asb kills a program for another architecture, " +
			"such as a 32-bit one",
		Hint: "use its build for " + runtime.GOARCH + ", or run it outside asb",
	})
}
