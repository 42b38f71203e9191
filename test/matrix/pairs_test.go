package matrix

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

// A space has the labels, such as "mode=run", of each dimension, and the pairs that cannot be.
type space struct {
	labels [][]string
	never  map[pair]bool
}

// A pair is two labels, in order.
type pair [2]string

func pairOf(a, b string) pair { return pair{min(a, b), max(a, b)} }

// A row has one label of each dimension, or "" where none is chosen yet.
type row []string

// pairs returns a row for every two labels of different dimensions.
func (s space) pairs() (rows []row) {
	for i := range s.labels {
		for j := range i {
			for _, a := range s.labels[j] {
				for _, b := range s.labels[i] {
					r := make(row, len(s.labels))
					r[j], r[i] = a, b
					rows = append(rows, r)
				}
			}
		}
	}
	return rows
}

// count returns how many of the row's pairs are in a set.
func (r row) count(set map[pair]bool) (n int) {
	for i, a := range r {
		for _, b := range r[:i] {
			if set[pairOf(a, b)] {
				n++
			}
		}
	}
	return n
}

func (r row) with(i int, label string) row {
	r = slices.Clone(r)
	r[i] = label
	return r
}

func (r row) pair() pair {
	chosen := slices.DeleteFunc(slices.Clone(r), func(label string) bool { return label == "" })
	return pairOf(chosen[0], chosen[1])
}

// rows returns few rows that hold every feasible pair, and the same ones each time.
func (s space) rows() (rows []row) {
	starts, wanted := s.pairs(), map[pair]bool{}
	for _, start := range starts {
		wanted[start.pair()] = true
	}
	for {
		var best row
		for _, start := range starts {
			if !wanted[start.pair()] {
				continue
			}
			r := s.complete(start, wanted, len(rows))
			if r.count(wanted) > best.count(wanted) {
				best = r
			}
		}
		if best == nil {
			return rows
		}
		rows = append(rows, best)
		for i, a := range best {
			for _, b := range best[:i] {
				delete(wanted, pairOf(a, b))
			}
		}
	}
}

// complete fills a row in, trying first the labels that bring most wanted pairs. Equals take turns,
// or the last rows would hold little but defaults. It returns nil if there is no way.
func (s space) complete(r row, wanted map[pair]bool, turn int) row {
	if r.count(s.never) > 0 {
		return nil
	}
	i := slices.Index(r, "")
	if i < 0 {
		return r
	}
	gain := map[string]int{}
	for _, label := range s.labels[i] {
		for _, other := range r {
			if wanted[pairOf(label, other)] {
				gain[label]++
			}
		}
	}
	at := (turn + i) % len(s.labels[i])
	labels := slices.Concat(s.labels[i][at:], s.labels[i][:at])
	slices.SortStableFunc(labels, func(a, b string) int { return gain[b] - gain[a] })
	for _, label := range labels {
		full := s.complete(r.with(i, label), wanted, turn)
		if full != nil {
			return full
		}
	}
	return nil
}

// feasible is the slow, obvious model: it tries every way to fill the row in.
func (s space) feasible(r row) bool {
	if r.count(s.never) > 0 {
		return false
	}
	i := slices.Index(r, "")
	return i < 0 || slices.ContainsFunc(s.labels[i], func(label string) bool { return s.feasible(r.with(i, label)) })
}

func checkCoverage(t *testing.T, s space) {
	t.Helper()
	rows := s.rows()
	for _, r := range rows {
		if slices.Contains(r, "") || !s.feasible(r) {
			t.Errorf("the row %q cannot be run", r)
		}
	}
	for _, start := range s.pairs() {
		p := start.pair()
		covered := slices.ContainsFunc(rows,
			func(r row) bool { return slices.Contains(r, p[0]) && slices.Contains(r, p[1]) })
		if !covered && s.feasible(start) {
			t.Errorf("no row has %s", p)
		}
	}
	if !slices.EqualFunc(rows, s.rows(), slices.Equal) {
		t.Error("the rows differ from one call to the next")
	}
}

func TestRandomSpacesAreCovered(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 50 {
		s := space{labels: make([][]string, 2+random.IntN(4)), never: map[pair]bool{}}
		for i := range s.labels {
			for j := range 1 + random.IntN(4) {
				s.labels[i] = append(s.labels[i], fmt.Sprint(i, "=", j))
			}
		}
		for _, start := range s.pairs() {
			s.never[start.pair()] = random.IntN(5) == 0
		}
		checkCoverage(t, s)
	}
}
