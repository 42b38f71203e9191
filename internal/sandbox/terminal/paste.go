package terminal

import "regexp"

// pasteKeys are Ctrl-V, plain and as kitty and xterm encode it for a program that asks; and the
// empty paste, which is what some terminals send for an image.
const pasteKeys = `^(\x16+|(\x1b\[118(:\d*)*;(5|69|133|197)(:\d)?u)+|\x1b\[27;5;118~|\x1b\[200~\x1b\[201~)$`

// isPasteKey holds only for a key that arrives alone, so that neither pasted text nor the terminal's
// reply to a query can pass as one.
func isPasteKey(keys []byte) bool {
	if len(keys) == 0 || (keys[0] != '\x16' && keys[0] != '\x1b') {
		return false
	}
	matched, _ := regexp.Match(pasteKeys, keys)
	return matched
}
