package planner

import (
	"errors"

	"asb/internal/hint"
	"asb/internal/plan"
)

// clipboard puts asb in the place of the programs with which agents read a pasted image.
func (b *builder) clipboard() error {
	if !b.settings.Agent.Clipboard || b.Root.Building {
		return nil
	}
	if b.Platform == plan.Darwin {
		return hint.With(
			errors.New(
				"--clipboard does not work on macOS, where agents read the pasteboard without xclip or wl-paste",
			),
			"remove --clipboard or agent.clipboard, and save the image in the project",
		)
	}
	const reason = "reads an image that you paste"
	b.Clipboard = true
	for _, name := range []string{"xclip", "wl-paste"} {
		b.program(name, "#!"+plan.Self+" "+plan.PasteImage+"\n", reason)
	}
	b.pass("XDG_SESSION_TYPE", "x11", reason) // without it, Gemini CLI tries neither
	return nil
}

// program puts a script first on PATH.
func (b *builder) program(name, script, reason string) {
	b.Files = append(b.Files, plan.File{Path: plan.Bin + "/" + name, Content: script, Mode: 0o755, Reason: reason})
}
