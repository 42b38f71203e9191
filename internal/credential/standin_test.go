package credential

import (
	"regexp"
	"testing"
)

func TestStandInHasTheShapeAndNoMore(t *testing.T) {
	for value, shape := range map[string]string{
		"sk-ant-api03-Ab3dEf6hIj_Lm0pQr-Tu4w":  `sk-ant-api03-\w{10}_\w{6}-\w{4}`,
		"123e4567-e89b-12d3-a456-426614174000": `[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`,
		"correct horse & battery!":             `[A-Za-z0-9]{24}`,
		"x":                                    `[a-z0-9]{16}`,
	} {
		got := StandIn([32]byte{}, value)
		if !regexp.MustCompile("^"+shape+"$").MatchString(got) || got != StandIn([32]byte{}, value) ||
			got == StandIn([32]byte{1}, value) ||
			got == value {
			t.Errorf("%q stands in for %q", got, value)
		}
	}
}
