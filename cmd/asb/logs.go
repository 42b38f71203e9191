package main

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"asb/guardian/audit"
	"asb/guardian/policy"
	"asb/internal/hint"
	"asb/internal/host"
	"asb/internal/sandbox/inside"
	"asb/internal/text"
	"asb/internal/upgrade"
)

const followInterval = 200 * time.Millisecond

type logsOptions struct {
	name, since                     string
	blocked, follow, output, asJSON bool
	project, summary                bool
}

func logsCommand(con *console) *cobra.Command {
	var o logsOptions
	cmd := &cobra.Command{
		Use:   "logs",
		Short: "Show what was allowed and what was blocked",
		Example: "  asb logs --blocked --since 5m\n  asb logs --project --summary\n" +
			"  asb logs --output --name web --follow",
		GroupID: groupEveryday,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if here := inside.Enclosing(); here != "" {
				return o.showOwn(cmd, con, here)
			}
			return o.show(cmd.Context(), con)
		},
	}
	f := cmd.Flags()
	f.BoolVar(&o.blocked, "blocked", false, "only what was blocked")
	f.StringVar(&o.since, "since", "", "only the last `DURATION`, such as 5m or 2d, or from an RFC 3339 time")
	f.BoolVarP(&o.follow, "follow", "f", false, "keep printing new lines")
	f.StringVar(&o.name, "name", "", "only the sandbox with this `NAME` (default: all, or with --output the project's)")
	f.BoolVar(&o.project, "project", false, "only the sandboxes of this project")
	f.BoolVar(&o.summary, "summary", false, "count the connections by host")
	cmd.MarkFlagsMutuallyExclusive("summary", "follow")
	f.BoolVar(&o.output, "output", false, "show the output of a started command instead")
	f.BoolVar(&o.asJSON, "json", false, "print one JSON object a line")
	for _, other := range []string{"blocked", "since", "json", "project", "summary"} {
		cmd.MarkFlagsMutuallyExclusive("output", other)
	}
	return cmd
}

func (o logsOptions) show(ctx context.Context, con *console) error {
	state, err := upgrade.Open()
	if err != nil {
		return err
	}
	if o.output {
		return o.showOutput(ctx, con, state)
	}
	var project host.Project
	if o.project {
		if project, err = host.FindProject(state); err != nil {
			return err
		}
	}
	reader := audit.NewReader(state)
	defer reader.Close()
	return o.showDecisions(ctx, con, project.Path, reader.Read)
}

// showOwn is for an asb inside a sandbox.
func (o logsOptions) showOwn(cmd *cobra.Command, con *console, here inside.Here) error {
	if _, err := ownStatus(here, cmd, "blocked", "since", "follow", "project", "summary"); err != nil {
		return err
	}
	var last time.Time
	return o.showDecisions(cmd.Context(), con, "", func(visit func(audit.Entry)) error {
		r, err := here.Ask(inside.Query{LogsAfter: &last})
		for _, e := range r.Logs {
			visit(e)
			last = e.Time
		}
		return err
	})
}

// showDecisions prints the entries that read gives, of one project or with "" of all.
func (o logsOptions) showDecisions(
	ctx context.Context,
	con *console,
	project string,
	read func(func(audit.Entry)) error,
) error {
	since, err := parseSince(o.since, time.Now())
	if err != nil {
		return err
	}
	lines, shown, hosts := json.NewEncoder(con.out), 0, hostCounts{}
	err = o.repeat(ctx, func() error {
		return read(func(e audit.Entry) {
			switch {
			case e.Time.Before(since), o.blocked && e.Action != policy.Deny, o.name != "" && e.Sandbox != o.name,
				project != "" && e.Project != project, o.summary && e.Kind != audit.Network:
				return
			case o.summary:
				hosts.add(e)
			case o.asJSON:
				_ = lines.Encode(e) // like any line that stdout does not take
			default:
				printDecision(con.out, e)
			}
			shown++
		})
	})
	if err == nil && shown == 0 && !o.asJSON {
		con.notef("nothing in the log matches")
	}
	if err == nil && len(hosts) > 0 {
		err = hosts.print(con, o.asJSON)
	}
	return err
}

// repeat calls show once, or with --follow until it fails.
func (o logsOptions) repeat(ctx context.Context, show func() error) error {
	for {
		if err := show(); err != nil || !o.follow {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(followInterval):
		}
	}
}

func printDecision(out stream, e audit.Entry) {
	shade, reason := green, e.Reason
	if e.Action == policy.Deny {
		shade = red
	}
	if e.Error != "" {
		shade, reason = amber, reason+"; failed: "+e.Error
	}
	if e.Kind != audit.Network {
		reason = string(e.Kind) + ": " + reason
	}
	fmt.Fprintf(out, "%s  %s  %s  %-32s  %s\n", out.paint(dim, e.Time.Local().Format(time.DateTime)),
		out.paint(shade, fmt.Sprintf("%-5s", e.Action)), text.Safe(e.Sandbox), text.Safe(e.Dest), text.Safe(reason))
}

func parseSince(s string, now time.Time) (time.Time, error) {
	if s == "" {
		return time.Time{}, nil
	}
	if age, err := time.ParseDuration(s); err == nil && age >= 0 {
		return now.Add(-age), nil
	}
	if days, err := strconv.ParseUint(strings.TrimSuffix(s, "d"), 10, 16); err == nil && strings.HasSuffix(s, "d") {
		return now.AddDate(0, 0, -int(days)), nil
	}
	if at, err := time.Parse(time.RFC3339, s); err == nil {
		return at, nil
	}
	return now, hint.With(fmt.Errorf("--since: %q is neither a duration nor a time", s), "write 30s, 5m, 2h, 7d or %s",
		now.Format(time.RFC3339))
}
