package main

import (
	"os"

	"asb/runtime"
)

func continueContainer() { runtime.Init() }

func keep(socket *os.File) error { return runtime.Keep(socket) }
