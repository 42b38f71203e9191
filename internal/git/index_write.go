package git

import (
	"encoding/binary"
	"slices"
	"strings"
)

// EncodeIndex returns an index of version 2 with those entries, for a repository with that config.
// It records no times, so git compares each file by its content the first time.
func EncodeIndex(entries []IndexEntry, config Config) []byte {
	entries = slices.SortedFunc(slices.Values(entries), func(a, b IndexEntry) int {
		return strings.Compare(a.Path, b.Path)
	})
	data := binary.BigEndian.AppendUint32([]byte("DIRC\x00\x00\x00\x02"), uint32(len(entries)))
	for _, e := range entries {
		const beforeMode, afterMode, longName = 24, 12, 0xfff
		entry := binary.BigEndian.AppendUint32(make([]byte, beforeMode), e.Mode)
		entry = append(append(entry, make([]byte, afterMode)...), e.ID...)
		entry = append(binary.BigEndian.AppendUint16(entry, uint16(min(len(e.Path), longName))), e.Path...)
		data = append(append(data, entry...), make([]byte, 8-len(entry)%8)...)
	}
	sum := config.NewHash()
	sum.Write(data)
	return sum.Sum(data)
}
