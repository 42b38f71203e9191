package planner

import (
	"strings"

	"asb/internal/tool/known"
)

// Each shell puts "(asb) " before its prompt, just before it shows one, so that any theme keeps it.
const (
	markPrompt = `case $PS1 in *"(asb) "*) ;; *) PS1="(asb) $PS1" ;; esac`
	bashPrompt = "PROMPT_COMMAND+=$'\\n''" + markPrompt + "'\n"
	zshPrompt  = "_asb_prompt() { " + markPrompt + " }\n" +
		"precmd_functions=(${precmd_functions:#_asb_prompt} _asb_prompt)\n"
	fishPrompt = `function _asb_prompt --on-event fish_prompt
	functions -e _asb_prompt
	functions -c fish_prompt _asb_own_prompt
	function fish_prompt
		set -l lines (_asb_own_prompt)
		printf '(asb) '
		string join \n -- $lines
	end
end
`
)

// carryShellFiles marks the prompt, and carries the user's start-up files. A file that is not to be
// brought is carried as empty, which removes the copy that an earlier start made.
func carryShellFiles(f frame, v *view, env *environment, startup map[string]string) {
	// By variable for bash, since a ~/.bashrc in the private home may be the user's work.
	env.pass("PROMPT_COMMAND", markPrompt, "asb sets it, to mark bash's prompt")
	if f.onImage() {
		env.pass("PS1", "(asb) $ ", "asb sets it, to mark the prompt of an image's sh")
	}
	v.carry(".zshenv", zshPrompt, "marks the prompt")
	v.carry(".local/share/fish/vendor_conf.d/asb.fish", fishPrompt, "marks the prompt")
	// The user's files may replace the hooks, so those come again at the end.
	after := map[string]string{".bashrc": bashPrompt, ".zshrc": zshPrompt, ".config/zsh/.zshrc": zshPrompt}
	// bash reads these in place of asb's ~/.profile.
	before := map[string]string{".bash_profile": loginProfile, ".bash_login": loginProfile}
	for name := range strings.FieldsSeq(known.StartupFiles) {
		content := startup[name]
		if content != "" {
			content = before[name] + content + "\n" + after[name]
		}
		at := v.carriedAt(name)
		if at < 0 {
			v.carry(name, content, "your own, under shell.startup_files")
		} else {
			v.carried[at].Content += content
		}
	}
}
