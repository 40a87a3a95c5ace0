//go:build linux || darwin

package main

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	collect "go.opentelemetry.io/proto/slim/otlp/collector/metrics/v1"
	common "go.opentelemetry.io/proto/slim/otlp/common/v1"
	"google.golang.org/protobuf/proto"
)

// A collector is an OTLP receiver, which keeps the latest export as text.
type collector struct {
	mu      sync.Mutex
	latest  string
	cost    float64
	arrived chan struct{}
}

// startCollector starts a receiver at $COLLECTOR, which under /mute never answers.
func startCollector(env *testscript.Env) {
	c := &collector{arrived: make(chan struct{}, 1)}
	server := httptest.NewServer(c)
	env.Defer(server.Close)
	env.Setenv("COLLECTOR", server.URL)
	env.Values[collectorKey{}] = c
}

type collectorKey struct{}

func (c *collector) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if strings.HasPrefix(r.URL.Path, "/mute") {
		<-r.Context().Done()
		return
	}
	var export collect.ExportMetricsServiceRequest
	if err != nil || proto.Unmarshal(body, &export) != nil {
		http.Error(w, "not OTLP", http.StatusBadRequest)
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cost = 0
	var lines []string
	for _, from := range export.ResourceMetrics {
		lines = append(lines, "resource"+labels(from.Resource.Attributes))
		for _, scope := range from.ScopeMetrics {
			for _, m := range scope.Metrics {
				for _, point := range m.GetSum().GetDataPoints() {
					c.cost += point.GetAsDouble() // no other sum has fractions
					lines = append(lines, fmt.Sprint(m.Name, labels(point.Attributes), " ", float64(point.GetAsInt())+point.GetAsDouble()))
				}
				for _, point := range m.GetHistogram().GetDataPoints() {
					lines = append(lines, fmt.Sprint(m.Name, labels(point.Attributes), " ", point.Count))
				}
			}
		}
	}
	slices.Sort(lines)
	c.latest = fmt.Sprintf("POST %s %s\n%s\n", r.URL.Path, r.Header.Get("X-Team"), strings.Join(lines, "\n"))
	select {
	case c.arrived <- struct{}{}:
	default:
	}
}

func labels(attributes []*common.KeyValue) (text string) {
	for _, a := range attributes {
		value := a.Value.GetStringValue()
		if flag, ok := a.Value.Value.(*common.AnyValue_BoolValue); ok {
			value = strconv.FormatBool(flag.BoolValue)
		}
		text += " " + a.Key + "=" + value
	}
	return text
}

// metrics [-wait] [-billed] prints the latest export, a line for each series, and forgets
// it. With -billed, its cost must be that of the JSON result on stdout.
func cmdMetrics(ts *testscript.TestScript, args []string) {
	c := ts.Value(collectorKey{}).(*collector)
	if slices.Contains(args, "-wait") {
		select {
		case <-c.arrived:
		case <-time.After(patience):
			ts.Fatalf("no metrics came")
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if slices.Contains(args, "-billed") {
		var result struct {
			Cost float64 `json:"total_cost_usd"`
		}
		ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &result))
		if result.Cost == 0 || math.Abs(c.cost-result.Cost) > 1e-9 {
			ts.Fatalf("the metrics have a cost of %v, and the result %v", c.cost, result.Cost)
		}
	}
	fmt.Fprint(ts.Stdout(), c.latest)
	c.latest, c.arrived = "", make(chan struct{}, 1)
}
