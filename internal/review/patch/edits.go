package patch

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// An Edit puts New in place of the lines from Start up to End, counted from 0.
type Edit struct {
	Start, End int
	New        []string
}

// Lines splits a text. Each line keeps its ending.
func Lines(text string) []string { return slices.Collect(strings.Lines(text)) }

// Apply returns the text after edits, which are in order.
func Apply(lines []string, edits []Edit) string { return applyWithin(lines, 0, len(lines), edits) }

func applyWithin(lines []string, start, end int, edits []Edit) string {
	var result []string
	for _, e := range edits {
		result = append(append(result, lines[start:e.Start]...), e.New...)
		start = e.End
	}
	return strings.Join(append(result, lines[start:end]...), "")
}

// Edits returns what turns a into b. At least one unchanged line lies between two edits.
func Edits(a, b []string) []Edit {
	inA, inB := make([]bool, len(a)+1), make([]bool, len(b)+1) // which lines changed; the last is an end mark
	mark(a, b, inA, inB, 4)
	slide(a, inA, inB)
	slide(b, inB, inA)
	var edits []Edit
	for i, j := 0, 0; i < len(a) || j < len(b); i, j = i+1, j+1 {
		start, from := i, j
		i, j = runEnd(inA, i), runEnd(inB, j)
		if i > start || j > from {
			edits = append(edits, Edit{start, i, b[from:j]})
		}
	}
	return edits
}

func runEnd(changed []bool, i int) int { return i + slices.Index(changed[i:], false) }

// mark notes the lines that differ. The library matches around lines that occur once, so it is
// asked again about each block that it leaves, in which more lines do.
func mark(a, b []string, inA, inB []bool, depth int) {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b, inA, inB = a[1:], b[1:], inA[1:], inB[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	if depth == 0 || len(a) == 0 || len(b) == 0 {
		copy(inA, slices.Repeat([]bool{true}, len(a)))
		copy(inB, slices.Repeat([]bool{true}, len(b)))
		return
	}
	var i, j, doneA, doneB int
	body := unified([]byte(strings.Join(a, "")), []byte(strings.Join(b, "")))
	for line := range strings.Lines(string(body) + " ") {
		switch line[0] {
		case '-':
			i++
		case '+':
			j++
		case ' ', '@':
			mark(a[doneA:i], b[doneB:j], inA[doneA:], inB[doneB:], depth-1)
			skip := 1
			if line[0] == '@' { // "@@ -START,COUNT +…"
				start, _ := strconv.Atoi(line[len("@@ -"):strings.IndexByte(line, ',')])
				skip = start - 1 - i
			}
			i, j = i+skip, j+skip
			doneA, doneB = i, j
		}
	}
}

// slide settles where a run of changed lines lies if repeated lines leave a choice. Like git, it
// takes the last place that faces a change in the other text, or else the last place.
func slide(lines []string, changed, other []bool) {
	var faces []bool // by the number of unchanged lines before
	for j := 0; j < len(other); j = runEnd(other, j) + 1 {
		faces = append(faces, other[j])
	}
	for start, before := 0, 0; start < len(lines); start, before = runEnd(changed, start)+1, before+1 {
		end, facing := runEnd(changed, start), -1
		up := func() {
			start, end, before = start-1, end-1, before-1
			changed[start], changed[end] = true, false
			for start > 0 && changed[start-1] {
				start--
			}
		}
		for size := 0; size != end-start; { // again whenever it has joined another run
			size, facing = end-start, -1
			for start > 0 && lines[start-1] == lines[end-1] {
				up()
			}
			for ; ; start, end, before = start+1, runEnd(changed, end), before+1 {
				if faces[before] {
					facing = end
				}
				if end == len(lines) || lines[start] != lines[end] {
					break
				}
				changed[start], changed[end] = false, true
			}
		}
		for facing >= 0 && end > facing {
			up()
		}
	}
}

// Hunk shows an edit of lines as a unified diff does, with three lines around it.
func (e Edit) Hunk(lines []string) string {
	start, end := max(e.Start-3, 0), min(e.End+3, len(lines))
	hunk := fmt.Appendf(nil, "@@ -%d,%d +%[1]d,%[3]d @@\n", start+1, end-start, end-start+len(e.New)-(e.End-e.Start))
	for i, part := range [][]string{lines[start:e.Start], lines[e.Start:e.End], e.New, lines[e.End:end]} {
		for _, line := range part {
			hunk = append(append(hunk, " -+ "[i]), line...)
			if !strings.HasSuffix(line, "\n") {
				hunk = append(hunk, "\n\\ No newline at end of file\n"...)
			}
		}
	}
	return string(hunk)
}
