package modeltest

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"

	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
)

const maxCallID = 64 // bytes

func newTurn(role message.Kind, content ...message.Block) *turn {
	t := &turn{Message: Message{role, content}}
	for _, b := range content {
		t.blocks = append(t.blocks, block{Block: b, measure: measureBlock(role, b)})
	}
	return t
}

func openaiRole(role string) (message.Kind, *refusal) {
	switch role {
	case "system", "developer":
		return message.System, nil
	case "user", "assistant":
		return message.Kind(role), nil
	}
	return "", invalid("role", "Invalid value: '%s'.", role)
}

// decodeFunction reads a tool's definition, which may have the keys in more too.
func decodeFunction(data []byte, more string) (*tool, *refusal) {
	var w struct {
		Name, Description string
		Parameters        json.RawMessage
	}
	if r := decodeStrict(data, &w, "name parameters "+more, "description strict"); r != nil {
		return nil, r
	}
	if len(w.Name) > maxNameLength || !isIdentifier(w.Name, "_-") {
		return nil, invalid("name", "string does not match pattern '^[a-zA-Z0-9_-]{1,64}$'.")
	}
	var schema struct{ Type, OneOf, AnyOf, AllOf any }
	if decode(w.Parameters, &schema) != nil || schema.Type != "object" || schema.OneOf != nil || schema.AnyOf != nil || schema.AllOf != nil {
		return nil, invalid("parameters", "Invalid schema for function '%s': schema must have type 'object' and not have 'oneOf'/'anyOf'/'allOf' at the top level.", w.Name).
			coded("invalid_function_parameters")
	}
	return &tool{Tool: provider.Tool{Name: w.Name, Description: w.Description, Schema: w.Parameters}, measure: measureJSON(data)}, nil
}

// A function is the part of a call that both protocols spell alike.
type function struct {
	Name      string `json:"name,omitempty"`
	Arguments string `json:"arguments"`
}

func (f function) call(id string) (message.Block, *refusal) {
	b := Call(f.Name, f.Arguments)
	b.CallID = id
	switch {
	case id == "" || len(id) > maxCallID:
		return b, invalid("", "a call's id must have 1 to %d characters, but has %d.", maxCallID, len(id))
	case !isIdentifier(f.Name, "_-"):
		return b, invalid("name", "string does not match pattern '^[a-zA-Z0-9_-]+$'.")
	case b.BadInput != "" || f.Arguments == "": // OpenAI lets this pass, but other servers do not
		return b, invalid("arguments", "invalid tool call arguments")
	}
	return b, nil
}

func argumentsOf(call message.Block) string { return cmp.Or(call.BadInput, string(call.Input), "{}") }

// decodeParts reads a list of parts of the given types, or a string as one text.
func decodeParts(data json.RawMessage, types ...string) (content message.Content, r *refusal) {
	var text string
	if !present(data) || json.Unmarshal(data, &text) == nil {
		if text != "" {
			content = append(content, message.Text(text))
		}
		return content, nil
	}
	var raws []json.RawMessage
	if r := decode(data, &raws); r != nil {
		return nil, r
	}
	for i, raw := range raws {
		b, r := decodePart(raw, types)
		if r != nil {
			return nil, r.in("%d", i)
		}
		content = append(content, b)
	}
	return content, nil
}

func decodePart(data []byte, types []string) (b message.Block, r *refusal) {
	var head struct{ Type, Text, Refusal string }
	if r := decode(data, &head); r != nil {
		return b, r
	}
	if !slices.Contains(types, head.Type) {
		return b, invalid("type", "Invalid value: '%s'. Supported values are: '%s'.", head.Type, strings.Join(types, "', '"))
	}
	var chat struct {
		Image struct{ URL string } `json:"image_url"`
		File  struct {
			Data string `json:"file_data"`
		}
	}
	var responses struct {
		Image string `json:"image_url"`
		File  string `json:"file_data"`
	}
	kind := message.ImageBlock
	switch head.Type {
	case "image_url":
		r = decodeStrict(data, &chat, "type image_url", "cache_control")
	case "input_image":
		r = decodeStrict(data, &responses, "type image_url", "detail")
	case "file":
		kind = message.DocumentBlock
		r = decodeStrict(data, &chat, "type file", "cache_control")
	case "input_file":
		kind = message.DocumentBlock
		r = decodeStrict(data, &responses, "type file_data filename", "detail")
	case "refusal":
		return message.Text(head.Refusal), nil
	default:
		return message.Text(head.Text), decodeStrict(data, &head, "type text", "annotations logprobs cache_control")
	}
	if r != nil {
		return b, r
	}
	return decodeDataURL(kind, cmp.Or(chat.Image.URL, chat.File.Data, responses.Image, responses.File))
}

func decodeDataURL(kind message.BlockType, url string) (message.Block, *refusal) {
	rest, isData := strings.CutPrefix(url, "data:")
	mediaType, encoded, isBase64 := strings.Cut(rest, ";base64,")
	data, err := base64.StdEncoding.DecodeString(encoded)
	b := block{Block: message.Block{Type: kind, Source: &message.Source{MediaType: mediaType, Data: data}}}
	switch {
	case !isData || !isBase64 || err != nil:
		return b.Block, invalid("", "Expected a base64-encoded data URL.").coded("invalid_value")
	case kind == message.ImageBlock && b.measureImage() != nil:
		return b.Block, invalid("", "You uploaded an unsupported image. Please make sure your image is valid.").coded("invalid_image_format")
	}
	return b.Block, nil
}

// unpaired returns the id of the first result that answers no call, or else of
// the first call that has no result. With atOnce, nothing else may come between.
func (p *openaiPrompt) unpaired(atOnce bool) (result, call string) {
	var awaited []string
	for _, t := range p.turns {
		if atOnce && len(awaited) > 0 && (len(t.Content) == 0 || t.Content[0].Type != message.ToolResultBlock) {
			break
		}
		for _, b := range t.Content {
			switch i := slices.Index(awaited, b.CallID); {
			case b.Type == message.ToolUseBlock:
				awaited = append(awaited, b.CallID)
			case b.Type != message.ToolResultBlock:
			case i < 0:
				return cmp.Or(b.CallID, `""`), ""
			default:
				awaited = slices.Delete(awaited, i, i+1)
			}
		}
	}
	return "", cmp.Or(awaited...)
}
