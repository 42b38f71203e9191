package host

import (
	"asb/internal/fspath"
)

// Facts are full of these two.
type (
	// A Place is where a path leads.
	Place = fspath.Place
	// A Link is a symbolic link on the way.
	Link = fspath.Link
)
