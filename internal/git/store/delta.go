package store

import (
	"encoding/binary"
	"fmt"
)

func errBadDelta() error {
	return fmt.Errorf("it is a delta that is damaged or larger than %d MiB", maxInMemory>>20)
}

// applyDelta builds an object from its base, as gitformat-pack(5) describes. It reads only within
// its arguments, and the result has the size that the delta declares, which is at most maxInMemory.
func applyDelta(base, delta []byte) ([]byte, error) {
	baseSize, n := binary.Uvarint(delta)
	size, m := binary.Uvarint(delta[max(n, 0):])
	if n <= 0 || m <= 0 || baseSize != uint64(len(base)) || size > maxInMemory {
		return nil, errBadDelta()
	}
	result := make([]byte, 0, min(int(size), len(base)+len(delta)))
	for delta = delta[n+m:]; len(delta) > 0; {
		var piece []byte
		piece, delta = nextPiece(base, delta)
		if len(piece) == 0 || len(result)+len(piece) > int(size) {
			return nil, errBadDelta()
		}
		result = append(result, piece...)
	}
	if len(result) != int(size) {
		return nil, errBadDelta()
	}
	return result, nil
}

// nextPiece returns the bytes that the first instruction stands for, or none if it is damaged.
func nextPiece(base, delta []byte) (piece, rest []byte) {
	op, rest := delta[0], delta[1:]
	if op < 0x80 {
		if int(op) > len(rest) {
			return nil, nil
		}
		return rest[:op], rest[op:]
	}
	// Seven bits say which bytes follow: four of an offset, then three of a length.
	var fields uint64
	for i := range 7 {
		if op>>i&1 == 0 {
			continue
		}
		if len(rest) == 0 {
			return nil, nil
		}
		fields, rest = fields|uint64(rest[0])<<(8*i), rest[1:]
	}
	offset, length := fields&0xffffffff, fields>>32
	if length == 0 {
		length = 1 << 16
	}
	if offset+length > uint64(len(base)) {
		return nil, nil
	}
	return base[offset : offset+length], rest
}
