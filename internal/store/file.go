package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"asb/internal/hint"
	"asb/internal/nofollow"
)

// ErrLocked means that another process holds the lock.
var ErrLocked = errors.New("in use by another asb")

// ErrDamaged means that a file of asb's own does not hold what asb wrote.
var ErrDamaged = errors.New("the file is damaged")

// Read decodes the JSON file at path, whose schemaVersion field must not be above version.
func Read[T any](path string, version int) (T, error) {
	var value T
	data, err := os.ReadFile(path)
	if err != nil {
		return value, err
	}
	var head struct {
		SchemaVersion int `json:"schemaVersion"`
	}
	if err := json.Unmarshal(data, &head); err != nil {
		return value, fmt.Errorf("%s: %w: %w", path, ErrDamaged, err)
	}
	if head.SchemaVersion > version {
		return value, hint.With(
			fmt.Errorf("%s has format %d, and this asb reads up to %d", path, head.SchemaVersion, version),
			"a newer asb wrote it: asb update",
		)
	}
	if err := json.Unmarshal(data, &value); err != nil {
		return value, fmt.Errorf("%s: %w: %w", path, ErrDamaged, err)
	}
	return value, nil
}

// Write replaces the file at path with value as JSON, whole or not at all.
func Write[T any](path string, value T) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return save(path, data)
}

// WriteCompact is Write without the indentation, which doubles the time for a long list of paths.
func WriteCompact[T any](path string, value T) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return save(path, data)
}

func save(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return nofollow.Save(path, append(data, '\n'), 0o600)
}

// Lock waits for the lock file at path. Closing the file, or dying, releases it.
func Lock(path string) (*os.File, error) { return lock(path, unix.LOCK_EX) }

// TryLock is Lock, but returns ErrLocked instead of waiting.
func TryLock(path string) (*os.File, error) { return lock(path, unix.LOCK_EX|unix.LOCK_NB) }

func lock(path string, how int) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	f, err := os.OpenFile(path, os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(f.Fd()), how); err != nil {
		f.Close()
		if errors.Is(err, unix.EWOULDBLOCK) {
			return nil, ErrLocked
		}
		return nil, fmt.Errorf("lock %s: %w", path, err)
	}
	return f, nil
}
