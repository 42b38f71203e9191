package planner

import (
	"strings"
	"testing"

	agents "asb/internal/agent/known"
	"asb/internal/plan"
	"asb/internal/tool"
)

func TestUseOf(t *testing.T) {
	for line, want := range map[string]plan.Use{
		"":                      {Shell: true},
		"bash -l":               {Shell: true},
		"env A=b /bin/zsh":      {Shell: true},
		"bash install.sh":       {},
		"sh -c make;CI=1 npm t": {Strangers: true},
		"nice uv run python x":  {Strangers: true},
		"bash -ic make":         {},
		"/usr/bin/nvim file":    {Copies: true},
		"tmux new":              {Copies: true},
		"claude":                {Agent: true, Copies: true, Strangers: true},
		"npm install":           {Installs: true, Strangers: true},
		"npx vim":               {Installs: true, Strangers: true},
		"npm run vim":           {Strangers: true},
		"yarn vim":              {Strangers: true},
		"pnpm vim":              {Strangers: true},
		"npx someone/claude -p": {Installs: true, Strangers: true},
	} {
		argv := strings.Fields(line)
		if got := UseOf(argv, tool.Recognise(argv, agents.With(nil))); got != want {
			t.Errorf("%q: got %+v, want %+v", line, got, want)
		}
	}
}
