package supervisor

import (
	"os"

	"asb/internal/wire/protocol"
)

// On macOS sandbox-exec has confined this process before it starts, and there are no caps.

func confine(protocol.Setup, []*os.File) (protocol.Report, []*os.File) { return protocol.Report{}, nil }

func hide() error { return nil }

func limited(_ protocol.Start, fork func() (int, error)) (int, error) { return fork() }

func makeExpendable(int) {}
