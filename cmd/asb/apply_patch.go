package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"asb/internal/fspath"
	"asb/internal/review"
	"asb/internal/review/patch"
)

// A hunkChooser asks about one hunk after another, with the keys of git add --patch.
type hunkChooser struct {
	con      *console
	input    *bufio.Reader
	standing string // the answer that holds for the rest of the file, or for q, of the run
	err      error
}

func (h *hunkChooser) ask(patch string) bool {
	if h.standing != "" {
		return h.standing == "a"
	}
	fmt.Fprint(&patchPainter{to: h.con.err, style: h.con.err}, patch)
	for {
		fmt.Fprint(h.con.err, "asb: Apply this hunk? [y,n,a,d,q,?] ")
		line, err := h.input.ReadString('\n')
		if err != nil {
			line, h.err = "q", errors.New("nothing was applied")
		}
		switch answer := strings.ToLower(strings.TrimSpace(line)); answer {
		case "y", "yes", "n", "no":
			return answer[0] == 'y'
		case "a", "d", "q":
			h.standing = answer
			return answer == "a"
		}
		h.con.hintf("y applies it and n leaves it; a and d do so for the rest of the file; " +
			"q applies what you have chosen; Ctrl-C applies nothing")
	}
}

// chooseHunks returns what the user wants of the changes, in the form of runs.Request.Chosen.
func (s *selection) chooseHunks(changes []review.Change) (map[review.Name][]byte, error) {
	h := &hunkChooser{con: s.con, input: bufio.NewReader(os.Stdin)}
	chosen := map[review.Name][]byte{}
	var left []review.Name
	for _, c := range changes {
		if h.standing != "q" {
			h.standing = ""
		}
		if !c.InPatch() {
			continue
		}
		text, some, err := patch.ChooseHunks(s.set, c, h.ask)
		if err = errors.Join(err, h.err); err != nil {
			return nil, err
		}
		if some {
			chosen[c.Path] = text
		} else {
			left = append(left, c.Path)
		}
	}
	// Directories and modes have no hunk. They go along, unless something in or above them stays.
	for _, c := range changes {
		touches := func(p review.Name) bool { return fspath.Within(p, c.Path) || fspath.Within(c.Path, p) }
		if !c.InPatch() && len(chosen) > 0 && !slices.ContainsFunc(left, touches) {
			chosen[c.Path] = nil
		}
	}
	return chosen, nil
}
