package main

import (
	"errors"
	"os"
)

// macOS has no container, and so no keeper.

func continueContainer() {}

func keep(*os.File) error { return errors.ErrUnsupported }
