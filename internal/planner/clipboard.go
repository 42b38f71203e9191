package planner

import (
	"errors"

	"asb/internal/hint"
	"asb/internal/plan"
)

// lendClipboard puts asb in the place of the programs with which agents read a pasted image.
func lendClipboard(f frame, v *view, env *environment) error {
	if f.onDarwin() {
		const why = "--clipboard does not work on macOS, where agents read the pasteboard without xclip or wl-paste"
		return hint.With(errors.New(why), "remove --clipboard or agent.clipboard, and save the image in the project")
	}
	const reason = "reads an image that you paste"
	for _, name := range []string{"xclip", "wl-paste"} {
		v.program(name, "#!"+plan.Self+" "+plan.PasteImage+"\n", reason)
	}
	env.pass("XDG_SESSION_TYPE", "x11", reason) // without it, Gemini CLI tries neither
	return nil
}
