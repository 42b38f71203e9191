package plan

// Home is the private home.
type Home struct {
	Source string `json:"source"`
	Seeds  []Seed `json:"seeds"`
}

// A Seed is a file carried into the private home. It is written when it is missing and when its
// Content differs from the last run's, so changes made inside last until the user's settings change.
type Seed struct {
	Path    string `json:"path"` // relative to the home
	Content string `json:"-"`
	Reason  string `json:"reason"`
}
