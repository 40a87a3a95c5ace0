package foundry

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/skiff/skiff/internal/model/cloud"
	"github.com/skiff/skiff/internal/model/endpoint"
	"github.com/skiff/skiff/provider"
)

// An account is in whose name requests are sent.
type account struct {
	// At most one of key and token is set.
	key, token string
	// refreshable means that looking again may find another token.
	refreshable bool
	// remedy is for a credential that is refused.
	remedy string
}

func (a *account) authorize(header http.Header, keyField string) {
	if a.key != "" {
		header.Set(keyField, a.key)
	}
	if a.token != "" {
		header.Set("Authorization", "Bearer "+a.token)
	}
}

func (c Config) finder(s service) cloud.FindFunc[account] {
	return func(ctx context.Context) (*account, time.Time, error) {
		switch {
		case c.Token != "":
			return &account{token: c.Token, remedy: "put a new token for " + s.audience + " in " + s.tokenVariable}, time.Time{}, nil
		case c.APIKey != "":
			return &account{key: c.APIKey, remedy: "check " + s.keyVariable + ", and that it is this resource's"}, time.Time{}, nil
		case c.SkipAuth:
			return &account{remedy: cloud.GatewayRemedy("CLAUDE_CODE_SKIP_FOUNDRY_AUTH")}, time.Time{}, nil
		}
		t, err := c.findToken(ctx, s)
		if err != nil {
			return nil, time.Time{}, err
		}
		if t.value == "" || !endpoint.IsToken(t.value) {
			return nil, time.Time{}, cloud.NoCredential("Microsoft Entra ID gave no access token", "check the Azure credentials, or set "+s.keyVariable)
		}
		remedy := fmt.Sprintf("check that you are signed in to the resource's tenant, and have the role %q on it", s.role)
		return &account{token: t.value, refreshable: true, remedy: remedy}, t.expires, nil
	}
}

func (c Config) findToken(ctx context.Context, s service) (t token, err error) {
	ctx, cancel := context.WithTimeout(ctx, cloud.FetchTime)
	defer cancel()
	if c.TokenFunc == nil {
		return entra{env: c.Env, client: c.Client, service: s}.token(ctx)
	}
	if t.value, t.expires, err = c.TokenFunc(ctx); err != nil {
		return t, cloud.NoCredential("cannot get an Azure access token: "+err.Error(), "check the Azure credentials")
	}
	return t, nil
}

// advise puts Azure's remedies in an error.
func (s service) advise(e *provider.Error, a *account, deployment string) {
	switch e.Kind {
	case provider.Authentication:
		e.Retryable = a.refreshable
		e.Remedy = a.remedy
	case provider.Permission:
		e.Remedy = fmt.Sprintf("check that you have the role %q on the resource, and that its network rules admit you", s.role)
	case provider.UnknownModel:
		e.Remedy = fmt.Sprintf("check the address, and that the resource has a deployment named %q", deployment)
	default:
	}
}
