package policy

import "asb/internal/rule"

// A Private holds a string that no formatting verb and no encoder can show.
type Private struct{ value *string }

// Conceal wraps value.
func Conceal(value string) Private { return Private{&value} }

// Reveal returns the string.
func (p Private) Reveal() string {
	if p.value == nil {
		return ""
	}
	return *p.value
}

// A Secret is a value that takes the place of its stand-in in requests to Hosts.
type Secret struct {
	Env     string      `json:"env,omitempty"` // empty for a token from a settings file
	StandIn string      `json:"standIn"`
	Value   Private     `json:"-"`
	Hosts   []rule.Host `json:"hosts"`

	// A registry's token goes only under the path that it was configured for, which ends in /.
	Path     string `json:"path,omitempty"`
	ReadOnly bool   `json:"readOnly,omitempty"` // it goes only with downloads

	Registries []rule.Host `json:"-"`               // those of Hosts at which every read is a package's download
	Model      bool        `json:"model,omitempty"` // an agent's credential, whose hosts take no other
	Foreign    bool        `json:"-"`               // not the user's: a sandbox may have written its file
}

// An HTTPRule admits requests to a host. Empty Methods or Paths admit any.
type HTTPRule struct {
	Host    rule.Host `json:"host"`
	Methods []string  `json:"methods,omitempty"`
	Paths   []string  `json:"paths,omitempty"`
}

// An Upstream is a proxy that the guardian's own connections go through.
type Upstream struct {
	URL      string  `json:"url"` // without the user and the password
	User     Private `json:"-"`
	Password Private `json:"-"`
	NoProxy  string  `json:"noProxy,omitempty"`
	Origin   string  `json:"origin"`
}
