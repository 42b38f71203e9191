// Package tokens puts stand-ins in a tool's file where it holds credentials, and leaves the rest of its
// text as it is. It does no I/O.
package tokens

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"asb/internal/credential"
	"asb/internal/rule"
	"asb/internal/tool/known"
	"asb/internal/tool/registry"
)

// MaxSize is the size of the largest file that gets stand-ins, in bytes.
const MaxSize = 256 << 10

// A Token is a credential in a file.
type Token struct {
	Value string
	Hosts []rule.Host // none if the file does not say whose it is
	Path  string      // for a registry's: what the path of a request must start with
}

// InProject returns the paths from a project's directory at which package managers look for settings.
func InProject() []string {
	return strings.Fields(`.npmrc .yarnrc .yarnrc.yml bunfig.toml .bundle/config .cargo/config.toml uv.toml pip.conf
		.condarc .pypirc .netrc auth.json`)
}

// InHome returns the paths in a home at which a tool's login stores a token.
func InHome() []string {
	return strings.Fields(`.npmrc .yarnrc.yml .config/pnpm/auth.ini .bundle/config .cargo/credentials.toml .pypirc
		.gem/credentials .local/share/gem/credentials .netrc .git-credentials .config/gh/hosts.yml
		.config/glab-cli/config.yml .config/composer/auth.json`)
}

// Placed returns the tokens for which a file names the server. name is its path in InProject or InHome.
func Placed(name, text string) (tokens []Token) {
	text = strings.TrimPrefix(text, "\ufeff")
	if read := loginReader(name); read != nil {
		return read(text)
	}
	bare := func(name string) string { return strings.TrimPrefix(path.Base(name), ".") }
	for _, t := range known.All() {
		for _, file := range t.Settings {
			fits := file.Path == name || (!strings.Contains(name, "/") && bare(file.Path) == bare(name))
			if !fits || len(tokens) > 0 {
				continue
			}
			in := registry.Input{Files: map[string]string{file.Path: text}, Store: func(s string) string { return s }}
			if file.Format == known.Npmrc {
				in.Files = map[string]string{".npmrc": registriesIn(text) + text}
			} else if file.Format.ForNpm() {
				in.Files[".npmrc"] = registriesIn(text)
			}
			for _, c := range registry.Carry(in).Credentials {
				tokens = append(tokens, Token{c.Value, []rule.Host{c.Host}, c.Path})
			}
		}
	}
	return tokens
}

// registriesIn names each server that is a key in text as a registry, since the lockfile or another file may.
func registriesIn(text string) string {
	var npmrc strings.Builder
	for line := range strings.Lines(text) {
		if rest, ok := strings.CutPrefix(strings.TrimPrefix(strings.TrimLeft(line, " \t\"'"), "https:"), "//"); ok {
			host, _, _ := strings.Cut(rest, "/")
			fmt.Fprintf(&npmrc, "@asb%d:registry=https://%s/\n", npmrc.Len(), strings.TrimRight(host, "\"': \r\n"))
		}
	}
	return npmrc.String()
}

// Mask returns text with stand-ins, and the tokens that were in it. With all, it also replaces what
// looks like a credential and is none of the placed ones.
func Mask(text string, placed []Token, all bool, standIn func(string) string) (masked string, found []Token) {
	var out strings.Builder
	at := 0
	for _, span := range spansOf(text, placed) {
		raw := text[span.Start:span.End]
		replacement := ""
		for _, t := range placed {
			if recoded, holds := recode(raw, t.Value, standIn(t.Value)); holds {
				replacement, found = recoded, append(found, t)
			}
		}
		if replacement == "" && all && !isVersion(raw) {
			replacement, found = standIn(raw), append(found, Token{Value: raw})
		}
		if replacement != "" {
			out.WriteString(text[at:span.Start] + replacement)
			at = span.End
		}
	}
	return out.String() + text[at:], found
}

// spansOf returns, in order and without overlap, the words that hold a placed token and what else
// looks like a credential.
func spansOf(text string, placed []Token) (spans []credential.Span) {
	all := credential.Find(text)
	for i, span := range all { // a name and its value in Base64 can pass for one random word
		if name, value, _ := strings.Cut(text[span.Start:span.End], "="); len(value) > 1 && credential.Named(name) {
			all[i].Start += len(name) + 1
		}
	}
	for start := 0; start < len(text) && len(placed) > 0; start++ {
		end := len(text)
		if i := strings.IndexAny(text[start:], " \t\r\n\"'"); i >= 0 {
			end = start + i
		}
		holds := func(t Token) bool { _, ok := recode(text[start:end], t.Value, ""); return ok }
		if slices.ContainsFunc(placed, holds) {
			all = append(all, credential.Span{Start: start, End: end})
		}
		start = end
	}
	slices.SortStableFunc(all, func(a, b credential.Span) int { return a.Start - b.Start })
	for _, span := range all {
		if last := len(spans) - 1; last >= 0 && span.Start < spans[last].End {
			spans[last].End = max(spans[last].End, span.End)
		} else {
			spans = append(spans, span)
		}
	}
	return spans
}

// recode writes standIn as raw has value: alone or after a user's name, and plain, escaped or in Base64.
func recode(raw, value, standIn string) (string, bool) {
	swap := func(s string) (string, bool) {
		user, after := strings.CutSuffix(s, ":"+value)
		if after {
			return user + ":" + standIn, true
		}
		return standIn, s == value
	}
	if swapped, ok := swap(raw); ok {
		return swapped, true
	}
	if unescaped, err := url.PathUnescape(raw); err == nil && unescaped == value {
		return standIn, true
	}
	decoded, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(raw, "="))
	if swapped, ok := swap(string(decoded)); err == nil && ok {
		return base64.StdEncoding.EncodeToString([]byte(swapped)), true
	}
	return "", false
}

// isVersion holds for what stands after the name of a package such as jsonwebtoken.
func isVersion(value string) bool {
	return strings.Contains(value, ".") && strings.Trim(value, "^~<>=0123456789.x*") == ""
}
