package known

// Limits says where an agent's settings restrict its own sandbox. asb takes those restrictions over where it
// turns that sandbox off. Keys are dotted, with spaces between.
type Limits struct {
	ReadOnly  string // KEY=VALUE, under which commands write nothing
	DenyRead  string // lists of paths
	DenyWrite string
	DenyHosts string
	Rules     string // a list of Read(PATH), Edit(PATH) and WebFetch(domain:HOST)
	Profile   string // names one of the table "permissions", which counts unless a key of the sandbox is set
	Choose    string // options that name further settings: NAME.config.toml, or a table under "profiles"
	Lifted    string // arguments with which the user turns the sandbox off, with * as a wildcard
}

// A Link is a file in which an agent records the directories of plugins that it loads in place.
type Link struct {
	File string // a pattern in Dirs[0]
	Keys string // that hold such a directory, at any depth
}
