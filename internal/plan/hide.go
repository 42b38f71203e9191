package plan

import "asb/internal/text"

// FinishRemoval is the argument with which Self asks that directories go, of which only hidden files are left.
const FinishRemoval = "finish-removal"

// HideEnvFile returns the guard of a .env file, but for its Path. showFlag lifts it.
func HideEnvFile(showFlag string) Guard {
	return Guard{Kind: Hide, Reason: "a .env file", Fix: showFlag}
}

// HideDenied returns the guard of what a pattern of deny_read fits, but for its Path.
func HideDenied(pattern string) Guard {
	return Guard{Kind: Hide, Reason: "deny_read: " + pattern, Fix: "asb block-path --remove " + text.Quote(pattern)}
}
