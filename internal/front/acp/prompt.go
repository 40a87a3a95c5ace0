package acp

import (
	"context"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/skiff/skiff/message"
)

// Prompt answers when the turn is over. The library ends ctx when the editor cancels
// the prompt, or sends another.
func (a *agent) Prompt(ctx context.Context, r sdk.PromptRequest) (response sdk.PromptResponse, err error) {
	if len(r.Prompt) == 1 && r.Prompt[0].Text != nil {
		if err := a.transport.resolve(r.Prompt[0].Text.Text, &r.Prompt); err != nil {
			return response, invalid("cannot read the prompt: %.200v; give a list of content blocks", err)
		}
	}
	in, err := input(r.Prompt)
	if err != nil {
		return response, err
	}
	c, err := a.find(r.SessionId)
	if err != nil {
		return response, err
	}
	if command, _, ok := c.session.FindCommand(in.Content.Text()); ok && switchesConversation(command) {
		return response, invalid("/%s would leave this conversation; start another from the editor", command.Name)
	}
	response.StopReason, err = c.answer(ctx, in)
	return response, requestError(err)
}

func (c *conversation) answer(ctx context.Context, in message.Input) (sdk.StopReason, error) {
	c.prompting.Lock()
	defer c.prompting.Unlock()
	if ctx.Err() != nil {
		return sdk.StopReasonCancelled, nil
	}
	ended := make(chan *message.Result, 1)
	c.waiting.Store(in.ID, ended)
	defer c.waiting.Delete(in.ID)
	if _, err := c.session.Send(in); err != nil {
		return "", err
	}
	select {
	case result := <-ended:
		if ctx.Err() == nil {
			return stopReason(result)
		}
	case <-c.done:
	case <-ctx.Done():
		if c.session.Withdraw(in.ID) {
			break
		}
		c.session.Interrupt()
		select { // The turn's last updates must come before the answer.
		case <-ended:
		case <-c.done:
		}
	}
	return sdk.StopReasonCancelled, nil
}

func stopReason(r *message.Result) (sdk.StopReason, error) {
	switch r.Ending {
	case message.Completed, message.HookStopped:
		return sdk.StopReasonEndTurn, nil
	case message.AbortedStreaming, message.AbortedTools:
		return sdk.StopReasonCancelled, nil
	case message.MaxTurns:
		return sdk.StopReasonMaxTurnRequests, nil
	case message.MaxOutputTokens:
		return sdk.StopReasonMaxTokens, nil
	case message.Refusal:
		return sdk.StopReasonRefusal, nil
	default:
		return "", r.Err()
	}
}

func (a *agent) Cancel(_ context.Context, n sdk.CancelNotification) error {
	c, err := a.find(n.SessionId)
	if err == nil {
		c.session.Interrupt() // The turn may be one that no prompt started.
	}
	return err
}
