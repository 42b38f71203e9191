// Package credential tells what may be a credential, and makes the stand-in that a sandbox gets for one.
package credential

import (
	"net/url"
	"slices"
	"strings"
	"unicode"
)

// Named reports whether a key or variable with that name is likely to hold a credential.
func Named(name string) bool {
	words := wordsOf(name)
	joined := strings.Join(words, "")
	const endings = `token secret password passwd passphrase apikey adminkey accesskey secretkey privatekey
		authorization credential credentials cookie`
	for ending := range strings.FieldsSeq(endings) {
		if strings.HasSuffix(joined, ending) {
			return true
		}
	}
	last := len(words) - 1
	switch {
	case last < 0:
		return false
	case last > 0 && words[last] == "key": // many keys unlock nothing
		return !oneOf(words[last-1], "env public pub publishable host project space cache sort primary foreign "+
			"partition row object hot leader prefix meta signing gpg")
	case last > 0 && words[last] == "pwd":
		return true
	}
	return oneOf(words[last], "pat pass auth jwt bearer")
}

// wordsOf splits NAME_LIKE_THIS, --name-like-this or nameLikeThis, in lower case and without digits.
func wordsOf(name string) []string {
	var spaced strings.Builder
	var previous rune
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) })
}

func oneOf(word, list string) bool { return strings.Contains(" "+list+" ", " "+word+" ") }

// Is reports whether all of value, which is kept under name, is likely to be a credential. The
// name may be empty.
func Is(name, value string) bool {
	const identifiers = "id ids sha hash digest commit rev ref checksum integrity fingerprint model version"
	words := wordsOf(name)
	switch {
	case shaped(value):
		return true
	case Named(name):
		return !harmless(value) && !isSetting(words, value)
	case len(words) > 0 && oneOf(words[len(words)-1], identifiers):
		return false
	}
	// Under a bare "key" a shortcut or a field's name is more usual, so the value has to decide.
	longKey := slices.Equal(words, []string{"key"}) && len(value) >= 16 && strings.ContainsAny(value, digits)
	return random(value) || (longKey && !harmless(value))
}

// Holds reports whether a variable or a setting is a credential, or has one somewhere in it.
func Holds(name, value string) bool {
	return Is(name, value) || slices.ContainsFunc(Find(value), func(s Span) bool { return s.End-s.Start < len(value) })
}

// isSetting reports whether a short number is a switch or a count, by the words of its name. Under
// any other name for a credential it is one, however short.
func isSetting(words []string, value string) bool {
	const verbs = "use skip no enable enabled disable hide show require allow ask has is with max min num send"
	isVerb := func(word string) bool { return oneOf(word, verbs) }
	isCount := len(value) < 4 && !strings.ContainsFunc(value, unicode.IsLetter)
	return isCount && (slices.ContainsFunc(words, isVerb) || oneOf(words[len(words)-1], "auth cookie"))
}

// harmless reports whether a value is a switch, a path, or a reference to the real thing.
func harmless(value string) bool {
	for _, scheme := range []string{"Bearer ", "Basic ", "Token "} {
		value = strings.TrimPrefix(value, scheme)
	}
	for start := range strings.FieldsSeq("${ $( {env: {file: {{ ~/ ./ ../ op://") {
		if strings.HasPrefix(value, start) {
			return true
		}
	}
	variable, isVariable := strings.CutPrefix(value, "$")
	isVariable = isVariable && only(variable, upper+digits+"_") && (strings.Contains(variable, "_") || Named(variable))
	isPath := strings.HasPrefix(value, "/") && strings.Count(value, "/") > 1 && !random(value[1:])
	isBlank := strings.HasPrefix(value, "<") && strings.HasSuffix(value, ">")
	isSwitch := oneOf(strings.ToLower(value),
		"true false yes no on off none null auto required optional basic bearer oauth oauth2")
	return isVariable || isPath || isBlank || isSwitch || only(value, "*),{}[]|>")
}

func only(s, alphabet string) bool { return strings.Trim(s, alphabet) == "" }

// shaped reports whether a value has the form of a private key, a JWT or some vendor's token.
func shaped(value string) bool {
	if strings.HasPrefix(value, "-----BEGIN ") {
		return strings.Contains(value, "PRIVATE KEY")
	}
	if len(value) < 20 || !only(value, digits+lower+upper+"-_.=") {
		return false
	}
	prefix := VendorPrefix(value)
	rest := value[len(prefix):]
	isVendors := prefix != "" && strings.ContainsAny(rest, digits) && longestRun(rest) >= 12
	isAmazons := len(value) == 20 && only(value, upper+digits) && oneOf(value[:4], "AKIA ASIA")
	isJWT := strings.HasPrefix(value, "eyJ") && strings.Count(value, ".") == 2
	return isVendors || isAmazons || isJWT
}

// longestRun returns the length of the longest part between separators. Names are made of short ones.
func longestRun(s string) (longest int) {
	for part := range strings.FieldsFuncSeq(s, func(r rune) bool { return strings.ContainsRune("-_./", r) }) {
		longest = max(longest, len(part))
	}
	return longest
}

// random reports whether a value changes between digits, small letters and capitals as often as
// chance would have it. Hexadecimal does not count, since commits and digests are written in it.
func random(value string) bool {
	if len(value) < 24 || longestRun(value) < 16 || !only(value, digits+lower+upper+"-_+/=") || value[0] == '/' ||
		strings.HasPrefix(value, "sha") {
		return false
	}
	var counts [3]int
	changes, previous := 0, -1
	for _, r := range value {
		class := slices.IndexFunc([]string{digits, lower, upper},
			func(set string) bool { return strings.ContainsRune(set, r) })
		if class < 0 {
			continue
		}
		counts[class]++
		if class != previous && (previous != 2 || class != 1) { // a word may start with a capital
			changes++
		}
		previous = class
	}
	return counts[0] > 0 && min(counts[1], counts[2])*5 >= len(value) && changes*3 >= len(value)
}

// InURL reports whether an address holds a password or a token before its host.
func InURL(address string) bool {
	u, err := url.Parse(address)
	if err != nil || u.User == nil {
		return err != nil && strings.Contains(address, "://") && strings.Contains(address, "@")
	}
	_, password := u.User.Password()
	return password || strings.HasPrefix(u.Scheme, "http")
}
