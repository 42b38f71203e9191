package credential

import (
	"encoding/base64"
	"math/rand/v2"
	"strings"
	"testing"
)

const uuid = "123e4567-e89b-12d3-a456-426614174000"

func judgeAll(t *testing.T, judge func(name, value string) (string, Finding), want Finding, pairs ...string) {
	t.Helper()
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		if want != Clean {
			value = ""
		}
		if kept, got := judge(name, strings.TrimPrefix(pair, name+"=")); got != want || kept != value {
			t.Errorf("%s: got %q, %q; want %q", pair, kept, got, want)
		}
	}
}

func TestVariable(t *testing.T) {
	judgeAll(t, Variable, Clean,
		"DB_FILE=test.db", "DATABASE_URL=postgres://localhost/test", "EMPTY=", "API_TOKEN=", "PAYPAL_SANDBOX=true",
		"BASE="+commit, "GITHUB_SHA="+commit, "RANGE="+commit+".."+commit, "TENANT_ID="+uuid,
		"IMAGE_DIGEST=sha256:"+commit+commit[:24], "SOURCE=https://example.com/a/archive/"+commit+".tar.gz",
		"TOKEN_URL=https://example.com/oauth/token", "ACCESS_TOKEN_TTL=15m", "PASSWORD_MIN_LENGTH=12",
		"MAX_TOKENS=4096",
		"SKIP_AUTH_CHECK=1", "COUNTRY_CODE=44", "GOOGLE_APPLICATION_CREDENTIALS=/home/ada/key.json",
		"REMOTE=https://ada@example.com/a.git", "REMOTE=git+ssh://git@example.com:a/b@v1", "REMOTE=git@example.com:a/b",
		"REGISTRY=http://localhost:4873/@scope/a", "HOST=http://[::1]:80/@a", "MAIL_TO=mailto:ada@example.com",
		"CFLAGS=-O2 -I/nix/store/0c7h2kq9x1z8w4v6b5n3m2l1k0j9h8g7-z/include",
		"GDAL_DATA=/nix/store/0c7h2kq9x1z8w4v6b5n3m2l1k0j9h8g7-gdal/share", "LS_COLORS=rs=0:di=01;34:*.tar=01;31",
		"MAIN=com.example.AbstractSingletonProxyFactoryBean2", "TEST=shouldGetUserByIdAndOrgName", "GREETING=grüß dich",
		"GIT_AUTHOR_DATE=@1700000000 +0100", "JAVA_TOOL_OPTIONS=-XX:+UseG1GC -XX:MaxRAMPercentage=75",
	)
	judgeAll(t, Variable, ByName,
		"GITHUB_TOKEN=x1", "DB_PASSWORD=1", "SECRET_KEY_BASE=abc", "API_KEY_STAGING=abc", "TOKEN_PROD=abc",
		"SIM_PIN2=1234",
		"JWT_SIGNING_KEY=abc", "VAULT_SECRET_ID="+uuid, "AUTH_SALT=abc", "DOOR_CODE=1234", "TF_VAR_db_password=abc",
	)
	judgeAll(t, Variable, ByValue,
		"ANY="+vendorToken, "ANY="+randomToken, "ANY="+commit[:32], "ANY="+commit+commit[:24], "ANY="+uuid,
		"ANY=a,"+randomToken+",b", "BUILD_ID="+vendorToken, "BW_SESSION="+randomToken+"==", "SESSION_ID="+randomToken,
		"ANY=/a/b/"+vendorToken, "HOOK=https://example.com/services/T0/B0/"+randomToken,
		"RPC=https://example.com:8443/v3/"+commit[:32], "ANY=https://example.com/?api_key=abc",
		"ANY=https://"+vendorToken+":x-oauth-basic@example.com", "DSN=https://"+commit[:32]+"@example.com/1",
		"ANY=postgres://u:p@db/x?password=abc", "CONN=Server=a;Database=b;User Id=c;Encrypt=yes;Password=abc",
		`ANY={"user":"ada","password":"abc"}`, "MAVEN_OPTS=-Xmx1g -Dhttp.proxyPassword=abc",
		"HEADERS=Authorization=Bearer abc", "ANY=-----BEGIN RSA PRIVATE"+" KEY-----\nabc",
	)
}

func TestAnAddressLosesItsPassword(t *testing.T) {
	for value, want := range map[string]string{
		"postgres://ada:abc@db:5432/test":      "postgres://ada@db:5432/test",
		"postgres://ada:a@b/c#d@db/test":       "postgres://ada@db/test",
		"smtp://ada@example.com:abc@mail:25":   "smtp://ada@example.com@mail:25",
		"redis://:abc@one,redis://:def@two":    "redis://@one,redis://@two",
		"ada:abc@tcp(db:3306)/test":            "ada@tcp(db:3306)/test",
		"--url https://ada:abc@example.com -v": "--url https://ada@example.com -v",
	} {
		if got, finding := Variable("ANY", value); got != want || finding != Password {
			t.Errorf("%s: got %q, %q", value, got, finding)
		}
	}
}

func TestPublished(t *testing.T) {
	jwt := func(role string) string {
		return "eyJhbGciOiJub25lIn0." + base64.RawURLEncoding.EncodeToString([]byte(`{"role":"`+role+`"}`)) + ".c2ln"
	}
	judgeAll(t, Published, Clean,
		"VITE_TITLE=plain", "VITE_MAPS_KEY=AIza"+randomToken, "VITE_ANON_KEY="+jwt("anon"), "VITE_SITE="+randomToken,
		"VITE_MAPBOX_TOKEN=pk."+randomToken, "VITE_DSN=https://"+commit[:32]+"@example.com/1",
	)
	judgeAll(t, Published, ByName, "VITE_SECRET_KEY=abc", "VITE_TOKEN=abc", "VITE_GEMINI_API_KEY=AIza"+randomToken)
	judgeAll(t, Published, ByValue,
		"VITE_OPENAI_API_KEY=sk-proj-"+randomToken, "VITE_DB_KEY="+jwt("service_role"),
		"VITE_URL=https://a/"+vendorToken,
	)
}

func TestRandomKeysAreFoundUnderAnyName(t *testing.T) {
	const base64url = digits + lower + upper + "-_"
	source := rand.New(rand.NewPCG(3, 4))
	for _, alphabet := range []string{digits + lower[:6], digits + lower, digits + upper, base64url} {
		missed := 0
		for range 1000 {
			key := make([]byte, 32)
			for i := range key {
				key[i] = alphabet[source.IntN(len(alphabet))]
			}
			if _, finding := Variable("ANY", string(key)); finding == Clean {
				missed++
			}
		}
		if missed > 50 {
			t.Errorf("missed %d of 1000 keys made of %s", missed, alphabet)
		}
	}
}
