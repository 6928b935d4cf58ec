// Package research is what the sources of news, filings and posts share: which
// symbols may go outside, the window of time, and how outside text is made safe.
package research

import (
	"context"
	"encoding/json"
	"regexp"
	"strings"
	"sync"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/cache"
)

// Topic is one kind of research.
type Topic struct {
	// Name is its key under research: in the config, and Noun what it gives.
	Name, Noun string
	// Example is a value of that key that turns it on.
	Example string
}

// A separator stands only between letters or digits, so there is no "..", and
// with no colon or space there is no search operator.
var tickerForm = regexp.MustCompile(`^\^?[A-Z0-9]+([.=&_-][A-Z0-9]+)*$`)

const longestTicker = 32

// CheckSymbol returns a symbol as it may be sent outside, if the topic is on.
func (t Topic) CheckSymbol(symbol string, on bool) (string, error) {
	ticker := strings.ReplaceAll(strings.ToUpper(symbol), "/", "-")
	switch {
	case api.IsDemo(ticker):
		return "", api.Errorf(api.Unsupported, "%s is a simulated symbol, and simulated symbols have no %s",
			api.Excerpt(ticker), t.Noun).At("symbol")
	case !on:
		return "", api.Errorf(api.Unsupported,
			"no source of %s is on. The operator can add `research: {%s: "+
				"%s}` to the gateway's --config file and restart it",
			t.Noun, t.Name, t.Example)
	case len(ticker) > longestTicker || !tickerForm.MatchString(ticker):
		return "", api.Errorf(api.InvalidArgument,
			"%q is not a ticker; write one such as AAPL, BRK-B or BTC-USD, with no exchange before it",
			api.Excerpt(symbol)).At("symbol")
	}
	return ticker, nil
}

// AsFeedError rewrites an HTTP client error, which mentions a broker, as a feed's error.
func AsFeedError(err error) error {
	if api.HasCode(err, api.BrokerUnavailable) {
		return api.Errorf(api.FeedUnavailable, "%s", api.AsError(err).Message)
	}
	return err
}

// Size is the most bytes that a result takes as JSON.
func Size(result any) int {
	encoded, err := json.Marshal(result)
	if err != nil {
		panic(err) // results hold only text, finite numbers and recent times
	}
	return len(encoded)
}

// ProbeTicker is what doctor asks each source about.
const ProbeTicker = "AAPL"

// Probe tries one source, and describes what it got.
type Probe struct {
	Subject string
	Run     func(context.Context) (string, error)
}

// Checks runs the probes concurrently, and bypasses any cache.
func Checks(ctx context.Context, probes []Probe) []api.Check {
	checks := make([]api.Check, len(probes))
	var running sync.WaitGroup
	for i, probe := range probes {
		running.Go(func() {
			detail, err := probe.Run(cache.WithRefresh(ctx, true))
			if err != nil {
				detail = api.AsError(err).Message
			}
			checks[i] = api.Check{Subject: probe.Subject, OK: err == nil, Detail: detail}
		})
	}
	running.Wait()
	return checks
}
