package acp

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/skiff/skiff"
	"github.com/skiff/skiff/internal/base/textfile"
	"github.com/skiff/skiff/message"
)

// maxPreviewKB is the most that is read of a file to show what would replace it.
const maxPreviewKB = 1024

// An option is one answer that the user can pick.
type option struct {
	label  string
	kind   sdk.PermissionOptionKind
	answer message.Answer
}

// ask puts a question to the user as a request for permission, and does not wait.
func (c *conversation) ask(ctx context.Context, q message.Question) {
	b := message.Block{CallID: q.CallID, Name: q.Tool, Input: q.Input}
	c.begin(b)
	k := c.describe(b) // a hook may have changed the input
	if q.PartOf != "" {
		k = c.asPart(k)
	}
	ctx, c.questions[q.ID] = context.WithCancel(ctx)
	c.asking.Go(func() {
		var answer message.Answer
		switch {
		case q.Consent != nil:
			answer = c.requestPermission(ctx, k, slices.Concat(k.preview(), verbatim(q.Consent.Reason)), consentOptions(q))
		case q.Plan != nil:
			k.title = "Carry out this plan?"
			answer = c.requestPermission(ctx, k, markdown(q.Plan.Text), []option{
				{"Yes, and accept edits", sdk.PermissionOptionKindAllowAlways, message.Answer{Allow: true, Mode: message.ModeAcceptEdits}},
				{"Yes, and ask before edits", sdk.PermissionOptionKindAllowOnce, message.Answer{Allow: true, Mode: message.ModeDefault}},
				{"No, keep planning", sdk.PermissionOptionKindRejectOnce, message.Answer{Reason: "Ask them what to change."}},
			})
		default:
			answer = c.askChoices(ctx, k, q.Choices)
		}
		if ctx.Err() != nil { // it has been withdrawn, or stays open for the next run
			return
		}
		if answer.Allow {
			c.send(sdk.UpdateToolCall(k.id, sdk.WithUpdateStatus(sdk.ToolCallStatusInProgress)))
		}
		if err := c.session.Answer(q.ID, answer); err != nil && !errors.Is(err, skiff.ErrNoQuestion) {
			c.warn("allowed only this once: " + err.Error())
			_ = c.session.Answer(q.ID, message.Answer{Allow: answer.Allow}) // it fails only if the question has gone
		}
	})
}

// preview is the proposal, with the text that Write would replace.
func (k call) preview() []sdk.ToolCallContent {
	content := k.proposal()
	if k.name != "Write" {
		return content
	}
	switch before, err := textfile.Read(k.path, maxPreviewKB); {
	case err == nil:
		content[0].Diff.OldText = &before
	case !textfile.Missing(err):
		content = append(content, verbatim("This replaces a file that cannot be shown.")...)
	}
	return content
}

func consentOptions(q message.Question) []option {
	options := []option{{"Allow once", sdk.PermissionOptionKindAllowOnce, message.Answer{Allow: true}}}
	if rules := q.Consent.Rules; len(rules) > 0 {
		options = append(options, option{"Always allow " + strings.Join(rules, ", "), sdk.PermissionOptionKindAllowAlways, message.Answer{Allow: true, Rules: rules, Save: true}})
	}
	if q.Consent.Mode == message.ModeAcceptEdits {
		options = append(options, option{"Accept edits in this conversation", sdk.PermissionOptionKindAllowAlways, message.Answer{Allow: true, Mode: q.Consent.Mode}})
	}
	return append(options, option{"Reject", sdk.PermissionOptionKindRejectOnce, message.Answer{}})
}

// askChoices asks for each choice in turn. One that takes several answers is asked
// again, with the options that are left, until the user is done.
func (c *conversation) askChoices(ctx context.Context, k call, choices []message.Choice) message.Answer {
	all := message.Answer{Allow: true}
	for _, choice := range choices {
		k.title = choice.Question
		var chosen []string
		for more := true; more; {
			var options []option
			var details strings.Builder
			for _, o := range choice.Options {
				if !slices.Contains(chosen, o.Label) {
					options = append(options, option{o.Label, sdk.PermissionOptionKindAllowOnce, message.Answer{Allow: true, Chosen: []string{o.Label}}})
					details.WriteString(strings.TrimSuffix("- "+o.Label+": "+o.Description, ": ") + "\n")
				}
			}
			last := option{"Skip", sdk.PermissionOptionKindRejectOnce, message.Answer{}}
			if len(chosen) > 0 {
				last = option{"That is all", sdk.PermissionOptionKindAllowOnce, message.Answer{Allow: true}}
			}
			answer := c.requestPermission(ctx, k, markdown(details.String()), append(options, last))
			if !answer.Allow {
				return answer
			}
			chosen = append(chosen, answer.Chosen...)
			more = choice.Multiple && len(answer.Chosen) > 0 && len(options) > 1
		}
		all.Chosen = append(all.Chosen, strings.Join(chosen, ", "))
	}
	return all
}

// requestPermission returns the answer that the user picks. Anything else is a refusal.
func (c *conversation) requestPermission(ctx context.Context, k call, content []sdk.ToolCallContent, options []option) message.Answer {
	request := sdk.RequestPermissionRequest{SessionId: c.id, ToolCall: sdk.ToolCallUpdate{
		ToolCallId: k.id, Title: sdk.PatchSet(k.title), Kind: sdk.PatchSet(k.kind), RawInput: sdk.PatchSet(k.input), Content: sdk.PatchSet(content),
	}}
	for i, o := range options {
		request.Options = append(request.Options, sdk.PermissionOption{OptionId: sdk.PermissionOptionId(strconv.Itoa(i)), Name: o.label, Kind: o.kind})
	}
	response, err := c.agent.conn.RequestPermission(ctx, request)
	if err == nil && response.Outcome.Cancelled != nil {
		return message.Answer{Interrupt: true}
	}
	for i, o := range request.Options {
		if picked := response.Outcome.Selected; err == nil && picked != nil && picked.OptionId == o.OptionId {
			return options[i].answer
		}
	}
	return message.Answer{Reason: "The editor could not ask the user, so this was not done."}
}
