package config

import (
	"testing"
	"time"
)

func TestAges(t *testing.T) {
	const day = 24 * time.Hour
	for text, want := range map[string]time.Duration{
		"1d": day, "1W2d": 9 * day, "1.5d": 36 * time.Hour, "1d 12h": 36 * time.Hour, "90m": 90 * time.Minute,
		"none": 0, "0": 0,
	} {
		if got, err := age().parse(item{text: text}); got != want || err != nil {
			t.Errorf("%s is %s, %v", text, got, err)
		}
	}
	for _, text := range []string{"3", "-1d", "1d-23h", "d", "1x", "99999d", "1d2w", "NaNd", ""} {
		if got, err := age().parse(item{text: text}); err == nil {
			t.Errorf("%q is taken for %s", text, got)
		}
	}
}
