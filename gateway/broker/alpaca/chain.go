package alpaca

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/feed"
	"github.com/tickside/tickside/gateway/upstream"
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

// OptionChain gives standard contracts, by strike with calls first. Prices are per share.
func (d *Driver) OptionChain(ctx context.Context, query feed.OptionQuery) (chain feed.OptionChain, err error) {
	if chain.Underlying, err = d.Quote(ctx, query.Underlying); err != nil {
		return chain, err
	}
	symbol := chain.Underlying.Symbol
	if classOf(symbol) != api.Stock {
		return chain, unsupported("Alpaca has options only on stocks and funds, and %s is neither", symbol)
	}
	listed, err := d.contractsOn(ctx, symbol)
	if err != nil {
		return chain, err
	}
	for _, c := range listed {
		chain.Expirations = append(chain.Expirations, c.Expiration)
	}
	if chain.Expirations = slices.Compact(chain.Expirations); len(listed) == 0 {
		return chain, api.Errorf(api.NotFound, "Alpaca lists no options on %s", symbol)
	}
	expiration := cmp.Or(query.Expiration, chain.Expirations[0])
	listed = slices.DeleteFunc(listed, func(c contract) bool { return c.Expiration != expiration })
	if len(listed) == 0 {
		return chain, api.Errorf(api.NotFound, "no option on %s expires on %s; the dates are %s", symbol, api.Excerpt(expiration), strings.Join(chain.Expirations, ", "))
	}
	for batch := range slices.Chunk(nearTheMoney(listed, chain.Underlying.Last, query.Strikes), symbolsPerSnapshot) {
		priced, err := d.price(ctx, batch)
		if err != nil {
			return chain, err
		}
		chain.Contracts = append(chain.Contracts, priced...)
	}
	return chain, nil
}

// expiresAt is the close on the contract's last day.
func (d *Driver) expiresAt(c contract) time.Time {
	at, _ := d.newYork.Parse("2006-01-02 15:04", c.Expiration+" 16:00") // a contract with no date counts as expired
	return at
}

// contractsOn lists those that have not expired, by expiration and strike.
func (d *Driver) contractsOn(ctx context.Context, underlying string) ([]contract, error) {
	listed, err := d.contracts.Get(ctx, underlying, func(ctx context.Context) ([]contract, error) {
		// Without a last date, Alpaca stops at the coming weekend.
		query := url.Values{"underlying_symbols": {underlying}, "expiration_date_lte": {d.now().AddDate(10, 0, 0).Format(time.DateOnly)}, "limit": {"10000"}}
		all, err := upstream.Pages(ctx, maxDataPages, func(ctx context.Context, token string) ([]contract, string, error) {
			var page struct {
				Contracts []contract `json:"option_contracts"`
				Next      string     `json:"next_page_token"`
			}
			_, err := d.trading.Read(ctx, upstream.Request{Path: "/v2/options/contracts", Query: with(query, "page_token", token), Timeout: listTimeout}, &page)
			return page.Contracts, page.Next, err
		})
		slices.SortFunc(all, func(a, b contract) int {
			return cmp.Or(cmp.Compare(a.Expiration, b.Expiration), a.Strike.Cmp(b.Strike), cmp.Compare(a.Type, b.Type))
		})
		return all, err
	})
	now := d.now()
	return slices.DeleteFunc(slices.Clone(listed), func(c contract) bool {
		return classOf(c.Symbol) != api.Option || isAdjusted(c.Symbol) || !d.expiresAt(c).After(now)
	}), err
}

// nearTheMoney keeps count strikes below the price and count from it up, or all if count is 0.
func nearTheMoney(sorted []contract, price api.Decimal, count int) []contract {
	if count <= 0 {
		return sorted
	}
	var strikes []api.Decimal
	for _, c := range sorted {
		strikes = append(strikes, c.Strike)
	}
	strikes = slices.CompactFunc(strikes, api.Decimal.Equal)
	money, _ := slices.BinarySearchFunc(strikes, price, api.Decimal.Cmp)
	lowest, highest := strikes[max(money-count, 0)], strikes[money+min(count, len(strikes)-money)-1]
	return slices.DeleteFunc(sorted, func(c contract) bool { return c.Strike.LessThan(lowest) || c.Strike.GreaterThan(highest) })
}

func (d *Driver) price(ctx context.Context, contracts []contract) (priced []feed.OptionContract, err error) {
	var symbols []string
	for _, c := range contracts {
		symbols = append(symbols, c.Symbol)
	}
	snapshots, err := d.snapshots(ctx, symbols...)
	given := func(price api.Decimal) *api.Decimal {
		if price.IsPositive() {
			return &price
		}
		return nil
	}
	for _, c := range contracts {
		s := snapshots[c.Symbol]
		option := feed.OptionContract{
			Symbol: c.Symbol, Call: c.Type == "call", Strike: c.Strike, Expiration: c.Expiration, ExpiresAt: d.expiresAt(c), Multiplier: c.Multiplier,
			Bid: given(s.Quote.Bid), Ask: given(s.Quote.Ask), Last: given(s.Trade.Price), QuotedAt: s.Quote.Time.UTC(),
		}
		if s.Day != nil && s.Quote.Time.Sub(s.Day.Time) < 24*time.Hour {
			option.Volume = new(s.Day.Volume.IntPart())
		}
		if c.OpenInterest != nil {
			option.OpenInterest = new(c.OpenInterest.IntPart())
		}
		priced = append(priced, option)
	}
	return priced, err
}
