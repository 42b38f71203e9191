package plan

import "asb/internal/rule"

// Home is the private home. Its paths are relative to it.
type Home struct {
	Source   string    `json:"source"`
	Lock     string    `json:"lock,omitempty"` // the directory in asb's state that holds the repository's homes
	Named    bool      `json:"-"`              // the user chose the directory, and may have settings in it
	Layer    Layer     `json:"layer,omitzero"`
	Apart    Apart     `json:"apart,omitzero"`
	Dirs     []HomeDir `json:"dirs,omitempty"`
	Points   []Point   `json:"points"` // parents come before their children
	Carried  []Carried `json:"seeds"`
	Logins   []Login   `json:"logins,omitempty"`
	Versions []string  `json:"versions,omitempty"` // patterns of where the host's versions of tools are mounted
}

// A Layer makes Source the home of a run: it shows what Base holds, and takes every write.
type Layer struct {
	Base        string   `json:"base"`                  // the home of the commands that work in place
	Caches      []string `json:"caches"`                // what one run leaves to the next
	Transcripts []string `json:"transcripts,omitempty"` // patterns of the files that go to Base at the end
}

// A HomeDir is a directory in which the agent keeps its state.
type HomeDir struct {
	Path   string `json:"path"`
	Source string `json:"source"`
}

// A Point is something that must be in the home: a directory or file to mount on, or a link.
type Point struct {
	Path   string `json:"path"`
	File   bool   `json:"file,omitempty"`
	Target string `json:"target,omitempty"`
}

// A Carried is a file that is carried into the private home. It is written when it is missing and when its
// Content differs from the last run's, so changes made inside last until the user's settings change.
type Carried struct {
	Path    string `json:"path"`
	Content string `json:"-"`
	Merge   bool   `json:"merge,omitempty"` // key by key, so that what the agent stored in it stays
	Added   bool   `json:"added,omitempty"` // what the agent has added at its end stays
	Fixed   bool   `json:"fixed,omitempty"` // it holds a protection of the user's, so a change inside does not last
	Reason  string `json:"reason"`
}

// A Login is a file whose Keys, or all of it, are kept the same as in Source.
type Login struct {
	Path   string   `json:"path"`
	Source string   `json:"source"`
	Keys   []string `json:"keys,omitempty"`
	Apart  string   `json:"-"` // tells Source from another that this home has been kept the same as

	Brokered bool        `json:"brokered,omitempty"` // the home has stand-ins for its tokens, if asb knows its form
	Gateways []rule.Host `json:"gateways,omitempty"` // the user's own model endpoints, which get the token too
}

// Lent is the host's directories that the command can write, for later runs to distrust.
type Lent struct {
	State string   `json:"state"`
	Roots []string `json:"roots"`
}

// Agent is the coding agent that the command is, if it is one.
type Agent struct {
	Name      string   `json:"name,omitempty"`
	KeepPorts []uint16 `json:"keepPorts,omitempty"` // a login never has these forwarded
	Callbacks []uint16 `json:"callbacks,omitempty"` // the user is asked to forward one when something listens on it
	Unknown   []string `json:"unknown,omitempty"`   // files in its real directory that are unknown, and left out
	Editor    Editor   `json:"-"`
}

// An Editor has a host port open for as long as its process and its lock file last.
type Editor struct {
	Port uint16 // 0 if there is none, or if the user has opened the port too
	Pid  int
	Lock string
}
