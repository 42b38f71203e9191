package manual

import (
	"bytes"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"asb/test/harness"
)

// A step is one command of a transcript, and what is printed under it.
type step struct{ command, output string }

// A reader sits at a shell, and types what a page shows.
type reader struct {
	*harness.World
	term *harness.Terminal
}

const prompt = "<prompt>"

func newReader(t *testing.T) reader {
	w := account(t)
	w.Env = append(w.Env, "PS1="+prompt)
	r := reader{w, w.Terminal(w.Command("bash", "--norc", "--noediting", "+o", "history"))}
	t.Cleanup(func() { w.Asb("stop") })
	r.term.Expect(prompt)
	return r
}

// follow types each console block of a page, and saves each YAML block that begins with a file's
// name.
func (r reader) follow(page string) {
	for _, block := range regexp.MustCompile("(?s)```(\\w+)\n(.*?)```").
		FindAllStringSubmatch(r.Read(checkout+"/"+page), -1) {
		first, _, _ := strings.Cut(block[2], "\n")
		if block[1] == "yaml" && strings.HasPrefix(first, "# ") {
			r.Write(first[2:], block[2])
		}
		if block[1] != "console" {
			continue
		}
		for _, s := range steps(block[2]) {
			got := r.enter(s)
			if !matches(s.output, got) {
				r.T.Errorf("%s: $ %s\n--- the page has\n%s--- the terminal has\n%s", page, s.command, s.output, got)
			}
		}
	}
}

func steps(block string) (all []step) {
	for _, text := range strings.Split("\n"+block, "\n$ ")[1:] {
		command, output, _ := strings.Cut(text, "\n")
		all = append(all, step{command, tidy(output)})
	}
	return all
}

// enter types a command, gives the answers that the page shows, and returns what appeared.
func (r reader) enter(s step) string {
	start := len(r.term.Screen())
	r.term.Type(s.command + "\n")
	for _, answer := range regexp.MustCompile(`(?m)\[y/N\] (\w)$`).FindAllStringSubmatch(s.output, -1) {
		r.term.Expect("[y/N] ")
		r.term.Type(answer[1] + "\n")
	}
	r.term.Expect(prompt)
	screen := strings.TrimSuffix(r.term.Screen()[start:], prompt)
	screen = regexp.MustCompile(`\r|\x1b\[[0-9;?]*[a-zA-Z]|\x1b[=>]`).ReplaceAllString(screen, "")
	_, output, _ := strings.Cut(screen, "\n") // the echo of the command
	return tidy(strings.ReplaceAll(output, r.Home, "/home/you"))
}

// tidy drops empty lines, and spaces at the end of a line.
func tidy(output string) (kept string) {
	for line := range strings.Lines(output) {
		if strings.TrimSpace(line) != "" {
			kept += strings.TrimRight(line, " \n") + "\n"
		}
	}
	return kept
}

// matches reports whether got is what a transcript shows. Times and durations may differ, and a
// line "…" stands for any lines that are not asb's.
func matches(want, got string) bool {
	clock := regexp.MustCompile(`\d{4}-\d\d-\d\d \d\d:\d\d:\d\d|\b(\d+m)?[\d.]+m?s\b`)
	var pattern strings.Builder
	for line := range strings.Lines(clock.ReplaceAllString(want, "TIME")) {
		if line == "…\n" {
			pattern.WriteString(`(?:[^\x00\n]*\n)*`)
		} else {
			pattern.WriteString(regexp.QuoteMeta(line))
		}
	}
	mark := strings.NewReplacer("asb: ", "\x00")
	return regexp.MustCompile(`\A` + mark.Replace(pattern.String()) + `\z`).
		MatchString(mark.Replace(clock.ReplaceAllString(got, "TIME")))
}

func TestATranscriptThatDriftsIsNoticed(t *testing.T) {
	const want = "…\nasb: run_001 ok in 61ms\n"
	for got, same := range map[string]bool{
		"asb: run_001 ok in 1.2s\n":                  true,
		"npm's line\nasb: run_001 ok in 3ms\n":       true,
		"asb: run_002 ok in 61ms\n":                  false,
		"asb: warning: new\nasb: run_001 ok in 1s\n": false,
		"asb: run_001 ok in 61ms\nmore\n":            false,
		"":                                           false,
	} {
		if matches(want, got) != same {
			t.Errorf("%q: want a match: %v", got, same)
		}
	}
}

// pages returns the manual's, by their paths in the checkout.
func pages(t *testing.T) []string {
	names, err := fs.Glob(os.DirFS(checkout), "docs/*.md")
	if err != nil || len(names) == 0 {
		t.Fatalf("no pages: %v", err)
	}
	return append(names, "README.md")
}

// Each page is read in an account of its own. test/shims follows the README's section on shims, and
// test/install its installation.
func TestEveryTranscriptIsWhatAReaderSees(t *testing.T) {
	var followed []string
	for _, page := range pages(t) {
		if text, _ := os.ReadFile(checkout + "/" + page); bytes.Contains(text, []byte("```console")) {
			t.Run(page, func(t *testing.T) {
				r := newReader(t)
				if page != "README.md" && page != "docs/guide.md" { // only those two begin with a new project
					r.Asb("npm", "install").OK()
				}
				r.follow(page)
			})
			followed = append(followed, page)
		}
	}
	if !slices.Contains(followed, "docs/guide.md") {
		t.Error("the guide has no transcript")
	}
}

func TestNoTranscriptEscapesTheReader(t *testing.T) {
	w, printed := harness.New(t), regexp.MustCompile(`(?m)^(\$ |asb: ).*`)
	for _, page := range pages(t) {
		rest := regexp.MustCompile("(?s)```console\n.*?```").ReplaceAllString(w.Read(checkout+"/"+page), "")
		if line := printed.FindString(rest); line != "" {
			t.Errorf("%s has a transcript outside a console block: %s", page, line)
		}
	}
}
