package backtest

import (
	"math"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/fill"
)

// Products that are added to something are wrapped in float64(), so that arm64
// cannot fuse the two steps and give another result than amd64.

// account is the money of one run. It holds at most one position.
type account struct {
	*simulation
	detail *Result
	// cash is the starting cash with realised profit, less every commission paid.
	cash  float64
	curve equityCurve
	tradeStats
}

// position is an open trade. Its stop and target are NaN for none.
type position struct {
	*side
	bar                         int
	quantity, price, commission float64
	stop, target                float64
	dividends                   float64 // received so far
}

// exit says where a position ends. reason is empty if it is still open at the last bar, and bar is then their count.
type exit struct {
	bar    int
	price  float64 // of the bars, before spread and slippage
	reason api.ExitReason
	both   bool
}

// quote is the ask (sign 1) or the bid (sign -1) that goes with a price of the bars.
func (a *account) quote(price, sign float64) float64 {
	if a.Costs.Spread == 0 {
		return price
	}
	return denoise(price + sign*a.Costs.Spread/2)
}

// marketPrice is what a market or stop order pays (sign 1) or gets (sign -1).
func (a *account) marketPrice(price, sign float64) float64 {
	price = a.quote(price, sign)
	if a.Costs.SlippagePct == 0 {
		return price
	}
	return denoise(price + sign*math.Abs(price)*a.Costs.SlippagePct/100)
}

func (a *account) commissionOn(quantity, price float64) float64 {
	return quantity * math.Abs(price) * a.Costs.CommissionPct / 100
}

// enter opens a position at the open after a signal, unless it has to be skipped.
func (a *account) enter(signal int) (position, bool) {
	p := position{side: &a.long, bar: signal + 1}
	if a.short.entries.At(signal) {
		p.side = &a.short
	}
	p.price = a.marketPrice(a.bars.Open[p.bar], p.sign)
	p.stop, p.target = a.stop.level(a.bars.Close, signal, -p.sign), a.target.level(a.bars.Close, signal, p.sign)
	if a.Stop != nil && math.IsNaN(p.stop) || a.Target != nil && math.IsNaN(p.target) {
		a.unprotected++
		return p, false
	}
	switch {
	case a.cash <= 0:
		a.unaffordable++
		return p, false
	case a.Size.RiskPct > 0 && denoiseAs(p.sign*(p.price-p.stop), p.price) <= 0:
		a.beyondStop++
		return p, false
	case a.Size.Units == 0 && a.Size.RiskPct == 0 && p.price <= 0:
		a.unpriced++
		return p, false
	}
	p.quantity = a.sizeInSharesOfTheDay(&p)
	if p.quantity == 0 {
		a.unsized++
		return p, false
	}
	p.commission = a.commissionOn(p.quantity, p.price)
	if margin := p.quantity * math.Abs(p.price) / a.leverage; margin+p.commission > a.cash*(1+noise) {
		a.unaffordable++
		return p, false
	}
	a.curve.appendFlat(p.bar, a.cash)
	a.cash -= p.commission
	a.commission += p.commission
	return p, true
}

// holdUntilExit follows a position to its end, and returns the first bar whose close may give the next entry.
func (a *account) holdUntilExit(p *position) (next int) {
	end := a.findExit(p)
	if solvent := a.followPosition(p, end.bar); !solvent {
		end = exit{bar: a.curve.next, price: a.bars.Close[a.curve.next], reason: api.ExitMarginCall}
	}
	a.exposedBars += end.bar - p.bar
	if end.reason == "" {
		if a.detail != nil {
			pnl := a.curve.last - a.cash - p.commission + p.dividends
			a.detail.OpenPosition = new(a.describe(p, end.bar, p.commission, pnl))
		}
		return end.bar
	}
	a.close(p, end)
	if end.reason != api.ExitSignal {
		a.exposedBars++
		return end.bar
	}
	if signal := end.bar - 1; a.entries.At(signal) && !p.entries.At(signal) {
		return signal // the other side opens at the same price
	}
	return end.bar
}

// findExit takes each bar in the order: a pending signal at the open, the stop, the target.
func (a *account) findExit(p *position) exit {
	bars, last := &a.bars, a.bars.Len()-1
	bar := p.bar
	if a.Stop == nil && a.Target == nil {
		bar = p.exits.Next(bar, last)
	}
	// A long's exits are reached by the bid and a short's by the ask. Moving the
	// levels by half the spread is the same as moving every bar the other way.
	stop, target := a.quote(p.stop, p.sign), a.quote(p.target, p.sign)
	for ; ; bar++ {
		prices := fill.Bar{Open: bars.Open[bar], High: bars.High[bar], Low: bars.Low[bar]}
		switch price, reason, both := fill.Exit(p.sign > 0, stop, target, prices); {
		case reason == fill.StopLoss:
			return exit{bar, price, api.ExitStopLoss, both}
		case reason == fill.TakeProfit:
			return exit{bar, price, api.ExitTakeProfit, both}
		case bar == last:
			return exit{bar: last + 1}
		case p.exits.At(bar):
			return exit{bar: bar + 1, price: bars.Open[bar+1], reason: api.ExitSignal}
		}
		if a.Stop != nil && a.Stop.Trailing {
			if trailed := a.quote(a.stop.level(bars.Close, bar, -p.sign), p.sign); p.sign*(trailed-stop) > 0 {
				stop = trailed
			}
		}
	}
}

func (a *account) close(p *position, end exit) {
	price := a.marketPrice(end.price, -p.sign)
	if end.reason == api.ExitTakeProfit { // a limit order does not slip
		price = a.quote(end.price, -p.sign)
	}
	commission, gain := a.commissionOn(p.quantity, price), float64(p.sign*p.quantity*(price-p.price))
	a.cash += gain - commission
	a.commission += commission
	pnl := gain - (p.commission + commission) + p.dividends
	a.count(pnl, end)
	if a.detail != nil {
		a.detail.Trades = append(a.detail.Trades, api.BacktestTrade{
			OpenTrade: a.describe(p, end.bar, p.commission+commission, pnl), ExitTime: timeOf(a.bars.Time[end.bar]),
			ExitPrice: scaled(price, a.sharesAfter(end.bar)), ExitReason: end.reason,
		})
	}
}

func (a *account) describe(p *position, end int, commission, pnl float64) api.OpenTrade {
	return a.inSharesOfTheDay(api.OpenTrade{
		EntryTime: timeOf(a.bars.Time[p.bar]), Side: p.direction, Quantity: p.quantity, EntryPrice: p.price,
		Commission: denoise(commission), Pnl: denoiseAs(pnl, max(p.quantity*p.price, math.Abs(pnl))),
	}, p, end)
}
