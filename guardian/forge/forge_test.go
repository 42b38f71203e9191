package forge

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"asb/internal/rule"
)

const (
	app      = rule.Repo("github.com/me/app")
	pushURL  = "https://github.com/me/app.git/git-receive-pack"
	pushType = "application/x-git-receive-pack-request"
	graphURL = "https://api.github.com/graphql"
)

func request(method, url, kind, body string) *http.Request {
	r := httptest.NewRequest(method, url, strings.NewReader(body))
	r.Header.Set("Content-Type", kind)
	return r
}

func (f *Reader) post(url, kind, body string) Action {
	r := request(http.MethodPost, url, kind, body)
	return f.Read(r, r.Host)
}

func (f *Reader) query(document string, variables map[string]any) Action {
	body, _ := json.Marshal(map[string]any{"query": document, "variables": variables})
	return f.post(graphURL, "application/json", string(body))
}

func packets(lines ...string) (data string) {
	for _, line := range lines {
		data += fmt.Sprintf("%04x%s", len(line)+4, line)
	}
	return data + flush
}

func update(ref string) string {
	return strings.Repeat("0", 40) + " " + strings.Repeat("a", 40) + " " + ref
}

func TestAPushIsReadByItsRefs(t *testing.T) {
	branch, deletion := update("refs/heads/a"), strings.Repeat("a", 40)+" "+strings.Repeat("0", 40)+" refs/heads/b"
	for body, want := range map[string]string{
		packets(branch+"\x00 report-status") + "PACK":                           "a",
		packets("shallow "+strings.Repeat("b", 40), branch+"\n") + "PACK":       "a",
		packets(branch, update("refs/heads/b/c")):                               "a b/c",
		packets(branch) + packets("ci.skip", "merge_request.title=x") + "PACK":  "a",
		packets(branch) + packets("merge_request.merge_when_pipeline_succeeds"): "",
		packets(branch) + "00":                                               "",
		packets(branch, update("refs/tags/v1")):                              "",
		packets(branch, deletion):                                            "",
		packets(update("refs/heads/a b")):                                    "",
		packets("push-cert\x00", branch, "push-cert-end\n"):                  "",
		strings.TrimSuffix(packets(branch), flush):                           "",
		"0001" + packets(branch):                                             "",
		flush + packets(branch):                                              "",
		packets(slices.Repeat([]string{branch}, maxCommands/len(branch))...): "",
	} {
		a := new(Reader).post(pushURL, pushType, body)
		if got := strings.Join(a.Branches, " "); got != want || (a.Effect == Routine) != (want != "") {
			t.Errorf("%.200q: %+v", body, a)
		}
	}
	if a := new(Reader).post(pushURL, "application/json", packets(branch)); a.Effect != Write {
		t.Errorf("under another type: %+v", a)
	}
}

func TestDefaultBranch(t *testing.T) {
	service, head := packets("# service=git-upload-pack\n"), strings.Repeat("a", 40)+" HEAD\x00thin-pack "
	for answer, want := range map[string]string{
		service + packets(head+"symref=HEAD:refs/heads/a/b agent=x\n"):                              "a/b",
		service + strings.TrimSuffix(packets(head+"symref=HEAD:refs/heads/a\n"), flush) + "0fffcut": "a",
		service + packets(head+"\n", "x\x00symref=HEAD:refs/heads/a"):                               "",
		service + flush: "", "<html>": "",
	} {
		if got := DefaultBranch([]byte(answer)); got != want {
			t.Errorf("%q gave %q", answer, got)
		}
	}
}

func TestRESTCalls(t *testing.T) {
	const hub, tea = "https://api.github.com/repos/", "https://codeberg.org/api/v1/repos/me/app/"
	for call, want := range map[string]rule.Repo{
		"POST " + hub + "Me/App/issues {}":                                          app,
		"PATCH " + hub + "me/app/issues/comments/12 {}":                             app,
		"POST " + hub + `me/app/pulls/1/reviews {"event": "COMMENT"}`:               app,
		"POST " + hub + `me/app/issues {"title": "approve", "body": "100% /merge"}`: app,
		"POST " + tea + "pulls title=a":                                             "codeberg.org/me/app",
		"POST " + hub + `me/app/pulls/1/reviews {"event": "APPROVE", "event": ""}`:  "",
		"POST " + hub + `me/app/pulls/1/reviews {"\u0045vent": "approve"}`:          "",
		"POST " + hub + `me/app/pulls/1/reviews {"event": "APPROVE"} x`:             "",
		"POST " + hub + "me/app/pulls/1/reviews?event=APPROVE {}":                   "",
		"POST " + hub + "me/app/issues?_method=DELETE {}":                           "",
		"POST " + hub + "me/app/issues/N/comments {}":                               "",
		"POST " + hub + "me/app/issues/../../other/issues {}":                       "",
		"POST " + hub + "me/%2e%2e/issues {}":                                       "",
		"POST " + hub + "me/app/issues/ {}":                                         "",
		"DELETE " + hub + "me/app/issues/comments/12 {}":                            "",
		"PUT " + hub + "me/app/pulls/1/merge {}":                                    "",
		"POST https://codeberg.org/repos/me/app/issues {}":                          "",
		"POST " + tea + "issues " + strings.Repeat("a", maxDocument):                "",
	} {
		words := strings.SplitN(call, " ", 3)
		r := request(words[0], words[1], "", words[2])
		a := new(Reader).Read(r, r.Host)
		if sent, _ := io.ReadAll(r.Body); string(sent) != words[2] {
			t.Errorf("%.200s: the body changed", call)
		}
		if (want == "" && a.Effect != Write) || (want != "" && !slices.Equal(a.Repos, []rule.Repo{want})) {
			t.Errorf("%.200s: %+v", call, a)
		}
	}
}

func TestGraphQLDocuments(t *testing.T) {
	f := new(Reader)
	f.learnID(githubAPI, "mine", app)
	const comment = `addComment(input: {subjectId: "mine"}) { x }`
	for document, want := range map[string]Effect{
		`{ viewer { login } }`:                                                              Read,
		`query A { a(b: "mutation { c }") } # mutation`:                                     Read,
		`query A { a } query B { b }`:                                                       Read,
		`mutation { ` + comment + ` }`:                                                      Routine,
		`mutation { ...F } fragment F on Mutation { a: ` + comment + ` }`:                   Routine,
		`mutation($i: I = {subjectId: "mine"}) { addComment(input: $i) { x } }`:             Routine,
		`mutation($given: I = {subjectId: "mine"}) { addComment(input: $given) }`:           Write,
		`mutation { addComment(input: {subjectId: "mine", subjectId: "theirs"}) }`:          Write,
		`mutation { addComment(input: {subjectId: ["mine"]}) }`:                             Write,
		`mutation { addComment: mergePullRequest(input: {subjectId: "mine"}) }`:             Write,
		`mutation { ` + comment + ` ... on Mutation { createRepository { x } } }`:           Write,
		`mutation { addPullRequestReview(input: {pullRequestId: "mine", event: APPROVE}) }`: Write,
		`mutation { ...F } fragment F on Mutation { ...F ...F ` + comment + ` }`:            Write,
		`query A { a } mutation B { b }`:                                                    Write,
		`subscription { a }`:                                                                Write,
		"{ a } #\rmutation { b }":                                                           Write,
		`{ a(b: """\""") } mutation { c } #""") }`:                                          Write,
		`{ a `: Write, ``: Write,
		"{" + strings.Repeat(" a", maxTokens) + "}": Write,
	} {
		if a := f.query(document, map[string]any{"given": map[string]any{"subjectId": "theirs"}}); a.Effect != want {
			t.Errorf("%.200s: %+v", document, a)
		}
	}
	if a := f.post(graphURL+"?query=mutation", "", `{"query": "{ a }"}`); a.Effect != Write {
		t.Errorf("with a query string: %+v", a)
	}
}

func TestTheServerGetsTheDocumentThatWasRead(t *testing.T) {
	r := request(http.MethodPost, graphURL, "", `{"query": "mutation { a }", "Query": "{ b }", "id": "stored"} {}`)
	a := new(Reader).Read(r, r.Host)
	if sent, _ := io.ReadAll(r.Body); a.Effect != Read || string(sent) != `{"query":"{ b }"}` {
		t.Errorf("%+v, and the server gets %s", a, sent)
	}
}

func TestIdsAreLearntOnlyWithinTheRepository(t *testing.T) {
	const in = `a: repository(owner: "me", name: "app") `
	for _, c := range []struct {
		selection, data string
		want            rule.Repo
	}{
		{in + `{ id }`, `{"id": "X"}`, app},
		{in + `{ ...F } } fragment F on Repository { b: id`, `{"b": "X"}`, app},
		{in + `{ issues { nodes { ... on Issue { id } } } }`, `{"issues": {"nodes": [null, {"id": "X"}]}}`, app},
		{in + `{ id: description }`, `{"id": "X"}`, ""},
		{in + `{ issue: parent { id } }`, `{"issue": {"id": "X"}}`, ""},
		{in + `{ issue { ... on A { id } ... on B { id: body } } }`, `{"issue": {"id": "X"}}`, ""},
		{in + `@skip(if: true) { id } a: repository(owner: "them", name: "b") { id }`, `{"id": "X"}`, ""},
		{`a: user(owner: "me", name: "app") { id }`, `{"id": "X"}`, ""},
	} {
		f := new(Reader)
		f.query("{ "+c.selection+" }", nil).Learn([]byte(`{"data": {"a": ` + c.data + `}}`))
		if got := f.repoOf(githubAPI, "X"); got != c.want {
			t.Errorf("%s: %q", c.selection, got)
		}
	}
}

func TestWhatIsKnownIsBounded(t *testing.T) {
	var m recent[int]
	for i := range 5 * maxKnown {
		m.put(fmt.Sprint(i), i)
	}
	if _, kept := m.get(fmt.Sprint(4 * maxKnown)); !kept || len(m.new)+len(m.older) > 2*maxKnown {
		t.Errorf("%d entries; the latest are kept: %v", len(m.new)+len(m.older), kept)
	}
}

func FuzzPush(f *testing.F) {
	f.Add(packets(update("refs/heads/a")+"\x00 push-options", update("refs/heads/b")) + packets("ci.skip") + "PACK")
	f.Add(packets("# service\n") + packets("a HEAD\x00symref=HEAD:refs/heads/a"))
	f.Fuzz(func(t *testing.T, body string) {
		r := request(http.MethodPost, pushURL, pushType, body)
		a := new(Reader).Read(r, r.Host)
		if sent, _ := io.ReadAll(r.Body); string(sent) != body || a.Effect == Read {
			t.Errorf("%+v, and the server gets %q", a, sent)
		}
		for _, branch := range append(a.Branches, DefaultBranch([]byte(body))) {
			if branch != "" && !strings.Contains(body, "refs/heads/"+branch) {
				t.Errorf("it has no branch %q", branch)
			}
		}
	})
}

func FuzzGraphQL(f *testing.F) {
	f.Add(`query($o: String = "me") { repository(owner: $o, name: "app") { ...F } } fragment F on R { issue { id } }`,
		`{"data": {"repository": {"issue": [{"id": "X"}]}}}`)
	f.Add(`mutation { a: createIssue(input: {repositoryId: "mine"}) { issue { id } } }`, `{"data": {"a": null}}`)
	f.Fuzz(func(t *testing.T, document, answer string) {
		reader := new(Reader)
		reader.learnID(githubAPI, "mine", app)
		a := reader.query(document, nil)
		if a.Learn != nil {
			a.Learn([]byte(answer))
		}
		if a.Effect == Routine && (len(a.Repos) == 0 || slices.Contains(a.Repos, "")) {
			t.Errorf("routine work goes nowhere: %+v", a)
		}
	})
}

func FuzzREST(f *testing.F) {
	f.Add("me%2Fapp/merge_requests/1/notes", "body=a", `{"body": "b\n/c/d", "target_project_id": 0}`)
	f.Fuzz(func(t *testing.T, path, query, body string) {
		r, err := http.NewRequest(http.MethodPost, "https://gitlab.com/api/v4/projects/"+path, strings.NewReader(body))
		if err != nil || r.Body == nil {
			return
		}
		r.URL.RawQuery = query
		a := new(Reader).Read(r, "gitlab.com")
		var note struct{ Body string }
		merges := json.Unmarshal([]byte(body), &note) == nil && strings.HasPrefix(note.Body, "/merge ")
		isCall := a.Effect == Routine && a.What == "" && body != flush
		if isCall && (merges || strings.Contains(r.URL.EscapedPath()+"/", "/../")) {
			t.Errorf("%+v", a)
		}
	})
}

// A batch that passes as a download is one for any reader of JSON.
func FuzzLFS(f *testing.F) {
	f.Add(`{"operation": "upload", "Operation": "download", "objects": [{"oid": "a", "size": 1}]}`)
	f.Add(`{"objects": [{"actions": {"upload": {"href": "https://a.test/b?c", "header": {"d": "e"}}}}]}`)
	f.Fuzz(func(t *testing.T, body string) {
		new(Reader).learnTickets([]byte(body))
		r := request(http.MethodPost, "https://lfs.github.com/me/app"+batchPath, "", body)
		downloads := Downloads(r, false)
		if sent, _ := io.ReadAll(r.Body); downloads && !bytes.HasPrefix(sent, []byte(`{"operation":"download",`)) {
			t.Errorf("the server gets %s", sent)
		}
	})
}
