package cli

import (
	"strings"
	"testing"
)

func TestMetricsEndpoint(t *testing.T) {
	const base, own = "OTEL_EXPORTER_OTLP_ENDPOINT=", "OTEL_EXPORTER_OTLP_METRICS_ENDPOINT="
	for _, c := range []struct{ env, want, fault string }{
		{env: "OTEL_SERVICE_NAME=x OTEL_EXPORTER_OTLP_PROTOCOL=grpc"},
		{env: base + "http://c OTEL_SDK_DISABLED=TRUE"},
		{env: base + "http://c OTEL_METRICS_EXPORTER=none"},
		{env: "OTEL_METRICS_EXPORTER=console,OTLP", want: "http://localhost:4318/v1/metrics"},
		{env: base + "https://c/otlp/", want: "https://c/otlp/v1/metrics"},
		{env: base + "http://c " + own + "http://d/in", want: "http://d/in"},
		{env: base + "http://c OTEL_EXPORTER_OTLP_PROTOCOL=grpc OTEL_EXPORTER_OTLP_METRICS_PROTOCOL=http/protobuf", want: "http://c/v1/metrics"},
		{env: base + "http://c OTEL_EXPORTER_OTLP_PROTOCOL=http/json", fault: `"http/json" is not supported`},
		{env: "OTEL_METRICS_EXPORTER=prometheus", fault: `"prometheus" is not supported`},
		{env: base + "c:4318", fault: "not a URL"},
	} {
		got, err := metricsEndpoint(strings.Fields(c.env))
		if got != c.want || (err != nil) != (c.fault != "") || err != nil && !strings.Contains(err.Error(), c.fault) {
			t.Errorf("%s: got %q, %v; want %q, %q", c.env, got, err, c.want, c.fault)
		}
	}
}
