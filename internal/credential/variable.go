package credential

import (
	"encoding/base64"
	"slices"
	"strings"
)

// A Finding says what is wrong with a variable. Its text is the reason, as a user is told it.
type Finding string

// The findings. Only under Clean and Password is there a value to pass.
const (
	Clean    Finding = ""
	Password Finding = "an address in it has a password"
	ByName   Finding = "its name is like a credential's"
	ByValue  Finding = "its value looks like a credential, or holds one"
)

// Variable judges a variable or a setting that no list describes, and returns what may be passed of it.
// It guarantees that this has no password of an address, and nothing that looks like a key.
func Variable(name, value string) (string, Finding) {
	words := wordsOf(name)
	if namesSecret(name, words, value) {
		return "", ByName
	}
	return judged(value, func(rest string) bool { return holdsKey(rest, namesIdentifier(words)) })
}

// Published is Variable for one that a bundler ships to browsers, where a key is the usual thing. Only
// what is never meant for a browser counts.
func Published(name, value string) (string, Finding) {
	words := wordsOf(name)
	forBrowsers := strings.HasPrefix(value, "pk.") || strings.HasPrefix(value, "pk_")
	anyKey := slices.Contains(words, "key") && !hasWord(words, "secret private admin master role gemini")
	if !forBrowsers && !anyKey && namesSecret(name, words, value) {
		return "", ByName
	}
	return judged(value, func(rest string) bool {
		return hasPrivateKey(rest, len(rest)) || slices.ContainsFunc(partsOf(rest, "/"), isSecretKey)
	})
}

func judged(value string, holds func(string) bool) (string, Finding) {
	rest := withoutPasswords(value)
	switch {
	case holds(rest):
		return "", ByValue
	case rest != value:
		return rest, Password
	}
	return value, Clean
}

func hasWord(words []string, list string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return oneOf(word, list) })
}

// namesSecret reports whether a name says that this value is a credential, in any of its words.
func namesSecret(name string, words []string, value string) bool {
	const (
		anywhere = "secret secrets password passwords passwd passphrase token apikey credential credentials creds"
		atTheEnd = "pin pincode otp totp hotp passcode cvv cvc cardcvv pw psk salt pepper mnemonic keys"
		ofKeys   = "api access private signing encryption master license"
		ofCodes  = "door access auth security recovery mfa fa"
		// What such a name may go on to describe.
		aspects = `url uri endpoint host port path file dir name names header prefix type mode method provider store
			length size limit count ttl timeout age lifetime expiry expires expiration expire in days hours minutes
			seconds ms enabled required algorithm issuer audience rounds helper command cmd backend policy driver`
	)
	if len(words) == 0 || harmless(value) || isSetting(words, value) {
		return false
	}
	last, before := words[len(words)-1], words[:len(words)-1]
	at := slices.Index(words, "key")
	switch {
	case Named(name), oneOf(last, atTheEnd), last == "code" && hasWord(before, ofCodes):
		return true
	case slices.Contains(strings.Fields(aspects), last), value == "0", value == "1":
		return false
	}
	return hasWord(words, anywhere) || (at > 0 && oneOf(words[at-1], ofKeys) && last != "id")
}

// LeadsToOne reports whether a setting of that name may hold the path of a key or a login.
func LeadsToOne(name string) bool {
	const parts = "key secret cert store cred pass token auth identity netrc cookie"
	return slices.ContainsFunc(strings.Fields(parts), func(part string) bool {
		return strings.Contains(strings.ToLower(name), part)
	})
}

func namesIdentifier(words []string) bool {
	const identifiers = "id ids uuid guid sha hash digest commit rev revision ref checksum integrity fingerprint " +
		"model version tag branch bucket"
	return len(words) > 0 && oneOf(words[len(words)-1], identifiers) && !hasWord(words, "session")
}

// withoutPasswords takes the password out of each address in a text.
func withoutPasswords(text string) string {
	parts := strings.Split(text, "://")
	for i, part := range parts {
		address := part[:strings.IndexAny(part+" ", " \t\r\n\"")]
		colon, at := strings.IndexByte(address, ':'), strings.LastIndexByte(address, '@')
		if colon < 0 || at <= colon+1 {
			continue
		}
		user, password := address[:colon], address[colon+1:at]
		port, _, hasPath := strings.Cut(password, "/")
		afterHost := hasPath && (only(port, digits) || strings.Contains(user, "@"))
		// With no scheme, only a driver's user:password@tcp(host) can be told from other text.
		isAddress := i > 0 || strings.HasPrefix(address[at:], "@tcp(") || strings.HasPrefix(address[at:], "@unix(")
		if isAddress && !afterHost && !strings.ContainsAny(user, "/[") {
			parts[i] = user + part[at:]
		}
	}
	return strings.Join(parts, "://")
}

// partsOf splits a text at all that a key cannot hold, and at more.
func partsOf(text, more string) []string {
	return strings.FieldsFunc(text, func(r rune) bool {
		return !strings.ContainsRune(digits+lower+upper+"-_.+/~", r) || strings.ContainsRune(more, r)
	})
}

// holdsKey looks at every part of a value. A random string that is an identifier, or part of a path, is none.
func holdsKey(value string, identifier bool) bool {
	if Recognised(value) || givesCredential(value) {
		return true
	}
	for _, part := range partsOf(strings.ReplaceAll(value, "://", " "), "") {
		slash := strings.IndexByte(part, '/')
		inOption := part[0] == '-' && slash == len("-I")
		isPath := slash >= 0 && (only(part[:slash], ".~") || inOption) && !strings.Contains(value, "://")
		pieces := partsOf(part, "/")
		switch {
		case slices.ContainsFunc(pieces, shaped), isPath && random(part[1:]) && len(pieces) < 3:
			return true
		case isPath, identifier:
		case random(part), slices.ContainsFunc(pieces, isRandomPiece):
			return true
		}
	}
	return false
}

// givesCredential reports whether a text gives a value under a credential's name, as an option, a
// header, a query or a connection string does.
func givesCredential(text string) bool {
	for item := range strings.SplitSeq(text, ";") {
		for _, span := range Find(item) {
			isUser := strings.HasSuffix(item[:span.Start], "://") // the parts of a value judge that
			if span.Name != "" && !isUser {
				return true
			}
		}
	}
	return false
}

// isRandomPiece reports whether a text with no slash is random, or has a random run between its separators.
func isRandomPiece(piece string) bool {
	runs := partsOf(piece, "-_.+~")
	// In base64 a separator is one more letter, and so is rare.
	isBase64 := len(runs)*6 <= len(piece) && strings.ContainsAny(piece, lower) && strings.ContainsAny(piece, upper)
	return isUUID(piece) || slices.ContainsFunc(runs, haphazard) || (isBase64 && haphazard(strings.Join(runs, "")))
}

func isUUID(s string) bool {
	return len(s) == 36 && strings.Count(s, "-") == 4 && s[8] == '-' && only(strings.ToLower(s), digits+"abcdef-")
}

// haphazard reports whether a run of letters and digits is long, and is no word, number or commit id.
func haphazard(run string) bool {
	const shortest, commit = 20, 40
	isHex := only(run, digits+lower[:6])
	if len(run) < shortest || (isHex && len(run) == commit) {
		return false
	}
	class := func(c byte) int {
		return slices.IndexFunc([]string{digits, lower, upper}, func(set string) bool {
			return strings.IndexByte(set, c) >= 0
		})
	}
	var counts [3]int
	changes := 0
	for i := 1; i < len(run); i++ {
		from, to := class(run[i-1]), class(run[i])
		counts[to]++
		if startsWord := from == 2 && to == 1; from != to && !startsWord {
			changes++
		}
	}
	camelCase := counts[0] < 2 && counts[2]*3 < len(run)
	return changes*5 >= len(run) && !camelCase
}

// isSecretKey is shaped, less the forms that vendors make for browsers.
func isSecretKey(word string) bool {
	if parts := strings.Split(word, "."); len(parts) == 3 && strings.HasPrefix(word, "eyJ") {
		claims, _ := base64.RawURLEncoding.DecodeString(parts[1])
		return strings.Contains(string(claims), "service_role")
	}
	return shaped(word) && VendorPrefix(word) != "AIza"
}
