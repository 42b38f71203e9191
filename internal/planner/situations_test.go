package planner

import (
	"io/fs"
	"net/netip"

	"asb/internal/agent"
	"asb/internal/agent/known"
	"asb/internal/config"
	"asb/internal/document"
	"asb/internal/git"
	"asb/internal/host"
	"asb/internal/plan"
	"asb/internal/rule"
	"asb/internal/tool"
)

const (
	testHome    = "/home/u"
	testProject = testHome + "/code/app"
	testState   = testHome + "/.local/state/asb"
)

// inputs are the arguments of Build.
type inputs struct {
	req      Request
	settings config.Settings
	facts    host.Facts
}

func dirAt(path string) host.Place {
	return host.Place{Path: path, Exists: true, Mode: fs.ModeDir | 0o755}
}
func fileAt(path string) host.Place { return host.Place{Path: path, Exists: true, Mode: 0o644} }

// everyday is `asb exec -- npm test` with no settings, in a git project with a .env file.
func everyday() inputs {
	bin := dirAt("/usr/bin")
	bin.Links = []host.Link{{Path: "/bin", Target: "usr/bin"}}
	return inputs{
		req: Request{
			Platform: plan.Linux,
			Name:     "app-1",
			Command:  []string{"npm", "test"},
			Scratch:  testState + "/sandboxes/app-1",
		},
		settings: config.Settings{
			Network:    config.Network{Enabled: true, Presets: []string{rule.PresetGitHosts}},
			Filesystem: config.Filesystem{Home: config.HomeProject},
			Env:        config.Env{Pass: config.PassAuto},
		},
		facts: host.Facts{
			State:   testState,
			Agents:  known.With(nil),
			Self:    "/usr/local/bin/asb",
			Project: host.Project{Path: testProject, Cwd: testProject + "/src"},
			Env: map[string]string{
				"HOME": testHome, "PATH": "/usr/bin:/bin", "SHELL": "/bin/bash", "TERM": "xterm", "LANG": "C.UTF-8",
				"EDITOR": "vi", "NODE_ENV": "test", "AWS_SECRET_ACCESS_KEY": "private",
			},
			User: host.User{UID: 1000, GID: 1000, Name: "u", Home: testHome, RealHome: dirAt(testHome)},
			System: host.System{
				Trees:    []host.Place{dirAt("/usr"), dirAt("/etc"), bin},
				Accounts: host.Accounts{Passwd: "root:x:0:0::/root:/bin/sh\n", Group: "root:x:0:\n"},
				Trust:    host.Trust{Bundles: []string{"/etc/ssl/certs/ca-certificates.crt"}},
			},
			Writable: []string{testProject},
			Secrets: []host.Secret{
				{Place: dirAt(testState), What: "asb's state", Own: true},
				{Place: dirAt(testHome + "/.ssh"), What: "keys"},
			},
			Configs: []host.Place{fileAt(testHome + "/.config/asb/config.yaml"), {Path: testProject + "/.asb.yaml"}},
			Hidden:  []string{testProject + "/.env"},
			Repositories: []host.Repository{{
				WorkTree: testProject, GitDir: testProject + "/.git", CommonDir: testProject + "/.git",
				HasConfig: true, Config: "[core]\n\tbare = false\n",
				Hooks: []host.Place{dirAt(testProject + "/.git/hooks")},
			}},
			GitConfig: git.Config{
				{Section: "user", Name: "name", Value: "U"},
				{Section: "credential", Name: "helper", Value: "store"},
			},
			UserGit: host.UserGit{
				Portable: git.Config{
					{Section: "user", Name: "name", Value: "U"},
					{Section: "credential", Name: "helper", Value: "store"},
				},
			},
		},
	}
}

// situations each change the everyday inputs in one way.
func situations() map[string]func(*inputs) {
	return map[string]func(*inputs){
		"plain":       func(*inputs) {},
		"no-git":      noGitNoNetwork,
		"shared-home": sharedHome,
		"worktree":    linkedWorktree,
		"run":         onACopy,
		"image":       inAnImage,
		"image-step":  imageStep,
		"agent":       withClaude,
		"secret":      withASecret,
		"proxy":       throughAProxy,
		"toolchains":  withToolchains,
		"registries":  withRegistries,
		"macos": func(in *inputs) {
			withClaude(in)
			in.req.Platform = plan.Darwin
		},
	}
}

func noGitNoNetwork(in *inputs) {
	in.facts.Repositories = nil
	in.settings.Network.Enabled = false
	in.settings.Filesystem.Home = config.HomeTmp
	in.settings.Resources.Memory.Value = 1 << 30
}

func sharedHome(in *inputs) {
	in.facts.Shares = []host.Share{
		{Place: dirAt(testHome + "/.config"), Writable: true},
		{Place: dirAt(testHome), Writable: false},
	}
	in.facts.Writable = append(in.facts.Writable, testHome+"/.config")
}

func linkedWorktree(in *inputs) {
	const common = testHome + "/code/main/.git"
	r := &in.facts.Repositories[0]
	r.GitDir, r.CommonDir, r.Outside, r.Signs = common+"/worktrees/app", common, true, true
	r.Hooks, r.Controls = []host.Place{dirAt(common + "/hooks")}, []host.Place{fileAt(testProject + "/.git")}
	r.Siblings = []host.Link{{Path: testHome + "/code/other/.git", Target: common + "/worktrees/other"}}
}

func onACopy(in *inputs) {
	linkedWorktree(in)
	in.req.Copy, in.req.GitCopy = testState+"/copy/tree", testState+"/copy/git"
}

func inAnImage(in *inputs) {
	in.settings.Image.Base = "debian"
	in.req.Root = plan.Root{
		Source:   testState + "/images/root",
		Writable: true,
		Env:      []string{"PATH=/opt/bin:/bin", "NODE_VERSION=22"},
	}
	in.req.Accounts = host.Accounts{Passwd: "node:x:1000:1000::/home/node:/bin/sh\n", Group: "node:x:1000:\n"}
}

func imageStep(in *inputs) {
	inAnImage(in)
	in.req.Root.Writable, in.req.Root.Building = false, true
	in.starts("/bin/sh", "-c", "apt-get install -y jq")
	in.settings = StepSettings(in.settings)
}

func withClaude(in *inputs) {
	claude, _ := in.facts.Agents.Named("claude")
	settings, _ := document.Parse(".json",
		`{"model": "opus", "env": {"MY_TOKEN": "private"}, "sandbox": {"enabled": true}}`)
	in.starts("claude", "-p", "hello")
	in.facts.Env["ANTHROPIC_API_KEY"] = "sk-ant-api03-0123456789abcdefghij"
	in.facts.Env["ANTHROPIC_MODEL"] = "opus"
	in.facts.Env["CLAUDE_OTHER_TOKEN"] = "private"
	in.facts.Agent = &agent.Started{
		Agent:     claude,
		Sandboxed: true,
		Texts:     map[string]string{".claude/CLAUDE.md": "Be brief.\n"},
		Documents: map[string]document.Document{".claude/settings.json": settings},
		Places: map[string]host.Place{
			".claude":          dirAt(testHome + "/.claude"),
			".claude/commands": dirAt(testHome + "/.claude/commands"),
		},
		Scripts: []host.Place{fileAt(testHome + "/bin/hook.sh")},
		Brought: []agent.Brought{
			{Place: dirAt(testHome + "/.claude/commands"), At: ".claude/commands", Reason: "your commands for claude"},
		},
	}
}

func withASecret(in *inputs) {
	api := []rule.Host{{Name: "api.example.com"}}
	in.facts.Env["API_TOKEN"] = "ghp_0123456789abcdefghij"
	in.settings.Secrets = []config.Secret{{Env: "API_TOKEN", Hosts: api}}
	in.settings.Network.Allow = api
	in.settings.Network.HTTP = []config.HTTPRule{{Host: api[0], Methods: []string{"GET"}}}
	in.settings.SSH.Agent = true
	in.facts.SSH = host.SSH{Agent: "/run/user/1000/agent", Options: []host.SSHOption{{Keyword: "host", Value: "work"}}}
}

func throughAProxy(in *inputs) {
	in.facts.Env["HTTPS_PROXY"] = "http://u:private@proxy.example.com:3128"
	in.facts.Env["NODE_EXTRA_CA_CERTS"] = testHome + "/company.pem"
	n := &in.settings.Network
	n.Mode, n.DefaultPolicy = plan.ModeProxy, config.PolicyAsk
	n.DenyList = []rule.Host{{Name: "gitlab.com"}}
	n.Hosts = map[string]netip.Addr{"db.example.com": netip.MustParseAddr("192.0.2.1")}
	n.HostPorts, n.Publish = []uint16{5432}, []plan.Port{{Host: 3000, Inside: 3000}}
}

func withToolchains(in *inputs) {
	in.facts.Env["RUSTUP_HOME"] = testHome + "/.rustup"
	in.facts.Env["GOFLAGS"] = "-mod=mod"
	in.facts.Env["CARGO_TARGET_DIR"] = testProject + "/out"
	in.facts.Env["JAVA_HOME"] = "/usr/lib/jvm"
	in.facts.Tools = []tool.Dir{
		{Place: dirAt(testHome + "/.nvm"), Name: "nvm", Env: "NVM_DIR", Hidden: []string{testHome + "/.nvm/.cache"}},
		{Place: dirAt(testHome + "/.rustup"), Name: "rustup", Env: "RUSTUP_HOME"},
		{Place: dirAt(testHome + "/.cargo/bin"), Name: "cargo"},
		{Place: dirAt(testHome + "/go/bin"), Name: "go"},
		{Place: dirAt(testHome + "/.local/bin"), Name: "on PATH"},
		{Place: dirAt(testHome + "/.local/share/pnpm"), Name: "pnpm", Env: "PNPM_HOME"},
		{Place: dirAt(testHome + "/.local/share/mise"), Name: "mise", Env: "MISE_DATA_DIR"},
	}
	in.facts.PythonSites = []string{testHome + "/.local/lib/python3.12/site-packages"}
}

func withRegistries(in *inputs) {
	in.facts.Env["GOPROXY"] = "https://u:go-password-1@go.example.com,direct"
	in.facts.Settings = map[string]string{
		".npmrc": "registry=https://npm.example.com/\n//npm.example.com/:_authToken=npm-token-0123456789\n" +
			"cafile=~/company.pem\nfund=false\n",
		".config/pip/pip.conf":     "[global]\nindex-url = https://u:pip-password-1@pip.example.com/simple\n",
		".config/uv/uv.toml":       "index-url = \"https://pip.example.com/simple\"\n",
		".cargo/config.toml":       "[registries.work]\nindex = \"sparse+https://cargo.example.com/\"\n",
		".cargo/credentials.toml":  "[registries.work]\ntoken = \"cargo-token-0123456789\"\n",
		".config/go/env":           "GOPRIVATE=example.com\n",
		".config/mise/config.toml": "[tools]\nnode = \"22\"\n[env]\nKEY = \"private\"\n",
		".nvmrc":                   "22\n",
		".m2/settings.xml": `<settings><servers><server><id>w</id><username>u</username>` +
			`<password>maven-password-1</password></server></servers>
			<mirrors><mirror><id>w</id><mirrorOf>*</mirrorOf>` +
			`<url>https://maven.example.com/</url></mirror></mirrors></settings>`,
	}
}

func (in *inputs) starts(argv ...string) {
	in.req.Command, in.facts.Command = argv, tool.Recognise(argv, in.facts.Agents)
}
