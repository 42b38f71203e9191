// Package plan says what a sandbox is. A Plan is plain data, and nothing changes one once the
// planner has built it: --dry-run, why and both backends read the same one.
package plan

import (
	"io/fs"

	"asb/internal/hint"
)

// Paths that every Linux sandbox has. They are on the read-only root.
const (
	Inside     = "/run/asb"
	Self       = Inside + "/asb"          // asb's own binary
	Bin        = Inside + "/bin"          // first on PATH
	Opener     = Bin + "/xdg-open"        // a link to Self, which hands a URL to the user
	SocketDir  = Inside + "/sockets"      // where the sockets that asb serves appear
	OpenSocket = SocketDir + "/open.sock" // where Opener sends the URL
)

// The clipboard's programs inside are scripts, which Self plays when PasteImage is its first argument.
const (
	PasteImage  = "paste-image"
	PasteSocket = SocketDir + "/paste.sock"
)

// Uncover is the argument with which Self asks for the Copy guards to be lifted, so that git can replace those files.
const Uncover = "uncover-files"

// Platform is the backend that a Plan is for.
type Platform string

// The platforms.
const (
	Linux  Platform = "linux"
	Darwin Platform = "darwin"
)

// A Plan describes one sandbox. Paths are as seen inside, unless a field is named Source.
type Plan struct {
	Platform  Platform      `json:"platform"`
	Name      string        `json:"name"`
	Command   []string      `json:"command"`
	Dir       string        `json:"dir"`
	Env       []string      `json:"env"`
	Project   Project       `json:"project"`
	User      User          `json:"user"`
	Root      Root          `json:"root"`
	Mounts    []Mount       `json:"mounts"` // parents come before their children
	Links     []Link        `json:"links"`
	Files     []File        `json:"files"`
	Guards    []Guard       `json:"guards"`
	Home      Home          `json:"home"`
	Lent      Lent          `json:"lent"`
	Agent     Agent         `json:"agent"`
	Git       Git           `json:"git"`
	Network   Network       `json:"network"`
	SSH       SSH           `json:"ssh"`
	Clipboard bool          `json:"clipboard,omitempty"` // a pasted image can be read
	Terminal  Terminal      `json:"terminal,omitzero"`
	Use       Use           `json:"-"` // of Command
	Commands  Commands      `json:"commands"`
	Limits    Resources     `json:"limits"`
	Notices   []hint.Notice `json:"notices"` // shown before the command starts

	Variables   Variables         `json:"-"`
	EnvReasons  map[string]string `json:"-"` // why each variable is there
	EnvWithheld map[string]string `json:"-"` // why a variable of the host's is not there
	EnvPatterns []string          `json:"-"` // the names that are passed if they are set
}

// Project is the tree that the command works on.
type Project struct {
	Path     string `json:"path"`
	Source   string `json:"source"` // Path, or the private copy
	ReadOnly bool   `json:"readOnly"`

	Transaction     bool `json:"transaction,omitempty"` // the command is an install, and Source its layer or its copy
	Layered         bool `json:"-"`                     // Source is a layer that shows the live project
	InstallsInPlace bool `json:"-"`                     // the user has asked for no transactions
}

// An Overlay shows Lower at the path of Upper, which takes every change. Work does not exist yet.
type Overlay struct{ Lower, Upper, Work string }

// User is the identity shown inside. On the host, files are always the caller's.
type User struct {
	UID  int    `json:"uid"`
	GID  int    `json:"gid"`
	Name string `json:"name"`
	Home string `json:"home"`
}

// Root is what lies under the mounts: nothing, or an image.
type Root struct {
	Source   string   `json:"source,omitempty"`   // an unpacked image
	Writable bool     `json:"writable,omitempty"` // changes are thrown away at exit
	Building bool     `json:"building,omitempty"` // changes go to Source, and calls that change owners succeed
	Env      []string `json:"env,omitempty"`      // the variables that the image sets
}

// MountKind is what a Mount shows.
type MountKind string

// The kinds of mount. /proc and the standard /dev are the backend's own.
const (
	Bind   MountKind = "bind" // a file, a directory or a socket of the host
	Tmpfs  MountKind = "tmpfs"
	Device MountKind = "device"
)

// A Mount puts something in reach.
type Mount struct {
	Kind     MountKind `json:"kind"`
	Source   string    `json:"source,omitempty"` // with links resolved
	Path     string    `json:"path"`
	Writable bool      `json:"writable,omitempty"`
	File     bool      `json:"file,omitempty"`    // Source is not a directory
	Private  bool      `json:"private,omitempty"` // Source is the sandbox's own, not what the host has at Path
	Layered  bool      `json:"layered,omitempty"` // not Writable, but a passing layer takes changes, if it can
	NoExec   bool      `json:"noExec,omitempty"`
	Socket   bool      `json:"socket,omitempty"` // sockets at or under Path may be connected to
	Reason   string    `json:"reason"`
}

// A Link is a symbolic link on the root, such as /bin to usr/bin.
type Link struct {
	Path   string `json:"path"`
	Target string `json:"target"`
}

// A File is generated and read-only. Under a Mount it covers the file or link at Path, and is
// left out if there is none.
type File struct {
	Path    string      `json:"path"`
	Content string      `json:"-"`
	Source  string      `json:"-"` // a file that asb writes while the sandbox starts, in place of Content
	Mode    fs.FileMode `json:"mode"`
	Reason  string      `json:"reason"`
}

// GuardKind is what a Guard does to its path.
type GuardKind string

// The kinds of guard.
const (
	Hide     GuardKind = "hide"      // an empty, read-only file or directory in its place
	ReadOnly GuardKind = "read-only" // cannot be changed
	Redirect GuardKind = "redirect"  // a link to Target in its place
	Copy     GuardKind = "copy"      // the writable file Target, of the host's, in its place; only in a Change
	Pin      GuardKind = "pin"       // a directory that can be written, but not moved or removed
)

// A Guard takes back part of what a Mount gives. The backend also pins the directories above it,
// and puts it back when the host replaces the path, or creates it in a directory that exists.
// No parent of Path may be a link.
type Guard struct {
	Kind   GuardKind `json:"kind"`
	Path   string    `json:"path"`
	Target string    `json:"target,omitempty"`
	Reason string    `json:"reason"`
	Names  []string  `json:"-"`             // with Hide: empty files to show in the directory, by relative path
	Fix    string    `json:"fix,omitempty"` // the flag or command that lifts it

	// With Hide, a file reads as empty unless one of these is set.
	Sealed  bool   `json:"sealed,omitempty"` // it fails to open
	Content string `json:"-"`                // it has this, with stand-ins, in place of its own

	StandIns bool `json:"standIns,omitempty"` // Content is all of the file, so a tool misses nothing
}
