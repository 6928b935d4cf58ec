// Package oanda is the driver for OANDA's v20 REST API.
//
// OANDA opens a trade for each entry, with its own stop and target. On a hedging
// account each trade is a position. On a netting account an instrument's trades
// are one position, whose ID is the instrument's name.
package oanda

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/notes"
	"github.com/tickside/tickside/gateway/internal/cache"
	"github.com/tickside/tickside/gateway/internal/httpclient"
	"github.com/tickside/tickside/gateway/internal/marketdata/remote"
	"github.com/tickside/tickside/gateway/internal/upstream"
)

const (
	service      = "OANDA"
	practiceHost = "api-fxpractice.oanda.com"
	// practicePrefix is the site that starts a practice account's id. OANDA does not document it, so it only ever
	// refuses.
	practicePrefix = "101-"
)

// advisedRate is OANDA's for one connection. The desk's polling takes 6 a second.
var advisedRate = httpclient.Limit{Count: 100, Per: time.Second}

// Settings are an account's keys in the config file.
type Settings struct {
	Account string `config:"account,required"`
	Token   string `config:"token,required"`
	// URL is the practice host if empty.
	URL string `config:"url"`
	// Practice is for a URL that is not OANDA's own, such as a proxy's.
	Practice bool `config:"practice"`
	// Rate replaces OANDA's advised rate of requests.
	Rate httpclient.Limit
	// StreamSilence replaces the time after which a silent stream is given up.
	StreamSilence time.Duration
}

// Broker is one OANDA account.
type Broker struct {
	client    *httpclient.Client
	accountID string
	mode      api.Mode
	now       func() time.Time
	notes     notes.Store[note]

	streams       *httpclient.Client
	streamSilence time.Duration

	// accountSettings are as the account was last read, or nil.
	accountSettings atomic.Pointer[accountSettings]
	instruments     cache.Cache[struct{}, []instrument]
	linkedToMT4     cache.Cache[struct{}, bool]
}

var (
	_ broker.Broker      = (*Broker)(nil)
	_ broker.Streamer    = (*Broker)(nil)
	_ broker.Preflighter = (*Broker)(nil)
	_ remote.Source      = (*Broker)(nil)
)

// New checks the settings. It makes no connection.
func New(settings Settings, env upstream.Env) (*Broker, error) {
	settings.URL = cmp.Or(settings.URL, "https://"+practiceHost)
	outside := httpclient.Service{
		TakesOrders: true,
		Name:        service, Domain: "oanda.com", URL: settings.URL,
		Header: map[string]string{"Accept-Datetime-Format": "RFC3339"},
		Credentials: func() (map[string]string, error) {
			return map[string]string{"Authorization": "Bearer " + settings.Token}, nil
		},
		Renew: "make a new token under Manage API Access in OANDA's portal, and check that token, account and url " +
			"are all practice or all live",
		Limits:  map[httpclient.Class]httpclient.Limit{"": cmp.Or(settings.Rate, advisedRate)},
		Explain: explain, Recording: track(settings, env),
	}
	client, err := httpclient.New(outside)
	if err != nil {
		return nil, err
	}
	mode, err := modeOf(client.Host(), settings)
	if err != nil {
		return nil, err
	}
	b := &Broker{client: client, accountID: settings.Account, mode: mode, now: env.Now}
	b.notes = notes.Store[note]{Database: env.Store, Driver: "oanda", Account: settings.Account}
	b.instruments.TTL, b.instruments.Stable = 10*time.Minute, true
	b.linkedToMT4.TTL, b.linkedToMT4.Stable = time.Hour, true
	b.streamSilence = settings.StreamSilence
	b.streams, err = newStreamClient(outside, client.Host())
	return b, err
}

// modeOf goes by the address, as no reply says whether the money is real.
func modeOf(host string, settings Settings) (api.Mode, error) {
	switch {
	case host == practiceHost:
		return api.Practice, nil
	case !settings.Practice:
		return api.Live, nil
	case strings.HasSuffix(host, ".oanda.com"):
		return "", errors.New("practice: true cannot be used with OANDA's live host; remove practice or url")
	case !strings.HasPrefix(settings.Account, practicePrefix):
		return "", errors.New("practice: true needs the id of a practice account, which starts with " + practicePrefix)
	}
	return api.Practice, nil
}

func explain(reply httpclient.Reply) *httpclient.Fault {
	var body struct {
		ErrorMessage, ErrorCode string
		OrderRejectTransaction  struct{ RejectReason string }
	}
	if reply.Status/100 == 2 || json.Unmarshal(reply.Body, &body) != nil {
		return nil
	}
	fault := &httpclient.Fault{Reason: body.ErrorMessage}
	if code := cmp.Or(body.ErrorCode, body.OrderRejectTransaction.RejectReason); code != "" {
		fault.Reason = strings.TrimSuffix(code+": "+fault.Reason, ": ")
	}
	if fault.Reason == "" {
		return nil
	}
	if reply.Status == http.StatusForbidden {
		fault.Code = api.Unauthorized
	}
	return fault
}

// Mode implements broker.Reader.
func (b *Broker) Mode() api.Mode { return b.mode }

// Capabilities are the same for every asset class. A resting exit cannot cross
// flat, but it outlives its position, so ReduceOnly is not claimed.
func (b *Broker) Capabilities(api.AssetClass) api.Capabilities {
	known := b.accountSettings.Load()
	return api.Capabilities{
		Hedging: known != nil && known.HedgingEnabled,
		Shorts:  true, StopOrders: true, Day: true, GTC: true, IOC: true, ModifyQuantity: true, Stops: true, GTT: true,
	}
}

// Release implements broker.Reader.
func (b *Broker) Release() { b.client.Release() }

// path is one under the account's.
func (b *Broker) path(format string, segments ...string) string {
	return httpclient.Path("/v3/accounts/%s", b.accountID) + httpclient.Path(format, segments...)
}

// acceptsClientIDs reports whether orders may carry a client id. On an account that
// is linked to MetaTrader 4, the fields for that belong to MetaTrader.
func (b *Broker) acceptsClientIDs(ctx context.Context) (bool, error) {
	linked, err := b.linkedToMT4.Get(ctx, struct{}{}, func(ctx context.Context) (bool, error) {
		reply, err := httpclient.Get[struct {
			Accounts []struct {
				ID           string
				MT4AccountID *json.Number
			}
		}](ctx, b.client, "/v3/accounts", nil)
		if err != nil {
			return false, err
		}
		for _, account := range reply.Accounts {
			if account.ID == b.accountID {
				return account.MT4AccountID != nil, nil
			}
		}
		return false, broker.Unavailable("OANDA does not list this account for the token; check account in the config")
	})
	return !linked, err
}

func missingFieldError(what string) error {
	return broker.Unavailable("OANDA sent a reply without %s", what)
}
