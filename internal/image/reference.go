package image

import (
	"cmp"
	"errors"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"asb/internal/hint"
)

const (
	dockerHub = "docker.io"
	lowercase = "abcdefghijklmnopqrstuvwxyz0123456789._-"
	anyCase   = lowercase + "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

// A reference is [HOST/]REPOSITORY[:TAG][@DIGEST], with Docker's defaults.
type reference struct {
	host, repository, tag, digest string
}

func parseReference(s string) (reference, error) {
	name, digest, pinned := strings.Cut(s, "@")
	ref := reference{host: dockerHub, digest: digest}
	if first, rest, ok := strings.Cut(name, "/"); ok && (strings.ContainsAny(first, ".:") || first == "localhost") {
		ref.host, name = first, rest
	}
	if ref.host == "index."+dockerHub {
		ref.host = dockerHub
	}
	name, tag, tagged := strings.Cut(name, ":")
	if ref.host == dockerHub && !strings.Contains(name, "/") {
		name = "library/" + name
	}
	ref.repository, ref.tag = name, cmp.Or(tag, "latest")
	sum, isSHA := strings.CutPrefix(digest, "sha256:")
	badPart := func(part string) bool { return !only(part, lowercase) || part[0] == '.' }
	badHost := !only(ref.host, anyCase+":[]") || ref.host[0] == '.'
	badTag := tagged && (!only(tag, anyCase) || tag[0] == '.')
	badDigest := pinned && (!isSHA || !isDigest(sum))
	if badHost || slices.ContainsFunc(strings.Split(name, "/"), badPart) || badTag || badDigest {
		return ref, hint.With(errors.New("neither a path nor a registry reference"),
			"write ./rootfs.tar for a path, or registry.example.com/name:tag for a reference")
	}
	return ref, nil
}

// url returns the address of a manifest or a blob.
func (r reference) url(kind, name string) *url.URL {
	u := &url.URL{Scheme: "https", Host: r.host, Path: "/v2/" + r.repository + "/" + kind + "/" + name}
	if r.host == dockerHub {
		u.Host = "registry-1." + dockerHub
	}
	if isLoopback(u) {
		u.Scheme = "http"
	}
	return u
}

func isLoopback(u *url.URL) bool {
	addr, _ := netip.ParseAddr(u.Hostname())
	return addr.IsLoopback() || u.Hostname() == "localhost"
}
