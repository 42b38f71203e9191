package launch

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"asb/guardian/policy"
	"asb/internal/config"
	"asb/internal/fspath"
	"asb/internal/hint"
	"asb/internal/host"
	"asb/internal/lend/survey"
	"asb/internal/plan"
	"asb/internal/planner"
	"asb/internal/rule"
	"asb/internal/sandbox"
	"asb/internal/text"
)

// A decider is the Launch of a running sandbox, which makes one call of Widen at a time.
type decider struct {
	*Launch
	rounds int
}

func (d *decider) Explain(now plan.Plan, subject string) (sandbox.Explanation, error) {
	return d.User.Explain(now, subject)
}

func (d *decider) Danger(path string, write bool) string { return d.facts.Danger(path, write) }

func (d *decider) Widen(now plan.Plan, r sandbox.GrantRequest) (c plan.Change, keep func(), err error) {
	if d.loaded == nil {
		return c, nil, errors.New("this sandbox takes no grants")
	}
	wider, err := d.loaded.With(r.Grants)
	if err != nil {
		return c, nil, err
	}
	var facts host.Facts // with the grant, if it is one of paths
	err = checkLive(now, r.Grants)
	if err == nil && len(r.Grants.Values(config.GrantRead, config.GrantWrite, config.GrantShow)) > 0 {
		c, facts, err = d.widenPaths(now, wider.Settings, r)
	}
	if facts.Survey != nil {
		defer facts.Survey.Close()
	}
	if err == nil {
		err = widenNetwork(&c, now, wider, r.Grants)
	}
	if err == nil {
		err = checkEffect(now, &c, r.Grants)
	}
	switch {
	case errors.Is(err, planner.ErrNotLive) && d.Origin != nil:
		err = hint.With(err, "asb restart --name %s %s", d.Name, r.Grants)
	case errors.Is(err, planner.ErrNotLive):
		err = hint.With(err, "end the command, and start it again with: %s", r.Grants)
	case err == nil && !r.DryRun && facts.Survey != nil:
		err = facts.Remember()
		shown := slices.DeleteFunc(facts.Survey.Roots(), func(root survey.Root) bool { return !c.Shows(root.Path) })
		d.facts.Survey.Add(shown...)
		d.cover.grant(now, c)
	}
	return c, func() {
		if d.loaded = wider; facts.Survey != nil {
			d.facts.Survey.Show(facts.Survey.Question().Hiding)
		}
	}, err
}

func checkLive(now plan.Plan, grants config.Grants) error {
	for _, g := range grants {
		switch what := (config.Grants{g}).String(); {
		case now.Platform == plan.Darwin && g.Flag != config.GrantAllow:
			return planner.NotLive(what, "on macOS its profile is fixed")
		case !now.Network.Enabled && (g.Flag == config.GrantAllow || g.Flag == config.GrantHostPort):
			return fmt.Errorf("%s would do nothing: the sandbox was started with the network off", what)
		}
	}
	return nil
}

// widenPaths plans the sandbox without the grant and with it, as a start would now.
func (d *decider) widenPaths(
	now plan.Plan,
	wider config.Settings,
	r sandbox.GrantRequest,
) (c plan.Change, facts host.Facts, err error) {
	d.rounds++
	request := d.request
	request.Scratch = filepath.Join(request.Scratch, fmt.Sprint("grant", d.rounds))
	var plans [2]plan.Plan
	for i, files := range []config.Filesystem{d.loaded.Settings.Filesystem, wider.Filesystem} {
		if i > 0 {
			facts.Survey.Close()
		}
		settings := d.settings
		settings.Filesystem.Shares, settings.Filesystem.AllowRead = files.Shares, files.AllowRead
		if facts, err = gatherer(r.DryRun)(d.Platform, d.State, d.Project, settings, request.Command); err != nil {
			return c, facts, err
		}
		if now.Use.Strangers {
			facts.SealIgnored() // for one that has joined
		}
		facts.Env = d.facts.Env // with the secrets that commands gave
		if plans[i], err = planner.Build(request, settings, facts); err != nil {
			return c, facts, err
		}
	}
	c, err = planner.Difference(now, plans[0], plans[1], request.Scratch)
	if err == nil && r.Exact {
		err = checkExact(c, facts, r.Grants)
	}
	return c, facts, err
}

// checkExact refuses a change that would bring a path into view which the grants do not spell out.
func checkExact(c plan.Change, facts host.Facts, grants config.Grants) error {
	named := grants.Values(config.GrantRead, config.GrantWrite)
	for _, path := range named {
		if !slices.ContainsFunc(facts.Shares, func(s host.Share) bool { return s.Path == path }) ||
			fspath.Find(path).Path != path {
			return hint.With(fmt.Errorf("%s leads through a link", path), "if you mean it, grant %s from outside",
				text.Quote(fspath.Find(path).Path))
		}
	}
	for _, m := range c.Mounts {
		toRead := !m.Writable && fspath.WithinAny(m.Path, named)
		asked := toRead || fspath.WithinAny(m.Path, grants.Values(config.GrantWrite))
		if !asked && !m.Private {
			return hint.With(fmt.Errorf("it would also show %s (%s)", m.Path, m.Reason),
				"if you mean it, run outside: asb grant %s", grants)
		}
	}
	return nil
}

func widenNetwork(c *plan.Change, now plan.Plan, wider *config.Loaded, grants config.Grants) error {
	if len(grants.Values(config.GrantAllow, config.GrantHostPort, config.GrantPublish)) == 0 {
		c.Policy = now.Network.Policy
		return nil
	}
	for _, value := range grants.Values(config.GrantPublish) {
		if value == "auto" {
			c.PublishAuto = true
			continue
		}
		ports, err := config.ParsePorts(value)
		if err != nil {
			return err
		}
		c.Publish = append(c.Publish, ports...)
	}
	if len(grants.Values(config.GrantHostPort)) > 0 {
		open := plan.Ranges(now.Network.HostPorts)
		c.HostPorts = slices.DeleteFunc(slices.Clone(wider.Settings.Network.HostPorts), func(port uint16) bool {
			return slices.ContainsFunc(open, func(r plan.PortRange) bool { return r.Has(port) })
		})
	}
	settings, err := wider.Reload()
	if err != nil {
		return err
	}
	if c.Policy, err = planner.Rules(
		settings.Network,
		now.With(plan.Change{HostPorts: c.HostPorts, Policy: now.Network.Policy}).Network,
	); err != nil {
		return err
	}
	for _, value := range grants.Values(config.GrantAllow) {
		dest, err := rule.ParseDest(value, 0)
		if verdict := c.Policy.Decide(dest); err == nil && verdict.Action == policy.Deny {
			return fmt.Errorf("%s would stay out of reach: %s", value, verdict.Reason)
		}
	}
	return nil
}
