package kite

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/feed"
	"github.com/tickside/tickside/gateway/feed/india"
)

const sessionEnds = 15*time.Hour + 30*time.Minute

// indexRoots are the indices whose options go by another name.
var indexRoots = map[string]string{
	"NIFTY 50": "NIFTY", "NIFTY BANK": "BANKNIFTY", "NIFTY FIN SERVICE": "FINNIFTY", "NIFTY MID SELECT": "MIDCPNIFTY", "NIFTY NEXT 50": "NIFTYNXT50",
}

func (i instrument) expiresAt() time.Time {
	day, _ := time.ParseInLocation(time.DateOnly, i.expiry, india.IST) // one with no date counts as expired
	return day.Add(sessionEnds).UTC()
}

// isOptionOn goes by the list's name, or where that is empty by the symbol, in which the year follows the root.
func (i instrument) isOptionOn(root string) bool {
	if i.kind != "CE" && i.kind != "PE" {
		return false
	}
	return i.description == root || i.description == "" && strings.HasPrefix(i.Name, root+i.expiresAt().Format("06"))
}

// optionTerms is nil for anything but an option. The underlying is spelled as its shares are, so that they count as cover.
func (i instrument) optionTerms() *api.OptionTerms {
	kind, isOption := map[string]api.OptionType{"CE": api.Call, "PE": api.Put}[i.kind]
	if !isOption {
		return nil
	}
	root, _, _ := strings.Cut(i.Name, i.expiresAt().Format("06"))
	root = cmp.Or(i.description, root)
	for index, known := range indexRoots {
		if known == root {
			root = index
		}
	}
	exchange := cmp.Or(map[string]string{"NFO": "NSE", "BFO": "BSE"}[i.Exchange], i.Exchange)
	return &api.OptionTerms{Underlying: exchange + ":" + root, Type: kind, Strike: i.strike, Expiration: i.expiry, ExpiresAt: i.expiresAt()}
}

// OptionChain picks contracts from the list of instruments, and quotes them. Kite has no route for it.
func (b *Broker) OptionChain(ctx context.Context, query feed.OptionQuery) (chain feed.OptionChain, err error) {
	if chain.Underlying, err = b.Quote(ctx, query.Underlying); err != nil {
		return chain, err
	}
	exchange, name, _ := strings.Cut(chain.Underlying.Symbol, ":")
	list, err := b.list(ctx, cmp.Or(map[string]string{"NSE": "NFO", "BSE": "BFO"}[exchange], exchange))
	if err != nil {
		return chain, err
	}
	root, byExpiry := cmp.Or(indexRoots[name], name), map[string][]instrument{}
	for _, i := range list {
		if i.isOptionOn(root) && i.expiresAt().After(b.env.Now()) {
			byExpiry[i.expiry] = append(byExpiry[i.expiry], i)
		}
	}
	if chain.Expirations = slices.Sorted(maps.Keys(byExpiry)); len(byExpiry) == 0 {
		return chain, api.Errorf(api.NotFound, "Kite lists no options on %s", chain.Underlying.Symbol)
	}
	listed := byExpiry[cmp.Or(query.Expiration, chain.Expirations[0])]
	if listed == nil {
		return chain, api.Errorf(api.NotFound, "no options on %s expire on %s; the dates are %s",
			chain.Underlying.Symbol, api.Excerpt(query.Expiration), strings.Join(chain.Expirations, ", ")).At("expiration")
	}
	chain.Contracts, err = b.quoteOptions(ctx, nearTheMoney(listed, chain.Underlying.Last, query.Strikes))
	return chain, err
}

// nearTheMoney keeps count strikes at or below the price and count above it, rising, each call before its put.
func nearTheMoney(options []instrument, price api.Decimal, count int) []instrument {
	slices.SortFunc(options, func(a, b instrument) int { return cmp.Or(a.strike.Cmp(b.strike), cmp.Compare(a.kind, b.kind)) })
	strikes := slices.CompactFunc(slices.Clone(options), func(a, b instrument) bool { return a.strike.Equal(b.strike) })
	above := slices.IndexFunc(strikes, func(i instrument) bool { return i.strike.GreaterThan(price) })
	if above < 0 {
		above = len(strikes)
	}
	count = min(max(count, 0), len(strikes))
	strikes = strikes[max(above-count, 0):min(above+count, len(strikes))]
	return slices.DeleteFunc(options, func(i instrument) bool {
		return len(strikes) == 0 || i.strike.LessThan(strikes[0].strike) || i.strike.GreaterThan(strikes[len(strikes)-1].strike)
	})
}

func (b *Broker) quoteOptions(ctx context.Context, options []instrument) ([]feed.OptionContract, error) {
	symbols := make([]string, len(options))
	for n, i := range options {
		symbols[n] = i.symbol()
	}
	quotes, err := b.fetchQuotes(ctx, symbols)
	if err != nil {
		return nil, err
	}
	contracts := make([]feed.OptionContract, len(options))
	for n, i := range options {
		c := feed.OptionContract{Symbol: i.symbol(), Call: i.kind == "CE", Strike: i.strike, Expiration: i.expiry, ExpiresAt: i.expiresAt(), Multiplier: i.lot}
		if q, quoted := quotes[c.Symbol]; quoted {
			c.Bid, c.Ask, c.Last = india.Given(exact(q.Depth.Buy[0].Price)), india.Given(exact(q.Depth.Sell[0].Price)), india.Given(exact(q.Last))
			c.QuotedAt, c.Volume, c.OpenInterest = q.madeAt(), new(q.Volume.IntPart()), new(q.OpenInterest.IntPart())
		}
		contracts[n] = c
	}
	return contracts, nil
}
