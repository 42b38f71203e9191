package plan

// SSH is the filtering agent.
type SSH struct{}
