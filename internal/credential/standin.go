package credential

import (
	"crypto/hmac"
	"crypto/sha256"
	"math/rand/v2"
	"strings"
)

const digits, lower, upper = "0123456789", "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

// shortestStandIn keeps one from turning up in headers by chance.
const shortestStandIn = 16

// StandIn returns a string that programs take for value: the same vendor's prefix, length,
// punctuation and alphabet. Nothing else of value shows in it.
func StandIn(seed [32]byte, value string) string {
	value = strings.TrimSpace(value)
	mac := hmac.New(sha256.New, seed[:])
	mac.Write([]byte(value))
	source := rand.New(rand.NewChaCha8([32]byte(mac.Sum(nil))))

	prefix := VendorPrefix(value)
	rest := []byte(value[len(prefix):])
	alphabet := alphabetOf(string(rest))
	rest = append(rest, strings.Repeat("0", max(shortestStandIn-len(value), 0))...)
	for i, c := range rest {
		// Only separators are kept: the symbols of a password are part of the secret.
		if !strings.ContainsRune("-_.:=", rune(c)) {
			rest[i] = alphabet[source.IntN(len(alphabet))]
		}
	}
	return prefix + string(rest)
}

// VendorPrefix returns the public start of a token, by which programs tell its kind.
func VendorPrefix(value string) string {
	// Of two that begin alike, the longer comes first.
	const prefixes = `sk-ant-api03- sk-ant-oat01- sk-ant-ort01- sk-ant- sk-proj- sk-svcacct- sk-or-v1- sk- sk_live_
		sk_test_ rk_live_ whsec_ github_pat_ ghp_ gho_ ghu_ ghs_ ghr_ glpat- gldt- glrt- npm_ pypi- rubygems_ AIza
		GOCSPX- ya29. gsk_ hf_ xai- pplx- r8_ xoxb- xoxp- xapp- dop_v1_ dckr_pat_ shpat_ sntrys_ sbp_ lin_api_ ntn_
		hvs. dp.st. pul- nfp_ tskey- glsa_ ATATT AGE-SECRET-KEY-1`
	for prefix := range strings.FieldsSeq(prefixes) {
		if strings.HasPrefix(value, prefix) {
			return prefix
		}
	}
	return ""
}

func alphabetOf(s string) string {
	for _, alphabet := range []string{digits + lower[:6], digits + upper[:6], digits + lower, digits + upper} {
		if strings.Trim(s, alphabet+"-_.:=") == "" {
			return alphabet
		}
	}
	return digits + lower + upper
}
