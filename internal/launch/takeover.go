package launch

import (
	"slices"
	"strings"

	agents "asb/internal/agent"
	"asb/internal/agent/known"
	"asb/internal/config"
	"asb/internal/hint"
	"asb/internal/host"
	"asb/internal/lend/exposure"
	"asb/internal/text"
	"asb/internal/tool"
)

// takeOver returns the restrictions of the agent's own sandbox, which asb is about to turn off.
func takeOver(project string, s config.Settings, argv []string) agents.Takeover {
	command := tool.Recognise(argv, known.With(s.Agent.Defined)).As(s.Agent.Name)
	if command.Agent == "" {
		return agents.Takeover{}
	}
	read := exposure.NewReader(exposure.History{}, host.Variables())
	a, isAgent := agents.Locate(read, s.Agent.Defined).Named(command.Agent)
	if !isAgent {
		return agents.Takeover{}
	}
	writable := []string{project}
	for _, share := range s.Filesystem.Shares {
		if share.Writable {
			writable = append(writable, read.Place(share.Path).Path)
		}
	}
	limits := agents.ReadLimits(read, a, project, argv[min(command.At+1, len(argv)):])
	return agents.TakeOver(read, a, limits, writable)
}

// tellOfTakeover puts it in the facts. What is taken over is named once, and a read-only project or a lost
// limit every time.
func tellOfTakeover(facts *host.Facts, t agents.Takeover) {
	name := facts.Command.Agent
	if t.ReadOnly {
		facts.Notices = append(facts.Notices, hint.Notice{
			Text: "the project is read-only, as it is in " + name + "'s own sandbox",
			Hint: "to let it write, change that in its settings",
		})
	}
	taken := slices.Clone(t.Hidden)
	for _, place := range t.Protected {
		facts.Agent.Protected, taken = append(facts.Agent.Protected, place), append(taken, place.Path)
	}
	for _, h := range t.Denied {
		taken = append(taken, h.String())
	}
	if len(taken) > 0 {
		facts.Once("limits of "+name, "asb denies what "+name+"'s own sandbox would: "+text.Some(taken), "")
	}
	if len(t.Lost) > 0 {
		facts.Notices = append(facts.Notices, hint.Notice{
			Text:    name + "'s own sandbox denies " + strings.Join(t.Lost, ", ") + ", and asb cannot take that over",
			Hint:    "say it in asb's terms, with --hide, --ro or --deny, and take it out of those settings",
			Warning: true,
		})
	}
}
