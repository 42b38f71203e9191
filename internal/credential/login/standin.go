package login

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"asb/internal/credential"
)

const (
	marker     = "asb-stand-in-"
	slotLength = 32 // too long for a sandbox to find another key and server with the same slot
	idLength   = 8
	firstID    = "00000000" // of a login that no guardian saw being made
)

// A reference is what a stand-in says: which place of the file it stands for, and in which login.
type reference struct{ slot, id string }

func digest(s string) string {
	sum := sha256.Sum256([]byte(s))
	return hex.EncodeToString(sum[:])[:slotLength]
}

func (t token) slot() string { return digest(t.key + "\x00" + t.server) }

func newID() string { return digest(rand.Text())[:idLength] }

// standIn keeps of value only what clients read: the vendor's prefix, or a JWT's claims, which
// prove nothing without the signature.
func (r reference) standIn(value string) string {
	public := credential.VendorPrefix(value)
	if strings.HasPrefix(value, "eyJ") && strings.Count(value, ".") == 2 {
		public = value[:strings.LastIndexByte(value, '.')+1]
	}
	return public + marker + r.slot + "-" + r.id
}

// referenceOf reads a whole stand-in.
func referenceOf(value string) (reference, bool) {
	_, rest, _ := strings.Cut(value, marker)
	slot, id, _ := strings.Cut(rest, "-")
	return reference{slot, id}, len(slot) == slotLength && len(id) == idLength
}

// IsStandIn reports whether value is the stand-in for a token of some login.
func IsStandIn(value string) bool {
	_, ok := referenceOf(value)
	return ok
}
