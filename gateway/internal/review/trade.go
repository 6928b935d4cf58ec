package review

import (
	"cmp"
	"math"
	"strconv"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/approx"
	"github.com/tickside/tickside/internal/trading/performance"
)

// trade is a position from flat to flat. Its fields are exported for the cache. Times are Unix seconds, money is in
// the account's currency, and quantities and prices are in the shares of the first day unless noted.
type trade struct {
	// Seq is the ledger's record that opened it. Part tells apart the trades that the opening note begins.
	Seq  int64
	Part int
	// Order ranks trades that closed in the same second.
	Order            int64
	Symbol, Key, Run string
	Tags             []string
	Short            bool
	Entered, Exited  int64
	Reason           api.ExitReason
	// EntryUnknown is set if some of the position is from before the ledger began.
	EntryUnknown bool
	// BeforeHistory is set if it closed before the daily equity history began.
	BeforeHistory bool
	// In and Out are the quantities of the entries and the exits; Cost and Proceeds, their quantity × price.
	In, Out, Cost, Proceeds float64
	// Shares is what one share has become through splits.
	Shares float64
	// Stop is the first one, and Rate the account's currency per unit of the prices'. Each is 0 if unknown.
	Stop, Rate float64
	// Realised is the broker's figure, before the costs.
	Realised, Commission, Charges, Dividends float64
	Fills                                    []fill
}

// fill is in the shares of its own day, of which Shares make one of the trade's first day.
type fill struct {
	Time                    int64
	Quantity, Price, Shares float64 // Quantity is negative for a sale
	Reason                  api.ExitReason
	AtMarket                bool
}

func (t *trade) id() string {
	if t.Part > 0 {
		return strconv.FormatInt(t.Seq, 10) + "-" + strconv.Itoa(t.Part)
	}
	return strconv.FormatInt(t.Seq, 10)
}

func (t *trade) side() api.Direction {
	if t.Short {
		return api.Short
	}
	return api.Long
}

func (t *trade) sign() float64 {
	if t.Short {
		return -1
	}
	return 1
}

func (t *trade) pnl() float64 { return t.Realised - t.Commission - t.Charges + t.Dividends }

// profitRounding is how far a broker may round a profit that needed no conversion.
const profitRounding = 0.01

// impliedRate is the broker's profit over the profit in the prices' currency, or 0 if they do not give a rate.
func (t *trade) impliedRate() float64 {
	move := approx.DenoiseAs(t.sign()*(t.Proceeds-t.Cost*t.Out/t.In), t.Cost)
	if move != 0 && math.Abs(t.Realised-move) <= profitRounding {
		return 1
	}
	if rate := t.Realised / move; move != 0 && rate > 0 {
		return rate
	}
	return 0
}

func byExit(a, b *trade) int {
	return cmp.Or(cmp.Compare(a.Exited, b.Exited), cmp.Compare(a.Order, b.Order))
}

// money removes what adding floats has left beyond the places that a broker books.
func money(amount float64) float64 { return approx.Round(approx.Denoise(amount), moneyPlaces) + 0 }

func timeOf(unix int64) time.Time { return time.Unix(unix, 0).UTC() }

// describe gives all but the figures that need a rate or bars.
func (t *trade) describe() api.ReviewedTrade {
	shown := api.ReviewedTrade{
		TradeID: t.id(), Symbol: t.Symbol, Side: t.side(), Quantity: approx.Denoise(t.In), Pnl: money(t.pnl()),
		Commission: money(t.Commission), Charges: money(t.Charges), Dividends: money(t.Dividends),
		Tags: t.Tags, RunID: t.Run, Key: t.Key,
	}
	if !t.EntryUnknown {
		shown.EntryTime, shown.EntryPrice = new(timeOf(t.Entered)), new(approx.Denoise(t.Cost/t.In))
	}
	if t.Exited != 0 {
		shown.ExitTime, shown.ExitReason = timeOf(t.Exited), t.Reason
		shown.ExitPrice = performance.Finite(t.Proceeds / t.Out / t.Shares)
	}
	if t.Shares != 1 {
		shown.SplitRatio = approx.Denoise(t.Shares)
	}
	if len(t.Fills) > 2 || len(t.Fills) == 2 && t.Exited == 0 {
		for _, f := range t.Fills {
			shown.Fills = append(shown.Fills,
				api.TradeFill{Time: timeOf(f.Time), Quantity: f.Quantity, Price: f.Price, Reason: f.Reason})
		}
	}
	return shown
}
