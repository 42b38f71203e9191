package uploads

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"

	"asb/test/network/fixture"
)

// mockGitHub serves me/app with git, LFS by way of a storage host, and as much of the API as gh needs.
// The project is a clone of it.
func (n *internet) mockGitHub() {
	git := fixture.Git(n.World)
	n.Host(`git clone -q --no-hardlinks ../../repo.git . &&
		git remote set-url origin https://github.com/me/app.git`).OK()
	n.HandleFunc("github.com/{owner}/{repo}/", func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		path := strings.TrimPrefix(r.URL.Path, "/"+r.PathValue("owner")+"/"+r.PathValue("repo"))
		switch {
		case password == "":
			w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
			w.WriteHeader(http.StatusUnauthorized)
		case strings.HasSuffix(path, "/objects/batch"):
			answerBatch(w, r)
		case strings.HasSuffix(path, "/locks/verify"):
			answerNothing(w, r)
		default:
			r.URL.Path = "/repo.git" + path
			git.ServeHTTP(w, r)
		}
	})
	var objects sync.Map
	n.HandleFunc("github-cloud.s3.amazonaws.com/", func(w http.ResponseWriter, r *http.Request) {
		if stored, found := objects.Load(r.URL.Path); found && r.Method == http.MethodGet {
			_, _ = w.Write(stored.([]byte))
		} else if body, _ := io.ReadAll(r.Body); r.Method == http.MethodPut {
			objects.Store(r.URL.Path, body)
		}
	})
	n.HandleFunc("lfs.github.com/{owner}/{repo}/objects/batch", answerBatch)
	n.HandleFunc("POST api.github.com/graphql", n.graphQL)
	n.HandleFunc("api.github.com/", answerNothing)
	n.HandleFunc("lfs.github.com/", answerNothing)
}

func answerNothing(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprint(w, "{}")
}

// An object is JSON, whose members may be functions of a field's arguments.
type object = map[string]any

func answerBatch(w http.ResponseWriter, r *http.Request) {
	var batch struct {
		Operation string
		Objects   []object
	}
	_ = json.NewDecoder(r.Body).Decode(&batch)
	for _, o := range batch.Objects {
		signed := object{
			"href":   fmt.Sprintf("https://github-cloud.s3.amazonaws.com/alambic/%s?actor_id=1", o["oid"]),
			"header": object{"Authorization": "AWS4-HMAC-SHA256 for-one-object"},
		}
		actions := object{batch.Operation: signed}
		if batch.Operation == "upload" {
			actions["verify"] = object{
				"href":   fmt.Sprintf("https://lfs.github.com/me/app/objects/%s/verify", o["oid"]),
				"header": object{"Authorization": "RemoteAuth for-one-object"},
			}
		}
		o["actions"], o["authenticated"] = actions, true
	}
	w.Header().Set("Content-Type", "application/vnd.git-lfs+json")
	_ = json.NewEncoder(w).Encode(object{"objects": batch.Objects})
}

func item(kind, repo string) object {
	path := map[string]string{"Issue": "issues", "PullRequest": "pull"}[kind]
	return object{
		"__typename": kind, "id": kind + " of " + repo, "number": 1, "state": "OPEN", "title": "A title",
		"url": "https://github.com/" + repo + "/" + path + "/1", "headRefName": "topic", "baseRefName": "main",
		"mergeStateStatus": "CLEAN", "body": "Issue of them/other",
	}
}

func repository(owner, name string) object {
	repo := owner + "/" + name
	return object{
		"id": "Repository " + repo, "name": name, "owner": object{"login": owner}, "hasIssuesEnabled": true,
		"viewerPermission": "ADMIN", "defaultBranchRef": object{"name": "main"},
		"issue": item("Issue", repo), "issueOrPullRequest": item("Issue", repo),
		"pullRequest": item("PullRequest", repo), "pullRequests": object{"nodes": []object{}},
		"forkedFrom": func(object) any { return repository("them", "other") },
	}
}

func (n *internet) graphQL(w http.ResponseWriter, r *http.Request) {
	var call struct {
		Query     string
		Variables object
	}
	_ = json.NewDecoder(r.Body).Decode(&call)
	document, err := parser.ParseQuery(&ast.Source{Input: call.Query})
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	op := document.Operations[0]
	root := object{
		"viewer":     object{"login": "me", "id": "User me"},
		"repository": func(args object) any { return repository(args["owner"].(string), args["name"].(string)) },
	}
	for _, s := range op.SelectionSet {
		if f, ok := s.(*ast.Field); ok && op.Operation == ast.Mutation {
			n.note(f.Name)
			root[f.Name] = object{
				"issue": item("Issue", "me/app"), "pullRequest": item("PullRequest", "me/app"),
				"commentEdge": object{"node": object{"url": "https://github.com/me/app/issues/1#issuecomment-1"}},
			}
		}
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(object{"data": execution{document, call.Variables}.run(op.SelectionSet, root)})
}

// An execution answers a selection from objects, with null for what they lack.
type execution struct {
	document  *ast.QueryDocument
	variables object
}

func (e execution) run(set ast.SelectionSet, value any) any {
	o, isObject := value.(object)
	if !isObject || len(set) == 0 {
		return value
	}
	result := object{}
	e.fill(result, set, o)
	return result
}

func (e execution) fill(result object, set ast.SelectionSet, o object) {
	for _, selection := range set {
		switch s := selection.(type) {
		case *ast.InlineFragment:
			if s.TypeCondition == o["__typename"] {
				e.fill(result, s.SelectionSet, o)
			}
		case *ast.FragmentSpread:
			e.fill(result, e.document.Fragments.ForName(s.Name).SelectionSet, o)
		case *ast.Field:
			value := o[s.Name]
			if resolve, ok := value.(func(object) any); ok {
				args := object{}
				for _, a := range s.Arguments {
					args[a.Name], _ = a.Value.Value(e.variables)
				}
				value = resolve(args)
			}
			result[s.Alias] = e.run(s.SelectionSet, value)
		}
	}
}
