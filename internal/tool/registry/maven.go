package registry

import (
	"cmp"
	"encoding/xml"
	"io"
	"os"
	"slices"
	"strings"
)

// An element is a part of one of Maven's files, less its comments and attributes.
type element struct {
	XMLName  xml.Name
	Text     string     `xml:",chardata"`
	Children []*element `xml:",any"`
}

func parseXML(text string) (*element, error) {
	var root element
	decoder := xml.NewDecoder(strings.NewReader(strings.ToValidUTF8(text, "?")))
	// Whatever the file's encoding, the parts that matter are ASCII.
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	decoder.Entity = xml.HTMLEntity
	return &root, decoder.Decode(&root)
}

// all returns the elements at a path of names, in which * is any.
func (e *element) all(path ...string) (found []*element) {
	if len(path) == 0 {
		return []*element{e}
	}
	for _, child := range e.Children {
		if path[0] == "*" || child.XMLName.Local == path[0] {
			found = append(found, child.all(path[1:]...)...)
		}
	}
	return found
}

func (e *element) text(name string) string {
	for _, child := range e.all(name) {
		return strings.TrimSpace(child.Text)
	}
	return ""
}

// repositories returns those from which a project or the settings download.
func (e *element) repositories() (found []*element) {
	for _, holder := range append(e.all("profiles", "profile"), e) {
		found = slices.Concat(found, holder.all("repositories", "*"), holder.all("pluginRepositories", "*"))
	}
	return append(found, e.all("mirrors", "mirror")...)
}

func (c *carrier) mavenSettings(s source, text string) (string, error) {
	root, err := parseXML(text)
	if err != nil {
		return "", err
	}
	addresses := map[string]string{}
	for _, r := range root.repositories() {
		addresses[r.text("id")] = c.mavenValue(r.text("url"))
	}
	servers := root.all("servers", "server")
	root.Children = slices.DeleteFunc(root.Children, func(e *element) bool { return e.XMLName.Local == "servers" })
	c.mavenElements(s, root, nil)
	kept := &element{XMLName: xml.Name{Local: "servers"}}
	for _, server := range servers {
		id := server.text("id")
		if address := cmp.Or(addresses[id], c.Repositories[mavenLogin(id)]); isServer(address) {
			kept.Children = append(kept.Children, c.mavenServer(s, server, address))
		}
	}
	root.Children = append(root.Children, kept)
	data, err := xml.MarshalIndent(root, "", "  ")
	return string(data) + "\n", err
}

// mavenElements leaves in e what is carried, and reports whether that is anything.
func (c *carrier) mavenElements(s source, e *element, key []string) (carried bool) {
	e.XMLName.Space, e.Text = "", strings.TrimSpace(e.Text)
	if len(e.Children) == 0 && key != nil {
		e.Text, carried = c.setting(s, key, c.mavenValue(e.Text))
		return carried
	}
	e.Text = ""
	e.Children = slices.DeleteFunc(e.Children, func(child *element) bool {
		return !c.mavenElements(s, child, append(slices.Clip(key), child.XMLName.Local))
	})
	return len(e.Children) > 0
}

// mavenValue expands ${env.NAME}, and leaves Maven's other properties to it.
func (c *carrier) mavenValue(value string) string {
	for name, held := range c.Env {
		if strings.Contains(value, "${env.") {
			value = strings.ReplaceAll(value, "${env."+name+"}", held)
		}
	}
	return strings.TrimSpace(value)
}

// mavenServer returns the login of a repository, with stand-ins for its password and its headers.
func (c *carrier) mavenServer(s source, server *element, address string) *element {
	secrets := slices.Concat(server.all("password"), server.all("configuration", "httpHeaders", "*", "value"))
	standIns := make([]string, len(secrets))
	for i, e := range secrets {
		value := c.mavenValue(e.Text)
		secret := value[strings.IndexByte(value, ' ')+1:] // after a header's scheme
		if e.XMLName.Local == "password" {
			secret = value
		}
		if strings.HasPrefix(secret, "{") {
			c.leaveOut(s, "the password of "+server.text("id"), "it is encrypted, and its key stays outside")
		} else if secret != "" && !strings.HasPrefix(secret, "${") {
			standIns[i] = strings.TrimSuffix(value, secret) + c.broker(secret, address)
		}
		e.Text = "" // so that it is kept
	}
	c.mavenElements(s, server, []string{"servers", "server"})
	for i, e := range secrets {
		e.Text = standIns[i]
	}
	return server
}

func mavenLogin(id string) string { return "Maven's server " + id }

// mavenRepositories returns the addresses that a pom.xml gives to the servers of the user's settings.
func mavenRepositories(settings, pom string) map[string]string {
	user, _ := parseXML(settings)
	project, _ := parseXML(pom)
	property := func(name string) string {
		for _, e := range project.all("properties", name) {
			return strings.TrimSpace(e.Text)
		}
		return ""
	}
	found := map[string]string{}
	for _, r := range project.repositories() {
		same := func(e *element) bool { return e.text("id") == r.text("id") }
		if slices.ContainsFunc(user.all("servers", "server"), same) && !slices.ContainsFunc(user.repositories(), same) {
			found[mavenLogin(r.text("id"))] = os.Expand(r.text("url"), property)
		}
	}
	return found
}
