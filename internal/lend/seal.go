package lend

import (
	"errors"
	"fmt"
	"maps"

	"asb/internal/hint"
	"asb/internal/lend/survey"
	"asb/internal/nofollow"
)

// A sealer has the sandbox of an agent or a package manager look for ignored secrets again when a file
// with a telling name appears or changes, and is still the same at the next look.
type sealer struct {
	judged, last map[string]string // the stamps of those files, by path
}

// patrol reports whether something waits for the next look.
func (s *sealer) patrol(w *Watcher) (waiting bool) {
	if !w.Sandbox.Plan().Use.Strangers {
		return false
	}
	now, due := map[string]string{}, false
	for _, path := range w.Survey.Find(survey.Lookalike) {
		info, _ := nofollow.Lstat(path)
		now[path] = info.Stamp()
		if info.Changed >= w.hider.began.UnixNano() && now[path] != s.judged[path] {
			due, waiting = due || now[path] == s.last[path], true
		}
	}
	if s.last = now; !due {
		return waiting
	}
	s.judged = maps.Clone(now)
	if err := w.Sandbox.Seal(); err != nil && !errors.Is(err, ErrEnded) {
		w.Notify(hint.Notice{Warning: true, Text: fmt.Sprint("cannot hide a new file with a secret: ", err)})
	}
	return false
}
