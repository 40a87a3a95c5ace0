package bedrock

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"

	"github.com/skiff/skiff/internal/model/cloud"
	"github.com/skiff/skiff/provider"
)

// An account is where requests go, and in whose name.
type account struct {
	region string
	// At most one of token and keys is set.
	token string
	keys  aws.Credentials
	// remedy is for a credential that is refused.
	remedy string
}

// findAccount reads the files afresh, so it sees keys that another tool renewed.
func (p *Provider) findAccount(ctx context.Context) (a *account, expires time.Time, err error) {
	c := *p.config
	ctx, cancel := context.WithTimeout(ctx, c.CredentialTimeout)
	defer cancel()
	// A profile that cannot be read matters only if the keys are to come from it.
	profile, profileErr := c.readProfile(ctx)
	a = &account{region: cmp.Or(c.Region, profile.Region, defaultRegion)}
	if err := checkRegion(a.region); err != nil {
		return nil, expires, cloud.NoCredential("the AWS profile is wrong: "+err.Error(), "")
	}
	switch {
	case c.SkipAuth:
		a.remedy = cloud.GatewayRemedy(p.traits.skipVariable)
	case c.BearerToken != "":
		a.token = c.BearerToken
		a.remedy = "check " + p.traits.keyVariable + ", and that it was made for " + a.region
	case c.Credentials != nil:
		a.remedy = "check the AWS credentials"
		a.keys, err = c.Credentials.Retrieve(ctx)
	case c.CredentialExport != "":
		a.remedy = exportRemedy
		a.keys, err = c.export(ctx)
	case c.hasFixedKeys():
		a.remedy = "check AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_SESSION_TOKEN"
		a.keys = c.keysInEnv()
	case profileErr != nil:
		err = cloud.NoCredential("cannot read the AWS profile: "+profileErr.Error(), filesRemedy)
	default:
		a.remedy = fmt.Sprintf("renew the credentials of the AWS profile %q, as with `aws sso login`", cmp.Or(profile.Profile, "default"))
		a.keys, err = c.fromChain(ctx, profile, a.region)
	}
	if err != nil {
		return nil, expires, explain(err, a.remedy, p.traits.keyVariable)
	}
	switch {
	case c.SkipCredentialCache:
		expires = time.Now()
	case a.keys.CanExpire:
		expires = a.keys.Expires
	}
	return a, expires, nil
}

func (c Config) keysInEnv() aws.Credentials {
	return aws.Credentials{
		AccessKeyID:     cloud.First(c.Env, "AWS_ACCESS_KEY_ID"),
		SecretAccessKey: cloud.First(c.Env, "AWS_SECRET_ACCESS_KEY"),
		SessionToken:    cloud.First(c.Env, "AWS_SESSION_TOKEN"),
	}
}

// hasFixedKeys reports whether looking again can find no other credential.
func (c Config) hasFixedKeys() bool {
	inEnv := c.keysInEnv()
	return c.SkipAuth || c.BearerToken != "" || c.Credentials == nil && c.CredentialExport == "" && inEnv.HasKeys()
}

func (c Config) refresh() cloud.Refresh {
	if c.hasFixedKeys() {
		return cloud.Refresh{}
	}
	return cloud.Refresh{Setting: "awsAuthRefresh", Command: c.AuthRefresh, Env: c.Env}
}

// authorize comes last, since a signature covers the headers.
func (p *Provider) authorize(req *http.Request, body []byte, a *account, region string) error {
	if p.config.Workspace != "" {
		req.Header.Set("Anthropic-Workspace-Id", p.config.Workspace)
	}
	switch {
	case a.token != "" && p.config.Service == Platform:
		req.Header.Set("X-Api-Key", a.token)
	case a.token != "":
		req.Header.Set("Authorization", "Bearer "+a.token)
	case a.keys.HasKeys():
		hash := sha256.Sum256(body)
		return v4.NewSigner().SignHTTP(req.Context(), a.keys, req, hex.EncodeToString(hash[:]), p.traits.signingName, region, time.Now())
	}
	return nil
}

// explain says why there are no keys.
func explain(err error, remedy, keyVariable string) *provider.Error {
	_, ranProcess := errors.AsType[*processcreds.ProviderError](err)
	_, unreachable := errors.AsType[*net.OpError](err)
	answer, answered := errors.AsType[httpError](err)
	explained, isExplained := errors.AsType[*provider.Error](err)
	switch {
	case isExplained:
		return explained
	case ranProcess: // its error quotes the output, keys and all
		return cloud.NoCredential("the AWS profile's credential_process gave no credentials", "run it by itself to see what is wrong")
	case strings.Contains(err.Error(), "no EC2 IMDS role found"): // the end of the chain, which has no type
		return cloud.NoCredential("no AWS credentials were found", "run `aws configure` or `aws sso login`, or set AWS_PROFILE or "+keyVariable)
	case unreachable, errors.Is(err, context.DeadlineExceeded), answered && answer.HTTPStatusCode() >= http.StatusInternalServerError:
		return provider.Classify(provider.Fault{Err: err})
	}
	return cloud.NoCredential("cannot get AWS credentials: "+err.Error(), remedy)
}

type httpError interface {
	error
	HTTPStatusCode() int
}
