package image

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"asb/internal/hint"
)

const (
	manifestTypes = "application/vnd.oci.image.index.v1+json, application/vnd.oci.image.manifest.v1+json, " +
		"application/vnd.docker.distribution.manifest.list.v2+json, " +
		"application/vnd.docker.distribution.manifest.v2+json"
	maxSilence   = time.Minute
	maxRedirects = 10
)

// A remote source is an image in a registry. Pulling takes three kinds of GET, and the usual
// client library would add its initialisation to every start of asb, so they are written out.
type remote struct {
	ref           reference
	authorization string
}

func openRemote(base string) (source, error) {
	ref, err := parseReference(base)
	return &remote{ref: ref}, err
}

// stamp never changes: only a rebuild asks whether a tag has moved.
func (*remote) stamp() string { return "" }

func (*remote) Close() error { return nil }

func (r *remote) unpack(b *build, t *tree) error {
	b.sayf("pulling %s", b.Base)
	top := descriptor{Digest: r.ref.digest}
	if top.Digest == "" {
		top.file = r.ref.tag
	}
	manifests := r.opener(b.ctx, "manifests")
	m, err := readJSON[manifest](manifests, top)
	if err != nil {
		return err
	}
	if m, err = choose(m, manifests); err != nil {
		return err
	}
	// The config's digest alone could be claimed for other layers.
	parts := make([]string, len(m.Layers))
	for i, layer := range m.Layers {
		parts[i] = layer.Digest
	}
	t.Base = keyOf(m.Config.Digest, parts)
	if known := b.cached(t.Base, nil); known != nil {
		t.release()
		*t = *known
		return nil
	}
	return unpackLayers(b, t, m, r.opener(b.ctx, "blobs"))
}

func (r *remote) opener(ctx context.Context, kind string) opener {
	return func(d descriptor) (io.ReadCloser, error) {
		address := r.ref.url(kind, cmp.Or(d.file, d.Digest))
		body, err := get(ctx, address, r.authorization)
		if refused := (*refusal)(nil); errors.As(err, &refused) && refused.challenge != "" {
			if r.authorization, err = authorize(ctx, r.ref, refused.challenge); err == nil {
				body, err = get(ctx, address, r.authorization)
			}
		}
		return body, r.explain(err)
	}
}

func (r *remote) explain(err error) error {
	var refused *refusal
	switch {
	case !errors.As(err, &refused):
	case refused.status == http.StatusNotFound:
		return hint.With(err, "check the name and the tag; a path starts with ./ or /")
	case refused.status == http.StatusUnauthorized || refused.status == http.StatusForbidden:
		return hint.With(err,
			"check the name; for a private image, run docker login %s, or docker save it and name the file", r.ref.host)
	}
	return err
}

// A refusal is an answer other than 200.
type refusal struct {
	host      string
	status    int
	challenge string // how to log in
}

func (r *refusal) Error() string {
	return fmt.Sprintf("%s answered %d %s", r.host, r.status, http.StatusText(r.status))
}

// get fails once the server has been silent for maxSilence.
func get(ctx context.Context, address *url.URL, authorization string) (io.ReadCloser, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(maxSilence,
		func() { cancel(fmt.Errorf("%s has been silent for %v", address.Host, maxSilence)) })
	header := http.Header{"Accept": {manifestTypes, "*/*"}, "User-Agent": {"asb"}}
	req := (&http.Request{URL: address, Header: header}).WithContext(ctx)
	if authorization != "" {
		req.Header.Set("Authorization", authorization)
	}
	resp, err := (&http.Client{CheckRedirect: checkRedirect}).Do(req)
	if err != nil {
		timer.Stop()
		return nil, err
	}
	body := watchedBody{resp.Body, timer}
	if resp.StatusCode == http.StatusOK {
		return body, nil
	}
	body.Close()
	refused := &refusal{host: resp.Request.URL.Host, status: resp.StatusCode}
	if resp.StatusCode == http.StatusUnauthorized && refused.host == address.Host {
		refused.challenge = resp.Header.Get("WWW-Authenticate")
	}
	return nil, refused
}

func checkRedirect(req *http.Request, via []*http.Request) error {
	if len(via) > maxRedirects {
		return errors.New("too many redirects")
	}
	if req.URL.Host != via[0].URL.Host {
		req.Header.Del("Authorization")
	}
	return checkOnward(via[0].URL, req.URL)
}

// checkOnward keeps a registry from sending us off TLS.
func checkOnward(from, to *url.URL) error {
	staysLocal := isLoopback(from) && isLoopback(to)
	if to.Scheme == "https" || staysLocal {
		return nil
	}
	return fmt.Errorf("%s sends asb to %s without TLS", from.Host, to.Host)
}

type watchedBody struct {
	io.ReadCloser
	timer *time.Timer
}

func (w watchedBody) Read(p []byte) (int, error) {
	w.timer.Reset(maxSilence)
	return w.ReadCloser.Read(p)
}

func (w watchedBody) Close() error {
	w.timer.Stop()
	return w.ReadCloser.Close()
}
