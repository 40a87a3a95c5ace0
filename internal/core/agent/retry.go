package agent

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/skiff/skiff/internal/core/cost"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
)

const (
	firstDelay = 500 * time.Millisecond
	maxDelay   = 32 * time.Second
	// longWait is the Retry-After beyond which another model is the quicker way.
	longWait = 60 * time.Second
	// maxWait is the Retry-After beyond which the user is better told.
	maxWait = time.Hour

	maxOverloads = 3
	maxRefreshes = 3
	maxLowerings = 3
	// maxMalformed is how often a model may try again after a call that cannot be parsed.
	maxMalformed = 3
)

// A retryPolicy is how hard one request is tried, and how often it has been.
type retryPolicy struct {
	maxRetries  int
	canFallBack bool
	// background is for a request that nobody waits for: it retries in silence,
	// and does not add to an overload.
	background bool
	// canCorrect means that the caller will tell the model of a malformed call, which
	// does more than asking again.
	canCorrect bool
	// maxTokens, if set, is the longest reply that the account's limits allow.
	maxTokens int
	// promptTokens is the size of the prompt, or 0 if that is not known.
	promptTokens int
	// lowered, if set, is told of a fault and of the max_tokens that should get past it.
	lowered func(fault *provider.Error, maxTokens int) error

	retries, overloads, refreshes, lowerings int
	// counted is what the service last held against its rate limit.
	counted int
}

func (t *turn) retryPolicy() retryPolicy {
	return retryPolicy{
		maxRetries: t.MaxRetries, canFallBack: len(t.Fallbacks) > 0, canCorrect: true,
		maxTokens: t.tried.affordable, promptTokens: t.Conversation.Tokens(), lowered: t.noteLowering,
	}
}

// An unavailableError asks for the fallback model.
type unavailableError struct{ fault *provider.Error }

func (e *unavailableError) Error() string { return e.fault.Error() }

// fetch gets a whole reply, retrying as the policy allows. If ctx ends it
// returns what had come, not yet billed, with ctx's error.
func (a *Agent) fetch(ctx context.Context, req *provider.Request, policy retryPolicy, l listener) (*reply, error) {
	if policy.maxTokens > 0 {
		req = withMaxTokens(req, min(req.MaxTokens, policy.maxTokens))
	}
	for {
		if a.OverBudget() {
			return &reply{}, end(message.BudgetExhausted, "the budget is spent; use %s to go on, or raise %s", a.Names.Of("Continue"), a.Names.Of("MaxBudgetUSD"))
		}
		r, err := a.attempt(ctx, req, l)
		if err == nil || ctx.Err() != nil {
			return r, err
		}
		l.withdraw()
		failed := a.Conversation.Now()
		if fault, ok := errors.AsType[*provider.Error](err); ok {
			r.takeBill(fault, req.Model)
			req, err = a.prepareRetry(ctx, req, &policy, fault)
		}
		r.Duration += a.Conversation.Now().Sub(failed)
		if logErr := a.bill(r); logErr != nil {
			return &reply{}, logErr
		}
		if err != nil {
			return &reply{}, err
		}
	}
}

// takeBill makes a failed reply cost what its fault says.
func (r *reply) takeBill(fault *provider.Error, model provider.Model) {
	if fault.Billed != nil {
		r.Usage = fault.Billed.Usage
		r.Charge = fault.Billed.Charge
		cost.Price(&r.Reply, model)
	}
}

func withMaxTokens(req *provider.Request, maxTokens int) *provider.Request {
	changed := *req
	changed.MaxTokens = maxTokens
	return &changed
}

// prepareRetry returns the request to make next, once it is time to make it.
func (a *Agent) prepareRetry(ctx context.Context, req *provider.Request, policy *retryPolicy, fault *provider.Error) (*provider.Request, error) {
	if lower := policy.lower(req.MaxTokens, fault); lower > 0 {
		if policy.lowered == nil {
			return withMaxTokens(req, lower), nil
		}
		return withMaxTokens(req, lower), policy.lowered(fault, lower)
	}
	if fault.TokenLimit > 0 && fault.Tokens == 0 && policy.promptTokens > fault.TokenLimit {
		over := *fault
		over.Tokens = policy.promptTokens
		return nil, &over
	}
	delay, err := policy.next(fault)
	if err != nil {
		return nil, err
	}
	if !policy.background {
		a.emit(message.Event{Type: message.RequestRetried, Retry: &message.Retry{
			Attempt: policy.retries, MaxRetries: policy.maxRetries, Delay: delay, Cause: describe(fault),
		}})
	}
	select {
	case <-time.After(delay):
		return req, nil
	case <-a.Hurry:
		return req, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// lower returns a max_tokens below asked that may get past a fault, or 0.
func (p *retryPolicy) lower(asked int, fault *provider.Error) int {
	fits := fault.MaxTokens
	if fault.OverWholeLimit() {
		if p.counted > 0 && fault.Tokens >= p.counted { // This service counts only the prompt.
			return 0
		}
		p.counted = fault.Tokens
		fits = min(asked, fault.Tokens) - (fault.Tokens - fault.TokenLimit)
		// Half of the room is left, since the next request will be longer.
		fits = min(fits, max(fits/2, leastMaxTokens))
	}
	if fits < leastMaxTokens || fits >= asked || p.lowerings >= maxLowerings {
		return 0
	}
	p.lowerings++
	return fits
}

// next counts a fault, and returns the wait before the next try or the error
// with which to give up.
func (p *retryPolicy) next(fault *provider.Error) (time.Duration, error) {
	if isBusy(fault) {
		p.overloads++
	} else {
		p.overloads = 0
	}
	if fault.Kind == provider.Authentication {
		p.refreshes++
	}
	spent := p.retries >= p.maxRetries
	switch {
	case p.canFallBack && isOutOfReach(fault):
		return 0, &unavailableError{fault}
	case !fault.Retryable, p.refreshes > maxRefreshes, p.background && fault.Kind == provider.Overloaded:
		return 0, fault
	case fault.Kind == provider.MalformedCall && (p.canCorrect || p.retries >= maxMalformed):
		return 0, fault
	case p.canFallBack && (p.overloads >= maxOverloads || p.overloads > 0 && spent || fault.RetryAfter > longWait):
		return 0, &unavailableError{fault}
	case spent || fault.RetryAfter > maxWait:
		return 0, fault
	}
	p.retries++
	if fault.RetryAfter > 0 {
		return fault.RetryAfter, nil
	}
	delay := firstDelay << min(p.retries-1, 16)
	return min(delay+rand.N(delay/4), maxDelay), nil
}

// isBusy reports whether a fault says that the model cannot be served just now.
func isBusy(fault *provider.Error) bool {
	return fault.Kind == provider.Overloaded || fault.Kind == provider.ServerError && fault.Status == http.StatusServiceUnavailable
}

// isOutOfReach reports whether the account lacks the model, or has used up its quota.
func isOutOfReach(fault *provider.Error) bool {
	return fault.Kind == provider.UnknownModel || fault.Kind == provider.RateLimit && !fault.Retryable && !fault.OverWholeLimit()
}
