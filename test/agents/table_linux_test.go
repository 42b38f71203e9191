package agents

import (
	"fmt"

	"asb/test/harness"
)

// An agent is how to make one take a turn, and what its provider would say.
type agent struct {
	command, env                      []string
	host, path                        string
	keyVariable, keyPrefix, keyHeader string
	settings                          map[string]string // the user's own; they turn on any inner sandbox
	point                             func(w *harness.World, url string)
	toolCall, reply                   []string
}

func agents() []agent {
	return []agent{claude(), codex(), gemini(), cline(), opencode(), copilot(), pi(), qwen()}
}

func variable(name string) func(*harness.World, string) {
	return func(w *harness.World, url string) { w.Env = append(w.Env, name+"="+url) }
}

// onAnthropic returns an agent that talks to Anthropic's API, and runs the script with that tool.
func onAnthropic(tool, input string, command ...string) agent {
	message := func(block, delta, stop string) []string {
		return []string{
			`{"type":"message_start","message":{"id":"msg_` + stop +
				`","type":"message","role":"assistant","model":"mock","content":[],"usage":{"input_tokens":1,` +
				`"output_tokens":1}}}`,
			`{"type":"content_block_start","index":0,"content_block":` + block + `}`,
			`{"type":"content_block_delta","index":0,"delta":` + delta + `}`,
			`{"type":"content_block_stop","index":0}`,
			`{"type":"message_delta","delta":{"stop_reason":"` + stop + `"},"usage":{"output_tokens":1}}`,
			`{"type":"message_stop"}`,
		}
	}
	return agent{
		command: command,
		host:    "api.anthropic.com", path: "/v1/messages",
		keyVariable: "ANTHROPIC_API_KEY", keyPrefix: "sk-ant-api03-", keyHeader: "X-Api-Key",
		point: variable("ANTHROPIC_BASE_URL"),
		toolCall: message(`{"type":"tool_use","id":"toolu_1","name":"`+tool+`","input":{}}`,
			fmt.Sprintf(`{"type":"input_json_delta","partial_json":%q}`, input), "tool_use"),
		reply: message(`{"type":"text","text":""}`, `{"type":"text_delta","text":"`+lastWords+`"}`, "end_turn"),
	}
}

func claude() agent {
	a := onAnthropic("Bash", `{"command":"sh turn.sh"}`, "claude", "-p", "go", "--dangerously-skip-permissions")
	a.settings = map[string]string{"~/.claude/settings.json": `{"sandbox": {"enabled": true}}`}
	return a
}

func cline() agent {
	a := onAnthropic("run_commands", `{"commands":["sh turn.sh"]}`, "cline", "--act", "-P", "anthropic", "-m",
		"claude-sonnet-4-5", "go on")
	a.point = nil // it keeps an endpoint in its login, which is not carried in
	return a
}

func opencode() agent {
	a := onAnthropic("bash", `{"command":"sh turn.sh","description":"the turn"}`, "opencode", "run", "--auto",
		"--title", "turn", "-m", "anthropic/claude-sonnet-4-5", "go")
	a.point = func(w *harness.World, url string) {
		w.Write("~/.config/opencode/opencode.json",
			`{"provider": {"anthropic": {"options": {"baseURL": "`+url+`/v1", "apiKey": "{env:ANTHROPIC_API_KEY}"}}}}`)
	}
	return a
}

// copilot brings its own key, as GitHub's login cannot be mocked.
func copilot() agent {
	a := onAnthropic("bash", `{"command":"sh turn.sh","description":"the turn"}`, "copilot", "--yolo", "--model",
		"claude-sonnet-4-5", "-p", "go")
	a.keyVariable, a.point = "COPILOT_PROVIDER_API_KEY", variable("COPILOT_PROVIDER_BASE_URL")
	a.env = []string{"COPILOT_PROVIDER_TYPE=anthropic", "COPILOT_PROVIDER_BASE_URL=https://" + a.host}
	a.settings = map[string]string{"~/.copilot/settings.json": `{"sandbox": {"enabled": true}}`}
	return a
}

func pi() agent {
	a := onAnthropic("bash", `{"command":"sh turn.sh"}`, "pi", "--provider", "anthropic", "--model",
		"claude-sonnet-4-5", "-p", "go")
	a.point = func(w *harness.World, url string) {
		w.Write("~/.pi/agent/models.json", `{"providers": {"anthropic": {"baseUrl": "`+url+`"}}}`)
	}
	return a
}

func qwen() agent {
	a := onAnthropic("run_shell_command", `{"command":"sh turn.sh"}`, "qwen", "--yolo", "--auth-type", "anthropic",
		"-m", "claude-sonnet-4-5", "-p", "go")
	a.env = []string{"ANTHROPIC_BASE_URL=https://" + a.host}
	a.settings = map[string]string{"~/.qwen/settings.json": `{"tools": {"sandbox": true}}`}
	return a
}

func codex() agent {
	response := func(item string) []string {
		return []string{
			`{"type":"response.created","response":{"id":"resp_1"}}`,
			`{"type":"response.output_item.done","item":` + item + `}`,
			`{"type":"response.completed","response":{"id":"resp_1"}}`,
		}
	}
	return agent{
		command:     []string{"codex", "exec", "go"},
		host:        "api.openai.com",
		path:        "/v1/responses",
		keyVariable: "CODEX_API_KEY",
		keyPrefix:   "sk-proj-",
		keyHeader:   "Authorization",
		point: func(w *harness.World, url string) {
			w.Write("~/.codex/config.toml", fmt.Sprintf(`model_provider = "mock"
[model_providers.mock]
name = "mock"
base_url = "%s/v1"
env_key = "CODEX_API_KEY"
wire_api = "responses"
`, url))
		},
		toolCall: response(
			`{"type":"function_call","call_id":"call_1","name":"exec_command",` +
				`"arguments":"{\"cmd\":\"sh turn.sh\",\"yield_time_ms\":30000}"}`,
		),
		reply: response(
			`{"type":"message","role":"assistant","content":[{"type":"output_text","text":"` + lastWords + `"}]}`,
		),
	}
}

func gemini() agent {
	candidate := func(part string) []string {
		return []string{`{"candidates":[{"content":{"role":"model","parts":[` + part + `]},"finishReason":"STOP"}]}`}
	}
	return agent{
		command:     []string{"gemini", "--skip-trust", "--yolo", "-m", "gemini-2.5-flash", "-p", "go"},
		host:        "generativelanguage.googleapis.com",
		path:        ":streamGenerateContent",
		keyVariable: "GEMINI_API_KEY",
		keyPrefix:   "AIza",
		keyHeader:   "X-Goog-Api-Key",
		settings: map[string]string{
			"~/.gemini/settings.json": `{"security": {"auth": {"selectedType": "gemini-api-key"}}}`,
		},
		point:    variable("GOOGLE_GEMINI_BASE_URL"),
		toolCall: candidate(`{"functionCall":{"name":"run_shell_command","args":{"command":"sh turn.sh"}}}`),
		reply:    candidate(`{"text":"` + lastWords + `"}`),
	}
}
