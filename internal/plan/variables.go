package plan

// An Omission is a variable of the user's that a command does not get as it is.
type Omission struct {
	Name      string
	Password  bool // it passes, without the password of an address
	Published bool // a bundler would have shipped it, so a build differs without it
}

// Variables is what a Plan says of the user's own variables, beside Env.
type Variables struct {
	Omitted []Omission
	Listed  bool // only the allowlist passes
}
