// Package settings tests configs, trust and the commands that edit and explain them.
package settings

import (
	"testing"

	"asb/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

const userConfig = "~/.config/asb/config.yaml"

func newWorld(t *testing.T) *harness.World {
	t.Parallel()
	w := harness.New(t)
	w.Env = append(w.Env, "XDG_CONFIG_HOME="+w.Path("~/.config"))
	return w
}
