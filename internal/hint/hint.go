// Package hint attaches the next step to an error, so that every refusal can explain itself.
package hint

import (
	"errors"
	"fmt"
)

type hinted struct {
	error
	hint string
}

func (h hinted) Unwrap() error { return h.error }

// With returns err with one more hint line. It returns nil if err is nil.
func With(err error, format string, args ...any) error {
	if err == nil {
		return nil
	}
	return hinted{err, fmt.Sprintf(format, args...)}
}

// Of returns the hints of err, innermost first.
func Of(err error) []string {
	var h hinted
	if !errors.As(err, &h) {
		return nil
	}
	return append(Of(h.error), h.hint)
}

// A Notice is something the user should know that does not stop the command.
type Notice struct {
	Text    string `json:"text"`
	Hint    string `json:"hint,omitempty"`
	Warning bool   `json:"warning,omitempty"`
	Once    bool   `json:"-"` // in a Plan: it is shown the first time in a project
}
