package config

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"asb/internal/hint"
	"asb/internal/plan"
)

const noLimit = "none"

// limit makes a kind of amount that is at least least, or none, which is zero.
func limit[T ~int64 | ~float64](
	noun, advice string,
	least T,
	parse func(string) (T, error),
	show func(T) string,
) kind[T] {
	return textual(form{noun: noun, types: []string{"number", "string"}}, func(s string) (T, error) {
		if strings.EqualFold(s, noLimit) || s == "0" {
			return 0, nil
		}
		value, err := parse(strings.ToLower(s))
		switch {
		case err != nil:
			return 0, hint.With(fmt.Errorf("%q is not a %s", s, noun), "write %s, or %s", advice, noLimit)
		case value < least:
			return 0, hint.With(fmt.Errorf("%s is less than %s", s, show(least)), "write %s, or %s", advice, noLimit)
		}
		return value, nil
	}, func(value T) string {
		if value == 0 {
			return noLimit
		}
		return show(value)
	})
}

func capOf[T int64 | float64](k kind[T]) kind[plan.Cap[T]] {
	return kind[plan.Cap[T]]{k.form, func(it item) (plan.Cap[T], error) {
		value, err := k.parse(it)
		return plan.Cap[T]{Value: value, Required: value != 0 && it.origin.Layer != LayerDefault}, err
	}, func(c plan.Cap[T]) string { return k.show(c.Value) }}
}

func cpuCount() kind[float64] {
	return limit("number", "a count such as 4 or 0.5", 0.01,
		func(s string) (float64, error) { return decimal(s, 1<<20) }, showDecimal)
}

func processCount() kind[int64] {
	return limit("whole number", "a count such as 2048", 1,
		func(s string) (int64, error) { return strconv.ParseInt(s, 10, 32) },
		func(n int64) string { return strconv.FormatInt(n, 10) })
}

func size() kind[int64] { return limit("size", "one such as 512m or 2g", 1, parseSize, showSize) }

// memorySize has a floor, which catches a size written without its unit.
func memorySize() kind[int64] {
	return limit("size", "one with a unit, such as 512m or 16g", 4<<20, parseSize, showSize)
}

func duration() kind[time.Duration] {
	return limit("duration", "one such as 90s, 10m or 1h30m", time.Millisecond, func(s string) (time.Duration, error) {
		if _, err := decimal(s, math.MaxInt32); err == nil {
			s += "s"
		}
		return time.ParseDuration(strings.ReplaceAll(s, " ", ""))
	}, time.Duration.String)
}

// decimal reads a plain number up to most. ParseFloat alone would take NaN and hexadecimal.
func decimal(s string, most float64) (float64, error) {
	value, err := strconv.ParseFloat(s, 64)
	if err != nil || strings.Trim(s, "0123456789.") != "" || value > most {
		return 0, strconv.ErrSyntax
	}
	return value, nil
}

func showDecimal(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }

const sizeUnits = "kmgt"

// parseSize takes g, gb, gi and gib alike as a power of 1024.
func parseSize(s string) (int64, error) {
	s = strings.TrimSuffix(strings.TrimSuffix(s, "b"), "i")
	unit := 1.0
	if i := strings.IndexAny(s, sizeUnits); i >= 0 && i == len(s)-1 {
		s, unit = s[:i], math.Pow(1024, float64(1+strings.IndexByte(sizeUnits, s[i])))
	}
	value, err := decimal(strings.TrimSpace(s), (1<<60)/unit)
	return int64(value * unit), err
}

func showSize(bytes int64) string {
	value, unit := float64(bytes), ""
	for i := 0; i < len(sizeUnits) && value >= 1024; i++ {
		value, unit = value/1024, sizeUnits[i:i+1]
	}
	return showDecimal(math.Round(value*1000)/1000) + unit
}
