package launch

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	agents "asb/internal/agent"
	"asb/internal/agent/known"
	"asb/internal/config"
	"asb/internal/fspath"
	"asb/internal/hint"
	"asb/internal/host"
	"asb/internal/plan"
	"asb/internal/planner"
	"asb/internal/sandbox"
	"asb/internal/store"
	"asb/internal/text"
	"asb/internal/tool"
)

// checkPlace guarantees that a joined command acts in the directory that it was typed in, unless that is no
// project, such as the home. It returns that directory, or else "".
func checkPlace(state store.Dir, status sandbox.Status) (cwd string, err error) {
	here, err := host.FindProject(state)
	if errors.Is(err, host.ErrNotAProject) || status.Project == host.NoProject {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	ownRepository := here.Path != status.Project && fspath.Within(here.Path, status.Project) &&
		fspath.Exists(here.Path+"/.git")
	if fspath.Within(here.Cwd, status.Project) && !ownRepository {
		return here.Cwd, nil
	}
	err = fmt.Errorf("sandbox %s runs in %s, and this is %s", status.Name, status.Project, here.Path)
	return "", hint.With(err, "to work here, drop --name or ASB_NAME; to work there: -C %s", text.Quote(status.Project))
}

// A joining is a command as it would run alone, with the flags of the sandbox that it was sent to.
type joining struct {
	loaded *config.Loaded
	typed  tool.Command
	why    string // that sandbox would give it more; empty if it can join
}

// command returns what was typed, as the agent that the settings name.
func (j joining) command() tool.Command { return j.typed.As(j.loaded.Settings.Agent.Name) }

// weigh compares what a command would get alone with what a running sandbox has.
func (s Sandboxes) weigh(remote sandbox.Remote, status sandbox.Status, argv []string) (j joining, err error) {
	terms := status.Terms
	if terms == nil {
		j.typed = tool.Recognise(argv, known.With(nil))
		return j, nil // it is suspended, and says so; or an older asb started it
	}
	sources := host.ProjectAt(status.Project).Sources(s.State, s.Flags.Under(terms.Choices))
	sources.Command, sources.LongLived = argv, status.LongLived
	if j.loaded, err = config.LoadToJoin(sources); err != nil {
		return j, err
	}
	if j.loaded.Broken != nil {
		s.warnf("%s; the command joins with the settings as they were", j.loaded.Broken)
	}
	if j.loaded.Inseparable != nil {
		return j, j.loaded.Inseparable
	}
	j.typed = tool.Recognise(argv, known.With(j.loaded.Settings.Agent.Defined))
	differences := j.loaded.Exceeded(terms.Values)
	if slices.ContainsFunc(differences, config.Difference.Reloadable) && remote.Reload() == nil {
		differences = slices.DeleteFunc(differences, config.Difference.Reloadable)
	}
	limits := limitsOf(takeOver(status.Project, j.loaded.Settings, argv))
	switch {
	case planner.UseOf(argv, j.command()).Installs && !terms.Use.Installs:
		j.why = "is not set up for code that has just been fetched"
	case terms.Agent != "" && terms.Agent != j.command().Agent:
		j.why = "has the home and the login of " + terms.Agent
	case limits != "" && limits != terms.Limits:
		j.why = "lacks what the sandbox of " + j.command().Agent + " itself denies"
	case len(differences) > 0:
		j.why = differences[0].String()
	}
	return j, nil
}

func limitsOf(t agents.Takeover) string {
	if !t.ReadOnly && len(t.Hidden)+len(t.Protected)+len(t.Denied) == 0 {
		return ""
	}
	return fmt.Sprint(t.ReadOnly, t.Hidden, t.Protected, t.Denied)
}

// apart runs a command that cannot join in a sandbox of its own, with the flags of the other.
// A shell is only of use in that one, and so is a command for a sandbox that works on a copy.
func (l *Launch) apart(status sandbox.Status, j joining, argv []string, cwd string) (int, error) {
	terms, reason := status.Terms, fmt.Sprintf("sandbox %s %s", status.Name, j.why)
	if len(argv) == 0 || status.Writes.Source != status.Writes.Path {
		err := fmt.Errorf("%s, so the command would get more there than it does alone", reason)
		switch {
		case terms.Agent != "" && terms.Agent != j.command().Agent:
			return 0, hint.With(err, "to join it as the agent, add: --agent %s", terms.Agent)
		case terms.Profile != "" && terms.Profile != j.loaded.Settings.Profile:
			return 0, hint.With(err, "to join it with its profile, add: --profile %s", terms.Profile)
		}
		return 0, hint.With(err, "to start it again with today's settings: asb restart --name %s", status.Name)
	}
	less, choices := []string{"name", "network.publish"}, terms.Choices
	if planner.UseOf(argv, j.command()).Installs {
		less = append(less, "agent.name")
		choices = slices.DeleteFunc(slices.Clone(choices), func(c config.Choice) bool {
			return c.Key == "network.uploads" && c.Text == string(config.UploadsAllow)
		})
	} else { // an install always has its own, which is no news
		l.notef("%s, so the command gets a sandbox of its own", reason)
	}
	own := New(l.User)
	own.State, own.Streams, own.Flags = l.State, l.Streams, l.Flags.Under(choices, less...)
	own.Project = host.ProjectAt(status.Project)
	own.Project.Cwd = cmp.Or(cwd, own.Project.Cwd)
	return own.InPlace(argv)
}

// terms returns what the sandbox that l starts tells those who would join it.
func (l *Launch) terms(p plan.Plan) *sandbox.Terms {
	if l.loaded == nil {
		return nil
	}
	return &sandbox.Terms{
		Values: l.loaded.Values(), Choices: l.loaded.Choices(), Profile: l.settings.Profile,
		Agent: l.facts.Command.Agent, Use: p.Use, Limits: limitsOf(l.taken),
	}
}

// variables returns the joiner's own, with the settings that say which of them pass.
func (j joining) variables() *sandbox.Variables {
	if j.loaded == nil {
		return nil
	}
	env := j.loaded.Settings.Env
	return &sandbox.Variables{Outside: host.Variables(), Settings: env, Unfiltered: env.Filter != nil && !*env.Filter}
}

// Environment plans the sandbox again with a joiner's variables in place of the first command's. Secrets stay
// the sandbox's, as only their stand-ins mean anything to its guardian, and so does what --env named for it.
func (d *decider) Environment(now plan.Plan, v sandbox.Variables) (plan.Plan, error) {
	if d.loaded == nil {
		return now, nil
	}
	settings, facts := d.settings, d.facts
	settings.Env, facts.Env = v.Settings, maps.Clone(v.Outside)
	if v.Unfiltered {
		settings.Env.Filter = new(false)
	}
	keep := func(name string) {
		if value, had := d.facts.Env[name]; had {
			facts.Env[name] = value
		}
	}
	for _, secret := range now.Network.Secrets {
		keep(secret.Env)
	}
	for _, c := range d.loaded.Choices() {
		if _, own := facts.Env[c.Text]; c.Key == config.KeyEnvAllow && !own {
			keep(c.Text)
		}
	}
	return planner.Build(d.request, settings, facts)
}
