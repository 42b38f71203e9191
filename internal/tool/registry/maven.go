package registry

import (
	"encoding/xml"
	"io"
	"slices"
	"strings"
)

// mavenFile is the part of settings.xml that is carried in.
type mavenFile struct {
	XMLName  struct{}          `xml:"settings"`
	Servers  []mavenServer     `xml:"servers>server"`
	Mirrors  []mavenRepository `xml:"mirrors>mirror"`
	Profiles []struct {
		ID           string            `xml:"id"`
		Default      bool              `xml:"activation>activeByDefault"`
		Repositories []mavenRepository `xml:"repositories>repository"`
		Plugins      []mavenRepository `xml:"pluginRepositories>pluginRepository"`
	} `xml:"profiles>profile"`
	Active []string `xml:"activeProfiles>activeProfile"`
}

type mavenServer struct {
	ID       string `xml:"id"`
	Username string `xml:"username"`
	Password string `xml:"password"`
}

type mavenRepository struct {
	ID        string `xml:"id,omitempty"`
	MirrorOf  string `xml:"mirrorOf,omitempty"`
	URL       string `xml:"url,omitempty"`
	Blocked   string `xml:"blocked,omitempty"`
	Releases  string `xml:"releases>enabled,omitempty"`
	Snapshots string `xml:"snapshots>enabled,omitempty"`
}

func (c *carrier) mavenSettings(text, origin string) (string, error) {
	var file mavenFile
	decoder := xml.NewDecoder(strings.NewReader(strings.ToValidUTF8(text, "?")))
	// Whatever the file's encoding, the parts that are kept are ASCII.
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	if err := decoder.Decode(&file); err != nil {
		return "", err
	}
	lists := [][]mavenRepository{file.Mirrors}
	for _, profile := range file.Profiles {
		lists = append(lists, profile.Repositories, profile.Plugins)
	}
	for _, list := range lists {
		for i := range list {
			list[i].URL = c.mirror(c.mavenValue(list[i].URL), origin)
		}
	}
	file.Servers = c.mavenServers(file.Servers, slices.Concat(lists...))
	data, err := xml.MarshalIndent(file, "", "  ")
	// The encoder writes the parent of an omitted element.
	return strings.NewReplacer("<releases></releases>", "", "<snapshots></snapshots>", "").
		Replace(string(data)) +
		"\n", err
}

// mavenValue expands a value that is ${env.NAME}.
func (c *carrier) mavenValue(value string) string {
	value = strings.TrimSpace(value)
	if name, ok := strings.CutPrefix(value, "${env."); ok {
		return c.Env[strings.TrimSuffix(name, "}")]
	}
	return value
}

// mavenServers keeps the logins of the repositories that the settings name, with stand-ins. One
// in braces is encrypted, with a key that stays outside.
func (c *carrier) mavenServers(servers []mavenServer, repositories []mavenRepository) (kept []mavenServer) {
	for _, server := range servers {
		i := slices.IndexFunc(repositories, func(r mavenRepository) bool { return r.ID == server.ID })
		password := c.mavenValue(server.Password)
		if i < 0 || password == "" || strings.HasPrefix(password, "{") {
			continue
		}
		standIn := c.broker(password, repositories[i].URL)
		if standIn != "" {
			kept = append(kept, mavenServer{server.ID, c.mavenValue(server.Username), standIn})
		}
	}
	return kept
}
