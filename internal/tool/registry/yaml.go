package registry

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"asb/internal/document"
)

func parseYAML(text string) (document.Document, error) {
	doc := map[string]any{} // not a Document, as the tables in it get the same type
	err := yaml.Unmarshal([]byte(text), &doc)
	return doc, err
}

func formatYAML(doc document.Document) (string, error) {
	if len(doc) == 0 {
		return "", nil
	}
	data, err := yaml.Marshal(doc)
	return string(data), err
}

// condarc leaves out a token that is part of a channel's path: only a header can be brokered.
func (c *carrier) condarc(s source, text string) (string, error) {
	doc, err := parseYAML(regexp.MustCompile(`/t/[^/\s"',\]]+`).ReplaceAllString(c.expand(text), ""))
	if err != nil {
		return "", err
	}
	return formatYAML(c.whole(s, doc))
}

// bundleConfig keeps Bundler's mirrors, and their logins, whose keys are made of the host's name.
func (c *carrier) bundleConfig(s source, text string) string {
	values := map[string]string{}
	for line := range strings.Lines(text) {
		key, value, _ := strings.Cut(line, ": ")
		values[key] = unquote(value)
	}
	c.trust(values["BUNDLE_SSL_CA_CERT"], s.origin)
	out := ""
	for _, key := range slices.Sorted(maps.Keys(values)) {
		u, err := url.Parse(values[key])
		if err == nil && u.Host != "" && strings.HasPrefix(key, "BUNDLE_MIRROR__") {
			name := "BUNDLE_" + strings.NewReplacer(".", "__", "-", "___").Replace(strings.ToUpper(u.Hostname()))
			login, err := url.Parse("//" + values[name] + "@host")
			if err == nil && u.User == nil && values[name] != "" {
				u.User = login.User
			}
			out += key + ": " + strconv.Quote(c.mirror(u.String(), s.origin)) + "\n"
		} else if has(s.Only, key) || has(s.Restrictions, key) {
			out += key + ": " + strconv.Quote(values[key]) + "\n"
		}
	}
	return out
}
