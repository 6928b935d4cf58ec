package alpacatest

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

const (
	ordersPath = "/stream"
	sipPath    = "/v2/sip"
	// freeSymbols is how many stocks the free plan may stream.
	freeSymbols = 30
)

var streamClasses = map[string]string{sipPath: equity, "/v2/iex": equity, "/v1beta3/crypto/us": crypto}

// Streams are the WebSocket streams of trade updates and of prices. They are safe to use at any time.
type Streams struct {
	// Silent makes connections send nothing more and answer no ping, as when a link has died unnoticed.
	Silent atomic.Bool
	// FreePlan refuses the SIP feed, and more than 30 stocks.
	FreePlan atomic.Bool

	mu          sync.Mutex
	subscribers []*subscriber
}

type subscriber struct {
	path     string
	symbols  []string
	messages chan []byte
	drop     context.CancelFunc
}

// Subscribers is the number of connections that have subscribed.
func (s *Streams) Subscribers() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.subscribers)
}

// Drop cuts every connection.
func (s *Streams) Drop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, to := range s.subscribers {
		to.drop()
	}
}

func (s *Streams) publish(wants func(*subscriber) bool, message []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, to := range s.subscribers {
		if !wants(to) || s.Silent.Load() {
			continue
		}
		select {
		case to.messages <- message:
		default: // Alpaca disconnects a slow client
			to.drop()
		}
	}
}

func (s *Streams) orderChanged(event string, o *Order) {
	if s.Subscribers() == 0 {
		return
	}
	order, _ := json.Marshal(o)
	s.publish(func(to *subscriber) bool { return to.path == ordersPath },
		fmt.Appendf(nil, `{"stream":"trade_updates","data":{"event":%q,"order":%s}}`, event, order))
}

func (s *Streams) priceChanged(symbol string, a *Asset, at time.Time) {
	s.publish(func(to *subscriber) bool {
		return streamClasses[to.path] == a.Class && slices.Contains(to.symbols, symbol)
	}, fmt.Appendf(nil, `[{"T":"q","S":%q,"bp":%s,"bs":1,"ap":%s,"as":1,"t":%q}]`,
		symbol, a.Bid, a.ask(), at.UTC().Format(time.RFC3339Nano)))
}

// command is any message from a client.
type command struct {
	Action string   `json:"action"`
	Key    string   `json:"key"`
	Secret string   `json:"secret"`
	Quotes []string `json:"quotes"`
	Data   struct {
		Streams []string `json:"streams"`
	} `json:"data"`
}

func (c command) authenticates() bool {
	return c.Action == "auth" && c.Key == KeyID && c.Secret == SecretKey
}

// connection sends binary frames for trade updates, as the paper service does, and text frames for prices.
type connection struct {
	*websocket.Conn
	frames websocket.MessageType
}

func (c connection) say(ctx context.Context, message string) {
	_ = c.Write(ctx, c.frames, []byte(message))
}

// hear gives an empty command if none can be read.
func (c connection) hear(ctx context.Context) (heard command) {
	_ = wsjson.Read(ctx, c.Conn, &heard)
	return heard
}

// ServeStream serves one connection until it ends.
func (f *Fake) ServeStream(w http.ResponseWriter, r *http.Request) {
	s := &f.Streams
	if r.URL.Path != ordersPath && streamClasses[r.URL.Path] == "" {
		http.NotFound(w, r)
		return
	}
	socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{
		OnPingReceived: func(context.Context, []byte) bool { return !s.Silent.Load() },
	})
	if err != nil {
		return
	}
	defer func() { _ = socket.CloseNow() }()
	ctx, drop := context.WithCancel(r.Context())
	defer drop()
	to := &subscriber{path: r.URL.Path, messages: make(chan []byte, 1024), drop: drop}
	c, greet := connection{socket, websocket.MessageText}, s.greetForPrices
	if to.path == ordersPath {
		c.frames, greet = websocket.MessageBinary, greetForOrders
	}
	if !greet(ctx, c, to) {
		return
	}
	defer s.subscribe(to)()
	for ctx = c.CloseRead(ctx); ctx.Err() == nil; {
		select {
		case <-ctx.Done():
		case message := <-to.messages:
			c.say(ctx, string(message))
		}
	}
}

func (s *Streams) subscribe(to *subscriber) (leave func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.subscribers = append(s.subscribers, to)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.subscribers = slices.DeleteFunc(s.subscribers, func(other *subscriber) bool { return other == to })
	}
}

func greetForOrders(ctx context.Context, c connection, to *subscriber) bool {
	const authorisation = `{"stream":"authorization","data":{"status":%q,"action":"authenticate"}}`
	if !c.hear(ctx).authenticates() {
		c.say(ctx, fmt.Sprintf(authorisation, "unauthorized"))
		return false
	}
	c.say(ctx, fmt.Sprintf(authorisation, "authorized"))
	heard := c.hear(ctx)
	to.messages <- []byte(`{"stream":"listening","data":{"streams":["trade_updates"]}}`)
	return heard.Action == "listen" && slices.Contains(heard.Data.Streams, "trade_updates")
}

func (s *Streams) greetForPrices(ctx context.Context, c connection, to *subscriber) bool {
	refuse := func(code int, message string) bool {
		c.say(ctx, fmt.Sprintf(`[{"T":"error","code":%d,"msg":%q}]`, code, message))
		return false
	}
	c.say(ctx, `[{"T":"success","msg":"connected"}]`)
	switch {
	case !c.hear(ctx).authenticates():
		return refuse(402, "auth failed")
	case to.path == sipPath && s.FreePlan.Load():
		return refuse(409, "insufficient subscription")
	case s.taken(to.path):
		return refuse(406, "connection limit exceeded")
	}
	c.say(ctx, `[{"T":"success","msg":"authenticated"}]`)
	heard := c.hear(ctx)
	switch {
	case heard.Action != "subscribe":
		return refuse(400, "invalid syntax")
	case s.FreePlan.Load() && streamClasses[to.path] == equity && len(heard.Quotes) > freeSymbols:
		return refuse(405, "symbol limit exceeded")
	}
	to.symbols = heard.Quotes
	symbols, _ := json.Marshal(to.symbols)
	to.messages <- fmt.Appendf(nil, `[{"T":"subscription","trades":[],"quotes":%s,"bars":[]}]`, symbols)
	return true
}

func (s *Streams) taken(path string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.subscribers, func(other *subscriber) bool { return other.path == path })
}
