package host

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"asb/internal/fspath"
	"asb/internal/hint"
	"asb/internal/lend/sight"
	"asb/internal/nofollow"
	"asb/internal/plan"
	"asb/internal/rule"
)

// User is the caller.
type User struct {
	UID, GID int
	Name     string
	Home     string // $HOME
	RealHome Place
}

// System is what lies outside the home and is the same for every user.
type System struct {
	Hostname   string
	Loopback   []NamedAddress // from /etc/hosts, without the names that every sandbox has
	Trees      []Place
	UsersOwn   []string // what lies in them and is no part of the system
	Accounts   Accounts
	Trust      Trust
	SSHConfigs map[string]string // included files, which ssh refuses unless root or the user owns them
}

// Accounts is the text of the user and group databases.
type Accounts struct{ Passwd, Group string }

// systemTrees leaves out /nix/var and /var/snap, which hold daemons' sockets.
func systemTrees() []string {
	return []string{
		"/usr", "/etc", "/opt", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/sys", "/snap",
		"/nix/store", "/nix/var/nix/profiles", "/gnu/store", "/run/current-system",
		"/var/lib/dpkg", "/var/lib/rpm", "/var/lib/pacman", "/var/db/pkg",
		"/var/lib/alternatives", "/var/lib/ca-certificates", "/var/cache/fontconfig",
	}
}

func (g *gatherer) user() error {
	home := g.Env["HOME"]
	if !filepath.IsAbs(home) || filepath.Clean(home) == "/" {
		return hint.With(errors.New("$HOME does not name a home directory"),
			"set HOME to an absolute path other than /")
	}
	g.System.Accounts, g.System.Trust = ReadAccounts("/"), FindTrust("/", g.Env["JAVA_HOME"])
	g.User = User{UID: os.Getuid(), GID: os.Getgid(), Home: filepath.Clean(home), RealHome: g.read.Place(home)}
	// A user from a directory service is not in the file.
	g.User.Name = cmp.Or(AccountName(g.System.Accounts.Passwd, g.User.UID), g.Env["USER"], g.Env["LOGNAME"], "user")
	self, err := os.Executable()
	if err != nil {
		return fmt.Errorf("find asb's own binary: %w", err)
	}
	g.Self = g.read.Place(self).Path
	return nil
}

// ReadAccounts reads the databases of the system at root, which may be an unpacked image.
func ReadAccounts(root string) Accounts {
	read := func(name string) string {
		path := filepath.Join(root, "etc", name)
		if root == "/" {
			path = realOrSame(path)
		}
		data, _ := nofollow.ReadFile(path, 64<<20)
		return string(data)
	}
	return Accounts{read("passwd"), read("group")}
}

// AccountName returns the name that a passwd or group file gives to id, or "".
func AccountName(database string, id int) string {
	for line := range strings.Lines(database) {
		if fields := strings.SplitN(line, ":", 4); len(fields) == 4 && fields[2] == strconv.Itoa(id) {
			return fields[0]
		}
	}
	return ""
}

// A NamedAddress is one name of a hosts file.
type NamedAddress struct {
	Name string
	Addr netip.Addr
}

// loopbackNames reads only the top of the file, since a list that blocks advertising has megabytes.
func loopbackNames(hostname string) (entries []NamedAddress) {
	const mostLines, mostNames = 2000, 256
	f, err := os.Open("/etc/hosts")
	if err != nil {
		return nil
	}
	defer f.Close()
	standard := []string{"localhost", "ip6-localhost", "ip6-loopback", strings.ToLower(hostname)}
	lines := bufio.NewScanner(f)
	for n := 0; n < mostLines && len(entries) < mostNames && lines.Scan(); n++ {
		line, _, _ := strings.Cut(strings.TrimPrefix(lines.Text(), "\ufeff"), "#")
		var addr netip.Addr
		for i, field := range strings.Fields(line) {
			if i == 0 {
				addr, _ = netip.ParseAddr(field)
				continue
			}
			name, err := rule.NormalizeName(field)
			if err == nil && addr.IsLoopback() && !slices.Contains(standard, name) {
				entries = append(entries, NamedAddress{name, addr.WithZone("")})
			}
		}
	}
	return entries
}

func (g *gatherer) system() error {
	g.System.Hostname, _ = os.Hostname()
	g.System.Loopback = loopbackNames(g.System.Hostname)
	for _, path := range systemTrees() {
		if place := g.read.Place(path); place.Exists && place.Mode.IsDir() {
			g.System.Trees = append(g.System.Trees, place)
		}
	}
	if g.Platform != plan.Linux {
		return nil
	}
	g.System.SSHConfigs = map[string]string{}
	const dir = "/etc/ssh/ssh_config.d"
	paths := []string{"/etc/crypto-policies/back-ends/openssh.config"}
	for _, name := range sight.Names(dir) {
		paths = append(paths, filepath.Join(dir, name))
	}
	for _, path := range paths {
		place := g.read.Place(path)
		if data, err := nofollow.ReadFile(place.Path, maxSettings); err == nil && g.inSystem(place.Path) {
			g.System.SSHConfigs[place.Path] = string(data)
		}
	}
	return nil
}

// inSystem reports whether path is in view as part of the system. A home under /usr is not.
func (g *gatherer) inSystem(path string) bool {
	for _, tree := range g.System.Trees {
		if fspath.Within(path, tree.Path) {
			return !fspath.Within(path, g.User.RealHome.Path)
		}
	}
	return false
}
