// Package mt5 drives a MetaTrader 5 account through mt5-httpapi, the bridge.
package mt5

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/metatrader"
	"github.com/tickside/tickside/gateway/internal/broker/notes"
	"github.com/tickside/tickside/gateway/internal/cache"
	"github.com/tickside/tickside/gateway/internal/httpclient"
	"github.com/tickside/tickside/gateway/internal/marketdata/remote"
	"github.com/tickside/tickside/gateway/internal/timezone"
	"github.com/tickside/tickside/gateway/internal/upstream"
)

const driverName = "mt5"

// Settings are an account's keys in the config.
type Settings struct {
	// URL ends in the bridge's /broker/account.
	URL   string `config:"url,required"`
	Token string `config:"token"`
	// Timezone is the trade server's clock; see clock for the default.
	Timezone timezone.Zone `config:"timezone"`
	// Practice, if false, marks a funded demo as real money. It never makes a real account practice.
	Practice *bool `config:"practice"`
}

// Broker is one account.
type Broker struct {
	client   *httpclient.Client
	zone     timezone.Zone
	practice *bool
	now      func() time.Time
	// tickPause is the wait before a tick is read again.
	tickPause time.Duration

	// lastAccount is nil until the account has been read.
	lastAccount atomic.Pointer[account]
	// reportedID is the one that Account last gave.
	reportedID atomic.Pointer[string]
	// zoneFits is set once a tick has been fresh by the assumed clock.
	zoneFits atomic.Bool
	learner  *zoneLearner
	queue    *queue
	guard    *metatrader.PositionGuard
	closes   notes.Store[sentClose]
	// savedSpecs has the last known terms of the symbols that the account has traded.
	savedSpecs notes.Store[spec]
	names      cache.Cache[struct{}, []string]
	specs      cache.Cache[string, spec]
	terminals  cache.Cache[struct{}, terminal]
}

var (
	_ broker.Broker         = (*Broker)(nil)
	_ broker.Preflighter    = (*Broker)(nil)
	_ broker.ActionReporter = (*Broker)(nil)
	_ remote.Source         = (*Broker)(nil)
)

// New contacts nothing.
func New(settings Settings, env upstream.Env) (*Broker, error) {
	service := httpclient.Service{
		Name: "MetaTrader 5", URL: settings.URL, Explain: explain, Recording: track(env),
		Renew: "set the account's token to the API token in mt5-httpapi's config",
	}
	if settings.Token != "" {
		service.Credentials = func() (map[string]string, error) {
			return map[string]string{"Authorization": "Bearer " + settings.Token}, nil
		}
	}
	client, err := httpclient.New(service)
	if err != nil {
		return nil, err
	}
	b := &Broker{
		client: client, zone: settings.Timezone, practice: settings.Practice, now: env.Now,
		tickPause: 100 * time.Millisecond, queue: newQueue(),
		learner: &zoneLearner{notes: notesOf[[]clockReading](env), now: env.Now, ticks: map[string]seenTick{}},
		guard:   metatrader.NewPositionGuard("MetaTrader 5", driverName, env),
		closes:  notesOf[sentClose](env), savedSpecs: notesOf[spec](env),
	}
	b.names.TTL, b.specs.TTL, b.terminals.TTL = 10*time.Minute, time.Minute, time.Second
	return b, nil
}

func notesOf[Body any](env upstream.Env) notes.Store[Body] {
	return notes.Store[Body]{Database: env.Store, Driver: driverName, Account: env.Key}
}

// Mode is practice only for what the server calls a demo or a contest, unless the config says otherwise.
func (b *Broker) Mode() api.Mode {
	if b.practice != nil && !*b.practice {
		return api.Live
	}
	if a := b.lastAccount.Load(); a != nil && (*a.TradeMode == demoAccount || *a.TradeMode == contestAccount) {
		return api.Practice
	}
	return api.Live
}

// Capabilities are the same for every class. Until the account is read it is
// taken to hedge, so that no opposite order passes for an exit.
func (b *Broker) Capabilities(api.AssetClass) api.Capabilities {
	a := b.lastAccount.Load()
	return api.Capabilities{Hedging: a == nil ||
		a.hedges(), Shorts: true, StopOrders: true, Day: true, GTC: true, Stops: true}
}

// PollEvery leaves most of the terminal's time to others: it serves one call at a time, and a poll makes six or seven.
func (*Broker) PollEvery() time.Duration { return 2 * time.Second }

// Release drops idle connections.
func (b *Broker) Release() { b.client.Release() }

// terminal reads the terminal's health. One that is cut off from its server still answers, with old or empty lists.
func (b *Broker) terminal(ctx context.Context) (terminal, error) {
	state, err := get[terminal](ctx, b, "/terminal", nil)
	if err == nil && !state.Connected {
		err = broker.Unavailable("MetaTrader 5: the terminal is not connected to its trade server; check its login " +
			"and network")
	}
	return state, err
}

// refusals are texts in a 500 that mean nothing changed. The bridge gives no
// retcode there, so any other text leaves the outcome unknown.
var refusals = []string{
	"Cannot get price for ", "order_send failed: (-2,", ": Invalid stops", ": Invalid price", ": Invalid request",
	": Invalid expiration",
	": Market closed", ": Trade disabled", ": AutoTrading disabled", ": No prices", ": Too many trade requests",
	": Request rejected", ": Position already closed", ": Position doesn't exist", ": No money",
	// A level inside the freeze distance, as the server and the terminal word it.
	"being close to market", ": Frozen", ": Order or position frozen",
}

func explain(reply httpclient.Reply) *httpclient.Fault {
	var body struct {
		Error string `json:"error"`
	}
	if reply.Status/100 == 2 || json.Unmarshal(reply.Body, &body) != nil || body.Error == "" {
		return nil
	}
	fault := &httpclient.Fault{Reason: body.Error}
	if reply.Status == http.StatusServiceUnavailable { // raised before the terminal is asked
		fault.Code = api.BrokerUnavailable
	}
	for _, refusal := range refusals {
		if reply.Status == http.StatusInternalServerError && strings.Contains(body.Error, refusal) {
			fault.Code = api.BrokerRejected
		}
	}
	return fault
}
