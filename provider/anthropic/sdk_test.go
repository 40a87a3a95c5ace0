//go:build sdk

// The SDK takes a minute to compile, so this runs only with -tags sdk.

package anthropic_test

import (
	"errors"
	"testing"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
)

// The SDK only decodes its events here: it is spared putting the reply together.
func BenchmarkStream20000DeltasBySDK(b *testing.B) {
	c := sdk.NewClient(option.WithoutEnvironmentDefaults(), option.WithoutOpenTelemetry(), option.WithAPIKey("key"), option.WithHTTPClient(longReply()))
	b.ReportAllocs()
	for b.Loop() {
		reply, count := c.Messages.NewStreaming(b.Context(), sdk.MessageNewParams{}), 0
		for reply.Next() {
			count++
		}
		if err := errors.Join(reply.Err(), reply.Close()); err != nil || count < 20_000 {
			b.Fatal(count, err)
		}
	}
}
