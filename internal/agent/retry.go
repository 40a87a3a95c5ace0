package agent

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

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
)

// A retryPolicy is how hard one request is tried, and how often it has been.
type retryPolicy struct {
	maxRetries  int
	canFallBack bool
	// background is for a request that nobody waits for: it retries in silence,
	// and does not add to an overload.
	background bool
	// learn, if set, is told of a fault that a lower max_tokens gets past.
	learn func(*provider.Error) error

	retries, overloads, refreshes, lowerings int
}

func (t *turn) retryPolicy() retryPolicy {
	return retryPolicy{maxRetries: t.MaxRetries, canFallBack: len(t.Fallbacks) > 0, learn: t.learn}
}

// A busyError asks for the fallback model.
type busyError struct{ fault *provider.Error }

func (e *busyError) Error() string { return e.fault.Error() }

// fetch gets a whole reply, retrying as the policy allows. If ctx ends it
// returns what had come, not yet billed, with ctx's error.
func (a *Agent) fetch(ctx context.Context, req *provider.Request, policy retryPolicy, l listener) (*reply, error) {
	for {
		if a.OverBudget() {
			return &reply{}, end(message.BudgetExhausted, "the budget is spent; use --continue to go on, or raise --max-budget-usd")
		}
		r, err := a.attempt(ctx, req, l)
		if err == nil || ctx.Err() != nil {
			return r, err
		}
		l.forget()
		failed := a.Conversation.Now()
		if fault, ok := errors.AsType[*provider.Error](err); ok {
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

// prepareRetry returns the request to make next, once it is time to make it.
func (a *Agent) prepareRetry(ctx context.Context, req *provider.Request, policy *retryPolicy, fault *provider.Error) (*provider.Request, error) {
	if fault.MaxTokens >= leastMaxTokens && fault.MaxTokens < req.MaxTokens && policy.lowerings < maxLowerings {
		policy.lowerings++
		lowered := *req
		lowered.MaxTokens = fault.MaxTokens
		if policy.learn == nil {
			return &lowered, nil
		}
		return &lowered, policy.learn(fault)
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

// next counts a fault, and returns the wait before the next try or the error
// with which to give up.
func (p *retryPolicy) next(fault *provider.Error) (time.Duration, error) {
	if fault.Kind == provider.Overloaded {
		p.overloads++
	} else {
		p.overloads = 0
	}
	if fault.Kind == provider.Authentication {
		p.refreshes++
	}
	spent := p.retries >= p.maxRetries
	switch {
	case !fault.Retryable || p.refreshes > maxRefreshes || p.background && p.overloads > 0:
		return 0, fault
	case p.canFallBack && (p.overloads >= maxOverloads || p.overloads > 0 && spent || fault.RetryAfter > longWait):
		return 0, &busyError{fault}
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
