package credential

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// Made up, and split so that no scanner takes them for real.
const (
	vendorToken = "ghp_" + "made0up1made2up3made4up5made6up7made"
	randomToken = "q7Zk2LmP9xWc" + "4RtB8vNa1YhD6sJe"
	commit      = "9be09e5c1f0a4b7d8e2f3a6c5b4d7e8f9a0b1c2d"
)

func TestHolds(t *testing.T) {
	for _, pair := range []string{
		"GITHUB_TOKEN=x1", "GITHUB_PAT=abc", "STRIPE_KEY=abc", "MYSQL_PASS=abc", "MYSQL_PWD=123456",
		"PGPASSWORD=$ecret", "clientSecret=abc",
		"X-Api-Key=abc", "_auth=abc", "TOKEN_2=abc", "PASSWORD=<abc", "PASSWORD=!?#%&!",
		"Authorization=Bearer abc", "key=" + commit, "API_KEY=" + commit,
		"ANY=" + vendorToken, "ANY=" + randomToken, "CLIENT_ID=" + vendorToken, "ANY=AKIA" + "MADEUPMADEUP2345",
		"ANY=eyJhbGciOiJub25lIn0.eyJhIjoxfQ.c2ln",
		"DATABASE_URL=postgres://u:p@db/x", "OPTS=-Xmx1g -Dhttp.proxyPassword=abc",
		"ANTHROPIC_CUSTOM_HEADERS=X-Team: a\nX-Api-Key: abc",
		"ANY=-----BEGIN OPENSSH PRIVATE" + " KEY-----\nabc", "SECRET=/" + randomToken + "/x",
	} {
		if name, value, _ := strings.Cut(pair, "="); !Holds(name, value) {
			t.Errorf("missed %s", pair)
		}
	}
	for _, pair := range []string{
		"PWD=/home/ada", "OLDPWD=/home", "PATH=/usr/bin:/nix/store/0c7h2kq9x1z8w4v6b5n3m2l1k0j9h8g7-go-1.25/bin",
		"BYPASS=x", "COMPAT=x",
		"key=ctrl+shift+k", "env_key=MY_API_KEY", "JIRA_PROJECT_KEY=ABC", "PUBLIC_KEY=abc",
		"MAX_THINKING_TOKENS=10000", "TOKEN=",
		"GOOGLE_APPLICATION_CREDENTIALS=/home/ada/key.json", "SSH_KEY=~/.ssh/id", "USE_AUTH=true",
		"CLAUDE_CODE_SKIP_BEDROCK_AUTH=1",
		"TOKEN=${TOKEN}", "TOKEN=$MY_TOKEN", "apiKey={env:KEY}", "Authorization=Bearer ${TOKEN}",
		"ANY=${API_TOKEN:-none}",
		"ANY=" + commit, "ANY=sha256:" + commit, "ANY=sha512-" + randomToken,
		"ANY=123e4567-e89b-12d3-a456-426614174000", "FOLDER_ID=" + randomToken,
		"ANY=claude-sonnet-4-5-20250929", "ANY=Qwen/Qwen3-Coder-480B-A35B-Instruct-FP8",
		"ANY=us.anthropic.claude-3-7-sonnet-20250219-v1:0",
		"ANY=@modelcontextprotocol/server-github@2025.4.8", "ANY=sk-learn-model-server-2",
		"ANY=npm_config_update_notifier", "ANY=1.22.3-rc.1+build5",
		"ANY=AbstractSingletonProxyFactoryBean2", "ANY=git+ssh://git@example.com/a/b.git#" + commit,
		"ANY=https://example.com/mcp?tools=a,b&v=2",
		"ANY=Bash(gh auth token:*)", "ANY=docker run -u 1000:1000 -e GITHUB_TOKEN image",
		"ANY=serve --no-auth site", "ANY=serve --token --verbose",
		"LS_COLORS=rs=0:di=01;34:*.tar=01;31", "GOFLAGS=-tags=a,b -mod=mod", "ANY=-----BEGIN CERTIFICATE-----",
	} {
		if name, value, _ := strings.Cut(pair, "="); Holds(name, value) {
			t.Errorf("false alarm for %s", pair)
		}
	}
}

// In each text, what is to be found stands between « and ».
func TestFind(t *testing.T) {
	for _, marked := range []string{
		"npx server --api-key «abc» --port 80", "server --token=«abc» x",
		"docker run -e DB_PASS=«abc» --env=API_KEY=«def» image",
		`curl -H "Authorization: Bearer «abc»" -u ada:«def» https://example.com`, "X-Api-Key:«abc»",
		"Authorization:Bearer «abc»",
		"postgresql://u:«p@ss»@db/x", "https://«abc»@example.com/",
		"https://example.com/mcp?a=1&apiKey=«abc»&key=«def»#top",
		"https://example.com/s/«" + randomToken + "»/mcp", "run «" + vendorToken + "»", `PASSWORD="«two words»" run`,
		`{"name": "x", "api_token": "«abc»"}`, "[a]\npassword = «abc»\nuser = ada\n", "password:\nuser: ada\n",
		"//example.com/:_authToken=«abc»\r\n", "//example.com/:_authToken=${NPM_TOKEN}\n",
		"jdbc:sqlserver://db;user=a;password=«abc»",
	} {
		text := strings.NewReplacer("«", "", "»", "").Replace(marked)
		got := text
		for _, s := range slices.Backward(Find(text)) {
			got = got[:s.Start] + "«" + got[s.Start:s.End] + "»" + got[s.End:]
		}
		if got != marked {
			t.Errorf("got  %q\nwant %q", got, marked)
		}
	}
}

func TestFindGivesOrderedSpansForAnyText(t *testing.T) {
	pieces := []string{
		"token",
		"-u",
		"--",
		"=",
		":",
		"://",
		"@",
		"/",
		"?",
		"&",
		" ",
		"\n",
		`"`,
		"'",
		"Bearer",
		"http",
		"x",
		"\xff",
		"{",
		randomToken,
	}
	source := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		text := ""
		for range source.IntN(12) {
			text += pieces[source.IntN(len(pieces))]
		}
		at := 0
		for _, s := range Find(text) {
			if s.Start < at || s.End <= s.Start || s.End > len(text) {
				t.Fatalf("%q: %+v", text, s)
			}
			at = s.End
		}
	}
}
