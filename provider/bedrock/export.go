package bedrock

import (
	"bytes"
	"context"
	"encoding/json"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/skiff/skiff/internal/model/endpoint"
)

const exportRemedy = "run the awsCredentialExport command by itself, and check what it prints"

// exportedKeys are as `aws configure export-credentials` prints them.
type exportedKeys struct {
	AccessKeyID     string `json:"AccessKeyId"`
	SecretAccessKey string
	SessionToken    string
	Expiration      any // A command may print a number or null.
}

// export runs [Config.CredentialExport]. Its errors quote none of the output.
func (c Config) export(ctx context.Context) (aws.Credentials, error) {
	output, err := endpoint.Helper{Env: c.Env, Args: endpoint.Shell(c.CredentialExport), Limit: c.CredentialTimeout}.Output(ctx)
	if err != nil {
		return aws.Credentials{}, endpoint.NoCredential("awsCredentialExport failed: "+err.Error(), exportRemedy)
	}
	var printed struct {
		exportedKeys
		Credentials *exportedKeys // as `aws sts assume-role` prints them
	}
	err = json.Unmarshal(bytes.TrimPrefix(output, []byte("\uFEFF")), &printed)
	keys := printed.exportedKeys
	if printed.Credentials != nil {
		keys = *printed.Credentials
	}
	if err != nil || keys.AccessKeyID == "" || keys.SecretAccessKey == "" || !endpoint.IsToken(keys.AccessKeyID+keys.SessionToken) {
		return aws.Credentials{}, endpoint.NoCredential("awsCredentialExport did not print JSON with an AccessKeyId and a SecretAccessKey", exportRemedy)
	}
	expiration, _ := keys.Expiration.(string)
	expires, err := time.Parse(time.RFC3339, expiration)
	return aws.Credentials{
		AccessKeyID: keys.AccessKeyID, SecretAccessKey: keys.SecretAccessKey, SessionToken: keys.SessionToken,
		CanExpire: err == nil, Expires: expires,
	}, nil
}
