package tools

import (
	"testing"

	"asb/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
