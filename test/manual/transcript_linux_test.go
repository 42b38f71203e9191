package manual

import (
	"regexp"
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
// name. It returns how many commands it typed.
func (r reader) follow(page string) (typed int) {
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
			typed++
			got := r.enter(s)
			if !matches(s.output, got) {
				r.T.Errorf("%s: $ %s\n--- the page has\n%s--- the terminal has\n%s", page, s.command, s.output, got)
			}
		}
	}
	return typed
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

func TestTheGuideIsWhatAReaderSees(t *testing.T) {
	if newReader(t).follow("docs/guide.md") == 0 {
		t.Error("the guide has no transcript")
	}
}

// test/shims follows the README's section on shims, and test/install its installation.
func TestTheReadmeIsWhatAReaderSees(t *testing.T) {
	if newReader(t).follow("README.md") == 0 {
		t.Error("the README has no transcript")
	}
}
