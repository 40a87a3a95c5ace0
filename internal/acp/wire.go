package acp

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/google/uuid"
	"github.com/tidwall/gjson"
)

const (
	maxPromptMB = 128
	// maxLineMB is within what the library reads. A longer line would make it hang up.
	maxLineMB = 9
)

// A wire stands between the library and the editor. It answers the lines that the
// library would ignore or choke on, and keeps an editor that has stopped reading
// from holding up the end.
type wire struct {
	ctx   context.Context
	lines chan []byte
	// announced is called once the editor is sure to hear of a new conversation.
	announced func(sdk.SessionId)
	// held has the prompts that are too long for the library, by the text that it gets
	// in their place.
	held sync.Map
}

// Write takes one whole message.
func (w *wire) Write(line []byte) (int, error) {
	select {
	case w.lines <- bytes.Clone(line):
	case <-w.ctx.Done():
		return 0, context.Cause(w.ctx)
	}
	if id := gjson.GetBytes(line, "result.sessionId"); id.Exists() {
		w.announced(sdk.SessionId(id.Str))
	}
	return len(line), nil
}

func (w *wire) send(out io.Writer) error {
	for {
		select {
		case line := <-w.lines:
			if _, err := out.Write(line); err != nil {
				return fmt.Errorf("cannot write to the editor, so the work was stopped: %w", err)
			}
		case <-w.ctx.Done():
			return nil
		}
	}
}

type envelope struct {
	Version string             `json:"jsonrpc"`
	ID      json.RawMessage    `json:"id"`
	Method  string             `json:"method,omitempty"`
	Params  *sdk.PromptRequest `json:"params,omitempty"`
	Error   *sdk.RequestError  `json:"error,omitempty"`
}

func (w *wire) receive(in io.Reader, library io.Writer) error {
	for r := bufio.NewReaderSize(in, 64<<10); ; {
		line, err := readLine(r, maxPromptMB<<20)
		if err != nil {
			return err
		}
		if err := w.pass(bytes.TrimPrefix(line, []byte("\uFEFF")), library); err != nil {
			return err
		}
	}
}

// pass gives the library a line in a form that it can take, or else refuses it.
func (w *wire) pass(line []byte, library io.Writer) error {
	refuse := func(to io.Writer, code int, text string) error {
		reply := envelope{Version: "2.0", Error: sdk.NewRequestError(code, text, nil)}
		if id := gjson.GetBytes(line, "id").Raw; gjson.Valid(id) {
			reply.ID = json.RawMessage(id)
		}
		return json.NewEncoder(to).Encode(reply)
	}
	tooLong := fmt.Sprintf("a prompt may take %d MB, and any other message %d MB; save the content to a file and name that", maxPromptMB, maxLineMB)
	switch method := gjson.GetBytes(line, "method").Str; {
	case len(bytes.TrimSpace(line)) == 0:
		return nil
	case len(line) > maxLineMB<<20 && method == "":
		return refuse(library, codeInvalid, tooLong) // a request of skiff's waits for it
	case len(line) > maxPromptMB<<20, len(line) > maxLineMB<<20 && method != sdk.AgentMethodSessionPrompt:
		return refuse(w, codeInvalid, tooLong)
	case !json.Valid(line) || !gjson.ParseBytes(line).IsObject():
		return refuse(w, codeParse, "that line is not a JSON object; send one message a line")
	case len(line) <= maxLineMB<<20:
		_, err := library.Write(append(line, '\n'))
		return err
	}
	var request envelope
	if err := json.Unmarshal(line, &request); err != nil || request.Params == nil {
		return refuse(w, codeInvalid, "that is not a prompt; give a sessionId and a list of content blocks")
	}
	ticket := uuid.NewString()
	w.held.Store(ticket, request.Params.Prompt)
	request.Params = &sdk.PromptRequest{SessionId: request.Params.SessionId, Prompt: []sdk.ContentBlock{sdk.TextBlock(ticket)}}
	return json.NewEncoder(library).Encode(request)
}

// redeem returns the prompt that the editor sent, given the one that the library got.
func (w *wire) redeem(prompt []sdk.ContentBlock) []sdk.ContentBlock {
	if len(prompt) == 1 && prompt[0].Text != nil {
		if whole, ok := w.held.LoadAndDelete(prompt[0].Text.Text); ok {
			return whole.([]sdk.ContentBlock)
		}
	}
	return prompt
}

// readLine returns a line, cut off soon after limit.
func readLine(r *bufio.Reader, limit int) (line []byte, err error) {
	for more := true; more && err == nil; {
		var part []byte
		if part, more, err = r.ReadLine(); len(line) <= limit {
			line = append(line, part...)
		}
	}
	if errors.Is(err, io.EOF) && len(line) > 0 {
		err = nil
	}
	return line, err
}
