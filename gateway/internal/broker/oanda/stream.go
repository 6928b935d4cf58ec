package oanda

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/httpclient"
)

// defaultSilence is three of the heartbeats that OANDA sends every 5 seconds.
const defaultSilence = 15 * time.Second

// streamHosts has the host that streams for each of OANDA's own.
var streamHosts = map[string]string{
	practiceHost: "stream-fxpractice.oanda.com", "api-fxtrade.oanda.com": "stream-fxtrade.oanda.com",
}

// newStreamClient asks any other host, such as a proxy, for the streams too: the token goes nowhere else.
func newStreamClient(service httpclient.Service, host string) (*httpclient.Client, error) {
	if streamHost, ok := streamHosts[host]; ok {
		service.URL = "https://" + streamHost
	}
	return httpclient.New(service)
}

func (b *Broker) stream(ctx context.Context, request httpclient.Request, opened func(), line func([]byte)) error {
	return b.streams.Lines(ctx, request, cmp.Or(b.streamSilence, defaultSilence), opened, line)
}

// StreamOrders implements broker.Streamer. Every transaction counts as a change.
func (b *Broker) StreamOrders(ctx context.Context, changed func()) error {
	return b.stream(ctx, httpclient.Request{Path: b.path("/transactions/stream")}, changed, func(line []byte) {
		var message struct{ Type string }
		if json.Unmarshal(line, &message) == nil && message.Type != "HEARTBEAT" {
			changed()
		}
	})
}

// StreamPrices implements broker.Streamer.
func (b *Broker) StreamPrices(ctx context.Context, symbols []string, update func(api.Quote)) error {
	// One unknown instrument would have the whole stream refused.
	asked := map[string][]string{}
	for _, symbol := range symbols {
		i, err := b.find(ctx, symbol)
		if err == nil {
			asked[i.Name] = append(asked[i.Name], symbol)
		} else if !api.HasCode(err, api.UnknownSymbol) {
			return err
		}
	}
	if len(asked) == 0 {
		<-ctx.Done()
		return api.AsError(ctx.Err())
	}
	request := httpclient.Request{
		Path:  b.path("/pricing/stream"),
		Query: url.Values{"instruments": {strings.Join(slices.Sorted(maps.Keys(asked)), ",")}},
	}
	return b.stream(ctx, request, func() {}, func(line []byte) {
		var price clientPrice
		if json.Unmarshal(line, &price) != nil {
			return
		}
		quote, ok := price.quote()
		if !ok { // a heartbeat
			return
		}
		for _, symbol := range asked[price.Instrument] {
			quote.Symbol = symbol
			update(quote)
		}
	})
}
