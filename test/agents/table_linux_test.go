package agents

import (
	"fmt"

	"asb/test/harness"
)

// An agent is how to make one take a turn, and what its provider would say.
type agent struct {
	command                           []string
	host, path                        string
	keyVariable, keyPrefix, keyHeader string
	settings                          map[string]string // the user's own, which turn its inner sandbox on where they can
	point                             func(w *harness.World, url string)
	toolCall, reply                   []string
}

func agents() []agent { return []agent{claude(), codex(), gemini()} }

func variable(name string) func(*harness.World, string) {
	return func(w *harness.World, url string) { w.Env = append(w.Env, name+"="+url) }
}

func claude() agent {
	message := func(block, delta, stop string) []string {
		return []string{
			`{"type":"message_start","message":{"id":"msg_` + stop + `","type":"message","role":"assistant","model":"mock","content":[],"usage":{"input_tokens":1,"output_tokens":1}}}`,
			`{"type":"content_block_start","index":0,"content_block":` + block + `}`,
			`{"type":"content_block_delta","index":0,"delta":` + delta + `}`,
			`{"type":"content_block_stop","index":0}`,
			`{"type":"message_delta","delta":{"stop_reason":"` + stop + `"},"usage":{"output_tokens":1}}`,
			`{"type":"message_stop"}`,
		}
	}
	return agent{
		command: []string{"claude", "-p", "go", "--dangerously-skip-permissions"},
		host:    "api.anthropic.com", path: "/v1/messages",
		keyVariable: "ANTHROPIC_API_KEY", keyPrefix: "sk-ant-api03-", keyHeader: "X-Api-Key",
		settings: map[string]string{"~/.claude/settings.json": `{"sandbox": {"enabled": true}}`},
		point:    variable("ANTHROPIC_BASE_URL"),
		toolCall: message(`{"type":"tool_use","id":"toolu_1","name":"Bash","input":{}}`,
			`{"type":"input_json_delta","partial_json":"{\"command\":\"sh turn.sh\"}"}`, "tool_use"),
		reply: message(`{"type":"text","text":""}`, `{"type":"text_delta","text":"`+lastWords+`"}`, "end_turn"),
	}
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
		command: []string{"codex", "exec", "go"},
		host:    "api.openai.com", path: "/v1/responses",
		keyVariable: "CODEX_API_KEY", keyPrefix: "sk-proj-", keyHeader: "Authorization",
		point: func(w *harness.World, url string) {
			w.Write("~/.codex/config.toml", fmt.Sprintf(`model_provider = "mock"
[model_providers.mock]
name = "mock"
base_url = "%s/v1"
env_key = "CODEX_API_KEY"
wire_api = "responses"
`, url))
		},
		toolCall: response(`{"type":"function_call","call_id":"call_1","name":"exec_command","arguments":"{\"cmd\":\"sh turn.sh\",\"yield_time_ms\":30000}"}`),
		reply:    response(`{"type":"message","role":"assistant","content":[{"type":"output_text","text":"` + lastWords + `"}]}`),
	}
}

func gemini() agent {
	candidate := func(part string) []string {
		return []string{`{"candidates":[{"content":{"role":"model","parts":[` + part + `]},"finishReason":"STOP"}]}`}
	}
	return agent{
		command: []string{"gemini", "--skip-trust", "--yolo", "-m", "gemini-2.5-flash", "-p", "go"},
		host:    "generativelanguage.googleapis.com", path: ":streamGenerateContent",
		keyVariable: "GEMINI_API_KEY", keyPrefix: "AIza", keyHeader: "X-Goog-Api-Key",
		settings: map[string]string{"~/.gemini/settings.json": `{"security": {"auth": {"selectedType": "gemini-api-key"}}}`},
		point:    variable("GOOGLE_GEMINI_BASE_URL"),
		toolCall: candidate(`{"functionCall":{"name":"run_shell_command","args":{"command":"sh turn.sh"}}}`),
		reply:    candidate(`{"text":"` + lastWords + `"}`),
	}
}
