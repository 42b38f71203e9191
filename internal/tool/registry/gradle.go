package registry

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"asb/internal/credential"
	"asb/internal/tool/known"
)

// A property is an entry of a Java properties file.
type property struct{ key, value, line string }

func parseProperties(text string) (all []property) {
	unescape := strings.NewReplacer(`\\`, `\`, `\`, "")
	line := ""
	for part := range strings.Lines(text + "\n\n") {
		line += strings.TrimLeft(strings.TrimRight(part, "\r\n"), " \t")
		isComment := strings.IndexAny(line, "#!") == 0
		if slashes := len(line) - len(strings.TrimRight(line, `\`)); slashes%2 == 1 && !isComment {
			line = line[:len(line)-1]
			continue
		}
		if line != "" && !isComment {
			end := strings.IndexAny(line+" ", "=: \t")
			value := strings.TrimLeft(line[end:], " \t")
			if strings.IndexAny(value, "=:") == 0 {
				value = strings.TrimLeft(value[1:], " \t")
			}
			all = append(all, property{line[:end], unescape.Replace(value), line})
		}
		line = ""
	}
	return all
}

// loginOf returns the name of the repository whose password a property is, as in nexusPassword or gpr.key.
func (p property) loginOf() (name string, isPassword bool) {
	_, finding := credential.Variable(p.key, p.value)
	if finding == credential.Clean || strings.Contains(p.value, "://") {
		return "", false
	}
	for ending := range strings.FieldsSeq("password token key pass authheadervalue") {
		if strings.HasSuffix(strings.ToLower(p.key), ending) {
			return p.key[:len(p.key)-len(ending)], true
		}
	}
	return p.key, true
}

// gradleProperties gives a password a stand-in if its repository is known: by a property beside it, as
// nexusUrl is to nexusPassword, or by a script.
func (c *carrier) gradleProperties(s source, text string) string {
	var out strings.Builder
	all := parseProperties(text)
	for _, p := range all {
		name, isPassword := p.loginOf()
		address := c.Repositories[gradleLogin(p.key)]
		for _, other := range all {
			if isPassword && strings.EqualFold(other.key, name+"url") {
				address = cmp.Or(c.mirror(other.value, s.origin), address)
			}
		}
		isProxys := strings.Contains(strings.ToLower(p.key), "proxy") && strings.HasPrefix(p.key, "systemProp.")
		if isProxys { // the guardian is the proxy
			continue
		}
		if isPassword && isServer(address) {
			scheme := ""
			if strings.HasPrefix(p.value, "Bearer ") {
				scheme = "Bearer "
			}
			out.WriteString(p.key + "=" + scheme + c.broker(p.value[len(scheme):], address) + "\n")
		} else if _, ok := c.setting(s, []string{p.key}, p.value); ok {
			out.WriteString(p.line + "\n")
		}
	}
	return out.String()
}

func gradleLogin(key string) string { return "Gradle's property " + key }

// blocks returns what stands between the braces after each use of a word in a script.
func blocks(script, word string) (found []string) {
	opening := regexp.MustCompile(`\b` + word + `\s*(\([^{}\n]*\))?\s*\{`)
	for at := opening.FindStringIndex(script); at != nil; at = opening.FindStringIndex(script) {
		end := at[1]
		for depth := 1; depth > 0 && end < len(script); end++ {
			depth += strings.Count(script[end:end+1], "{") - strings.Count(script[end:end+1], "}")
		}
		found, script = append(found, script[at[0]:end]), script[end:]
	}
	return found
}

// gradleRepositories returns the addresses that a script gives to the passwords among the user's properties.
// A repository uses one that it mentions, or one that is named after it.
func gradleRepositories(properties, script string) map[string]string {
	for _, block := range blocks(script, "publishing") {
		script = strings.Replace(script, block, "", 1)
	}
	found := map[string]string{}
	for _, block := range blocks(script, "maven") {
		address := regexp.MustCompile(`["'](https?://[^"'$\s]+)["']`).FindStringSubmatch(block)
		words := strings.FieldsFunc(block, func(r rune) bool { return strings.ContainsRune(" \t\r\n\"'()[]{}$=,;", r) })
		for _, p := range parseProperties(properties) {
			name, isPassword := p.loginOf()
			at := slices.Index(words, name)
			isNamedAfter := at > 0 && words[at-1] == "name"
			if address != nil && isPassword && (isNamedAfter || slices.Contains(words, p.key)) {
				found[gradleLogin(p.key)] = address[1]
			}
		}
	}
	return found
}

// Repositories returns the addresses that a build file gives to the user's logins for Maven or Gradle, by a
// description of each login. files are the user's settings, as in Input.
func Repositories(files map[string]string, name, text string) map[string]string {
	found := gradleRepositories(strings.TrimPrefix(files[known.GradleProperties], "\ufeff"), text)
	if path.Ext(name) == ".xml" {
		found = mavenRepositories(files[known.MavenSettings], text)
	}
	maps.DeleteFunc(found, func(_, address string) bool { return !isServer(address) || credential.InURL(address) })
	return found
}
