package plan

// Home is the private home.
type Home struct {
	Source string `json:"source"`
}
