package shim

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"asb/internal/hint"
	"asb/internal/nofollow"
	"asb/internal/store"
)

// The hooks keep the shims first on PATH. Bash and zsh cannot watch PATH, so they put it right at
// each prompt, and in a function for each shim: `nvm use 22 && npm install` has no prompt in it.
const (
	shHook = `_asb_first() {
	_asb_rest=:$PATH:
	while [ "${_asb_rest#*:"$_asb_shims":}" != "$_asb_rest" ]; do
		_asb_rest=${_asb_rest%%:"$_asb_shims":*}:${_asb_rest#*:"$_asb_shims":}
	done
	export PATH="$_asb_shims${_asb_rest%:}"
}
_asb_first
case $-:${BASH_VERSION-}${ZSH_VERSION-} in *i*:?*) ;; *) return 0 ;; esac
_asb_keep_first() {
	local code=$? name
	[ -z "${ZSH_VERSION-}" ] || setopt local_options null_glob
	_asb_first
	for name in "$_asb_shims"/*; do
		[ -x "$name" ] && name=${name##*/} || continue
		typeset -f "$name" >/dev/null || eval "function $name { _asb_first; command $name \"\$@\"; }"
	done
	return $code
}
case ${ZSH_VERSION:+zsh}:${PROMPT_COMMAND-} in
zsh:*) precmd_functions=(${precmd_functions:#_asb_keep_first} _asb_keep_first) ;;
*_asb_keep_first*) ;;
*) PROMPT_COMMAND+=$'\n_asb_keep_first' ;;
esac
`
	fishHook = `function _asb_first --on-variable PATH
	test "$PATH[1]" = $_asb_shims; and return
	set -l rest
	for dir in $PATH
		test "$dir" = $_asb_shims; or set -a rest $dir
	end
	set -gx PATH $_asb_shims $rest
end
_asb_first
`
)

func hookFile(state store.Dir, shell string) string {
	return filepath.Join(state.Shims(), ".hook."+shell)
}

func writeHooks(state store.Dir) error {
	dir := quote(state.Shims())
	return errors.Join(
		nofollow.Save(hookFile(state, "sh"), []byte("_asb_shims="+dir+"\n"+shHook), 0o644),
		nofollow.Save(hookFile(state, "fish"), []byte("set -g _asb_shims "+dir+"\n"+fishHook), 0o644))
}

// Line returns the line for a shell's start-up file. It does nothing where there are no shims, as
// in a sandbox, and needs no asb on PATH.
func Line(state store.Dir, shell string) (string, error) {
	switch shell {
	case "bash", "zsh", "sh", "dash":
		return fmt.Sprintf("[ ! -r %s ] || . %[1]s # asb shims", quote(hookFile(state, "sh"))), checkPath(state)
	case "fish":
		return fmt.Sprintf("test ! -r %s; or source %[1]s # asb shims", quote(hookFile(state, "fish"))), checkPath(
			state,
		)
	}
	return "", hint.With(fmt.Errorf("asb has no line for the shell %q", shell),
		"name bash, zsh, fish or sh, or put %s first on PATH yourself", state.Shims())
}

func checkPath(state store.Dir) error {
	if strings.ContainsAny(state.Shims(), ":\\\n") {
		return hint.With(fmt.Errorf("%q cannot be put on PATH", state.Shims()),
			"set XDG_STATE_HOME to a path with no colon, backslash or newline")
	}
	return nil
}
