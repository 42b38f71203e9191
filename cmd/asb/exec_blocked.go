package main

import (
	"fmt"
	"slices"

	"asb/guardian"
	"asb/internal/hint"
	"asb/internal/sandbox"
	"asb/internal/text"
)

// maxListed bounds the list of what was blocked. The audit log has the rest.
const maxListed = 10

// ShowOutcome lists what was refused, with the commands that lift it. It lists no destination twice.
func (l *launcher) ShowOutcome(outcome sandbox.Outcome) {
	failed := slices.DeleteFunc(slices.Clone(outcome.Traffic.Failed), func(c guardian.Count) bool {
		return c.Doubtful && outcome.Status == 0
	})
	reportBlockedHosts(l.con, sandbox.Traffic{Blocked: l.unshown(outcome.Traffic.Blocked), Failed: l.unshown(failed)})
	reportBlockedCommands(l.con, outcome.Commands.Blocked)
}

func (l *launcher) unshown(counts []guardian.Count) (fresh []guardian.Count) {
	for _, c := range counts {
		if key := fmt.Sprint(c.Dest, c.Reason); !l.shown[key] {
			l.shown[key], fresh = true, append(fresh, c)
		}
	}
	return fresh
}

func reportBlockedHosts(con *console, traffic sandbox.Traffic) {
	var needs, fixes []string
	listed := traffic.Blocked[:min(len(traffic.Blocked), maxListed)]
	for _, blocked := range listed {
		con.warnf("blocked %s%s: %s", blocked.Dest, times(blocked.Count), blocked.Reason)
		if blocked.Needs != "" {
			needs = appendNew(needs, blocked.Needs)
		} else if blocked.Fix != "" {
			fixes = appendNew(fixes, blocked.Fix)
		}
	}
	if len(listed) < len(traffic.Blocked) {
		con.warnf("blocked %d more; see: asb logs --blocked", len(traffic.Blocked)-len(listed))
	}
	if len(needs) > 0 {
		con.hintf("%s", text.Command(append([]string{"asb", "allow"}, needs...)))
	}
	for _, fix := range fixes {
		con.hintf("%s", fix)
		var port int
		if n, _ := fmt.Sscanf(fix, "asb exec --host-port %d", &port); n == 1 {
			con.hintf("to keep it: %s", hint.Save(fmt.Sprint("--host-port ", port)))
		}
	}
	// The command sees only a connection that failed, and cannot tell why.
	for _, failed := range traffic.Failed[:min(len(traffic.Failed), maxListed)] {
		con.warnf("could not reach %s%s: %s", failed.Dest, times(failed.Count), failed.Reason)
	}
}

func times(n int) string {
	if n == 1 {
		return ""
	}
	return fmt.Sprintf(" (%d times)", n)
}

func appendNew(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

func reportBlockedCommands(con *console, commands []sandbox.BlockedCommand) {
	var rules []string
	for i, blocked := range commands {
		if i < maxListed {
			con.warnf("blocked the command %s", text.Command(blocked.Args))
		}
		rules = appendNew(rules, blocked.Rule)
	}
	for _, r := range rules {
		con.hintf("to allow it, remove %s from shell.blocked_commands; `asb config` shows where it is set",
			text.Quote(r))
	}
}
