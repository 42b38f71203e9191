package plan

// A Use is what a sandbox has to know of each command that it runs, be it the first or one that joins.
type Use struct {
	Agent     bool
	Installs  bool // it runs code that it has just fetched
	Strangers bool // it is an agent or a package manager, from which ignored files with secrets are hidden
	Copies    bool // it is a program in which the user copies text: an agent, an editor or a multiplexer
	Shell     bool // it is a shell that has no script, and so reads its commands
}

// ClipboardRule says which commands can set the clipboard through the terminal.
type ClipboardRule string

// The rules.
const (
	ClipboardAuto  ClipboardRule = "auto"
	ClipboardAllow ClipboardRule = "allow"
	ClipboardDeny  ClipboardRule = "deny"
)

// Admits reports whether a command can set the clipboard. typed says that its input is the terminal.
func (r ClipboardRule) Admits(use Use, typed bool) bool {
	if r == ClipboardAllow || r == ClipboardDeny {
		return r == ClipboardAllow
	}
	return use.Copies || (use.Shell && typed)
}

// Terminal is what a command may do with the user's terminal.
type Terminal struct {
	Clipboard ClipboardRule `json:"clipboard"`
}
