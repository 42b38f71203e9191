package image

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"mime"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

// authorize answers a registry's challenge with the value for an Authorization header.
func authorize(ctx context.Context, ref reference, challenge string) (string, error) {
	scheme, params := parseChallenge(challenge)
	login := savedLogin(ref.host)
	if scheme != "bearer" {
		return login, nil
	}
	realm, err := url.Parse(params["realm"])
	if err != nil {
		return "", fmt.Errorf("the registry's token service: %w", err)
	}
	if err := checkOnward(ref.url("", ""), realm); err != nil {
		return "", err
	}
	query := realm.Query()
	query.Set("service", params["service"])
	query.Set("scope", "repository:"+ref.repository+":pull")
	realm.RawQuery = query.Encode()
	answer, err := readJSON[tokenAnswer](func(descriptor) (io.ReadCloser, error) { return get(ctx, realm, login) },
		descriptor{file: "token"})
	return "Bearer " + cmp.Or(answer.Token, answer.AccessToken), err
}

type tokenAnswer struct {
	Token       string `json:"token"`
	AccessToken string `json:"access_token"`
}

// parseChallenge reads WWW-Authenticate, whose parameters are a media type's, apart from the commas.
func parseChallenge(header string) (scheme string, params map[string]string) {
	scheme, rest, _ := strings.Cut(header, " ")
	_, params, _ = mime.ParseMediaType("challenge;" + strings.ReplaceAll(rest, ",", ";"))
	return strings.ToLower(scheme), params
}

type loginFile struct {
	Auths map[string]struct{ Auth string }
}

// savedLogin returns what docker login or podman login stored for host, or "". It runs no
// credential helper.
func savedLogin(host string) string {
	home, _ := os.UserHomeDir()
	for _, path := range []string{
		os.Getenv("REGISTRY_AUTH_FILE"),
		filepath.Join(cmp.Or(os.Getenv("DOCKER_CONFIG"), filepath.Join(home, ".docker")), "config.json"),
		filepath.Join(os.Getenv("XDG_RUNTIME_DIR"), "containers", "auth.json"),
	} {
		var file loginFile
		if data, err := os.ReadFile(path); err != nil || !filepath.IsAbs(path) || json.Unmarshal(data, &file) != nil {
			continue
		}
		for _, key := range []string{host, "https://" + host, "https://index." + host + "/v1/"} {
			if auth := file.Auths[key].Auth; auth != "" {
				return "Basic " + auth
			}
		}
	}
	return ""
}
