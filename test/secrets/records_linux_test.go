package secrets

import "testing"

func TestValueIsInNoReportAndNoRecord(t *testing.T) {
	s := newSite(t)
	s.Asb("run", "--", "sh", "-c", curl+"$API").OK().Has("hello").Lacks(token)
	s.Host(`asb exec -n true && asb exec -n --json true && asb config && asb logs --json && asb show --json &&
		{ asb why '$TOKEN'; ! grep -r "$TOKEN" ~/.local/state; }`).OK().Has("api.test").Lacks(token)
}

func TestValueOnTheCommandLineIsWarnedOfAndNotLogged(t *testing.T) {
	s := newSite(t)
	s.Host(`asb curl -sS -H "Authorization: Bearer $TOKEN" https://api.test:`+s.port+` && asb logs --json`).
		OK().Has("the command line holds the value", "Bearer [credential]").Lacks(token)
}
