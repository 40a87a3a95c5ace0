package foundry

import (
	"context"

	"github.com/tidwall/gjson"

	"github.com/skiff/skiff/internal/model/endpoint"
)

func (e entra) fromAz(ctx context.Context) (token, error) {
	args := []string{"az", "account", "get-access-token", "--output", "json", "--resource", e.service.audience}
	if tenant := e.get("AZURE_TENANT_ID"); tenant != "" {
		args = append(args, "--tenant="+tenant)
	}
	return e.fromProgram(ctx, args, "accessToken")
}

func (e entra) fromAzd(ctx context.Context) (token, error) {
	args := []string{"azd", "auth", "token", "--output", "json", "--no-prompt", "--scope", e.scope()}
	if tenant := e.get("AZURE_TENANT_ID"); tenant != "" {
		args = append(args, "--tenant-id="+tenant)
	}
	return e.fromProgram(ctx, args, "token")
}

// fromProgram reads a token from a field of what a program prints.
func (e entra) fromProgram(ctx context.Context, args []string, field string) (token, error) {
	output, err := endpoint.Helper{Env: e.env, Args: args}.Output(ctx)
	if err != nil { // It is not installed, or nobody is signed in to it.
		return token{}, errAbsent
	}
	answer := gjson.ParseBytes(output)
	return token{value: answer.Get(field).Str, expires: expiry(answer)}, nil
}
