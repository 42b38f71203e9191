package doctor

import (
	"os"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// An obstacle is a default of a container that keeps asb from starting.
type obstacle int

const (
	filter obstacle = iota
	maskedProc
	appArmor
	noSetfcap
	obstacleCount
)

// obstacles says which are in the way.
type obstacles [obstacleCount]bool

// An engine starts containers, and has its own words for lifting each obstacle.
type engine struct {
	lead, between string
	lifts         [obstacleCount]string
}

func docker() engine {
	return engine{"start the container with ", " ", [...]string{
		filter:     "--security-opt seccomp=asb-seccomp.json",
		maskedProc: "--security-opt systempaths=unconfined",
		appArmor:   "--security-opt apparmor=unconfined",
		noSetfcap:  "--cap-add SETFCAP",
	}}
}

func podman() engine {
	e := docker()
	e.lifts[maskedProc] = "--security-opt 'unmask=/proc/*'"
	return e
}

func kubernetes() engine {
	return engine{"in the container's securityContext, set ", ", ", [...]string{
		filter:     "seccompProfile: {type: Localhost, localhostProfile: asb-seccomp.json}",
		maskedProc: "procMount: Unmasked (which needs hostUsers: false in the pod)",
		appArmor:   "appArmorProfile: {type: Unconfined}",
		noSetfcap:  "capabilities: {add: [SETFCAP]}",
	}}
}

// detectEngine goes by the marks that engines leave. A pod comes first, as its runtime leaves one too.
func detectEngine(exists func(path string) bool, getenv func(name string) string) engine {
	switch {
	case getenv("KUBERNETES_SERVICE_HOST") != "" || exists("/var/run/secrets/kubernetes.io"):
		return kubernetes()
	case getenv("container") == "podman" || exists("/run/.containerenv"):
		return podman()
	case exists("/.dockerenv"):
		return docker()
	}
	e := docker()
	e.lead = "if this is a container, start it with the like of Docker's "
	return e
}

// fix lifts everything that is in the way at once, as each try costs a new container.
func (e engine) fix(found obstacles) string {
	var lifts []string
	for o, lift := range e.lifts {
		if found[o] {
			lifts = append(lifts, lift)
		}
	}
	fix := e.lead + strings.Join(lifts, e.between)
	if found[filter] {
		fix += "; to make that file: asb doctor --seccomp-profile >asb-seccomp.json"
	}
	return fix
}

// findObstacles takes this process's status, mount table and security label, from /proc.
func findObstacles(status, mounts, label string) obstacles {
	var effective uint64
	if caps := regexp.MustCompile(`CapEff:\t(\w+)`).FindStringSubmatch(status); caps != nil {
		effective, _ = strconv.ParseUint(caps[1], 16, 64)
	}
	// The kernel keeps an empty directory for binfmt_misc, so a mount there masks nothing.
	mounts = strings.ReplaceAll(mounts, " /proc/sys/fs/binfmt_misc ", " ")
	return obstacles{
		filter:     unix.Unshare(0) != nil, // with no flags it does nothing, so only a filter refuses it
		maskedProc: strings.Contains(mounts, " /proc/"),
		appArmor: regexp.MustCompile(`^(docker-default|containers-default|cri-containerd|crio-default).*\(enforce\)`).
			MatchString(label),
		noSetfcap: os.Geteuid() == 0 && effective&(1<<unix.CAP_SETFCAP) == 0,
	}
}
