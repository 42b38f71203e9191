package credential

import (
	"net/url"
	"strings"
)

// Recognised reports whether a text of any kind holds what can hardly be anything but a credential: a
// private key, a vendor's token, a password for a remote server in an address, or a random value
// under a credential's name. Find is for settings, and takes far more. It takes time in proportion
// to the text.
func Recognised(text string) bool {
	for line := range strings.Lines(text) {
		if hasPrivateKey(line, len(text)) || hasRemotePassword(line) || hasToken(line) {
			return true
		}
	}
	return false
}

func hasPrivateKey(line string, size int) bool {
	const smallest = 100 // a text that only names the header holds no key
	_, rest, begins := strings.Cut(line, "-----BEGIN ")
	return begins && size > smallest && strings.Contains(rest[:min(len(rest), 32)], "PRIVATE KEY")
}

func hasRemotePassword(line string) bool {
	const longest = 512
	for found := true; found; {
		if _, line, found = strings.Cut(line, "://"); !found {
			break
		}
		authority := line[:min(len(line), longest)]
		if end := strings.IndexAny(authority, "/ \t\r\n\"'`"); end >= 0 {
			authority = authority[:end]
		}
		u, err := url.Parse("x://" + authority)
		if err != nil {
			continue
		}
		password, _ := u.User.Password()
		host := u.Hostname()
		remote := strings.Contains(host, ".") && !strings.HasPrefix(host, "127.") && !strings.Contains(host, "example.")
		if remote && Is("password", password) && !oneOf(strings.ToLower(password), "pass password secret token") {
			return true
		}
	}
	return false
}

func hasToken(line string) bool {
	const shortest, longestName = 16, 64
	inToken := func(c byte) bool {
		return ('a' <= c|0x20 && c|0x20 <= 'z') || ('0' <= c && c <= '9') || strings.IndexByte("-_.+/", c) >= 0
	}
	name := ""
	for start := 0; start < len(line); start++ {
		end := start
		for end < len(line) && inToken(line[end]) {
			end++
		}
		word := line[start:end]
		if len(word) >= shortest && (shaped(word) || (isKeyLike(word) && Named(name))) {
			return true
		}
		if word != "" {
			name = word[max(0, len(word)-longestName):]
		}
		start = end
	}
	return false
}

func isKeyLike(word string) bool {
	isHex := len(word) >= 32 && only(word, digits+lower[:6]) && strings.ContainsAny(word, lower[:6])
	return isHex || random(word)
}
