package store

// Origin is the file that says how the project began.
func (p ProjectDir) Origin() string { return p.path("origin.json") }

// Ports holds a locked file for each port at which one of the project's sandboxes answers the others.
func (p ProjectDir) Ports() string { return p.path("ports") }
