package git

import (
	"bytes"
	"encoding/hex"
)

// FetchHead is the file in a git directory in which git lists what it last fetched. It writes it in place.
const FetchHead = "FETCH_HEAD"

// ParseFetchHead returns the names of the objects that a FetchHead lists.
func ParseFetchHead(content []byte) (ids []string) {
	for line := range bytes.Lines(content) {
		id, _, _ := bytes.Cut(line, []byte("\t"))
		if sum, err := hex.DecodeString(string(id)); err == nil && (len(sum) == 20 || len(sum) == 32) {
			ids = append(ids, string(id))
		}
	}
	return ids
}
