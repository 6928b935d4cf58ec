// Package kite is a Zerodha account, through Kite Connect v3. It is always real money.
//
// Kite attaches no stop to an order or a position. A position's stop and target
// are therefore one GTT, its bracket, which the driver keeps to the position's size.
package kite

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/notes"
	"github.com/tickside/tickside/gateway/internal/cache"
	"github.com/tickside/tickside/gateway/internal/httpclient"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/gateway/internal/upstream"
)

const (
	source     = "kite"
	defaultURL = "https://" + apiHost

	quoteClass httpclient.Class = "quotes"
	barClass   httpclient.Class = "bars"
)

// Kite's products, which are its terms of holding.
const (
	delivery  = "CNC"
	intraday  = "MIS"
	overnight = "NRML"
	funded    = "MTF"
)

// Settings are an account's keys in the config file.
type Settings struct {
	URL    string `config:"url"`
	APIKey string `config:"apiKey,required"`
	upstream.DailyToken
	// Product is for new positions in shares, and DerivativeProduct for those in futures and options.
	Product           string `config:"product"`
	DerivativeProduct string `config:"derivativeProduct"`
	// AddressFamily is ipv4 or ipv6: that of the address which is registered for the app.
	AddressFamily string `config:"addressFamily"`
	// FreezeQuantities replace the built-in ones, in units by underlying.
	FreezeQuantities map[string]int `config:"freezeQuantities"`
	// StreamSilence replaces the time after which a silent stream is given up.
	StreamSilence time.Duration
	// Unpaced turns off the rate limits and the reuse of quotes, for tests.
	Unpaced bool
}

// Broker is one account, and Kite's prices.
type Broker struct {
	settings Settings
	env      upstream.Env
	client   *httpclient.Client
	notes    notes.Store[note]

	lists     cache.Cache[listKey, map[string]instrument]
	quotes    cache.Cache[string, map[string]quote]
	batches   cache.Cache[*feed.Batch, map[string]quote]
	profiles  cache.Cache[string, profile] // by token
	leverages cache.Cache[string, api.Decimal]

	valuation  atomic.Pointer[valuation]
	lastTrades atomic.Pointer[[]trade]
	charges    knownCharges
}

var (
	_ broker.Streamer       = (*Broker)(nil)
	_ broker.Preflighter    = (*Broker)(nil)
	_ broker.ActionReporter = (*Broker)(nil)
)

// networks has the dialler's name for each address family. Kite's host has both, and a host that may use either
// could have its orders refused while its reads work.
var networks = map[string]string{"ipv4": "tcp4", "ipv6": "tcp6"}

// New makes no connection.
func New(settings Settings, env upstream.Env) (*Broker, error) {
	settings.Product, settings.DerivativeProduct = strings.ToUpper(cmp.Or(settings.Product, delivery)),
		strings.ToUpper(cmp.Or(settings.DerivativeProduct, overnight))
	settings.AddressFamily = strings.ToLower(cmp.Or(settings.AddressFamily, "ipv4"))
	freezes := map[string]int{}
	for underlying, units := range settings.FreezeQuantities {
		freezes[strings.ToUpper(underlying)] = units
	}
	settings.FreezeQuantities = freezes
	switch err := settings.Check(); {
	case err != nil:
		return nil, err
	case settings.Product != delivery && settings.Product != intraday && settings.Product != funded:
		return nil, errors.New("product must be CNC, MIS or MTF")
	case settings.DerivativeProduct != overnight && settings.DerivativeProduct != intraday:
		return nil, errors.New("derivativeProduct must be NRML or MIS")
	case networks[settings.AddressFamily] == "":
		return nil, errors.New("addressFamily must be ipv4 or ipv6")
	}
	service := httpclient.Service{
		TakesOrders: true,
		Name:        "Kite", Domain: "kite.trade", URL: cmp.Or(settings.URL, defaultURL),
		Header: map[string]string{"X-Kite-Version": "3"}, Explain: explain,
		Network: networks[settings.AddressFamily],
		Renew: "the access token ends at 06:00 IST each day. Log in to Kite Connect for a new one, and " +
			settings.HowToReplace(),
		Credentials: func() (map[string]string, error) {
			token, err := settings.Current()
			return map[string]string{"Authorization": "token " + settings.APIKey + ":" + token}, err
		},
	}
	b := &Broker{settings: settings, env: env}
	b.notes = notes.Store[note]{Database: env.Store, Driver: "kite", Account: env.Key}
	b.lists.TTL, b.lists.Stable = 6*time.Hour, true
	b.profiles.TTL, b.profiles.Stable, b.profiles.Size = 24*time.Hour, true, 1
	b.leverages.TTL, b.leverages.Stable = 10*time.Minute, true
	b.batches.TTL, b.batches.Stable, b.batches.Size = time.Minute, true, 16
	if !settings.Unpaced {
		b.quotes.TTL = time.Second
		service.Limits = map[httpclient.Class]httpclient.Limit{
			"": {Count: 10, Per: time.Second, AllAtOnce: true}, quoteClass: {Count: 1, Per: time.Second},
			barClass: {Count: 3, Per: time.Second},
		}
	}
	service.Recording = track(env)
	var err error
	b.client, err = httpclient.New(service)
	return b, err
}

// PollEvery spends two of the ten requests that Kite allows each second.
func (*Broker) PollEvery() time.Duration { return 3 * time.Second }

// explain reads Kite's report of a failure, which may come under any status.
func explain(reply httpclient.Reply) *httpclient.Fault {
	var body struct {
		Status  string `json:"status"`
		Message string `json:"message"`
		Type    string `json:"error_type"`
	}
	if json.Unmarshal(reply.Body, &body) != nil || body.Status != "error" {
		return nil
	}
	fault := &httpclient.Fault{Reason: body.Message + " (" + body.Type + ")", Code: api.OutcomeUnknown}
	switch {
	case reply.Status == http.StatusTooManyRequests: // its type is NetworkException
		fault.Code = api.RateLimited
	case body.Type == "TokenException":
		fault.Code = api.Unauthorized
	case strings.Contains(body.Message, "not allowed to place orders") || strings.Contains(body.Message, "No IPs"):
		fault.Code = api.BrokerRejected
		fault.Reason = body.Message + " Exits are refused too. Register this host's address, or set addressFamily " +
			"(ipv4 or ipv6) to that of the registered one. Until then, use Kite's own app"
	case reply.Status == http.StatusPreconditionRequired:
		fault.Code = api.BrokerRejected
		fault.Reason += "; " + howToAuthorise
	case reply.Status >= http.StatusInternalServerError || strings.Contains(strings.ToLower(body.Message), "timed out"):
	case refusals[body.Type]:
		fault.Code = api.BrokerRejected
	}
	return fault
}

// refusals are the types of error after which nothing has changed.
var refusals = map[string]bool{
	"InputException": true, "OrderException": true, "MarginException": true, "HoldingException": true,
	"UserException": true, "PermissionException": true,
}

type envelope[Data any] struct {
	Status string `json:"status"`
	Data   Data   `json:"data"`
}

func read[Data any](ctx context.Context, b *Broker, request httpclient.Request) (Data, error) {
	var reply envelope[Data]
	_, err := b.client.Read(ctx, request, &reply)
	if err == nil && reply.Status != "success" {
		err = broker.Unavailable("Kite sent a reply that does not report success")
	}
	return reply.Data, err
}

func get[Data any](ctx context.Context, b *Broker, path string) (Data, error) {
	return read[Data](ctx, b, httpclient.Request{Path: path})
}

// write returns the id of the order or GTT.
func (b *Broker) write(ctx context.Context, method, path string, form url.Values) (string, error) {
	var reply envelope[struct {
		OrderID   string      `json:"order_id"`
		TriggerID json.Number `json:"trigger_id"`
	}]
	if _, err := b.client.Write(ctx, httpclient.Request{Method: method, Path: path, Form: form}, &reply); err != nil {
		return "", err
	}
	switch {
	case reply.Data.OrderID != "":
		return reply.Data.OrderID, nil
	case reply.Data.TriggerID != "":
		return gttPrefix + reply.Data.TriggerID.String(), nil
	}
	return "", api.Errorf(api.OutcomeUnknown, "Kite answered without the id of an order")
}

// Mode is always live.
func (*Broker) Mode() api.Mode { return api.Live }

// Capabilities depend on the product: an intraday position may be short, but can have no GTT.
func (b *Broker) Capabilities(class api.AssetClass) api.Capabilities {
	product := b.productFor(class)
	if product == "" {
		return api.Capabilities{}
	}
	lasts := product != intraday
	return api.Capabilities{
		Shorts: product == intraday || product == overnight, StopOrders: class != api.Option, StopLimit: true,
		Day: true, IOC: true, ModifyQuantity: true, Stops: lasts, GTT: lasts, OCO: lasts,
	}
}

// productFor is empty for a class in which no position may be opened.
func (b *Broker) productFor(class api.AssetClass) string {
	switch class {
	case "", api.Stock:
		return b.settings.Product
	case api.Future, api.Option:
		return b.settings.DerivativeProduct
	}
	return ""
}

// Release drops idle connections.
func (b *Broker) Release() { b.client.Release() }
