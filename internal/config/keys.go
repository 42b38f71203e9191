package config

import (
	"slices"

	"asb/internal/plan"
	"asb/internal/rule"
)

// The lists that asb's commands edit.
const (
	KeyAllow           = "network.allow"
	KeyPushTo          = "network.push_to"
	KeyApproved        = "network.approved_uploads"
	KeyDenyList        = "network.deny_list"
	KeyDenyRead        = "filesystem.deny_read"
	KeyEnvAllow        = "env.allow"
	KeyAllowedCommands = "shell.allowed_commands"
)

const (
	keyEnvSet   = "env.set"
	keyName     = "name"
	keySecrets  = "secrets"
	keyAgents   = "agent.define"
	keyProfile  = "profile"
	keyProfiles = "profiles" // a section that holds the others again
	keyCommands = "commands" // in a profile
)

// keys returns every setting, bound to s. Flags, the manual, the schema and `asb init` come from it.
func keys(s *Settings) table {
	return slices.Concat(networkKeys(&s.Network), filesystemKeys(&s.Filesystem), processKeys(s), sandboxKeys(s))
}

func networkKeys(n *Network) table {
	uploads := choice(UploadsAuto, UploadsAllow, UploadsAsk, UploadsOwn, UploadsDeny)
	return table{
		{
			name:    "network.enabled",
			binding: one(&n.Enabled, boolean()),
			def:     "true",
			narrows: when("false", boolean(), false),
			flags:   []flag{toggle("no-network", "cut the network off", "false", "true")},
			doc:     "Whether any connection can leave the sandbox.",
		},
		{
			name:      "network.default_policy",
			binding:   one(&n.DefaultPolicy, choice(PolicyDeny, PolicyAsk, PolicyAllow)),
			def:       "deny",
			strictest: "deny",
			flags:     []flag{toggle("ask", "ask about destinations that no rule names", "ask", "deny")},
			doc:       "What happens to a destination that no rule names. `allow` admits public addresses only.",
		},
		{
			name:      "network.presets",
			binding:   latest(&n.Presets, choice(rule.Presets()...)),
			def:       "packages, git-hosts",
			strictest: emptyList,
			doc:       "Built-in lists of hosts. Replaced, not added to. `[]` also drops agents' hosts and mirrors.",
		},
		{
			name:    KeyAllow,
			binding: many(&n.Allow, hostRule()),
			example: "[api.example.com, '*.example.org', 'db.example.com:5432', 192.0.2.0/24]",
			flags: []flag{{
				name:  "allow",
				usage: "allow a destination: `RULE` is a name, *.name, an address or a CIDR, with an optional :port",
			}},
			doc: "Destinations to allow: a name, `*.name`, an address or a CIDR, with an optional `:port`.",
		},
		{
			name:    KeyDenyList,
			binding: many(&n.DenyList, hostRule()),
			example: "[uploads.example.com]",
			narrows: always(),
			flags:   []flag{{name: "deny", usage: "deny the destinations of `RULE`, whatever allows them"}},
			doc:     "Destinations to deny. Wins over everything.",
		},
		{
			name:    "network.hosts",
			binding: named(&n.Hosts, rule.NormalizeName, address()),
			example: "{app.test: 127.0.0.1}",
			flags: []flag{{
				name:    "add-host",
				usage:   "resolve a name to an address, as `NAME:IP`",
				convert: hostEntry,
			}},
			doc: "Fixed addresses for names. The address is as the host sees it, and the name still needs a rule.",
		},
		{
			name:     "network.publish",
			binding:  publishedPorts(n),
			example:  "[5173-5177, '8080:80']",
			variable: "ASB_PORTS",
			flags: []flag{{
				name:  "publish",
				usage: "publish `[HOSTPORT:]PORT` on the host's loopback, or with auto whatever listens",
			}},
			doc: "Ports of the sandbox to publish on the host's loopback: `PORT`, `HOSTPORT:PORT`, ranges of " +
				"them, or `auto` for each port below 32768 while it is listened on.",
		},
		{
			name:    "network.host_ports",
			binding: hostPorts(n),
			example: "[5432]",
			flags:   []flag{{name: "host-port", usage: "let localhost:`PORT` reach the host's"}},
			doc:     "Ports, or ranges of any size, at which localhost inside reaches the host's.",
		},
		{
			name:     "network.mode",
			binding:  one(&n.Mode, choice(plan.ModeTransparent, plan.ModeProxy)),
			def:      "transparent",
			variable: "ASB_NETWORK",
			fromVar:  networkVariable,
			doc:      "How connections reach the guardian. `ASB_NETWORK=none` sets `network.enabled` to false.",
		},
		{
			name:    "network.upstream_proxy",
			binding: one(&n.UpstreamProxy, proxyURL()),
			example: "http://proxy.example.com:8080",
			doc: "A proxy to send connections through, in place of the host's `HTTPS_PROXY`. Its password stays " +
				"outside.",
		},
		{
			name:    "network.ca_bundle",
			binding: one(&n.CABundle, hostPath()),
			example: "/etc/corp-ca.pem",
			doc:     "Certificates to add to the system's roots.",
		},
		{
			name:    "network.ca_bundle_env_vars",
			binding: many(&n.CABundleEnvVars, checked("name", variableName)),
			example: "[MY_TOOL_CA]",
			doc:     "More variables that should name the combined bundle.",
		},
		{
			name:    "network.uploads",
			binding: one(&n.Uploads, uploads),
			def:     "auto",
			narrows: when("deny", uploads, UploadsDeny),
			doc: "What may be sent to the hosts of a preset and to mirrors. `own` admits what carries only your " +
				"brokered secrets. `auto` is `deny` for an install, `allow` for a command such as `git push`, " +
				"and otherwise `ask`.",
			flags: []flag{{name: "uploads", usage: "`allow|ask|own|deny` uploads to the presets' hosts"}},
		},
		{
			name:    KeyPushTo,
			binding: many(&n.PushTo, textual(form{noun: "repository"}, rule.ParseRepo, nil)),
			example: "[github.com/me/docs]",
			doc: "Repositories in which an agent may push branches and open pull requests, " +
				"as in the project's own.",
			flags: []flag{{name: "push-to", usage: "treat `HOST/OWNER/REPO` as one of the project's remotes"}},
		},
		{
			name:    KeyApproved,
			binding: many(&n.Approved, checked("upload", uploadWords)),
			example: "['POST api.github.com/gists with your GITHUB_TOKEN']",
			doc:     "Uploads that need no question, in the question's words. Answering `p` adds one.",
		},
		{
			name:      "network.http",
			binding:   many(&n.HTTP, httpRule()),
			example:   "[{host: api.example.com, methods: [GET], paths: ['/v1/**']}]",
			restricts: true,
			doc:       "The only requests that a host may get. Without `methods` or `paths`, any will do.",
		},
	}
}

func filesystemKeys(f *Filesystem) table {
	return table{
		{
			name:    "filesystem.cwd",
			binding: one(&f.ReadOnly, either("rw", "ro")),
			def:     "rw",
			narrows: when("ro", either("rw", "ro"), true),
			flags:   []flag{toggle("read-only", "make the project read-only", "ro", "rw")},
			doc:     "Whether the project is writable.",
		},
		{
			name:     "filesystem.home",
			binding:  one(&f.Home, home()),
			def:      HomeProject,
			variable: "ASB_HOME",
			flags: []flag{{
				name:  "home",
				usage: "back the home with `tmp|DIR` instead of the project's private one",
			}},
			doc: "What backs the home: `project` (kept per repository), `tmp` (thrown away) or a directory.",
		},
		{
			name:    "filesystem.shares",
			binding: many(&f.Shares, share()),
			example: "[{path: ~/shared-lib, mode: ro}]",
			flags:   []flag{{name: "ro", usage: "show `PATH`, read-only", convert: readOnlyShare}},
			doc: "Host paths to show at the same path. `mode` is `ro` unless given; for one path, the most " +
				"specific wins.",
		},
		{
			name:    "filesystem.allow_write",
			binding: many(&f.Shares, writableShare()),
			example: "[~/some/tool/state]",
			flags:   []flag{{name: "rw", usage: "show `PATH`, writable"}},
			doc:     "Short for a share with `mode: rw`.",
		},
		{
			name:    KeyDenyRead,
			binding: spread(&f.DenyRead, pattern()),
			example: "['secrets/**', '*.pem']",
			narrows: always(),
			flags:   []flag{{name: "hide", usage: "hide the files that match `PATTERN`"}},
			doc:     "Patterns of files to hide.",
		},
		{
			name:    "filesystem.allow_read",
			binding: spread(&f.AllowRead, pattern()),
			example: "[.env.test]",
			flags:   []flag{{name: "show", usage: "lift a built-in hiding for `PATTERN`"}},
			doc:     "Patterns that lift a built-in hiding.",
		},
		{
			name:    "filesystem.sockets",
			binding: many(&f.Sockets, hostPath()),
			example: "[/run/postgresql/.s.PGSQL.5432]",
			flags:   []flag{{name: "socket", usage: "let the command connect to the socket at `PATH`"}},
			doc:     "Host sockets that may be connected to.",
		},
		{
			name:    "filesystem.devices",
			binding: many(&f.Devices, hostPath()),
			example: "[/dev/dri]",
			flags:   []flag{{name: "device", usage: "show the device at `PATH`"}},
			doc:     "Host devices to show.",
		},
		{
			name:    "filesystem.hard_links",
			binding: one(&f.KeepHardLinks, either("copy", "keep")),
			def:     "copy",
			narrows: when("copy", either("copy", "keep"), false),
			doc: "`copy` gives the project its own copy of each file that it shares with another place by hard " +
				"link, before a command can write it.",
		},
		{
			name:      "filesystem.tmp_exec",
			binding:   one(&f.TmpExec, boolean()),
			def:       "true",
			startDef:  "false",
			strictest: "false",
			variable:  "ASB_TMPFS_EXEC",
			flags:     []flag{toggle("tmp-exec", "let programs run from /tmp", "true", "false")},
			doc:       "Whether programs can run from `/tmp`. They always can from `$TMPDIR`.",
		},
	}
}

func processKeys(s *Settings) table {
	clipboard := choice(plan.ClipboardAuto, plan.ClipboardAllow, plan.ClipboardDeny)
	r, pass := &s.Resources, choice(PassAuto, PassPlain, PassListed)
	return table{
		{
			name:    "env.pass",
			binding: one(&s.Env.Pass, pass),
			def:     "auto",
			example: "plain",
			narrows: when("listed", pass, PassListed),
			doc: "Which variables pass: under `plain` all that are no credentials, under `listed` only an " +
				"allowlist. `auto` is `listed` for an install, and otherwise `plain`.",
		},
		{
			name:      "env.filter",
			binding:   one(&s.Env.Filter, unsetOr(boolean())),
			example:   "true",
			strictest: "true",
			doc: "`true` is `env.pass: listed`. `false` passes credentials too, all but providers' keys, " +
				"unless `env.pass` is `listed`.",
		},
		{
			name:    KeyEnvAllow,
			binding: many(&s.Env.Allow, checked("name", variablePattern)),
			example: "['MYAPP_*']",
			flags:   []flag{{name: "env", usage: "pass or set a variable, as `NAME[=VALUE]`", convert: envEntry}},
			doc:     "Variables to pass with their real values. `*` is a wildcard.",
		},
		{
			name:    keyEnvSet,
			binding: named(&s.Env.Set, variableName, anyText()),
			example: "{CI: '1'}",
			doc:     "Variables to set, as `--env NAME=VALUE` does. Values are taken literally.",
		},
		{
			name:    keySecrets,
			binding: many(&s.Secrets, secret()),
			example: "[{env: API_TOKEN, hosts: [api.example.com]}]",
			flags: []flag{{
				name:    "secret",
				usage:   "send a variable's value to one host only, as `NAME@HOST`",
				convert: secretEntry,
			}},
			doc: "Variables that hold a stand-in inside. The real value goes into requests to their hosts only. " +
				"`command` prints the value, and can only be in your own files.",
		},
		{
			name:    "terminal.clipboard",
			binding: one(&s.Terminal.Clipboard, clipboard),
			def:     "auto",
			narrows: when("deny", clipboard, plan.ClipboardDeny),
			doc: "Which commands can set the clipboard through the terminal (OSC 52). Under `auto`, only agents, " +
				"editors, multiplexers and a shell at which you type.",
		},
		{
			name:      "ssh.agent",
			binding:   one(&s.SSH.Agent, boolean()),
			def:       "false",
			strictest: "false",
			flags:     []flag{toggle("ssh-agent", "let the command sign with your SSH agent's keys", "true", "false")},
			doc:       "Whether the command can sign with the keys of your SSH agent.",
		},
		{
			name:      "ssh.keys",
			binding:   many(&s.SSH.Keys, checked("string", nonEmpty)),
			example:   "[me@laptop]",
			restricts: true,
			doc:       "The keys that it can use, by fingerprint or comment. Empty means all.",
		},
		{
			name:      KeyAllowedCommands,
			binding:   many(&s.Shell.AllowedCommands, checked("command", commandRule)),
			example:   "[npm test]",
			restricts: true,
			doc:       "If not empty, the only commands that asb starts.",
		},
		{
			name:    "shell.blocked_commands",
			binding: many(&s.Shell.BlockedCommands, checked("command", commandRule)),
			example: "[scp]",
			narrows: always(),
			doc:     "Commands that nothing inside may start. A guard against accidents, not a boundary.",
		},
		{
			name:      "shell.startup_files",
			binding:   one(&s.Shell.StartupFiles, boolean()),
			def:       "false",
			strictest: "false",
			doc: "Whether your own start-up files for bash, zsh and fish, and Neovim's settings, are brought " +
				"in, with any key in them.",
		},
		{
			name:     "resources.cpus",
			binding:  one(&r.CPUs, capOf(cpuCount())),
			def:      noLimit,
			startDef: "4",
			example:  "4",
			narrows:  lower(cpuCount(), &r.CPUs.Value),
			variable: "ASB_CPUS",
			flags:    []flag{{name: "cpus", usage: "cap CPU time at `N` CPUs"}},
			doc:      "CPUs' worth of time.",
		},
		{
			name:     "resources.memory",
			binding:  one(&r.Memory, capOf(memorySize())),
			def:      noLimit,
			startDef: "16g",
			example:  "16g",
			narrows:  lower(memorySize(), &r.Memory.Value),
			variable: "ASB_MEMORY",
			flags:    []flag{{name: "memory", usage: "cap memory at `SIZE`, such as 512m or 16g"}},
			doc:      "Memory, such as `512m` or `16g`.",
		},
		{
			name:     "resources.pids",
			binding:  one(&r.Pids, capOf(processCount())),
			def:      "2048",
			narrows:  lower(processCount(), &r.Pids.Value),
			variable: "ASB_PIDS_LIMIT",
			flags:    []flag{{name: "pids", usage: "cap processes and threads at `N`"}},
			doc:      "Processes and threads.",
		},
		{
			name:    "resources.timeout",
			binding: one(&r.Timeout, duration()),
			def:     noLimit,
			example: "1h",
			narrows: lower(duration(), &r.Timeout),
			flags:   []flag{{name: "timeout", usage: "end the command after `DURATION`, with status 124"}},
			doc:     "How long the command may run, such as `90s` or `1h`. A bare number is seconds.",
		},
	}
}

func sandboxKeys(s *Settings) table {
	snapshot := choice(SnapshotAuto, SnapshotAgents, SnapshotAlways, SnapshotNever)
	return table{
		{
			name:    "agent.name",
			binding: one(&s.Agent.Name, checked("name", nonEmpty)),
			example: "claude",
			flags:   []flag{{name: "agent", usage: "treat the command as the agent `NAME`"}},
			doc:     "The agent that the command is, where its name does not tell.",
		},
		{
			name:      "agent.state",
			binding:   one(&s.Agent.Shared, either("private", "shared")),
			def:       "private",
			strictest: "private",
			doc:       "`shared` mounts the agent's real directories, with hooks and settings read-only.",
		},
		{
			name:      "agent.login",
			binding:   one(&s.Agent.PlainLogin, either("brokered", "plain")),
			def:       "brokered",
			strictest: "brokered",
			doc:       "`brokered` keeps the tokens of an agent's login outside. `plain` lets them in.",
		},
		{
			name:    "agent.note",
			binding: one(&s.Agent.Note, boolean()),
			def:     "true",
			doc: "Whether an agent's instructions get a short note on what is in reach, and on how to ask for " +
				"more.",
		},
		{
			name:      "agent.ide",
			binding:   one(&s.Agent.IDE, boolean()),
			def:       "false",
			strictest: "false",
			flags:     []flag{toggle("ide", "open the agent's link to your editor", "true", "false")},
			doc:       "Whether Claude Code can reach the editor that has this project open.",
		},
		{
			name:      "agent.clipboard",
			binding:   one(&s.Agent.Clipboard, boolean()),
			def:       "false",
			strictest: "false",
			flags:     []flag{toggle("clipboard", "let a pasted image in", "true", "false")},
			doc: "Whether the command can read an image from the clipboard, just after you have pressed the " +
				"paste key.",
		},
		{
			name:    keyAgents,
			binding: many(&s.Agent.Defined, definedAgent()),
			example: "[{name: mine, dirs: [.mine], providers: [openai]}]",
			doc:     "Agents that asb does not know, as the page on agents describes. Only in your own files.",
		},
		{
			name:     "image.base",
			binding:  one(&s.Image.Base, imageSource()),
			example:  "./rootfs.tar",
			variable: "ASB_IMAGE",
			flags: []flag{{
				name:  "image",
				usage: "use the system in `IMAGE`: an archive, ./directory or a registry reference",
			}},
			doc: "A system to use in place of the host's: an archive, a directory (starting with `/`, `.` or " +
				"`~`) or a registry reference.",
		},
		{
			name:    "image.setup",
			binding: many(&s.Image.Setup, checked("shell command", nonEmpty)),
			example: "[apt-get install -y jq]",
			doc:     "Commands that `asb build` runs in the image.",
		},
		{
			name:     "image.read_only",
			binding:  one(&s.Image.ReadOnly, boolean()),
			def:      "false",
			variable: "ASB_READONLY",
			doc:      "Whether an image's root is read-only. The host's system always is.",
		},
		{
			name:    "install.writes",
			binding: one(&s.Install.InPlace, either("dependencies", "all")),
			def:     "dependencies",
			narrows: when("dependencies", either("dependencies", "all"), false),
			flags: []flag{{
				name:  "install-writes",
				usage: "let an install write its `dependencies|all` of the project (default: dependencies)",
			}},
			doc: "What an install may change in the project. Under `dependencies` it is a transaction, and its " +
				"other changes wait for `asb accept`. Under `all` it works in place.",
		},
		{
			name:    "install.min_release_age",
			binding: one(&s.Install.MinReleaseAge, age()),
			def:     "1d",
			example: "12h",
			narrows: longer(&s.Install.MinReleaseAge),
			flags:   []flag{{name: "min-release-age", usage: "hold back releases younger than `DURATION`, or none"}},
			doc: "How old a release must be before npm, pnpm, Yarn or Bun chooses it. `none` sets no age. " +
				"Your own setting for the tool wins.",
		},
		{
			name:    "review.max_ignored_size",
			binding: one(&s.Review.MaxIgnoredSize, size()),
			def:     "2g",
			doc:     "An ignored directory larger than this is left out of the copy that `asb run` works on.",
		},
		{
			name:    "review.snapshot",
			binding: one(&s.Review.Snapshot, snapshot),
			def:     "auto",
			narrows: when("always", snapshot, SnapshotAlways),
			flags:   []flag{toggle("snapshot", "keep the project's state first, for asb undo", "always", "never")},
			doc: "Which commands get a snapshot before they work in place, for `asb undo`. Under `auto`, agents and " +
				"`asb sh` do anywhere, and other commands where there is a repository or a manifest. Under " +
				"`always`, a command does not start without one.",
		},
		{
			name:    "review.max_snapshot_size",
			binding: one(&s.Review.MaxSnapshotSize, size()),
			def:     "4g",
			doc:     "The most that one snapshot keeps, and that the snapshots of a project keep of earlier versions.",
		},
		{
			name:    "review.home",
			binding: one(&s.Review.SharedHome, either("separate", "shared")),
			def:     "separate",
			narrows: when("separate", either("separate", "shared"), false),
			doc:     "`shared` lets what `asb run` writes in the private home reach the commands that work in place.",
		},
		{
			name:    "update.url",
			binding: one(&s.Update.URL, webURL()),
			example: "https://example.com/asb",
			doc:     "Where `asb update` finds releases.",
		},
		{
			name:     keyName,
			binding:  one(&s.Name, checked("name", SandboxName)),
			noFile:   true,
			variable: "ASB_NAME",
			flags:    []flag{{name: "name", usage: "call the sandbox `NAME`; exec joins it if it is running"}},
			doc:      "The sandbox's name. Generated if not given.",
		},
		{
			name:     keyProfile,
			binding:  one(&s.Profile, checked("name", profileName)),
			noFile:   true,
			variable: "ASB_PROFILE",
			flags:    []flag{{name: "profile", usage: "use the settings of the profile `NAME`"}},
			doc:      "The profile to use, in place of the one whose `commands` match. `none` uses none.",
		},
		{
			name:      keyCommands,
			binding:   many(new([]string), checked("command", commandRule)),
			example:   "[npm run dev]",
			restricts: true,
			noFile:    true,
			doc:       "Only in a profile: the commands that get it.",
		},
		{
			name:     "trace",
			binding:  one(&s.Trace, boolean()),
			def:      "false",
			noFile:   true,
			variable: "ASB_TRACE",
			flags: []flag{
				toggle("trace", "record every program, and list the paths looked for in vain", "true", "false"),
			},
			doc: "Whether every program that starts is recorded, and the host's paths that the command looked " +
				"for in vain are listed at exit.",
		},
		{
			name:     "workspace",
			binding:  one(&s.Workspace, hostPath()),
			noFile:   true,
			variable: "ASB_WORKSPACE",
			doc:      "A second writable directory.",
		},
		{
			name:     "uid",
			binding:  one(&s.Identity.UID, numericID()),
			noFile:   true,
			variable: "ASB_UID",
			doc:      "The user ID shown inside. On the host, files are always yours.",
		},
		{
			name:     "gid",
			binding:  one(&s.Identity.GID, numericID()),
			noFile:   true,
			variable: "ASB_GID",
			doc:      "The group ID shown inside.",
		},
		{
			name:     "user",
			binding:  one(&s.Identity.User, checked("name", userName)),
			noFile:   true,
			variable: "ASB_USER",
			doc:      "The user name shown inside, and with it the home's path.",
		},
	}
}
