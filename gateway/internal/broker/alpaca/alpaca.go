// Package alpaca trades US stocks, options and crypto at Alpaca, and reads its prices.
//
// One unit of an option is one share of its underlying, so that price times
// quantity is money for every instrument. A contract is a lot of 100 units.
package alpaca

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/cache"
	"github.com/tickside/tickside/gateway/internal/httpclient"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/gateway/internal/marketdata/remote"
	"github.com/tickside/tickside/gateway/internal/timezone"
	"github.com/tickside/tickside/gateway/internal/upstream"
)

const (
	paperHost = "paper-api.alpaca.markets"
	liveHost  = "api.alpaca.markets"
	dataHost  = "data.alpaca.markets"
	// listTimeout is for the lists of assets and contracts, which run to megabytes.
	listTimeout = 20 * time.Second
)

// Settings are an account's keys in the config.
type Settings struct {
	KeyID     string `config:"keyID,required"`
	SecretKey string `config:"secretKey,required"`
	// URL is the trading API; by default the paper one.
	URL string `config:"url"`
	// DataURL is the market data API; by default Alpaca's, or URL if that is not Alpaca's.
	DataURL string `config:"dataURL"`
	// NoPriceStream leaves Alpaca's price stream, which takes one connection for each user, to another program.
	NoPriceStream bool `config:"noPriceStream"`
}

// pacing is how fast the driver may go.
type pacing struct {
	limits map[httpclient.Class]httpclient.Limit
	// A fill or a cancellation is looked for after pause, then twice that, and so on, for up to patience;
	// or while an order is filling at market, for up to fillPatience.
	pause, patience, fillPatience time.Duration
	// ping is the time between the pings of a stream.
	ping time.Duration
}

// Driver is one Alpaca account.
type Driver struct {
	trading, data                  *httpclient.Client
	settings                       Settings
	orderStreamURL, priceStreamURL string
	now                            func() time.Time
	pacing                         pacing
	newYork                        timezone.Zone
	// paperAccount is set once Alpaca has given a paper account's number.
	paperAccount atomic.Bool

	assets        cache.Cache[string, asset]
	listings      cache.Cache[struct{}, []feed.Listing]
	contracts     cache.Cache[string, []feed.OptionContract]
	calendar      cache.Cache[struct{}, map[string]session]
	fillPages     cache.Cache[string, []activity]
	postingPages  cache.Cache[string, []nonTradeActivity]
	recentActions cache.Cache[string, []announced]
}

var (
	_ broker.Broker         = (*Driver)(nil)
	_ broker.ActionReporter = (*Driver)(nil)
	_ broker.Streamer       = (*Driver)(nil)
	_ broker.Preflighter    = (*Driver)(nil)
	_ remote.Source         = (*Driver)(nil)
	_ feed.OptionFeed       = (*Driver)(nil)
)

// New checks the settings. It contacts nothing.
func New(settings Settings, env upstream.Env) (*Driver, error) {
	// The trading API and the free data plan each allow this much.
	limits := map[httpclient.Class]httpclient.Limit{"": {Count: 200, Per: time.Minute}}
	return newDriver(settings, env, pacing{
		limits: limits, pause: 100 * time.Millisecond, patience: 2 * time.Second, fillPatience: 5 * time.Second,
		ping: 15 * time.Second,
	})
}

func newDriver(settings Settings, env upstream.Env, pacing pacing) (d *Driver, err error) {
	d = &Driver{settings: settings, now: env.Now, pacing: pacing}
	d.assets.TTL, d.listings.TTL, d.contracts.TTL = time.Hour, time.Hour, 10*time.Minute
	d.calendar.TTL, d.contracts.Size = 12*time.Hour, 16
	d.fillPages.TTL, d.postingPages.TTL = checkEvery, checkEvery
	d.recentActions.TTL, d.recentActions.Size, d.recentActions.Stable = time.Minute, 16, true
	d.assets.Stable, d.listings.Stable, d.contracts.Stable, d.calendar.Stable = true, true, true, true
	service := httpclient.Service{
		TakesOrders: true,
		Name:        "Alpaca", Domain: "alpaca.markets", URL: cmp.Or(settings.URL, "https://"+paperHost),
		Limits: pacing.limits, Explain: d.explain, Recording: track(env),
		Renew: "make a new key pair in Alpaca's dashboard, and set keyID and secretKey; paper keys work only at the " +
			"paper url, and live keys at the live one",
		Credentials: func() (map[string]string, error) {
			return map[string]string{"APCA-API-KEY-ID": settings.KeyID, "APCA-API-SECRET-KEY": settings.SecretKey}, nil
		},
	}
	// Alpaca's dashboard shows the address with /v2 on the end.
	service.URL = strings.TrimSuffix(strings.TrimSuffix(service.URL, "/"), "/v2")
	d.trading, err = httpclient.New(service)
	if err != nil {
		return nil, err
	}
	d.orderStreamURL = service.URL
	if host := d.trading.Host(); host == paperHost || host == liveHost {
		service.URL = "https://" + dataHost
	}
	service.URL = cmp.Or(settings.DataURL, service.URL)
	d.data, err = httpclient.New(service)
	if err != nil {
		return nil, fmt.Errorf("dataURL: %w", err)
	}
	d.priceStreamURL = service.URL
	if d.data.Host() == dataHost {
		d.priceStreamURL = "https://" + streamHost
	}
	d.newYork, err = timezone.ParseZone("America/New_York")
	return d, err
}

// Mode goes by the address, or behind a proxy by the account's number.
func (d *Driver) Mode() api.Mode {
	if host := d.trading.Host(); host == paperHost || host != liveHost && d.paperAccount.Load() {
		return api.Practice
	}
	return api.Live
}

// Capabilities are by default those for stocks.
func (*Driver) Capabilities(class api.AssetClass) api.Capabilities {
	switch class {
	case api.Crypto:
		return api.Capabilities{StopLimit: true, GTC: true, IOC: true, ModifyQuantity: true}
	case api.Option:
		return api.Capabilities{
			Shorts: true, StopOrders: true, StopLimit: true, Day: true, GTC: true, ModifyQuantity: true, MultiLeg: true,
		}
	}
	return api.Capabilities{
		Shorts: true, StopOrders: true, StopLimit: true, Day: true, GTC: true, IOC: true, ModifyQuantity: true,
		Stops: true,
	}
}

// PollEvery spends about a quarter of the rate limit, as a poll takes four requests.
func (*Driver) PollEvery() time.Duration { return 5 * time.Second }

// Release drops idle connections.
func (d *Driver) Release() {
	d.trading.Release()
	d.data.Release()
}

// explain goes by the message, as Alpaca's codes are shared between causes and a 403 is mostly a lack of funds.
func (d *Driver) explain(reply httpclient.Reply) *httpclient.Fault {
	if reply.Status/100 == 2 {
		return nil
	}
	var body struct {
		Message      string `json:"message"`
		RejectReason string `json:"reject_reason"`
	}
	_ = json.Unmarshal(reply.Body, &body) // it is not always JSON
	fault, message := &httpclient.Fault{Reason: body.Message}, strings.ToLower(body.Message)
	says := func(text string) bool { return strings.Contains(message, text) }
	switch {
	case reply.Status == http.StatusTooManyRequests:
		if reset, err := strconv.ParseInt(reply.Header.Get("X-RateLimit-Reset"), 10, 64); err == nil {
			fault.RetryAfter = min(max(time.Unix(reset, 0).Sub(d.now()), time.Millisecond), time.Minute)
		}
	case message == "":
		return nil
	case reply.Status == http.StatusForbidden &&
		(strings.TrimSuffix(message, ".") == "forbidden" || says("request is not authorized") || says("access key")):
		fault.Code = api.Unauthorized
	case says("client_order_id must be unique"): // so an order with that id exists
		fault.Code = api.OutcomeUnknown
	case says(pendingChange):
		fault.Reason += " (an earlier change is pending; one made while the market is closed waits until 04:00 in " +
			"New York)"
	case body.RejectReason != "":
		fault.Reason += " (" + body.RejectReason + ")"
	}
	return fault
}

// Phrases of Alpaca's refusals.
const (
	washTrade     = "wash trade"
	pendingChange = "not fully replaced"
)

// refusedFor reports whether Alpaca refused a write with any of the phrases, which are in lower case.
func refusedFor(err error, phrases ...string) bool {
	return api.HasCode(err, api.BrokerRejected) && slices.ContainsFunc(phrases, func(phrase string) bool {
		return strings.Contains(strings.ToLower(err.Error()), phrase)
	})
}

func malformedReply(what string) error {
	return broker.Unavailable("Alpaca sent a reply without %s", what)
}
