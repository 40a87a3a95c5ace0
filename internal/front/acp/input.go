package acp

import (
	"cmp"
	"encoding/base64"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/google/uuid"

	"github.com/skiff/skiff/message"
)

// input separates what the user typed from what the editor attached. A resource that
// stands within a sentence leaves its address there.
func input(prompt []sdk.ContentBlock) (in message.Input, err error) {
	var words, mentions strings.Builder
	var images message.Content
	attach := func(uri, note string, content ...message.Block) {
		mentions.WriteString(" " + uri + " ")
		in.Attached = append(append(in.Attached, message.Text(note+uri)), content...)
	}
	for _, b := range prompt {
		switch {
		case b.Text != nil:
			if words.Len() > 0 && strings.TrimSpace(b.Text.Text) != "" {
				words.WriteString(mentions.String())
				mentions.Reset()
			}
			words.WriteString(b.Text.Text)
		case b.Image != nil:
			images = append(images, decode(b.Image.MimeType, b.Image.Data))
		case b.ResourceLink != nil:
			attach(b.ResourceLink.Uri, "The editor points to ")
		case b.Resource != nil && b.Resource.Resource.TextResourceContents != nil:
			r := b.Resource.Resource.TextResourceContents
			attach(r.Uri, "From the editor, the text of ", message.Text(r.Text))
		case b.Resource != nil && b.Resource.Resource.BlobResourceContents != nil:
			r := b.Resource.Resource.BlobResourceContents
			mediaType := *cmp.Or(r.MimeType, new(""))
			attach(r.Uri, "From the editor, the content of ", decode(mediaType, r.Blob))
		default:
			return in, invalid("a prompt may hold only text, images and resources; leave out the rest")
		}
	}
	if strings.TrimSpace(words.String()) == "" {
		words.WriteString(mentions.String())
	}
	if text := strings.TrimSpace(words.String()); text != "" {
		in.Content = message.Content{message.Text(text)}
	}
	in.Content = append(in.Content, images...)
	in.ID = uuid.NewString()
	return in, nil
}

// decode returns binary content as a block, or a note of why the model cannot have it.
func decode(mediaType, encoded string) message.Block {
	switch data, err := base64.StdEncoding.DecodeString(encoded); {
	case err != nil:
		return message.Text("[Left out: the content is not base64.]")
	case mediaType == "application/pdf":
		return message.PDF(data)
	case strings.HasPrefix(mediaType, "image/"):
		return message.Image(mediaType, data)
	}
	return message.Text("[Left out: the content is neither text, an image nor a PDF.]")
}
