package sshagent

import (
	"os"
	"slices"
	"strings"
)

// ReadFile returns the text of a config, a list of hosts or a key, or "" if path is no such file.
// The caller must keep only what it recognises there, since path may be any file of the user's.
func ReadFile(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > 16<<20 {
		return ""
	}
	data, _ := os.ReadFile(path)
	return string(data)
}

// PublicKey returns the type and the text of the public key with which words begin, or "".
func PublicKey(words []string) string {
	isType := func(prefix string) bool { return strings.HasPrefix(words[0], prefix) }
	if len(words) < 2 || !strings.HasPrefix(words[1], "AAAA") ||
		!slices.ContainsFunc([]string{"ssh-", "ecdsa-", "sk-"}, isType) {
		return ""
	}
	return words[0] + " " + words[1]
}
