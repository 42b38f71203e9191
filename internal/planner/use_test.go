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
		"bash -ic make":         {},
		"/usr/bin/nvim file":    {Copies: true},
		"tmux new":              {Copies: true},
		"claude":                {Agent: true, Copies: true},
		"npm install":           {Installs: true},
		"npx vim":               {Installs: true},
		"npm run vim":           {},
		"yarn vim":              {},
		"pnpm vim":              {},
		"npx someone/claude -p": {Installs: true},
	} {
		argv := strings.Fields(line)
		if got := UseOf(argv, tool.Recognise(argv, agents.With(nil))); got != want {
			t.Errorf("%q: got %+v, want %+v", line, got, want)
		}
	}
}
