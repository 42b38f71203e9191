package forge

import (
	"bytes"
	"compress/gzip"
	"context"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"asb/guardian/internal/web"
	"asb/internal/rule"
)

const (
	fetchHead = 4 << 10 // of a fetch, which is enough to tell what it is
	flush     = "0000"  // ends a list of lines; git sends one alone before a large request
)

// fetches reports whether the body opens as git's fetch does, and so as no JSON and no form.
func fetches(r *http.Request) bool {
	head, whole := web.Peek(r, fetchHead)
	if strings.HasSuffix(r.Header.Get("Content-Encoding"), "gzip") {
		zipped, err := gzip.NewReader(bytes.NewReader(head))
		if err != nil {
			return false
		}
		head, _ = io.ReadAll(io.LimitReader(zipped, fetchHead)) // the stream may be cut short
	}
	line := string(head[min(len(head), len(flush)):])
	probe := whole && string(head) == flush
	wants := bytes.HasPrefix(head, []byte("0")) &&
		(strings.HasPrefix(line, "want ") || strings.HasPrefix(line, "command="))
	return isOfType(r, "application/x-git-upload-pack-request") && (probe || wants)
}

func isOfType(r *http.Request, kind string) bool {
	return slices.Equal(r.Header.Values("Content-Type"), []string{kind})
}

// push reads a push by its commands, each of which is "OLD NEW REF", and by the options after them.
func push(r *http.Request, repo rule.Repo) Action {
	head, whole := web.Peek(r, maxCommands)
	fromGit := isOfType(r, "application/x-git-receive-pack-request")
	if whole && string(head) == flush {
		a := routine("", repo)
		a.Probe = fromGit
		return a
	}
	commands, rest, ok := packetLines(head)
	var options []string
	if ended := whole && len(rest) == 0; ok && !ended && !bytes.HasPrefix(rest, []byte("PACK")) {
		options, _, ok = packetLines(rest)
	}
	if !ok || !fromGit {
		return Action{}
	}
	var branches, beyond []string
	for _, command := range commands {
		command, _, _ = strings.Cut(command, "\x00") // capabilities follow
		words := strings.Split(command, " ")
		if len(words) == 2 && words[0] == "shallow" {
			continue
		}
		if len(words) != 3 || !isObjectName(words[0]) || !isObjectName(words[1]) {
			return Action{} // a signed push, say
		}
		switch branch, isBranch := strings.CutPrefix(words[2], "refs/heads/"); {
		case strings.Trim(words[1], "0") == "":
			beyond = append(beyond, "the deletion of "+words[2])
		case isBranch:
			branches = append(branches, branch)
		default:
			beyond = append(beyond, "a push to "+words[2])
		}
	}
	for _, option := range options {
		if name, _, _ := strings.Cut(option, "="); !slices.Contains(routineOptions(), name) {
			beyond = append(beyond, "the option "+option)
		}
	}
	if len(branches) == 0 {
		return Action{What: strings.Join(beyond, ", ")}
	}
	what := "a push to " + strings.Join(branches, ", ")
	if len(beyond) > 0 {
		return Action{What: strings.Join(append(beyond, what), ", ")}
	}
	a := routine(what, repo)
	a.Branches = branches
	return a
}

// routineOptions leaves out those that merge, that set a pipeline's variables, that can hold one of
// GitLab's quick actions, and Gitea's, which can make a repository public.
func routineOptions() []string {
	return []string{
		"ci.skip", "merge_request.create", "merge_request.draft", "merge_request.target", "merge_request.title",
		"merge_request.label", "merge_request.assign", "merge_request.remove_source_branch",
	}
}

func isObjectName(s string) bool {
	return (len(s) == 40 || len(s) == 64) && strings.Trim(s, "0123456789abcdef") == ""
}

// packetLines returns git's pkt-lines up to a flush, and what follows that. Without a flush it returns
// the lines that were whole, and false.
func packetLines(data []byte) (lines []string, rest []byte, ok bool) {
	const prefix = len(flush)
	for len(data) >= prefix {
		size, err := strconv.ParseUint(string(data[:prefix]), 16, 16)
		if err == nil && size == 0 {
			return lines, data[prefix:], true
		}
		if err != nil || int(size) <= prefix || int(size) > len(data) {
			break
		}
		lines, data = append(lines, strings.TrimSuffix(string(data[prefix:size]), "\n")), data[size:]
	}
	return lines, nil, false
}

// RefsRequest returns the request that asks the repository of a push for its refs, as the pusher.
// Git's own files cannot tell the default branch, since the sandbox writes them.
func RefsRequest(ctx context.Context, push *http.Request) *http.Request {
	ask := &http.Request{
		Method: http.MethodGet, Host: push.Host,
		URL: &url.URL{
			Path:     strings.TrimSuffix(push.URL.Path, "git-receive-pack") + "info/refs",
			RawQuery: "service=git-upload-pack",
		},
		Header: http.Header{"Authorization": slices.Clone(push.Header["Authorization"]), "User-Agent": {"git/2 (asb)"}},
	}
	return ask.WithContext(ctx)
}

// DefaultBranch reads the answer to a RefsRequest. It returns "" for an empty repository, too.
func DefaultBranch(advertisement []byte) string {
	_, rest, _ := packetLines(advertisement) // the name of the service
	refs, _, _ := packetLines(rest)
	if len(refs) == 0 {
		return ""
	}
	_, capabilities, _ := strings.Cut(refs[0], "\x00")
	for capability := range strings.SplitSeq(capabilities, " ") {
		if branch, ok := strings.CutPrefix(capability, "symref=HEAD:refs/heads/"); ok {
			return branch
		}
	}
	return ""
}
