package mcp

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skiff/skiff/internal/base/media"
	"github.com/skiff/skiff/internal/base/plain"
	"github.com/skiff/skiff/message"
)

// text returns a block of valid text, or none if that would be blank.
func text(s string) message.Content {
	if strings.TrimSpace(s) == "" {
		return nil
	}
	return message.Content{message.Text(strings.ToValidUTF8(s, "\uFFFD"))}
}

// convert returns a server's content as blocks. [media.Admit] checks images and documents later.
func convert(part sdk.Content) message.Content {
	switch part := part.(type) {
	case *sdk.TextContent:
		return text(part.Text)
	case *sdk.ImageContent:
		return binary(part.MIMEType, part.Data)
	case *sdk.AudioContent:
		return binary(part.MIMEType, part.Data)
	case *sdk.ResourceLink:
		return text("Resource: " + resourceLine(part.URI, part.Name, part.MIMEType, part.Description))
	case *sdk.EmbeddedResource:
		return convertResource(part.Resource)
	}
	return text("[content of a kind that cannot be shown]")
}

func convertResource(r *sdk.ResourceContents) message.Content {
	switch {
	case r == nil:
		return nil
	case len(r.Blob) > 0:
		return append(text("Resource "+r.URI+":"), binary(r.MIMEType, r.Blob)...)
	}
	return text("Resource " + r.URI + ":\n" + r.Text)
}

func binary(mediaType string, data []byte) message.Content {
	switch {
	case media.IsImage(data):
		return message.Content{message.Image(mediaType, data)}
	case media.IsPDF(data):
		return message.Content{message.PDF(data)}
	case utf8.Valid(data) && !strings.ContainsRune(string(data), 0):
		return text(string(data))
	}
	return text(fmt.Sprintf("[%d bytes of %s, which cannot be shown]", len(data), cmp.Or(mediaType, "binary data")))
}

func resourceLine(uri string, details ...string) string {
	parts := []string{plain.Clip(uri, maxTextBytes)}
	for _, detail := range details {
		detail = strings.Join(strings.Fields(plain.Clip(detail, 300)), " ")
		if detail != "" {
			parts = append(parts, detail)
		}
	}
	return strings.Join(parts, " | ")
}
