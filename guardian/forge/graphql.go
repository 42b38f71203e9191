package forge

import (
	"bytes"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"

	"asb/guardian/internal/web"
	"asb/internal/rule"
)

const unreadable = "a GraphQL document that asb cannot read"

// routineMutations returns GitHub's, each with the members of its input that say where it writes.
func routineMutations() map[string]string {
	const pull = "pullRequestId"
	return map[string]string{
		"createIssue": "repositoryId", "updateIssue": "id", "closeIssue": "issueId", "reopenIssue": "issueId",
		"addComment": "subjectId", "updateIssueComment": "id", "addReaction": "subjectId",
		"addLabelsToLabelable": "labelableId", "removeLabelsFromLabelable": "labelableId",
		"addAssigneesToAssignable": "assignableId", "replaceActorsForAssignable": "assignableId",
		"createPullRequest": "repositoryId", "updatePullRequest": pull, "closePullRequest": pull,
		"reopenPullRequest": pull, "markPullRequestReadyForReview": pull, "convertPullRequestToDraft": pull,
		"requestReviews": pull, "requestReviewsByLogin": pull, "addPullRequestReview": pull,
		"addPullRequestReviewThread":      pull + " pullRequestReviewId",
		"addPullRequestReviewThreadReply": "pullRequestReviewThreadId pullRequestReviewId",
		"resolveReviewThread":             "threadId", "unresolveReviewThread": "threadId",
	}
}

// An operation is the part of a document that a server would run, with the values of its variables.
type operation struct {
	*ast.OperationDefinition
	fragments ast.FragmentDefinitionList
	variables map[string]any // JSON
	steps     int            // that are left; fragments that spread each other could take for ever
}

// graphQL reads a document of queries anywhere, and mutations at GitHub.
func (f *Reader) graphQL(r *http.Request, host string) Action {
	op, onlyQueries := parseOperation(r)
	switch {
	case onlyQueries && (op == nil || host != githubAPI):
		return Action{Effect: Read}
	case onlyQueries:
		return Action{Effect: Read, Learn: func(answer []byte) { f.learnNodes(op, answer) }}
	case op == nil || op.Operation != ast.Mutation:
		return Action{What: unreadable}
	}
	mutations, whole := op.fields(op.SelectionSet)
	if !whole {
		return Action{What: unreadable}
	}
	var names []string
	var repos []rule.Repo
	for _, mutation := range mutations {
		name, repo, isRoutine := f.mutation(op, mutation, host)
		if names = append(names, name); !isRoutine {
			repo = ""
		}
		repos = append(repos, repo)
	}
	if op.steps < 0 {
		return Action{What: unreadable}
	}
	a := routine(strings.Join(names, ", "), repos...)
	if host == githubAPI {
		a.Learn = func(answer []byte) { f.learnNodes(op, answer) }
	}
	return a
}

// mutation words one mutation so that it names its target: the repository if that is known, else the ids.
func (f *Reader) mutation(op *operation, m *ast.Field, host string) (name string, repo rule.Repo, isRoutine bool) {
	input, _ := op.argument(m, "input").(map[string]any)
	members := strings.Fields(routineMutations()[m.Name])
	isRoutine = host == githubAPI && len(members) > 0
	if name = m.Name; !isRoutine {
		members = idMembers(input)
	}
	if event, _ := input["event"].(string); approves(event) {
		name, isRoutine = name+" that approves", false
	}
	var ids []string
	var repos []rule.Repo
	for _, member := range members {
		if input[member] != nil {
			id, _ := input[member].(string)
			ids, repos = append(ids, id), append(repos, f.repoOf(host, id))
		}
	}
	switch repos = slices.Compact(repos); {
	case len(repos) == 0:
		return name, "", false
	case len(repos) > 1 || repos[0] == "":
		return name + " on " + strings.Join(ids, " and "), "", false
	}
	return name + " in " + string(repos[0]), repos[0], isRoutine
}

func idMembers(input map[string]any) (members []string) {
	for name := range input {
		if name == "id" || (strings.HasSuffix(name, "Id") && name != "clientMutationId") {
			members = append(members, name)
		}
	}
	slices.Sort(members)
	return members
}

// parseOperation returns the operation that r chooses, or nil, and whether the document has only
// queries. It writes the body anew, so that the server gets each member once.
func parseOperation(r *http.Request) (op *operation, onlyQueries bool) {
	var call struct {
		Query     string         `json:"query"`
		Name      string         `json:"operationName,omitempty"`
		Variables map[string]any `json:"variables,omitempty"`
	}
	body, whole := web.Peek(r, maxDocument)
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	if !whole || decoder.Decode(&call) != nil || lexersDiffer(call.Query) {
		return nil, false
	}
	document, err := parser.ParseQueryWithTokenLimit(&ast.Source{Input: call.Query}, maxTokens)
	if err != nil || len(document.Operations) == 0 {
		return nil, false
	}
	if body, err = json.Marshal(call); err != nil {
		return nil, false
	}
	web.SetBody(r, body)
	r.Header.Set("Content-Type", "application/json; charset=utf-8")
	writes := func(o *ast.OperationDefinition) bool { return o.Operation != ast.Query }
	onlyQueries = !slices.ContainsFunc(document.Operations, writes)
	chosen := slices.DeleteFunc(document.Operations, func(o *ast.OperationDefinition) bool {
		return call.Name != "" && o.Name != call.Name
	})
	if len(chosen) != 1 {
		return nil, onlyQueries && len(chosen) > 0
	}
	return &operation{chosen[0], document.Fragments, call.Variables, 4 * maxTokens}, onlyQueries
}

// lexersDiffer reports whether a server might end a comment or a string elsewhere than the parser
// here does, and so find an operation in what is text to asb.
func lexersDiffer(query string) bool {
	odd := func(c rune) bool {
		return (unicode.IsControl(c) && c != '\n' && c != '\t') || c == '\u2028' || c == '\u2029'
	}
	return strings.Contains(query, `"""`) || strings.ContainsFunc(strings.ReplaceAll(query, "\r\n", "\n"), odd)
}

// fields returns those of a selection and of its fragments, whatever their conditions, and whether
// that is all of them.
func (op *operation) fields(set ast.SelectionSet) (fields []*ast.Field, whole bool) {
	for queue := slices.Clone(set); len(queue) > 0; queue = queue[1:] {
		if op.steps--; op.steps < 0 || len(queue) > maxTokens {
			return nil, false
		}
		switch s := queue[0].(type) {
		case *ast.Field:
			fields = append(fields, s)
		case *ast.InlineFragment:
			queue = append(queue, s.SelectionSet...)
		case *ast.FragmentSpread:
			op.steps -= len(op.fragments)
			for _, fragment := range op.fragments {
				if fragment.Name == s.Name {
					queue = append(queue, fragment.SelectionSet...)
				}
			}
		}
	}
	return fields, len(fields) > 0
}

// argument returns a field's argument as JSON would hold it, or nil if it is missing or in doubt.
func (op *operation) argument(f *ast.Field, name string) any {
	members := make(ast.ChildValueList, len(f.Arguments))
	for i, a := range f.Arguments {
		members[i] = &ast.ChildValue{Name: a.Name, Value: a.Value}
	}
	return op.object(members)[name]
}

func (op *operation) object(members ast.ChildValueList) map[string]any {
	object := map[string]any{}
	for _, member := range members {
		if _, twice := object[member.Name]; twice {
			return nil
		}
		object[member.Name] = op.value(member.Value)
	}
	return object
}

// value reads what can say where a mutation writes: strings, enums and objects of them.
func (op *operation) value(v *ast.Value) any {
	if op.steps--; op.steps < 0 {
		return false
	}
	switch v.Kind {
	case ast.Variable:
		return op.variable(v.Raw)
	case ast.ObjectValue:
		return op.object(v.Children)
	case ast.NullValue:
		return nil
	}
	return v.Raw
}

func (op *operation) variable(name string) any {
	if value, given := op.variables[name]; given {
		return value
	}
	var value any
	for _, definition := range op.VariableDefinitions {
		switch op.steps--; {
		case definition.Variable != name || definition.DefaultValue == nil:
		case value != nil:
			return false // it has two defaults
		default:
			value = op.value(definition.DefaultValue)
		}
	}
	return value
}
