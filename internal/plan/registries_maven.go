package plan

import (
	"encoding/xml"
	"io"
	"net/url"
	"strings"
)

type mavenRepository struct {
	ID       string `xml:"id,omitempty"`
	MirrorOf string `xml:"mirrorOf,omitempty"`
	URL      string `xml:"url,omitempty"`
	Blocked  string `xml:"blocked,omitempty"`
	Releases string `xml:"releases>enabled,omitempty"`
	Snapshot string `xml:"snapshots>enabled,omitempty"`
}

// mavenSettings keeps mirrors and repositories. Java does not trust the guardian's authority, so
// the servers' passwords are left out, not brokered.
func (b *builder) mavenSettings(text, origin string) (string, error) {
	if text == "" {
		return "", nil
	}
	var settings struct {
		XMLName  struct{}          `xml:"settings"`
		Mirrors  []mavenRepository `xml:"mirrors>mirror"`
		Profiles []struct {
			ID           string            `xml:"id"`
			Default      bool              `xml:"activation>activeByDefault"`
			Repositories []mavenRepository `xml:"repositories>repository"`
			Plugins      []mavenRepository `xml:"pluginRepositories>pluginRepository"`
		} `xml:"profiles>profile"`
		Active []string `xml:"activeProfiles>activeProfile"`
	}
	decoder := xml.NewDecoder(strings.NewReader(strings.ToValidUTF8(text, "?")))
	// Whatever the file's encoding, the parts that are kept are ASCII.
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	if err := decoder.Decode(&settings); err != nil {
		return "", err
	}
	lists := [][]mavenRepository{settings.Mirrors}
	for _, profile := range settings.Profiles {
		lists = append(lists, profile.Repositories, profile.Plugins)
	}
	for _, list := range lists {
		for i, repository := range list {
			list[i].URL = ""
			if u, err := url.Parse(strings.TrimSpace(repository.URL)); err == nil {
				u.User = nil
				list[i].URL = b.mirror(u.String(), origin)
			}
		}
	}
	data, err := xml.MarshalIndent(settings, "", "  ")
	return strings.NewReplacer("<releases></releases>", "", "<snapshots></snapshots>", "").Replace(string(data)) + "\n", err
}
