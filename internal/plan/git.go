package plan

// Git is what asb watches and brings back of the project's repository.
type Git struct{}
