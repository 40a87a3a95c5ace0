package telemetry_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/skiff/skiff/internal/front/telemetry"
	"github.com/skiff/skiff/message"
)

func TestCounts(t *testing.T) {
	reader := metric.NewManualReader()
	metrics, err := telemetry.New(metric.NewMeterProvider(metric.WithReader(reader)).Meter("test"))
	if err != nil {
		t.Fatal(err)
	}
	aside := func(reply message.Reply) message.Event {
		return message.Event{Type: message.MessageAdded, Message: &message.Message{Kind: message.System, Reply: &reply}}
	}
	ended := func(ending message.Ending) message.Event {
		return message.Event{Type: message.TurnEnded, Result: &message.Result{Ending: ending, Failure: &message.Failure{Text: "private"}}}
	}
	for _, e := range []message.Event{
		aside(message.Reply{Model: "/home/ann/small.gguf", Usage: message.Usage{Input: 1}}),
		aside(message.Reply{Model: `C:\Users\ann\small.gguf`, Usage: message.Usage{Input: 2}}),
		aside(message.Reply{Model: "maker/big", Usage: message.Usage{Output: 5}, Passes: []message.Pass{
			{Usage: message.Usage{Output: 5}}, {Model: "adviser", Usage: message.Usage{CacheRead: 7}},
		}}),
		{Type: message.MessageAdded, Message: &message.Message{}, Call: &message.Call{Tool: "Bash", Asked: true, Denied: true}},
		ended(message.MaxTurns), ended(message.AbortedTools),
	} {
		metrics.Observe(e)
	}

	var collected metricdata.ResourceMetrics
	if err := reader.Collect(t.Context(), &collected); err != nil {
		t.Fatal(err)
	}
	got := map[string]int64{}
	for _, m := range collected.ScopeMetrics[0].Metrics {
		sum, _ := m.Data.(metricdata.Sum[int64])
		for _, point := range sum.DataPoints {
			got[fmt.Sprint(m.Name, " ", point.Attributes.Encoded(attribute.DefaultEncoder()))] = point.Value
		}
	}
	want := map[string]int64{
		"skiff.token.usage model=small.gguf,type=input":                 3,
		"skiff.token.usage model=maker/big,type=output":                 5,
		"skiff.token.usage model=adviser,type=cacheRead":                7,
		"skiff.tool.decision asked=true,decision=reject,tool_name=Bash": 1,
		"skiff.error.count label=max_turns,retried=false":               1,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("series (-want +got):\n%s", diff)
	}
}
