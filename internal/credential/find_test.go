package credential

import "testing"

func TestABundleThatIsCutShortHoldsNoCredential(t *testing.T) {
	const line = "MIIFazCCA1OgAwIBAgIRAIIQz7DSQONZRGPgu2OCiwAwDQYJKoZIhvcNAQELBQAw\n"
	const block = "-----BEGIN CERTIFICATE-----\n" + line + line + "-----END CERTIFICATE-----\n"
	for cut := range len(block) {
		if found := Find(block + block[:cut]); found != nil {
			t.Errorf("cut after %q: found %v", block[:cut], found)
		}
	}
	if Find("-----BEGIN CERTIFICATE-----\n"+line+"password: hunter2\n") == nil {
		t.Error("a password after a broken certificate was missed")
	}
}
