package agents

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"asb/test/harness"
)

// A scene is one call of the agent's shell tool, and what the model must then be told.
type scene struct {
	command    string
	has, lacks []string
}

// A storyteller is a model that has the agent play one scene after another.
type storyteller struct {
	t      *testing.T
	scenes []scene
	played atomic.Int32
}

func (s *storyteller) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	data, _ := io.ReadAll(r.Body)
	body := string(data)
	if r.Method != http.MethodPost || !strings.HasSuffix(r.URL.Path, "/v1/messages") {
		http.NotFound(w, r)
		return
	}
	for i, scene := range s.scenes {
		// The shell does the sums, so the marks are in the tool's result and not in its call.
		_, result, begun := strings.Cut(body, fmt.Sprintf("begin-%d", i))
		if !begun {
			input := fmt.Sprintf(`{"command":%q}`,
				fmt.Sprintf("echo begin-$((%d)); { %s; } 2>&1; echo end-$((%[1]d))", i, scene.command))
			events := onAnthropic("Bash", input).toolCall
			for j := range events {
				events[j] = strings.NewReplacer("toolu_1", fmt.Sprint("toolu_", i), "msg_", fmt.Sprint("msg_", i)).
					Replace(events[j])
			}
			stream(w, events)
			return
		}
		result, _, _ = strings.Cut(result, fmt.Sprintf("end-%d", i))
		s.check(scene, result)
	}
	s.played.Add(1)
	stream(w, claude().reply)
}

func (s *storyteller) check(scene scene, result string) {
	for _, text := range scene.has {
		if !strings.Contains(result, text) {
			s.t.Errorf("%s: want %q in %s", scene.command, text, result)
		}
	}
	for _, text := range scene.lacks {
		if strings.Contains(result, text) {
			s.t.Errorf("%s: want no %q in %s", scene.command, text, result)
		}
	}
}

// One Claude Code, on one terminal, is refused two things, asks why, and requests both.
func TestAnAgentAsksForMore(t *testing.T) {
	for name, answers := range map[string][2]string{"host": {"y", "n"}, "path": {"n", "y"}} {
		t.Run("yes to the "+name, func(t *testing.T) {
			w, a := harness.New(t), claude()
			content := map[string]string{"y": "the site answers", "n": "the library is here"} // by the first answer
			w.Write("~/lib/file", content["n"])
			site := httptest.NewServer(
				http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, content["y"]) }),
			)
			defer site.Close()
			try := "curl -fsS " + strings.Replace(site.URL, "127.0.0.1", "site.test", 1) + "; cat ~/lib/file"
			told := map[string][]string{"y": {"granted"}, "n": {"the user declined"}}
			teller := &storyteller{t: t, scenes: []scene{
				{command: try, has: []string{"curl: (7)", "No such file"}, lacks: []string{content["y"], content["n"]}},
				{
					command: "asb why site.test; asb why ~/lib",
					has:     []string{"asb allow site.test", "asb grant --ro " + w.Path("~/lib")},
				},
				{command: "asb allow site.test", has: told[answers[0]]},
				{command: "asb grant --ro ~/lib", has: told[answers[1]]},
				{command: try, has: []string{content[answers[0]]}, lacks: []string{content[answers[1]]}},
			}}
			model := httptest.NewServer(teller)
			defer model.Close()
			w.Env = append(w.Env, "PATH="+installed+"/bin:"+os.Getenv("PATH"), a.keyVariable+"="+a.keyPrefix+needle())
			a.point(w, model.URL)
			flags := []string{
				"exec",
				"--timeout",
				"2m",
				"--add-host",
				"site.test:127.0.0.1",
				"--host-port",
				strings.TrimPrefix(model.URL, "http://127.0.0.1:"),
			}
			term := w.Terminal(w.Command(harness.Binary(), append(flags, a.command...)...))
			for i, what := range []string{"connect to site.test", "read " + w.Path("~/lib")} {
				term.Expect(what)
				term.Expect("[y]es or [n]o? ")
				term.Type(answers[i] + "\r")
			}
			term.Expect(lastWords)
			if status := term.Wait(); status != 0 || teller.played.Load() == 0 {
				t.Errorf("exit %d before the story's end:\n%s", status, term.Screen())
			}
		})
	}
}
