package agents

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/websocket"

	"asb/test/harness"
	"asb/test/network/fixture"
)

// mockEditor speaks as Claude Code's extensions do: MCP over a WebSocket. It has text selected.
func mockEditor(key, file, selected string) http.Handler {
	handshake := func(_ *websocket.Config, r *http.Request) error {
		if r.Header.Get("X-Claude-Code-Ide-Authorization") != key {
			return errors.New("wrong key")
		}
		return nil
	}
	return websocket.Server{Handshake: handshake, Handler: func(conn *websocket.Conn) {
		for {
			var request struct{ ID, Method json.RawMessage }
			if websocket.JSON.Receive(conn, &request) != nil {
				return
			}
			if request.ID != nil {
				fmt.Fprintf(
					conn,
					`{"jsonrpc":"2.0","id":%s,"result":{"protocolVersion":"2025-03-26","capabilities":{"tools":{}},
					"serverInfo":{"name":"mock","version":"1"},"tools":[],"content":[]}}`,
					request.ID,
				)
			}
			time.AfterFunc(2*time.Second, func() {
				fmt.Fprintf(conn, `{"jsonrpc":"2.0","method":"selection_changed","params":{"text":%q,"filePath":%q,
					"selection":{"start":{"line":0,"character":0},"end":{"line":0,"character":5}}}}`, selected, file)
			})
		}
	}}
}

func TestClaudeGetsTheEditorsSelectionAndAPastedImage(t *testing.T) {
	a := claude()
	a.keyVariable, a.toolCall, a.settings = "ANTHROPIC_AUTH_TOKEN", nil, nil
	w, model, flags := listen(t, a)
	w.Write("~/.claude.json", `{"hasCompletedOnboarding": true}`)
	key, selected := needle(), needle()
	w.Write("open.txt", "hello")
	port := fixture.HTTP(t, "127.0.0.1:0", mockEditor(key, w.Path("open.txt"), selected))
	w.Write(
		"~/.claude/ide/"+port+".lock",
		fmt.Sprintf(`{"pid":%d,"workspaceFolders":[%q],"ideName":"Mock","transport":"ws","authToken":%q}`, os.Getpid(),
			w.Project, key),
	)
	var picture bytes.Buffer
	harness.Must(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 16, 16))))
	w.Write("~/copied", picture.String())
	w.Write("~/desktop/xclip", "#!/bin/sh\ncase $* in *TARGETS*) echo image/png ;; *) cat ~/copied ;; esac")
	w.Env = append(w.Env, "PATH="+w.Path("~/desktop")+":"+installed+"/bin:"+os.Getenv("PATH"))

	s := sitting{w, w.Terminal(w.Command(harness.Binary(), append(flags, "--ide", "--clipboard", "claude")...))}
	s.answer("trust", "\x1b[B", "\r")
	s.Expect("selected")
	harness.Eventually(t, "the image to be pasted", func() bool { // on a busy machine, the time may run out
		s.Type("\x16")
		time.Sleep(3 * time.Second)
		return strings.Contains(s.Screen(), "[Image")
	})
	s.answer("[Image", "go", "\r")
	s.answer("over", "/exit", "\r")
	s.Wait()
	encoded := base64.StdEncoding.EncodeToString(picture.Bytes())[:32]
	for what, text := range map[string]string{"selection": selected, "image": encoded} {
		if !model.hasHeard(text) {
			t.Errorf("the model did not get the %s", what)
		}
	}
}
