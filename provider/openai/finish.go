package openai

import (
	"strings"

	"github.com/skiff/skiff/message"
)

// stopFor reads a server's reason for ending a reply. It returns a fault if the reply
// is of no use. A reason that it does not know is passed on as it is.
func stopFor(reason string) (message.StopReason, *fault) {
	// Gemini writes the nearest of OpenAI's reasons, and then its own.
	name, own, _ := strings.Cut(strings.ToLower(reason), ":")
	switch name {
	case "", "stop", "end_turn", "stop_sequence", "eos", "eos_token", "end", "complete", "completed", "tool_calls", "function_call", "tool_use":
		return message.StopEndTurn, nil
	case "length", "max_tokens", "max_output_tokens":
		return message.StopMaxTokens, nil
	case "model_length", "model_context_window_exceeded":
		return message.StopWindowFull, nil
	case "content_filter", "content_filtered", "refusal", "guardrail_intervened", "sensitive",
		"safety", "recitation", "blocklist", "prohibited_content", "spii", "language", "image_safety", "image_prohibited_content", "image_recitation":
		if !strings.Contains(own, "_call") {
			return message.StopRefusal, nil
		}
		fallthrough
	case "function_call_filter", "unexpected_tool_call", "too_many_tool_calls":
		return "", malformedCall("the reply ended as " + reason)
	case "error", "failed", "abort", "cancelled", "timeout", "network_error", "insufficient_system_resource", "other", "missing_thought_signature":
		return "", serverFault("the server gave up on the reply: " + reason)
	}
	switch {
	case strings.HasPrefix(name, "malformed"):
		return "", malformedCall("the reply ended as " + reason)
	case strings.Contains(name, "policy"):
		return message.StopRefusal, nil
	}
	return message.StopReason(reason), nil
}

const malformedCode = "malformed_function_call"

func malformedCall(evidence string) *fault {
	f := serverFault("the model wrote a call that the server could not parse: " + evidence)
	f.Code = malformedCode
	return f
}

// refusalDetail explains a refusal that came with no text.
func refusalDetail(reason string) string {
	const filtered = "the server's content filter stopped the reply"
	if reason == "content_filter" {
		return filtered
	}
	return filtered + " (" + reason[:min(len(reason), 100)] + ")"
}
