package alpaca

import (
	"context"
	"net/url"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/httpclient"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/gateway/internal/marketdata/remote"
)

const symbolsPerSnapshot = 100

type contract struct {
	Symbol       string       `json:"symbol"`
	Type         string       `json:"type"`
	Expiration   string       `json:"expiration_date"`
	Strike       api.Decimal  `json:"strike_price"`
	Multiplier   api.Decimal  `json:"multiplier"`
	OpenInterest *api.Decimal `json:"open_interest"`
}

// OptionChain gives standard contracts. Prices are per share.
func (d *Driver) OptionChain(ctx context.Context, query feed.OptionQuery) (chain feed.OptionChain, err error) {
	chain.Underlying, err = d.Quote(ctx, query.Underlying)
	if err != nil {
		return chain, err
	}
	symbol := chain.Underlying.Symbol
	if classOf(symbol) != api.Stock {
		return chain, broker.Unsupported("Alpaca has options only on stocks and funds, and %s is neither", symbol)
	}
	listed, err := d.contractsOn(ctx, symbol)
	if err != nil {
		return chain, err
	}
	chain, err = remote.PickOptions("Alpaca", chain.Underlying, listed, query, d.now())
	if err != nil {
		return chain, err
	}
	for batch := range slices.Chunk(chain.Contracts, symbolsPerSnapshot) {
		if err := d.price(ctx, batch); err != nil {
			return chain, err
		}
	}
	return chain, nil
}

// expiresAt is the close on an option's last day.
func (d *Driver) expiresAt(expiration string) time.Time {
	at, _ := d.newYork.Parse("2006-01-02 15:04", expiration+" 16:00") // a contract with no date counts as expired
	return at
}

// contractsOn lists the standard ones, without prices.
func (d *Driver) contractsOn(ctx context.Context, underlying string) ([]feed.OptionContract, error) {
	return d.contracts.Get(ctx, underlying, func(ctx context.Context) (listed []feed.OptionContract, err error) {
		// Without a last date, Alpaca stops at the coming weekend.
		query := url.Values{
			"underlying_symbols":  {underlying},
			"expiration_date_lte": {d.now().AddDate(10, 0, 0).Format(time.DateOnly)}, "limit": {"10000"},
		}
		all, err := httpclient.Pages(ctx, maxDataPages,
			func(ctx context.Context, token string) ([]contract, string, error) {
				var page struct {
					Contracts []contract `json:"option_contracts"`
					Next      string     `json:"next_page_token"`
				}
				_, err := d.trading.Read(ctx, httpclient.Request{
					Path: "/v2/options/contracts", Query: with(query, "page_token", token), Timeout: listTimeout,
				}, &page)
				return page.Contracts, page.Next, err
			})
		for _, c := range all {
			option := feed.OptionContract{
				Symbol: c.Symbol, Call: c.Type == "call", Strike: c.Strike, Expiration: c.Expiration,
				ExpiresAt: d.expiresAt(c.Expiration), Multiplier: c.Multiplier,
			}
			if c.OpenInterest != nil {
				option.OpenInterest = new(c.OpenInterest.IntPart())
			}
			if classOf(c.Symbol) == api.Option && !isAdjusted(c.Symbol) {
				listed = append(listed, option)
			}
		}
		return listed, err
	})
}

func (d *Driver) price(ctx context.Context, contracts []feed.OptionContract) error {
	symbols := make([]string, len(contracts))
	for i, c := range contracts {
		symbols[i] = c.Symbol
	}
	snapshots, err := d.snapshots(ctx, symbols...)
	for i := range contracts {
		c := &contracts[i]
		s := snapshots[c.Symbol]
		c.Bid, c.Ask, c.Last, c.QuotedAt = remote.NilIfZero(s.Quote.Bid), remote.NilIfZero(s.Quote.Ask),
			remote.NilIfZero(s.Trade.Price), s.Quote.Time.UTC()
		if s.Day != nil && s.Quote.Time.Sub(s.Day.Time) < 24*time.Hour {
			c.Volume = new(s.Day.Volume.IntPart())
		}
	}
	return err
}
