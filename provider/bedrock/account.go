package bedrock

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"

	"github.com/skiff/skiff/internal/cloud"
	"github.com/skiff/skiff/provider"
)

// An account is where requests go, and in whose name.
type account struct {
	region string
	// At most one of token and keys is set.
	token string
	keys  aws.CredentialsProvider
	// refreshable means that looking again may find other keys.
	refreshable bool
	// remedy is for a credential that cannot be had, or is refused.
	remedy string
}

func (a *account) authorize(req *http.Request, body []byte) error {
	if a.token != "" {
		req.Header.Set("Authorization", "Bearer "+a.token)
	}
	if a.keys == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(req.Context(), cloud.FetchTime)
	defer cancel()
	keys, err := a.keys.Retrieve(ctx)
	if err == nil {
		hash := sha256.Sum256(body)
		err = v4.NewSigner().SignHTTP(ctx, keys, req, hex.EncodeToString(hash[:]), "bedrock", a.region, time.Now())
	}
	if err != nil {
		return a.explain(err)
	}
	return nil
}

// explain says why there are no keys.
func (a *account) explain(err error) *provider.Error {
	_, ranProcess := errors.AsType[*processcreds.ProviderError](err)
	_, unreachable := errors.AsType[*net.OpError](err)
	answer, answered := errors.AsType[httpError](err)
	switch {
	case ranProcess: // its error quotes the output, keys and all
		return cloud.NoCredential("the AWS profile's credential_process gave no credentials", "run it by itself to see what is wrong")
	case strings.Contains(err.Error(), "no EC2 IMDS role found"): // the end of the chain, which has no type
		return cloud.NoCredential("no AWS credentials were found", "run `aws configure` or `aws sso login`, or set AWS_PROFILE or AWS_BEARER_TOKEN_BEDROCK")
	case unreachable, errors.Is(err, context.DeadlineExceeded), answered && answer.HTTPStatusCode() >= http.StatusInternalServerError:
		return provider.Classify(provider.Fault{Err: err})
	}
	return cloud.NoCredential("cannot get AWS credentials: "+err.Error(), a.remedy)
}

type httpError interface {
	error
	HTTPStatusCode() int
}
