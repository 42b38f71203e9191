package registry

import (
	"cmp"
	"encoding/base64"
	"os"
	"slices"
	"strconv"
	"strings"
)

// npmPairs calls visit for each setting of an npmrc. A key alone means true, and what is under a
// section's name is no setting.
func (c *carrier) npmPairs(text string, visit func(key, value string)) {
	for line := range strings.Lines(text) {
		key, value, assigned := strings.Cut(line, "=")
		key = unquote(key)
		switch {
		case strings.HasPrefix(key, "["):
			return
		case !assigned:
			visit(key, "true")
		default:
			visit(key, c.expand(unquote(value)))
		}
	}
}

// unquote removes quotes or a comment.
func unquote(value string) string {
	value = strings.TrimSpace(value)
	if len(value) > 1 && strings.IndexAny(value, `"'`) == 0 && value[0] == value[len(value)-1] {
		return value[1 : len(value)-1]
	}
	if i := strings.IndexAny(value, ";#"); i >= 0 {
		return strings.TrimSpace(value[:i])
	}
	return value
}

// expand replaces ${NAME}, npm's ${NAME?}, and ${NAME:-fallback} with or without the colon.
func (c *carrier) expand(value string) string {
	if !strings.Contains(value, "${") {
		return value
	}
	return os.Expand(value, func(reference string) string {
		name, fallback, _ := strings.Cut(reference, "-")
		return cmp.Or(c.Env[strings.TrimRight(name, "?:")], fallback)
	})
}

// npmSetting returns the value that a key of npm's or Yarn 1's has inside, if it is carried in.
func (c *carrier) npmSetting(s source, key, value string) (string, bool) {
	scopesRegistry := strings.HasPrefix(key, "@") && strings.HasSuffix(key, ":registry")
	switch {
	case key == "registry" || scopesRegistry:
		return c.mirrors(value, s.origin), true
	case key == "store-dir":
		return c.Store(value), true
	case key == "", strings.HasPrefix(key, "//"), strings.IndexAny(key, "#;") == 0: // logins come later
		return "", false
	}
	return c.setting(s, []string{key}, value)
}

func (c *carrier) npmrc(s source, text string) string {
	var out strings.Builder
	if s.Store {
		text = "store-dir=\n" + text // the user's own comes later, and wins
	}
	c.npmPairs(text, func(key, value string) {
		value, carried := c.npmSetting(s, strings.TrimSuffix(key, "[]"), value)
		if strings.ContainsAny(value, ";#\n") {
			value = strconv.Quote(value)
		}
		if carried {
			out.WriteString(key + "=" + value + "\n")
		}
	})
	return out.String()
}

// yarnrc reads lines of a key and a value, in which --install.KEY and --KEY give a command a flag.
func (c *carrier) yarnrc(s source, text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		words := strings.Fields(line)
		if len(words) < 2 {
			continue
		}
		key := unquote(strings.TrimSuffix(words[0], ":"))
		name := key
		if strings.HasPrefix(key, "--") {
			name = key[max(strings.IndexByte(key, '.')+1, 2):]
		}
		value := unquote(strings.TrimSpace(line)[len(words[0]):])
		value, carried := c.npmSetting(s, name, c.expand(value))
		if value != "true" && value != "false" {
			value = strconv.Quote(value)
		}
		if carried {
			out.WriteString(strconv.Quote(key) + " " + value + "\n")
		}
	}
	if out.Len() > 0 {
		out.WriteString("disable-self-update-check true\n") // or Yarn rewrites the file every day
	}
	return out.String()
}

// npmCredentials returns the lines of an npmrc that hold credentials, with stand-ins.
func (c *carrier) npmCredentials(text string) string {
	var out strings.Builder
	c.npmPairs(text, func(key, value string) {
		at := strings.LastIndexByte(key, ':')
		if at < 0 || !strings.HasPrefix(key, "//") {
			return
		}
		if standIn := c.npmCredential(key[at+1:], value, key[:at]); standIn != "" {
			out.WriteString(key + "=" + standIn + "\n")
		}
	})
	return out.String()
}

// npmCredential returns what a part of a login is inside, or "". It brokers only for a registry that
// the settings name: the token that `npm login` leaves for the public one is needed to publish, not to install.
func (c *carrier) npmCredential(key, value, address string) string {
	if !strings.Contains(address, "://") {
		address = "https://" + strings.TrimPrefix(address, "//")
	}
	h, _, ok := locate(address)
	if !ok || value == "" || !slices.Contains(c.registries, h) {
		return ""
	}
	decoded, _ := base64.StdEncoding.DecodeString(value)
	if key == "npmAuthIdent" && strings.Contains(value, ":") {
		decoded = []byte(value)
	}
	user, password, _ := strings.Cut(string(decoded), ":")
	switch {
	case key == "username":
		return value
	case has("_authToken npmAuthToken authToken token password", key):
		return c.broker(value, address)
	case key == "_password" && len(decoded) > 0:
		return base64.StdEncoding.EncodeToString([]byte(c.broker(string(decoded), address)))
	case has("_auth npmAuthIdent", key) && password != "":
		return base64.StdEncoding.EncodeToString([]byte(user + ":" + c.broker(password, address)))
	}
	return ""
}
