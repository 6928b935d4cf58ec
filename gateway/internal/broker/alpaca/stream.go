package alpaca

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"slices"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"golang.org/x/sync/errgroup"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/httpclient"
)

const (
	streamHost   = "stream.data.alpaca.markets"
	tradeUpdates = "trade_updates"
	// freeStreamSymbols is how many stocks the free plan may stream.
	freeStreamSymbols = 30
	// subscribeTimeout covers connecting, signing in and subscribing.
	subscribeTimeout = 10 * time.Second
	maxMessageBytes  = 4 << 20
	// insufficientSubscription is the code with which the price stream refuses a feed that the plan lacks.
	insufficientSubscription = 409
)

var errNotInPlan = broker.Unavailable("Alpaca's price stream is not in the account's data plan")

// streamCommand is any message to a stream.
type streamCommand struct {
	Action string      `json:"action"`
	Key    string      `json:"key,omitempty"`
	Secret string      `json:"secret,omitempty"`
	Quotes []string    `json:"quotes,omitempty"`
	Data   *streamData `json:"data,omitempty"`
}

type streamData struct {
	Streams []string `json:"streams,omitempty"`
	Status  string   `json:"status,omitempty"`
}

// streamStep is how far a message shows a stream to have come.
type streamStep int

const (
	noStep streamStep = iota
	signedIn
	subscribed
)

// StreamOrders listens to trade_updates. Alpaca sends no exercise, assignment or split there.
func (d *Driver) StreamOrders(ctx context.Context, changed func()) error {
	listen := streamCommand{Action: "listen", Data: &streamData{Streams: []string{tradeUpdates}}}
	return d.stream(ctx, d.orderStreamURL, "/stream", listen, func(body []byte) (streamStep, error) {
		var message struct {
			Stream string     `json:"stream"`
			Data   streamData `json:"data"`
		}
		if json.Unmarshal(body, &message) != nil {
			return noStep, broker.Unavailable("Alpaca's order stream sent a message that cannot be read")
		}
		switch {
		case message.Stream == "authorization" && message.Data.Status == "authorized":
			return signedIn, nil
		case message.Stream == "authorization":
			return noStep, broker.Unavailable("Alpaca's order stream refused keyID and secretKey")
		case message.Stream == tradeUpdates, slices.Contains(message.Data.Streams, tradeUpdates):
			changed()
			return subscribed, nil
		}
		return noStep, nil
	})
}

// StreamPrices has one connection for stocks and one for crypto. Options are left out, as Alpaca streams them
// only in MessagePack. A quote's last price is the middle of its bid and ask.
func (d *Driver) StreamPrices(ctx context.Context, symbols []string, update func(api.Quote)) error {
	byClass := map[api.AssetClass][]string{}
	for _, symbol := range symbols {
		byClass[classOf(symbol)] = append(byClass[classOf(symbol)], symbol)
	}
	group, ctx := errgroup.WithContext(ctx)
	if stocks := byClass[api.Stock]; len(stocks) > 0 && !d.settings.NoPriceStream {
		group.Go(func() error {
			// Quotes that are asked for also come from the best feed that the plan has.
			err := d.streamQuotes(ctx, "/v2/sip", stocks, update)
			if errors.Is(err, errNotInPlan) {
				err = d.streamQuotes(ctx, "/v2/iex", stocks[:min(len(stocks), freeStreamSymbols)], update)
			}
			return err
		})
	}
	if pairs := byClass[api.Crypto]; len(pairs) > 0 && !d.settings.NoPriceStream {
		group.Go(func() error { return d.streamQuotes(ctx, dataPaths[api.Crypto], pairs, update) })
	}
	group.Go(func() error {
		<-ctx.Done()
		return ctx.Err()
	})
	return group.Wait()
}

func (d *Driver) streamQuotes(ctx context.Context, path string, symbols []string, update func(api.Quote)) error {
	subscribe := streamCommand{Action: "subscribe", Quotes: symbols}
	return d.stream(ctx, d.priceStreamURL, path, subscribe, func(body []byte) (step streamStep, err error) {
		var messages []struct {
			Kind   string      `json:"T"`
			Text   string      `json:"msg"`
			Code   int         `json:"code"`
			Symbol string      `json:"S"`
			Time   time.Time   `json:"t"`
			Bid    api.Decimal `json:"bp"`
			Ask    api.Decimal `json:"ap"`
		}
		if json.Unmarshal(body, &messages) != nil {
			return noStep, broker.Unavailable("Alpaca's price stream sent a message that cannot be read")
		}
		for _, m := range messages {
			switch {
			case m.Kind == "error" && m.Code == insufficientSubscription:
				return noStep, errNotInPlan
			case m.Kind == "error":
				return noStep, broker.Unavailable("Alpaca's price stream answered %d: %s", m.Code,
					httpclient.Redact(m.Text, d.settings.KeyID, d.settings.SecretKey))
			case m.Kind == "success" && m.Text == "authenticated":
				step = signedIn
			case m.Kind == "subscription":
				step = subscribed
			case m.Kind == "q" && m.Bid.IsPositive() && m.Ask.IsPositive(): // 0 means that there is none
				update(api.Quote{
					Symbol: m.Symbol, Timestamp: m.Time.UTC(), Bid: m.Bid, Ask: m.Ask, Last: decimal.Avg(m.Bid, m.Ask),
					Source: "alpaca",
				})
			}
		}
		return step, nil
	})
}

// stream connects, signs in, subscribes, and hands every message to handle until the connection fails.
// The library's errors are never shown, as they may hold the URL or what the other end sent.
func (d *Driver) stream(
	parent context.Context, base, path string, subscribe streamCommand, handle func([]byte) (streamStep, error),
) error {
	ctx, cancel := context.WithCancel(parent)
	defer cancel()
	failed := func(what string) error {
		if parent.Err() != nil {
			return parent.Err()
		}
		return broker.Unavailable("Alpaca's stream %s %s", path, what)
	}
	deadline := time.AfterFunc(subscribeTimeout, cancel)
	defer deadline.Stop()
	socket, err := dial(ctx, base, path)
	if err != nil {
		return failed("cannot be reached")
	}
	defer func() { _ = socket.CloseNow() }()
	socket.SetReadLimit(maxMessageBytes)
	go func() {
		pingUntilSilent(ctx, socket, d.pacing.ping)
		cancel()
	}()
	// A write that fails closes the connection, so the next read reports it.
	_ = wsjson.Write(ctx, socket, streamCommand{Action: "auth", Key: d.settings.KeyID, Secret: d.settings.SecretKey})
	for {
		_, body, err := socket.Read(ctx)
		if err != nil {
			return failed("has closed or stopped answering")
		}
		switch step, err := handle(body); {
		case err != nil:
			return err
		case step == signedIn:
			_ = wsjson.Write(ctx, socket, subscribe)
		case step == subscribed:
			deadline.Stop()
		}
	}
}

// dial follows no redirect, as the keys would then go to another host.
func dial(ctx context.Context, base, path string) (*websocket.Conn, error) {
	address, err := url.JoinPath(base, path)
	if err != nil {
		return nil, err
	}
	//nolint:bodyclose // the library closes it
	socket, _, err := websocket.Dial(ctx, address, &websocket.DialOptions{HTTPClient: httpclient.Plain().GetClient()})
	return socket, err
}

// pingUntilSilent returns when a ping has gone unanswered for as long as the time between pings.
func pingUntilSilent(ctx context.Context, socket *websocket.Conn, every time.Duration) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(every):
		}
		limited, cancel := context.WithTimeout(ctx, every)
		err := socket.Ping(limited)
		cancel()
		if err != nil {
			return
		}
	}
}
