package survey

import "testing"

func TestPublicEntries(t *testing.T) {
	for _, c := range []struct{ name, content, want string }{
		{"plain", "DB=x\nVITE_API=https://prod\n", "VITE_API=https://prod\n"},
		{"as Windows saves it", "\ufeffVITE_A=1\r\nVITE_B='x y'\r\nDB=x\r\n", "VITE_A=1\nVITE_B='x y'\n"},
		{"no last newline", "export NEXT_PUBLIC_A = b", "export NEXT_PUBLIC_A = b\n"},
		{"comments", "# VITE_A=old\nVITE_A=b # was hunter2\nVITE_C=\"d\" # e\n", "VITE_A=b\nVITE_C=\"d\"\n"},
		{"within a value", "KEY=\"one\nVITE_A=two\n\\\"three\"\nVITE_B=c\n", "VITE_B=c\n"},
		{"several lines", "VITE_A=\"b\nc\"\nDB=x\n", "VITE_A=\"b\nc\"\n"},
		{"a quote left open", "VITE_A=b\nKEY='one\nVITE_C=d\n", "VITE_A=b\n"},
		{"two on a line", "VITE_A=b DB=x\nVITE_C=d;DB=x\nVITE_E=f g\n", "VITE_E=f g\n"},
		{"old line ends", "VITE_A=b\rDB=x\r", "VITE_A=b\n"},
		{"a secret's name", "VITE_CLIENT_SECRET=abc\n", ""},
		{"a vendor's key", "VITE_AI=sk-proj-FAKE0123456789abcdefFAKE0123456789abcdef0123\n", ""},
		{"a password", "VITE_URL=https://me:hunter2@db.test/\n", ""},
	} {
		if got := publicEntries(c.content); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}
