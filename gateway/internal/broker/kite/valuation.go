package kite

import (
	"context"
	"slices"
	"time"

	"github.com/tickside/tickside/gateway/internal/marketdata/india"
)

const (
	// valuationLife leaves most of Kite's one quote a second to orders, which read the account several times each.
	valuationLife = 2 * time.Second
	// valuationTimeout is short, as an exit may be waiting for the account.
	valuationTimeout = time.Second
)

// valuation is one request for the quotes of all open positions. If it failed, it has none.
type valuation struct {
	symbols []string
	quotes  map[string]quote
	askedAt time.Time
}

// applyQuotes gives positions their quoted prices, as those in Kite's portfolio can lag. Where there is no quote,
// the portfolio's price stays.
func (b *Broker) applyQuotes(ctx context.Context, open []*position) {
	var symbols []string
	for _, p := range open {
		symbols = append(symbols, p.symbol())
	}
	latest := b.valuation.Load()
	if latest == nil || !slices.Equal(latest.symbols, symbols) || b.settings.Unpaced ||
		time.Since(latest.askedAt) >= valuationLife {
		limited, cancel := context.WithTimeout(ctx, valuationTimeout)
		defer cancel()
		latest = &valuation{symbols: symbols, askedAt: time.Now()}
		latest.quotes, _ = b.fetchQuotes(limited, symbols)
		b.valuation.Store(latest)
	}
	for _, p := range open {
		if last := latest.quotes[p.symbol()].Last; last.IsPositive() {
			p.last = roundFloat(last)
		}
	}
}

// valuedQuote returns a quote from the last valuation, if that is as new as a cached quote has to be.
// The stop of a new position then need not wait for a quote of its own.
func (b *Broker) valuedQuote(symbol string) (found quote, ok bool) {
	if latest := b.valuation.Load(); latest != nil && time.Since(latest.askedAt) < b.quotes.TTL {
		found, ok = latest.quotes[symbol]
	}
	return found, ok
}

// applyOpenCosts corrects the price of positions that were both bought and sold today. Kite's average takes in
// trades that have been closed, whose profit Fills has already reported.
func (b *Broker) applyOpenCosts(ctx context.Context, open []*position) {
	if !slices.ContainsFunc(open, func(p *position) bool { return p.tradedBothWays }) {
		return
	}
	trades, err := b.readTrades(ctx)
	if earlier := b.lastTrades.Load(); err != nil && earlier != nil { // a failure must not hold up an exit
		trades = *earlier
	}
	today := india.Midnight(b.env.Now())
	for _, p := range open {
		replayed := p.opening
		for _, t := range trades {
			if !p.tradedBothWays || t.positionID() != p.positionID() || err != nil && t.at().Before(today) {
				continue
			}
			replayed.add(t.Quantity.Mul(p.multiplier).Mul(signOf(t.Transaction)), roundFloat(t.Price))
			if replayed.units.Equal(p.units) { // later trades may be newer than the positions
				p.price = replayed.price
			}
		}
	}
}
