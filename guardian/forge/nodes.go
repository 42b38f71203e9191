package forge

import (
	"encoding/json"
	"slices"

	"github.com/vektah/gqlparser/v2/ast"

	"asb/internal/rule"
)

// staysInRepository holds for the fields of GitHub's schema that lead from a repository, or from a
// part of one, to another part of the same. Others, such as parent and owner, lead anywhere.
func staysInRepository(field string) bool {
	return slices.Contains([]string{
		"issue", "issues", "pullRequest", "pullRequests", "issueOrPullRequest",
		"comment", "comments", "commentEdge", "reviews", "pullRequestReview", "reviewThreads", "thread",
		"nodes", "edges", "node",
	}, field)
}

// learnNodes notes which repository each id in an answer belongs to. The sandbox chooses the names
// in an answer, so this goes by the fields that the query asked for under them.
func (f *Reader) learnNodes(op *operation, answer []byte) {
	var reply struct{ Data map[string]any }
	if json.Unmarshal(answer, &reply) != nil {
		return
	}
	for name, fields := range op.byAnswerName(op.SelectionSet) {
		if repos := f.reposAt(op, fields); len(repos) == 1 {
			f.learnUnder(op, fields, reply.Data[name], repos[0])
		}
	}
}

// reposAt returns the different repositories that fields at the top of an operation lead into.
func (f *Reader) reposAt(op *operation, fields []*ast.Field) (repos []rule.Repo) {
	for _, field := range fields {
		var repo rule.Repo
		switch {
		case op.Operation == ast.Mutation:
			if _, target, isRoutine := f.mutation(op, field, githubAPI); isRoutine {
				repo = target
			}
		case field.Name == "repository":
			owner, _ := op.argument(field, "owner").(string)
			name, _ := op.argument(field, "name").(string)
			repo = rule.NewRepo(githubAPI, owner+"/"+name)
		case field.Name == "node":
			id, _ := op.argument(field, "id").(string)
			repo = f.repoOf(githubAPI, id)
		}
		repos = append(repos, repo)
	}
	return slices.Compact(repos)
}

// learnUnder takes the ids in value, which is the answer to fields.
func (f *Reader) learnUnder(op *operation, fields []*ast.Field, value any, repo rule.Repo) {
	objects, isList := value.([]any)
	if !isList {
		objects = []any{value}
	}
	var selection ast.SelectionSet
	for _, field := range fields {
		selection = append(selection, field.SelectionSet...)
	}
	for name, asked := range op.byAnswerName(selection) {
		var values []any
		for _, object := range objects {
			members, _ := object.(map[string]any)
			switch member := members[name].(type) {
			case []any:
				values = append(values, member...)
			case map[string]any:
				values = append(values, member)
			case string:
				if asked[0].Name == "id" {
					f.learnID(githubAPI, member, repo)
				}
			}
		}
		if len(values) > 0 && staysInRepository(asked[0].Name) {
			f.learnUnder(op, asked, values, repo)
		}
	}
}

// byAnswerName groups fields by the name that they have in the answer. It leaves out a name that
// two different fields share, since the answer does not say whose value it holds.
func (op *operation) byAnswerName(set ast.SelectionSet) map[string][]*ast.Field {
	fields, _ := op.fields(set)
	groups := map[string][]*ast.Field{}
	for _, field := range fields {
		groups[field.Alias] = append(groups[field.Alias], field)
	}
	for name, group := range groups {
		if slices.ContainsFunc(group, func(f *ast.Field) bool { return f.Name != group[0].Name }) {
			delete(groups, name)
		}
	}
	return groups
}
