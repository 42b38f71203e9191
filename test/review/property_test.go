package review_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path"
	"strconv"
	"strings"
	"testing"
)

// A generator writes shell scripts that change a tree at random. It draws on few names, so that
// steps collide; one that then cannot work fails harmlessly.
type generator struct{ *rand.Rand }

func pick[T any](g generator, from ...T) T { return from[g.IntN(len(from))] }

// quote keeps every byte as it is, which any sh reads.
func quote(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }

func (g generator) path() string {
	p := "."
	for range 1 + g.IntN(3) {
		p += "/" + pick(g, "a", "a", "a", "b", "b", "b", "c.txt", "with space", "new\nline", "bad\xff", `q"\`, "é",
			"-n", "tab\t", "end ")
	}
	return p
}

// content returns a command that prints text of several kinds, or bytes.
func (g generator) content() string {
	var b strings.Builder
	for range pick(g, 0, 1, 3, 12, 60) {
		b.WriteString(
			pick(g, fmt.Sprint("line ", g.IntN(40)), "", "same", "-- a/x", "++ b/x", `\\ No newline`, "@@ -1 +1 @@",
				`\033[2J\377`, "trailing "),
		)
		b.WriteString(pick(g, `\n`, `\n`, `\n`, `\r\n`))
	}
	b.WriteString(pick(g, "", "", "", "no end", `\000\001`))
	return "printf -- " + quote(b.String())
}

func (g generator) step() string {
	p := g.path()
	at, parent := quote(p), "mkdir -p "+quote(path.Dir(p)+"/.")+"; "
	// No target leads back to a link: git apply cannot replace such a loop, even with git's own patch.
	target := quote(pick(g, ".", "target", "./far/away", "two\nlines"))
	return pick(
		g,
		parent+g.content()+" > "+at,
		parent+g.content()+" > "+at,
		parent+"rm -rf "+at+"; "+g.content()+" > "+at,
		`some f; `+g.content()+` >> "$it"`,
		fmt.Sprintf(`some f; sed -i '%dd; %ds/^/edited /' "$it"`, 1+g.IntN(9), 1+g.IntN(50)),
		`some f; touch -r "$it" /tmp/t; printf X | dd of="$it" conv=notrunc; touch -r /tmp/t "$it"`,
		`some f; touch "$it"`,
		`some f; test -f "$it" && chmod `+pick(g, "755", "644", "600", "444", "700")+` "$it"`,
		`some d; chmod `+pick(g, "755", "700", "555")+` "$it"`,
		`some f,l; rm -f "$it"`,
		`some d; rm -rf "$it"; `+pick(g, `mkdir "$it"`, `echo file > "$it"`, `ln -s nowhere "$it"`, `:`),
		`some f,l; rm -f "$it"; `+pick(g, `mkdir "$it" && echo in > "$it/a"`, `ln -s target "$it"`,
			`echo file > "$it"`),
		`some f,d,l; `+parent+`mv -T "$it" `+at,
		`some f; ln "$it" `+at,
		parent+"ln -sfnT "+target+" "+at,
		"mkdir -p "+at,
	)
}

func (g generator) script(steps int) string {
	// some TYPE sets $it to the path of that type that $n chooses.
	lines := []string{`set +e; exec 2>/dev/null
		some() { it=$(find . -mindepth 1 -name .git -prune -o -type $1 -print0 | LC_ALL=C sort -z |
			sed -zn "1h; $n{h;}; \${g;p}" | tr -d '\0'); it=${it:-./other-$1}; }`}
	for range steps {
		lines = append(lines, fmt.Sprintf("n=%d; %s", 1+g.IntN(12), g.step()))
	}
	return strings.Join(append(lines, "true"), "\n")
}

// ASB_TEST_SEEDS sets how many seeds are tried. Each has several runs, so copies are reused.
func TestRandomChangesRoundTrip(t *testing.T) {
	seeds, _ := strconv.ParseUint(os.Getenv("ASB_TEST_SEEDS"), 10, 32)
	for seed := range max(seeds, 6) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			g := generator{rand.New(rand.NewPCG(seed, 4))}
			w := []func(testing.TB, string) world{plain, repo}[seed%2](t, "(\n"+g.script(40)+"\n)")
			changed := 0
			for range 3 {
				if g.IntN(2) == 0 {
					w.run(g.script(8)).OK() // never applied, so the next run must not see it
				}
				w.roundTrip(g.script(20))
				c := w.record("latest").Changes
				changed += len(c.Created) + len(c.Modified) + len(c.Deleted)
				w.sh(g.script(5))
			}
			if changed == 0 {
				t.Fatal("the scripts changed nothing")
			}
		})
	}
}

// The property test cannot see this: asb opens such a directory in the copy, which is its reference.
func TestDirectoryThatCannotBeSearchedKeepsItsMode(t *testing.T) {
	w := plain(t, "true")
	w.run("mkdir closed && echo in >closed/file && chmod 600 closed").OK()
	w.apply().OK()
	w.Host("ls -ld closed | cut -c1-10; chmod 700 closed; cat closed/file").Prints("drw-------\nin")
}
