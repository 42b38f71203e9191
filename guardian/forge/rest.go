package forge

import (
	"bytes"
	"encoding/json"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"asb/guardian/internal/web"
	"asb/internal/rule"
)

const githubAPI = "api.github.com"

// An api is one forge's REST interface.
type api struct {
	name    string
	routine string // its routine calls under a repository's path, with N for a number or a hash
}

func github() api {
	return api{"GitHub", `
		POST issues; PATCH issues/N; POST issues/N/comments; PATCH issues/comments/N;
		POST issues/N/labels; POST issues/N/assignees; POST issues/N/reactions; POST issues/comments/N/reactions;
		POST pulls; PATCH pulls/N; POST pulls/N/requested_reviewers; POST pulls/N/reviews;
		POST pulls/N/comments; POST pulls/N/comments/N/replies; PATCH pulls/comments/N; POST commits/N/comments`}
}

func gitea() api {
	return api{"Gitea", `
		POST issues; PATCH issues/N; POST issues/N/comments; PATCH issues/comments/N;
		POST issues/N/labels; POST issues/N/reactions; POST issues/comments/N/reactions;
		POST pulls; PATCH pulls/N; POST pulls/N/requested_reviewers; POST pulls/N/reviews`}
}

func gitlab() api {
	return api{"GitLab", `
		POST issues; PUT issues/N; POST issues/N/notes; PUT issues/N/notes/N;
		POST issues/N/discussions; POST issues/N/discussions/N/notes;
		POST merge_requests; PUT merge_requests/N; POST merge_requests/N/notes; PUT merge_requests/N/notes/N;
		POST merge_requests/N/discussions; PUT merge_requests/N/discussions/N;
		POST merge_requests/N/discussions/N/notes`}
}

// A target is what the path of an API call names.
type target struct {
	api  api
	repo rule.Repo // empty if the path names it by an id that no answer has explained
	rest string    // the path under the repository, with N for each number or hash
}

func (f *Reader) target(r *http.Request, host string) (t target, ok bool) {
	parts := strings.Split(strings.TrimPrefix(r.URL.EscapedPath(), "/"), "/")
	startsWith := func(more int, words ...string) bool {
		return len(parts) >= len(words)+more && slices.Equal(parts[:len(words)], words)
	}
	switch {
	case host == githubAPI && startsWith(2, "repos"):
		t, parts = target{api: github(), repo: rule.NewRepo(host, parts[1]+"/"+parts[2])}, parts[3:]
	case host != githubAPI && startsWith(2, "api", "v1", "repos"):
		t, parts = target{api: gitea(), repo: rule.NewRepo(host, parts[3]+"/"+parts[4])}, parts[5:]
	case host != githubAPI && startsWith(1, "api", "v4", "projects"):
		t, parts = target{api: gitlab(), repo: f.project(host, parts[3])}, parts[4:]
	default:
		return t, false
	}
	for i, part := range parts {
		if part == "N" {
			return t, false
		}
		if isNumber(part) || isObjectName(part) {
			parts[i] = "N"
		}
	}
	t.rest = strings.Join(parts, "/")
	return t, true
}

func isNumber(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }

// project reads GitLab's name for a repository, which is its number or its escaped path.
func (f *Reader) project(host, id string) rule.Repo {
	if isNumber(id) {
		return f.repoOf(host, id)
	}
	path, _ := url.PathUnescape(id)
	return rule.NewRepo(host, path)
}

func (f *Reader) repoOf(host, id string) rule.Repo {
	repo, _ := f.ids.get(host + " " + id)
	return repo
}

func (f *Reader) learnID(host, id string, repo rule.Repo) {
	const longest = 256
	if id != "" && len(id) <= longest && repo != "" {
		f.ids.put(host+" "+id, repo)
	}
}

// call reads a request to a REST API.
func (f *Reader) call(r *http.Request, host string) Action {
	t, ok := f.target(r, host)
	if !ok || !t.isRoutine(r.Method) {
		return Action{}
	}
	fields, ok := fieldsOf(r)
	if !ok {
		return Action{}
	}
	repos := []rule.Repo{t.repo}
	for _, field := range fields {
		switch {
		case field.name == "event" && approves(field.value):
			return Action{What: "an approval"}
		case field.name == "target_project_id" && field.value != "0":
			repos = append(repos, f.repoOf(host, field.value))
		case t.api.name == "GitLab" && hasQuickAction(field.value):
			return Action{What: "a text with a quick action"}
		}
	}
	a := routine("", repos...)
	a.Learn = f.learnsFrom(t, host)
	return a
}

func (t target) isRoutine(method string) bool {
	for call := range strings.SplitSeq(t.api.routine, ";") {
		if strings.TrimSpace(call) == method+" "+t.rest {
			return true
		}
	}
	return false
}

// approves holds for the event of a review that can set off a merge.
func approves(event string) bool { return strings.Contains(strings.ToUpper(event), "APPROVE") }

// hasQuickAction reports whether a line begins as /merge or /move does, which GitLab obeys in any text.
func hasQuickAction(text string) bool {
	for line := range strings.Lines(strings.ReplaceAll(text, "\r", "")) {
		word, isCommand := strings.CutPrefix(strings.TrimSpace(line), "/")
		after := strings.TrimLeft(strings.ToLower(word), "abcdefghijklmnopqrstuvwxyz_")
		isPath := strings.HasPrefix(after, "/") || strings.HasPrefix(after, ".")
		if isCommand && len(after) < len(word) && !isPath {
			return true
		}
	}
	return false
}

type field struct{ name, value string }

// fieldsOf returns the values in the query and the body, under every reading that a server could
// choose, and with their names in lower case. It fails on a body that is neither JSON nor a form.
func fieldsOf(r *http.Request) (fields []field, ok bool) {
	body, whole := web.Peek(r, maxDocument)
	kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	isForm := kind == "" || kind == "application/x-www-form-urlencoded"
	isJSON := json.Valid(body)
	switch {
	case !whole, len(r.Header.Values("Content-Type")) > 1, strings.HasPrefix(kind, "multipart/"):
		return nil, false
	case !isForm && !isJSON && len(body) > 0:
		return nil, false
	}
	forms := []string{r.URL.RawQuery}
	if isForm {
		forms = append(forms, string(body))
	}
	for _, form := range forms {
		for pair := range strings.SplitSeq(strings.ReplaceAll(form, ";", "&"), "&") {
			name, value, _ := strings.Cut(pair, "=")
			name, nameErr := url.QueryUnescape(name)
			value, valueErr := url.QueryUnescape(value)
			if (nameErr != nil || valueErr != nil) && !isJSON {
				return nil, false
			}
			fields = append(fields, field{strings.ToLower(strings.Trim(name, " []")), value})
		}
	}
	if isJSON {
		return append(fields, jsonFields(body)...), true
	}
	return fields, !bytes.Contains(body, []byte("{")) // a lenient server might yet find JSON in it
}

// jsonFields pairs each string and number with the string before it, which covers every member at
// every depth, also one whose name comes twice.
func jsonFields(body []byte) (fields []field) {
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	for before := ""; ; {
		token, err := decoder.Token()
		if err != nil {
			return fields
		}
		switch value := token.(type) {
		case string:
			fields, before = append(fields, field{before, value}), strings.ToLower(value)
		case json.Number:
			fields, before = append(fields, field{before, value.String()}), ""
		case nil, bool:
			before = ""
		}
	}
}

func (f *Reader) learnsFromGet(r *http.Request, host string) func([]byte) {
	t, ok := f.target(r, host)
	if !ok || r.Method != http.MethodGet || !slices.Contains([]string{"", "issues/N", "pulls/N"}, t.rest) {
		return nil
	}
	return f.learnsFrom(t, host)
}

// learnsFrom returns what takes the id from an answer that is one object of the target's repository.
func (f *Reader) learnsFrom(t target, host string) func([]byte) {
	isProject := t.api.name == "GitLab" && t.rest == ""
	if t.api.name != "GitHub" && !isProject {
		return nil
	}
	return func(answer []byte) {
		var object struct {
			Node    string `json:"node_id"`
			Number  int64  `json:"id"`
			Project string `json:"path_with_namespace"`
		}
		switch err := json.Unmarshal(answer, &object); {
		case err != nil:
		case isProject:
			f.learnID(host, strconv.FormatInt(object.Number, 10), rule.NewRepo(host, object.Project))
		default:
			f.learnID(host, object.Node, t.repo)
		}
	}
}
