package cloud

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/sjson"
)

// messagesVersion is the version of the Messages API that every cloud takes.
const messagesVersion = "2023-06-01"

// A Message is a request of the Messages API, which a cloud has yet to put in its
// own form.
type Message struct {
	Model string
	Body  []byte
	Betas []string
	// Warn tells the user something. It may be nil.
	Warn func(string)
}

// Rewrite puts the body in the form of the clouds that have an API of their own: with
// that API's version in it, and without the fields that the address stands for.
func (m *Message) Rewrite(version string, omit ...string) (err error) {
	for _, field := range omit {
		if m.Body, err = sjson.DeleteBytes(m.Body, field); err != nil {
			return err
		}
	}
	// Setting a new field with sjson would scan the whole conversation.
	m.Body = append([]byte(`{"anthropic_version":"`+version+`",`), m.Body[len("{"):]...)
	return nil
}

// NewMessagesRequest is [Client.NewRequest] for a cloud that serves the Messages API
// as it is.
func (c *Client) NewMessagesRequest(ctx context.Context, baseURL string, m *Message) (*http.Request, error) {
	baseURL = strings.TrimSuffix(strings.TrimRight(baseURL, "/"), "/v1/messages") // as a portal shows it
	req, err := c.NewRequest(ctx, baseURL+"/v1/messages", m)
	if err == nil && req.Header.Get("Anthropic-Version") == "" {
		req.Header.Set("Anthropic-Version", messagesVersion)
	}
	return req, err
}

// addBetas keeps those that the user's own header names.
func addBetas(header http.Header, betas []string) {
	if len(betas) > 0 {
		header.Set("Anthropic-Beta", strings.Join(slices.Concat(betas, header.Values("Anthropic-Beta")), ","))
	}
}
