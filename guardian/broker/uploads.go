package broker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"asb/guardian/forge"
	"asb/guardian/internal/web"
	"asb/guardian/policy"
	"asb/internal/rule"
)

const refsTimeout = 30 * time.Second

// Terms are what a link's requests are held to at one moment.
type Terms struct {
	policy.Limit
	Agent      bool        // an agent runs, so routine work in Repos needs no question
	Repos      []rule.Repo // the project's own
	SSH        bool        // git can push over SSH, and so gets its LFS credentials from the server
	Installing bool        // the user's secrets go only with downloads
}

// A Refusal is a reason not to pass a request on, with the command that lifts it.
type Refusal struct{ Reason, Fix string }

func (r Refusal) Error() string { return r.Reason }

// An ownAnswer is a status with which asb answers in the server's place. Nothing is sent.
type ownAnswer int

func (a ownAnswer) Error() string { return http.StatusText(int(a)) }

// A sending is one request on its way through the checks on uploads.
type sending struct {
	*Broker
	Terms
	r       *http.Request
	link    Link
	secrets []policy.Secret // those that would go with it

	learn    func(answer []byte) // wants the answer
	withheld string              // the secret that it goes without
}

// checkUploads guarantees that a request which could store something is within the link's Terms, and
// that no secret goes with a request that it is not for.
func (b *Broker) checkUploads(r *http.Request, link Link) (*sending, error) {
	s := &sending{Broker: b, Terms: link.Terms(), r: r, link: link}
	for _, secret := range b.secrets {
		if anyNames(secret.Hosts, link.Dest) && under(r, secret.Path) {
			s.secrets = append(s.secrets, secret)
		}
	}
	s.secrets = append(s.secrets, b.logins.own(r, link.Dest)...)
	if lenient := s.Uploads == "" || s.Uploads == policy.UploadsAsk; lenient && s.hasTicket() {
		return s, nil
	}
	for _, check := range []func() error{s.checkPath, s.checkKey, s.checkInstall, s.checkLimit} {
		if err := check(); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// send forwards a request that has passed, and looks at the answer if that matters.
func (s *sending) send(w http.ResponseWriter) {
	if s.learn == nil && s.withheld == "" {
		s.forward(w, s.r, s.link)
		return
	}
	if s.learn != nil {
		s.r.Header.Set("Accept-Encoding", "identity")
	}
	answer := &heldAnswer{ResponseWriter: w, learn: s.learn, passing: s.learn == nil}
	s.forward(answer, s.r, s.link)
	if s.withheld != "" && answer.status >= http.StatusBadRequest {
		s.link.Failed(fmt.Errorf("%.200s went without %s, which an install gets only for downloads; to lift that: %s",
			s.r.URL.EscapedPath(), s.withheld, policy.UploadsFix))
	}
	answer.end()
}

// hasTicket reports whether a server has asked for this request, with these credentials, in its
// answer to an LFS batch that passed.
func (s *sending) hasTicket() bool {
	given, ok := s.forge.Ticket(s.r, s.link.Dest.Host())
	if !ok || s.Installing {
		return false
	}
	for name, values := range s.r.Header {
		own := len(values) == 1 && isStandIn(values[0], s.secrets)
		if namesCredential(name) && !own && !slices.Equal(values, given[name]) {
			return false
		}
	}
	return true
}

func (s *sending) checkPath() error {
	inPath := func(prefix string) bool { return under(s.r, prefix) }
	if len(s.Paths) == 0 || (slices.ContainsFunc(s.Paths, inPath) && web.OnlyGets(s.r)) {
		return nil
	}
	return s.link.Beyond(s.r.Context(), s.Limit)
}

// checkKey keeps a command from storing files under its own account at the agent's model host.
func (s *sending) checkKey() error {
	if !s.OneKey || !s.HoldsKey(s.link.Dest) || !hasOtherKey(s.r, slices.Concat(s.Broker.secrets, s.secrets)) {
		return nil
	}
	return Refusal{"the model's host takes only the agent's own credential, and this is another", policy.UploadsFix}
}

// checkInstall lets a secret go only with a download. A read of anything else goes without it, since
// much that a script reads is public.
func (s *sending) checkInstall() error {
	for _, secret := range s.secrets {
		limited := secret.ReadOnly || (s.Installing && !secret.Model)
		switch {
		case !limited || !carries(s.r.Header, secret.StandIn):
		case !s.downloads() && secret.Env == "":
			return Refusal{Reason: "during an install, your registry token goes only with requests that read"}
		case !s.downloads():
			return Refusal{"during an install, " + secret.Env + " goes only with downloads", policy.UploadsFix}
		case secret.Path == "" && !anyNames(secret.Registries, s.link.Dest) && !forge.ForCode(s.r, s.link.Dest.Host()):
			withhold(s.r.Header, secret.StandIn)
			s.withheld = cmp.Or(secret.Env, "your stored token")
		}
	}
	return nil
}

func (s *sending) downloads() bool {
	isRegistry := func(secret policy.Secret) bool {
		return secret.Path != "" || anyNames(secret.Registries, s.link.Dest)
	}
	return forge.Downloads(s.r, slices.ContainsFunc(s.secrets, isRegistry))
}

func (s *sending) checkLimit() error {
	switch {
	case s.Uploads == policy.UploadsAsk:
		return s.passOrAsk()
	case s.Uploads == "":
		s.learn = s.forge.LearnsStorage(s.r, s.link.Dest.Host())
		return nil
	case s.downloads(), s.Uploads == policy.UploadsOwn && s.asUser():
		return nil
	}
	return Refusal{s.String(), policy.UploadsFix}
}

// asUser reports whether the server will get one of the user's secrets, and no other credential.
func (s *sending) asUser() bool { return (s.link.TLS || s.link.Loopback) && onlyOwn(s.r, s.secrets) }

// passOrAsk guarantees that nothing is stored without the user's yes, but for an agent's routine
// work in the project's own repositories, done as the user.
func (s *sending) passOrAsk() error {
	if s.r.Method == http.MethodPost && s.downloads() {
		return nil
	}
	a := s.forge.Read(s.r, s.link.Dest.Host())
	s.learn = a.Learn
	if a.Effect == forge.Read || (s.Models && s.asUser()) {
		return nil
	}
	whose := whoseCredential(s.r, s.secrets)
	if a.LFS && whose == noCredential && len(s.secrets) > 0 {
		return ownAnswer(http.StatusUnauthorized) // git-lfs tries without one first
	}
	routine := a.Effect == forge.Routine && s.Agent && (s.asUser() || (a.LFS && s.SSH))
	if len(a.Branches) > 0 {
		if beyond := s.judgeBranches(a.Branches); beyond != "" {
			a.What, routine = a.What+", "+beyond, false
		}
	}
	others := slices.DeleteFunc(a.Repos, func(repo rule.Repo) bool { return slices.Contains(s.Repos, repo) })
	switch {
	case routine && len(others) == 0:
		return nil
	case a.Probe:
		return ownAnswer(http.StatusOK) // the question is for the push that follows, which has the refs
	}
	u := Upload{Method: s.r.Method, Dest: s.link.Dest, Path: s.r.URL.EscapedPath(), What: a.What, Credential: whose}
	if methods := web.Methods(s.r); len(methods) > 1 {
		u.What = "as " + strings.Join(methods[1:], " or ")
	} else if strings.EqualFold(s.r.Header.Get("Upgrade"), "websocket") {
		u.What = "a WebSocket"
	}
	if routine && len(slices.Compact(others)) == 1 {
		u.Repo = others[0]
	}
	return s.link.Ask(s.r.Context(), u)
}

// judgeBranches asks the server for its default branch, and says why a push is more than routine.
func (s *sending) judgeBranches(branches []string) (beyond string) {
	ctx, cancel := context.WithTimeout(context.Background(), refsTimeout)
	defer cancel()
	defer context.AfterFunc(s.r.Context(), cancel)()
	refs := &answerHead{header: http.Header{}, most: forge.MaxAdvertisement}
	s.forward(refs, forge.RefsRequest(ctx, s.r), s.link)
	main := forge.DefaultBranch(refs.body)
	switch {
	case refs.status != http.StatusOK || main == "":
		return "which may be the default branch"
	case !slices.ContainsFunc(branches, func(branch string) bool { return strings.EqualFold(branch, main) }):
		return ""
	case len(branches) == 1:
		return "the default branch"
	}
	return "of which " + main + " is the default branch"
}

// under reports whether the request's path lies under prefix, however a server resolves it.
func under(r *http.Request, prefix string) bool {
	if prefix == "" || prefix == "/" {
		return true
	}
	_, plain := normalizePath(r.URL.Path)
	path := r.URL.Path + "/"
	return plain && strings.HasPrefix(path, prefix) && !strings.Contains(path, "/../")
}

// answerItself reports whether err is an ownAnswer, and gives it.
func answerItself(w http.ResponseWriter, err error) bool {
	var status ownAnswer
	if !errors.As(err, &status) {
		return false
	}
	if status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", `Basic realm="Git LFS"`)
	}
	w.WriteHeader(int(status))
	return true
}
