package losses

import (
	"context"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
	"github.com/tickside/tickside/gateway/internal/desk/reconcile"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
)

// barSource is a broker that has past prices.
type barSource interface {
	Bars(ctx context.Context, query feed.Query) (feed.Series, error)
}

// turnover sums one symbol's fills. quantity and cost are negative for sales, and cost is in the symbol's currency.
type turnover struct {
	symbol                   string
	quantity, cost, realised api.Decimal
}

// MayReadBars reports whether Enforce may have to wait for the broker's bars, to begin a period.
func (m *Meter) MayReadBars() bool {
	_, hasBars := m.Broker.(barSource)
	return hasBars && m.Snapshot.Losses == nil && m.State.LossPeriods.Due(m.Now())
}

// beginLossPeriods starts each period that is due, at the profit that the account had at its start.
func (m *Meter) beginLossPeriods() error {
	periods := m.State.LossPeriods
	if !periods.Due(m.Now()) {
		return nil
	}
	// One time limit covers all the prices, since exits wait meanwhile.
	_, err := reconcile.Read(m.Account, func(ctx context.Context) (_ struct{}, err error) {
		periods.Advance(m.Now(), func(start time.Time) (profit api.Decimal) {
			if err == nil {
				profit, err = m.profitAt(ctx, start)
			}
			return profit
		})
		return struct{}{}, err
	})
	if err != nil {
		return err
	}
	if !m.State.LossPeriods.Started() {
		periods.SetBreaches(m.State.Breaches, m.Now()) // format 7 kept only these
		for symbol, h := range m.holdings() {
			m.setOpenProfit(symbol, ledger.OpenProfit{Quantity: h.quantity, Profit: h.profit, Unvalued: h.unpriced})
		}
	}
	m.State.LossPeriods = periods
	return nil
}

// profitAt is the realised and open profit at a past midnight, at which the gateway may not have been running.
func (m *Meter) profitAt(ctx context.Context, start time.Time) (api.Decimal, error) {
	profit := m.State.RealisedTotal
	for date, realised := range m.State.Realised {
		if date >= start.Format(time.DateOnly) {
			profit = profit.Sub(realised)
		}
	}
	traded, err := m.turnoverSince(start)
	if err != nil {
		return profit, err
	}
	holdings := m.holdings()
	for symbol, since := range traded {
		if h := holdings[symbol]; h.symbol == "" {
			h.symbol = since.symbol
			holdings[symbol] = h
		}
	}
	for symbol, h := range holdings {
		open, ok := m.openProfitByBars(ctx, h, traded[symbol], start)
		if !ok {
			open = m.openProfitLastSeen(m.State.OpenProfits[symbol], h, traded[symbol])
		}
		profit = profit.Add(open)
	}
	return profit, nil
}

// turnoverSince sums the fills from a midnight on, by symbol key.
func (m *Meter) turnoverSince(start time.Time) (map[string]turnover, error) {
	fills, err := m.FillsSince(start)
	traded := map[string]turnover{}
	for _, fill := range fills {
		sum, quantity := traded[symbolKey(fill.Symbol)], signedQuantity(fill.Side.Direction(), *fill.Quantity)
		traded[symbolKey(fill.Symbol)] = turnover{
			symbol: fill.Symbol, quantity: sum.quantity.Add(quantity),
			cost: sum.cost.Add(quantity.Mul(*fill.Price)), realised: sum.realised.Add(*fill.RealizedPnl),
		}
	}
	return traded, err
}

// openProfitByBars works back to a symbol's open profit at start, from the broker's price then:
//
//	gain since = rate × (quantity now × price now − quantity then × price then − cost of the fills since)
//	open then  = open now + realised since − gain since
func (m *Meter) openProfitByBars(
	ctx context.Context, now holding, since turnover, start time.Time,
) (api.Decimal, bool) {
	source, hasBars := m.Broker.(barSource)
	quantity := now.quantity.Sub(since.quantity)
	justBegun := m.State.LossPeriods.Started() && m.Now().Sub(start) < time.Minute // so the last poll is as good
	if !hasBars || quantity.IsZero() || now.remembered || justBegun {
		return decimal.Zero, false
	}
	series, err := source.Bars(ctx, feed.Query{
		Symbol: now.symbol, Timeframe: api.Timeframe{Seconds: api.Hour}, Limit: 1,
		From: start.Unix() - api.Week, To: start.Unix() - api.Hour,
	})
	if err != nil || series.Bars.Len() == 0 {
		return decimal.Zero, false
	}
	price := decimal.NewFromFloat(series.Bars.Close[series.Bars.Len()-1])
	market, err := m.Broker.InstrumentQuote(ctx, now.symbol)
	if err != nil || !price.IsPositive() || !market.Rate.IsPositive() {
		return decimal.Zero, false
	}
	gain := now.quantity.Mul(now.price).Sub(quantity.Mul(price)).Sub(since.cost).Mul(market.Rate)
	return now.profit.Add(since.realised).Sub(gain), true
}

// openProfitLastSeen stands in for a symbol's open profit at a period's start, where no bar gives it. All that has
// happened since the last poll then counts in the period. At the first poll there is only the present to go by.
func (m *Meter) openProfitLastSeen(last ledger.OpenProfit, now holding, since turnover) api.Decimal {
	quantity := now.quantity.Sub(since.quantity)
	switch {
	case !m.State.LossPeriods.Started() && (since.quantity.IsZero() || !quantity.IsZero()):
		return now.profit
	case quantity.Equal(last.Quantity):
		return last.Profit
	case quantity.Sign() != last.Quantity.Sign():
		return decimal.Zero
	}
	return last.Profit.Mul(decimal.Min(quantity.Div(last.Quantity), decimal.NewFromInt(1)))
}
