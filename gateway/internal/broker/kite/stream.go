package kite

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/httpclient"
)

const (
	apiHost   = "api.kite.trade"
	streamURL = "https://ws.kite.trade"
	// defaultSilence allows for several of the heartbeats that Kite sends every couple of seconds.
	defaultSilence = 10 * time.Second
	// messageBytes holds a full tick for each of the 3,000 instruments that a connection may have.
	messageBytes = 1 << 20
)

// streamClient follows no redirect, which would pass on the credentials in the address.
var streamClient = httpclient.Plain().GetClient()

// command is a request to the stream.
type command struct {
	Action string `json:"a"`
	Value  any    `json:"v"`
}

// subscription is what to ask of one connection, and what to do with its messages.
type subscription struct {
	commands []command
	// onOrder is called once subscribed, and for each order update.
	onOrder func()
	onTicks func(message []byte)
}

// StreamOrders implements broker.Streamer. Kite sends order updates unasked, and none for a GTT until it fires.
func (b *Broker) StreamOrders(ctx context.Context, changed func()) error {
	return b.stream(ctx, subscription{onOrder: changed, onTicks: func([]byte) {}})
}

// StreamPrices implements broker.Streamer.
func (b *Broker) StreamPrices(ctx context.Context, symbols []string, update func(api.Quote)) error {
	asked := map[uint32][]string{}
	exchangeOf := map[uint32]string{}
	for _, symbol := range symbols {
		found, err := b.find(ctx, symbol)
		if err != nil && !api.HasCode(err, api.UnknownSymbol) {
			return err
		}
		if token, err := strconv.ParseUint(found.token, 10, 32); err == nil {
			asked[uint32(token)] = append(asked[uint32(token)], symbol)
			exchangeOf[uint32(token)] = found.Exchange
		}
	}
	if len(asked) == 0 {
		<-ctx.Done()
		return api.AsError(ctx.Err())
	}
	tokens := slices.Sorted(maps.Keys(asked))
	return b.stream(ctx, subscription{
		commands: []command{{"subscribe", tokens}, {"mode", []any{"full", tokens}}},
		onOrder:  func() {},
		onTicks: func(message []byte) {
			for _, packet := range splitPackets(message) {
				quote, ok := packet.quote(exchangeOf[packet.token()])
				if !ok {
					continue
				}
				for _, symbol := range asked[packet.token()] {
					quote.Symbol = symbol
					update(quote)
				}
			}
		},
	})
}

// stream runs one connection. Its error never holds the address, which has the credentials in it.
func (b *Broker) stream(ctx context.Context, wanted subscription) error {
	token, err := b.settings.Current()
	if err != nil {
		return broker.Unavailable("Kite was not asked: %v", err)
	}
	silence := cmp.Or(b.settings.StreamSilence, defaultSilence)
	err = b.runStream(ctx, token, silence, wanted)
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	switch {
	case ctx.Err() != nil:
		return api.AsError(ctx.Err())
	case errors.Is(err, context.DeadlineExceeded):
		return broker.Unavailable("Kite's stream has been silent for %s", silence)
	}
	return broker.Unavailable("Kite's stream failed: %s", httpclient.Redact(err.Error(), token, b.settings.APIKey))
}

func (b *Broker) runStream(ctx context.Context, token string, silence time.Duration, wanted subscription) error {
	connection, err := b.connect(ctx, token, silence, wanted.commands)
	if err != nil {
		return err
	}
	defer func() { _ = connection.CloseNow() }()
	wanted.onOrder()
	for {
		limited, cancel := context.WithTimeout(ctx, silence)
		kind, message, err := connection.Read(limited)
		err = cmp.Or(limited.Err(), err)
		cancel()
		if err != nil {
			return err
		}
		if kind == websocket.MessageBinary {
			wanted.onTicks(message)
			continue
		}
		var text struct {
			Type string          `json:"type"`
			Data json.RawMessage `json:"data"`
		}
		_ = json.Unmarshal(message, &text) // what cannot be read has no type, and is ignored
		switch text.Type {
		case "order":
			wanted.onOrder()
		case "error":
			return errors.New(string(text.Data))
		}
	}
}

// connect asks any host other than Kite's own, such as a proxy, for the stream too: the token goes nowhere else.
func (b *Broker) connect(
	ctx context.Context, token string, timeout time.Duration, commands []command,
) (*websocket.Conn, error) {
	base := b.settings.URL
	if b.client.Host() == apiHost {
		base = streamURL
	}
	address, err := url.Parse(base)
	if err != nil {
		return nil, err
	}
	query := address.Query()
	query.Set("api_key", b.settings.APIKey)
	query.Set("access_token", token)
	address.RawQuery = query.Encode()

	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	//nolint:bodyclose // the library closes it
	connection, _, err := websocket.Dial(ctx, address.String(), &websocket.DialOptions{HTTPClient: streamClient})
	if err != nil {
		return nil, err
	}
	connection.SetReadLimit(messageBytes)
	for _, next := range commands {
		if err := wsjson.Write(ctx, connection, next); err != nil {
			return nil, errors.Join(err, connection.CloseNow())
		}
	}
	return connection, nil
}
