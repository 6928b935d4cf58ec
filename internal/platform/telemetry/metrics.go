package telemetry

import (
	"net/http"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/tickside/tickside/api"
)

// Metrics are one process's. Every label comes from a fixed set, and no value
// says anything about an account's money.
type Metrics struct {
	registry *prometheus.Registry
	calls    *prometheus.CounterVec
	errors   *prometheus.CounterVec
	duration *prometheus.HistogramVec
	refusals *prometheus.CounterVec

	EventStreams prometheus.Gauge
}

// NewMetrics returns an empty set.
func NewMetrics() *Metrics {
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	m := &Metrics{
		registry: prometheus.NewRegistry(),
		calls:    counter("tickside_calls_total", "Calls served, failed ones included.", "role", "tool", "surface"),
		errors:   counter("tickside_errors_total", "Calls that failed.", "role", "tool", "surface", "code"),
		refusals: counter("tickside_refusals_total", "Requests turned away before any tool ran.", "code"),
		duration: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "tickside_call_duration_seconds", Help: "Time from a call's arguments to its result.",
			Buckets: []float64{.0001, .00025, .001, .0025, .01, .025, .1, .25, 1, 2.5, 10},
		}, []string{"role", "tool", "surface"}),
		EventStreams: prometheus.NewGauge(prometheus.GaugeOpts{
			Name: "tickside_event_streams", Help: "Open streams of GET /events.",
		}),
	}
	m.registry.MustRegister(m.calls, m.errors, m.refusals, m.duration, m.EventStreams)
	// A counter that starts at 0 lets an alert see its first rise.
	for _, code := range []api.Code{api.Unauthorized, api.Forbidden, api.RateLimited, api.TooLarge, api.Overloaded} {
		m.refusals.WithLabelValues(string(code))
	}
	return m
}

// Refused counts a request that was turned away before any tool ran.
func (m *Metrics) Refused(code api.Code) { m.refusals.WithLabelValues(string(code)).Inc() }

// Gauge publishes a value that is read at each scrape.
func (m *Metrics) Gauge(name, help string, labels map[string]string, read func() float64) {
	m.registry.MustRegister(
		prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help, ConstLabels: labels}, read),
	)
}

// Up publishes a gauge that is 1 while a part is up.
func (m *Metrics) Up(name, help string, labels map[string]string, state func() api.State) {
	m.Gauge(name, help, labels, func() float64 {
		if state() == api.Up {
			return 1
		}
		return 0
	})
}

// Handler serves the metrics, with the Go runtime's and the process's.
func (m *Metrics) Handler() http.Handler {
	handler := sync.OnceValue(func() http.Handler {
		runtime := prometheus.NewRegistry()
		runtime.MustRegister(
			collectors.NewGoCollector(),
			collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		)
		return promhttp.HandlerFor(
			prometheus.Gatherers{m.registry, runtime},
			// A compressor would take more memory than all the metrics.
			promhttp.HandlerOpts{MaxRequestsInFlight: 8, DisableCompression: true},
		)
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handler().ServeHTTP(w, r) })
}
