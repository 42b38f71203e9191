package patch

// Merge returns base with the edits of both ours and theirs. It reports false if they overlap:
// if the two changed the same or adjacent lines, to different results.
func Merge(base, ours, theirs string) (string, bool) {
	lines := Lines(base)
	a, b := Edits(lines, Lines(ours)), Edits(lines, Lines(theirs))
	var merged []Edit
	for len(a)+len(b) > 0 {
		if len(a) == 0 || (len(b) > 0 && b[0].Start < a[0].Start) {
			a, b = b, a
		}
		// The first n edits of a and m of b touch each other.
		n, m, start, end := 1, 0, a[0].Start, a[0].End
		for {
			if n < len(a) && a[n].Start <= end {
				n, end = n+1, max(end, a[n].End)
			} else if m < len(b) && b[m].Start <= end {
				m, end = m+1, max(end, b[m].End)
			} else {
				break
			}
		}
		if m > 0 && applyWithin(lines, start, end, a[:n]) != applyWithin(lines, start, end, b[:m]) {
			return "", false
		}
		merged, a, b = append(merged, a[:n]...), a[n:], b[m:]
	}
	return Apply(lines, merged), true
}
