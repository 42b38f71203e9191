//go:build ruleguard

// Package lint holds the rules that golangci-lint's ruleguard checks.
package lint

import "github.com/quasilyte/go-ruleguard/dsl"

func mixedCondition(m dsl.Matcher) {
	m.Match(`$_ && $_ || $_`, `$_ || $_ && $_`).Report(`this mixes && and ||: name the parts, or add brackets`)
}
