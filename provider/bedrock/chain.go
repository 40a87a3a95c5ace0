package bedrock

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/logging"

	"github.com/skiff/skiff/internal/cloud"
	"github.com/skiff/skiff/internal/environ"
)

const (
	// renewEarly keeps keys from expiring on their way to the service.
	renewEarly = time.Minute
	// metadataTime is short because off EC2 nothing ever answers.
	metadataTime = time.Second

	filesRemedy = "check AWS_PROFILE, ~/.aws/config and ~/.aws/credentials"
)

// findAccount reads the files afresh, so it sees keys that another tool renewed.
func (c Config) findAccount(ctx context.Context) (*account, error) {
	ctx, cancel := context.WithTimeout(ctx, cloud.FetchTime)
	defer cancel()
	// A profile that cannot be read matters only if the keys are to come from it.
	profile, profileErr := c.readProfile(ctx)
	a := &account{region: cmp.Or(c.Region, profile.Region, defaultRegion)}
	if err := checkRegion(a.region); err != nil {
		return nil, cloud.NoCredential("the AWS profile is wrong: "+err.Error(), "")
	}
	id, secret := cloud.First(c.Env, "AWS_ACCESS_KEY_ID"), cloud.First(c.Env, "AWS_SECRET_ACCESS_KEY")
	switch {
	case c.SkipAuth:
		a.remedy = "give the gateway its key in ANTHROPIC_CUSTOM_HEADERS, or unset CLAUDE_CODE_SKIP_BEDROCK_AUTH"
	case c.BearerToken != "":
		a.token, a.remedy = c.BearerToken, "check AWS_BEARER_TOKEN_BEDROCK, and that it was made for "+a.region
	case c.Credentials != nil:
		a.keys, a.refreshable, a.remedy = aws.NewCredentialsCache(c.Credentials, renewSooner), true, "check the AWS credentials"
	case id != "" && secret != "":
		a.keys = credentials.NewStaticCredentialsProvider(id, secret, cloud.First(c.Env, "AWS_SESSION_TOKEN"))
		a.remedy = "check AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_SESSION_TOKEN"
	case profileErr != nil:
		return nil, cloud.NoCredential("cannot read the AWS profile: "+profileErr.Error(), filesRemedy)
	default:
		keys, err := c.chain(ctx, profile, a.region)
		if err != nil {
			return nil, cloud.NoCredential("cannot use the AWS profile: "+err.Error(), filesRemedy)
		}
		a.keys, a.refreshable = keys, true
		a.remedy = fmt.Sprintf("renew the credentials of the AWS profile %q, as with `aws sso login`", cmp.Or(profile.Profile, "default"))
	}
	return a, nil
}

// readProfile returns the zero value if none is named and there is no default.
func (c Config) readProfile(ctx context.Context) (config.SharedConfig, error) {
	named := cloud.First(c.Env, "AWS_PROFILE", "AWS_DEFAULT_PROFILE")
	profile, err := config.LoadSharedConfigProfile(ctx, cmp.Or(named, "default"), func(o *config.LoadSharedConfigOptions) {
		o.ConfigFiles, o.CredentialsFiles = c.sharedFiles()
	})
	if _, missing := errors.AsType[config.SharedConfigProfileNotExistError](err); missing && named == "" {
		return config.SharedConfig{}, nil
	}
	return profile, err
}

// sharedFiles never returns nil, which would mean the process's own files.
func (c Config) sharedFiles() (configs, keys []string) {
	env := environ.Env(c.Env)
	find := func(variable, name string) []string {
		if path := cloud.First(env, variable); path != "" {
			return []string{env.ExpandHome(path)}
		}
		if home := env.Home(); home != "" {
			return []string{filepath.Join(home, ".aws", name)}
		}
		return []string{}
	}
	return find("AWS_CONFIG_FILE", "config"), find("AWS_SHARED_CREDENTIALS_FILE", "credentials")
}

func (c Config) chain(ctx context.Context, profile config.SharedConfig, region string) (aws.CredentialsProvider, error) {
	loaded, err := config.LoadDefaultConfig(ctx, func(o *config.LoadOptions) error {
		o.Region, o.SharedConfigProfile = region, profile.Profile
		o.SharedConfigFiles, o.SharedCredentialsFiles = c.sharedFiles()
		o.CredentialsCacheOptions = renewSooner
		o.Logger = logging.Nop{}
		o.Retryer = func() aws.Retryer { return aws.NopRetryer{} } // the caller retries
		if environ.Env(c.Env).Bool("AWS_EC2_METADATA_DISABLED") {
			o.EC2IMDSClientEnableState = imds.ClientDisabled
		}
		// The SDK can add certificates only to a client of its own.
		if cmp.Or(cloud.First(c.Env, "AWS_CA_BUNDLE"), profile.CustomCABundle) == "" {
			o.HTTPClient = chainClient{*c.Client}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if file := cloud.First(c.Env, "AWS_WEB_IDENTITY_TOKEN_FILE"); file != "" {
		role := stscreds.NewWebIdentityRoleProvider(sts.NewFromConfig(loaded), cloud.First(c.Env, "AWS_ROLE_ARN"), stscreds.IdentityTokenFile(file),
			func(o *stscreds.WebIdentityRoleOptions) {
				o.RoleSessionName = cloud.First(c.Env, "AWS_ROLE_SESSION_NAME")
			})
		return aws.NewCredentialsCache(role, renewSooner), nil
	}
	return loaded.Credentials, nil
}

func renewSooner(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = renewEarly }

// A chainClient gives up quickly on an instance's metadata service.
type chainClient struct{ client http.Client }

func (c chainClient) Do(req *http.Request) (*http.Response, error) {
	if strings.HasPrefix(req.URL.Path, "/latest/") {
		c.client.Timeout = metadataTime
	}
	return c.client.Do(req)
}
