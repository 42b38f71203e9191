// Package config merges defaults, files, variables and flags into validated Settings.
package config

import (
	"net/netip"
	"time"

	"asb/internal/agent/known"
	"asb/internal/plan"
	"asb/internal/rule"
)

// Settings is what the user asked for, after every layer is merged. Paths are absolute.
type Settings struct {
	Name       string // empty: generated
	Workspace  string // a second writable directory
	Profile    string // the one in force, if any
	Trace      bool
	Network    Network
	Filesystem Filesystem
	Env        Env
	Secrets    []Secret
	SSH        SSH
	Shell      Shell
	Resources  plan.Resources
	Terminal   plan.Terminal
	Agent      Agent
	Image      Image
	Identity   Identity
	Install    Install
	Review     Review
	Update     Update

	// Files are the configs that this run or a later one reads, whether or not they exist, each
	// as named and with links resolved. No sandbox may change them.
	Files []string
}

// Policy is what happens to a destination that no rule names.
type Policy string

// The default policies.
const (
	PolicyDeny  Policy = "deny"
	PolicyAsk   Policy = "ask"
	PolicyAllow Policy = "allow"
)

// Uploads is what may be sent to the hosts that a preset allows.
type Uploads string

// The values of Network.Uploads.
const (
	UploadsAuto  Uploads = "auto" // by the kind of the command
	UploadsAllow Uploads = "allow"
	UploadsAsk   Uploads = "ask"
	UploadsOwn   Uploads = "own"
	UploadsDeny  Uploads = "deny"
)

// Network is the network section.
type Network struct {
	Enabled         bool
	DefaultPolicy   Policy
	Presets         []string
	Allow           []rule.Host
	DenyList        []rule.Host
	Hosts           map[string]netip.Addr
	Publish         []plan.Port // ranges are expanded
	PublishOptional []plan.Port // those of Publish that no flag names
	PublishAuto     bool
	HostPorts       []uint16 // sorted
	Mode            plan.Mode
	UpstreamProxy   string // may hold a password
	CABundle        string
	CABundleEnvVars []string
	HTTP            []HTTPRule
	Uploads         Uploads
	PushTo          []rule.Repo
	Approved        []string // uploads
}

// An HTTPRule admits requests to a host. Empty Methods or Paths admit any.
type HTTPRule struct {
	Host    rule.Host `json:"host"`
	Methods []string  `json:"methods,omitempty"`
	Paths   []string  `json:"paths,omitempty"`
}

// The values of Filesystem.Home that are not a directory.
const (
	HomeProject = "project"
	HomeTmp     = "tmp"
)

// Filesystem is the filesystem section.
type Filesystem struct {
	ReadOnly      bool     // cwd: ro
	Home          string   // HomeProject, HomeTmp or a directory
	Shares        []Share  // with allow_write, --ro and --rw
	DenyRead      []string // patterns: absolute, or relative to the project
	AllowRead     []string
	Sockets       []string
	Devices       []string
	TmpExec       bool
	KeepHardLinks bool // hard_links: keep
}

// A Share is a host path shown at the same path inside.
type Share struct {
	Path     string
	Writable bool
	Optional bool // left out while it does not exist
}

// Env is the env section.
type Env struct {
	Pass   Pass
	Filter *bool    // nil unless a setting gives it
	Allow  []string // names, with * as a wildcard
	Set    map[string]string
}

// Pass says which of the user's variables a command gets.
type Pass string

// The values of Env.Pass.
const (
	PassAuto   Pass = "auto" // listed for an install, and otherwise plain
	PassPlain  Pass = "plain"
	PassListed Pass = "listed"
)

// A Secret is a variable whose value stays outside and is sent to Hosts only.
type Secret struct {
	Env      string
	Hosts    []rule.Host
	Command  []string // prints the value
	Optional bool     // left out while it has no value
}

// SSH is the ssh section.
type SSH struct {
	Agent bool
	Keys  []string
}

// Shell is the shell section.
type Shell struct {
	AllowedCommands []string
	BlockedCommands []string
	StartupFiles    bool
}

// Agent is the agent section.
type Agent struct {
	Name       string
	Shared     bool // state: shared
	PlainLogin bool // login: plain
	Note       bool // it is told that it runs in asb
	IDE        bool
	Clipboard  bool
	Defined    []known.Agent
}

// Image is the image section.
type Image struct {
	Base     string // an absolute path or a registry reference; empty: the host's system
	Setup    []string
	ReadOnly bool
}

// Identity is the user shown inside. Unset fields are the caller's.
type Identity struct {
	UID, GID *int
	User     string
}

// Snapshot says which commands get a snapshot before they work in place.
type Snapshot string

// The values of Review.Snapshot.
const (
	SnapshotAuto   Snapshot = "auto"
	SnapshotAgents Snapshot = "agents"
	SnapshotAlways Snapshot = "always"
	SnapshotNever  Snapshot = "never"
)

// Review is the review section.
type Review struct {
	Snapshot        Snapshot
	MaxSnapshotSize int64 // bytes; what does not fit is left out
	SharedHome      bool  // home: shared
	MaxIgnoredSize  int64 // bytes; a larger ignored directory is left out of the copy
}

// Install is the install section.
type Install struct {
	MinReleaseAge time.Duration // 0 for none
	InPlace       bool          // writes: all
}

// Update is the update section.
type Update struct {
	URL string
}
