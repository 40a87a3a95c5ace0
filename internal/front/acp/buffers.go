package acp

import (
	"context"

	sdk "github.com/coder/acp-go-sdk"
)

// buffers gives the file tools the editor's text of a file.
type buffers struct {
	agent *agent
	id    sdk.SessionId
}

func (b buffers) ReadText(ctx context.Context, path string) (string, error) {
	file, err := b.agent.conn.ReadTextFile(ctx, sdk.ReadTextFileRequest{SessionId: b.id, Path: path})
	if err == nil {
		err = b.agent.transport.resolve(file.Content, &file.Content)
	}
	return file.Content, err
}

func (b buffers) WriteText(ctx context.Context, path, text string) error {
	_, err := b.agent.conn.WriteTextFile(ctx, sdk.WriteTextFileRequest{SessionId: b.id, Path: path, Content: text})
	return err
}
