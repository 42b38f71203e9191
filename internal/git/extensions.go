package git

import (
	"encoding/binary"
	"slices"
)

// readExtensions returns the link among the extensions of an index, which begin at end. Two
// others tell git's threads where to read, and must agree with what a plain reading finds.
func readExtensions(data []byte, end int, starts []int) (link []byte, err error) {
	for _, size := range []int{4 + 20, 4 + 32} { // git looks for this one from the back
		at := len(data) - 8 - size
		if at >= 12 && string(data[at:at+4]) == "EOIE" && int(binary.BigEndian.Uint32(data[at+8:])) != end {
			return nil, errDamaged
		}
	}
	for rest := data[min(end, len(data)):]; len(rest) >= 8; {
		name, size := string(rest[:4]), int(binary.BigEndian.Uint32(rest[4:]))
		if size > len(rest)-8 {
			return nil, errDamaged
		}
		switch body := rest[8 : 8+size]; {
		case name == "link" && link != nil, name == "IEOT" && !blocksAgree(body, starts):
			return nil, errDamaged
		case name == "link":
			link = body
		}
		rest = rest[8+size:]
	}
	return link, nil
}

// blocksAgree checks a table of each block's offset and number of entries, which follows a version.
func blocksAgree(table []byte, starts []int) bool {
	next := 0
	for block := range slices.Chunk(table[min(4, len(table)):], 8) {
		if len(block) < 8 || next >= len(starts) || starts[next] != int(binary.BigEndian.Uint32(block)) {
			return false
		}
		next += int(binary.BigEndian.Uint32(block[4:]))
	}
	return next == len(starts)
}

// joinSplit applies an index to the shared one. Its first entries replace shared ones, and take their paths.
func joinSplit(shared, own []IndexEntry, bitmaps []byte) ([]IndexEntry, error) {
	deleted, bitmaps, okDeleted := readBitmap(bitmaps, len(shared))
	replaced, _, okReplaced := readBitmap(bitmaps, len(shared))
	if !okDeleted || !okReplaced {
		return nil, errDamaged
	}
	var entries []IndexEntry
	for i, entry := range shared {
		if replaced[i] {
			if len(own) == 0 {
				return nil, errDamaged
			}
			own[0].Path = entry.Path
			entry, own = own[0], own[1:]
		}
		if !deleted[i] {
			entries = append(entries, entry)
		}
	}
	return append(entries, own...), nil
}

// readBitmap returns the first n bits of an EWAH bitmap, and what follows it.
func readBitmap(data []byte, n int) (bits []bool, rest []byte, ok bool) {
	bits = make([]bool, n)
	if len(data) < 12 {
		return bits, nil, len(data) == 0
	}
	size := 8 * int(binary.BigEndian.Uint32(data[4:]))
	if size > len(data)-12 {
		return nil, nil, false
	}
	at, literals := 0, uint64(0)
	for chunk := range slices.Chunk(data[8:8+size], 8) {
		word := binary.BigEndian.Uint64(chunk)
		length, literal := 64, literals > 0
		if literal {
			literals--
		} else { // a run of equal words, and how many literal ones follow
			length, literals = 64*int(uint32(word>>1)), word>>33
		}
		for i := range min(length, n-at) {
			bits[at+i] = word&1 == 1
			if literal {
				word >>= 1
			}
		}
		at = min(n, at+length)
	}
	return bits, data[12+size:], literals == 0
}
