package config

import (
	"strconv"
	"strings"
	"time"

	"asb/internal/text"
)

// age reads a duration that may start with weeks and days. It takes no bare number, which is days to npm,
// minutes to pnpm and seconds to Bun.
func age() kind[time.Duration] {
	return limit("duration", "one such as 12h, 3d or 1w", time.Second, func(s string) (total time.Duration, _ error) {
		const most = 5000 // of either unit, so that the sum fits
		s = strings.ReplaceAll(s, " ", "")
		for _, unit := range []struct {
			letter string
			length time.Duration
		}{{"w", 7 * text.Day}, {"d", text.Day}} {
			if number, rest, found := strings.Cut(s, unit.letter); found {
				count, err := decimal(number, most)
				if err != nil {
					return 0, err
				}
				total, s = total+time.Duration(count*float64(unit.length)), rest
			}
		}
		if s == "" {
			return total, nil
		}
		rest, err := time.ParseDuration(s)
		if rest < 0 {
			return 0, strconv.ErrRange
		}
		return total + rest, err
	}, text.Duration)
}

const longerAge = "a longer age"

// longer admits an age that is not below the current one.
func longer(current *time.Duration) narrowing {
	return narrowing{longerAge, func(it item) bool {
		value, _ := age().parse(it)
		return value > 0 && value >= *current
	}}
}
