package marketdata

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/cache"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/internal/trading/options"
)

// chain is one expiration's contracts, calls then puts, each by rising strike.
type chain struct {
	api.ChainHeader
	expirations []string
	contracts   []contract
}

type contract struct {
	api.OptionQuote
	terms api.OptionTerms
	// model has the implied volatility, if the quote has one.
	model options.Model
}

func (m *Market) fetchChain(ctx context.Context, query feed.OptionQuery) (feed.OptionChain, string, error) {
	fetched, source, err := feed.Ask(ctx, m.Feeds, query.Underlying, func(f feed.Feed) (feed.OptionChain, error) {
		if withOptions, ok := f.(feed.OptionFeed); ok {
			return withOptions.OptionChain(ctx, query)
		}
		return feed.OptionChain{}, api.Errorf(api.UnknownSymbol, "it has no options")
	})
	if api.HasCode(err, api.UnknownSymbol) || err == nil && len(fetched.Contracts) == 0 {
		err = api.Errorf(api.UnknownSymbol,
			"no feed has options on %q; they come from an Alpaca or Kite account, and in the demo market on DEMO-STOCK",
			query.Underlying)
	}
	return fetched, source, err
}

// chain prices the expiration that is named, or else the first that is at least minDays away.
func (m *Market) chain(ctx context.Context, selection *api.ChainSelection, strikes, minDays int) (*chain, error) {
	ctx = cache.WithRefresh(ctx, selection.Force)
	query := feed.OptionQuery{Underlying: selection.Symbol, Expiration: selection.Expiration, Strikes: strikes}
	fetched, source, err := m.fetchChain(ctx, query)
	if err == nil && selection.Expiration == "" {
		place, _ := slices.BinarySearch(fetched.Expirations, m.Now().UTC().AddDate(0, 0, minDays).Format(time.DateOnly))
		if minDays == 0 {
			place = 0
		}
		if selection.ExpiryIndex != nil {
			place = *selection.ExpiryIndex
		}
		if place >= len(fetched.Expirations) {
			return nil, api.Errorf(api.NotFound, "%s has no expiration so far out; there are %s", selection.Symbol,
				strings.Join(fetched.Expirations, ", ")).At("expiration")
		}
		query.Expiration = fetched.Expirations[place]
		if query.Expiration != fetched.Contracts[0].Expiration {
			fetched, source, err = m.fetchChain(ctx, query)
		}
	}
	if err != nil {
		return nil, err
	}
	first := fetched.Contracts[0]
	c := &chain{expirations: fetched.Expirations, ChainHeader: api.ChainHeader{
		Symbol: cmp.Or(fetched.Underlying.Symbol, selection.Symbol), Spot: fetched.Underlying.Last,
		Timestamp: fetched.Underlying.Timestamp.UTC(),
		Source:    source, Expiration: first.Expiration, Multiplier: first.Multiplier,
		Assumptions: fmt.Sprintf(
			"Black-Scholes from the middle of bid and ask: European exercise, no dividends, interest of %s%%. "+
				"Prices are per unit.", selection.RatePct),
	}}
	for _, listed := range fetched.Contracts {
		c.contracts = append(c.contracts, c.price(listed, selection.RatePct.InexactFloat64()/100))
	}
	slices.SortFunc(c.contracts, func(a, b contract) int {
		return cmp.Or(cmp.Compare(a.Type, b.Type), a.Strike.Cmp(b.Strike))
	})
	return c, nil
}

// price measures time from the underlying's quote, so that a closed market's prices do not decay.
func (c *chain) price(listed feed.OptionContract, rate float64) contract {
	kind := api.Put
	if listed.Call {
		kind = api.Call
	}
	priced := contract{
		terms: api.OptionTerms{
			Underlying: c.Symbol, Type: kind, Strike: listed.Strike, Expiration: listed.Expiration,
			ExpiresAt: listed.ExpiresAt,
		},
		OptionQuote: api.OptionQuote{
			Symbol: listed.Symbol, Type: kind, Strike: listed.Strike, Expiration: listed.Expiration,
			Bid: listed.Bid, Ask: listed.Ask, Last: listed.Last, Volume: listed.Volume,
			OpenInterest: listed.OpenInterest,
		},
	}
	if listed.Bid == nil || listed.Ask == nil || listed.Ask.LessThan(*listed.Bid) {
		return priced
	}
	model, ok := options.Model{
		Call: listed.Call, Spot: c.Spot.InexactFloat64(), Strike: listed.Strike.InexactFloat64(),
		Years: options.Years(c.Timestamp, listed.ExpiresAt), Rate: rate,
	}.Implied(listed.Bid.Add(*listed.Ask).InexactFloat64() / 2)
	if ok {
		greeks := model.Greeks()
		priced.model, priced.ImpliedVolatility = model, rounded(model.Volatility, 4)
		priced.Delta, priced.Gamma, priced.Theta =
			rounded(greeks.Delta, 4), rounded(greeks.Gamma, 6), rounded(greeks.Theta, 4)
		priced.Vega, priced.Rho = rounded(greeks.Vega, 4), rounded(greeks.Rho, 4)
	}
	return priced
}

func rounded(value float64, decimals int) *float64 {
	scale := math.Pow10(decimals)
	return new(math.Round(value*scale) / scale)
}

// OptionChain answers get_option_chain.
func (m *Market) OptionChain(ctx context.Context, request *api.ChainRequest) (*api.OptionChain, error) {
	c, err := m.chain(ctx, &request.ChainSelection, request.Strikes, 0)
	if err != nil {
		return nil, err
	}
	result := &api.OptionChain{ChainHeader: c.ChainHeader, Expirations: c.expirations}
	for _, priced := range c.contracts {
		result.Options = append(result.Options, priced.OptionQuote)
	}
	return result, nil
}
