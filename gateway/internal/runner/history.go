package runner

import (
	"context"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/actions"
	"github.com/tickside/tickside/internal/trading/approx"
	"github.com/tickside/tickside/internal/trading/backtest"
)

// history gives a paper broker a backtest's bars as bar files would, whichever feed they came from.
// It is by upper-case symbol.
type history map[string]feed.PriceHistory

func newHistory(markets []backtest.Market, account *backtest.Account) history {
	all := history{}
	for i := range markets {
		market := &markets[i]
		if market.Bars.Len() == 0 {
			continue
		}
		file := feed.File{
			Name: market.Symbol, Timeframe: market.Timeframe, Bars: indicators.MakeBars(market.Bars.Len()),
		}
		adjusted := series{bars: market.Bars, actions: market.Actions}
		for bar := range market.Bars.Len() {
			file.Bars.Append(adjusted.raw(bar))
		}
		for _, action := range market.Actions {
			dividend := approx.Scale(action.Dividend, backtest.SharesAfter(market.Actions, action.Time))
			file.Actions = append(file.Actions, actions.Action{
				Time: action.Time, Split: action.Split, Dividend: dividend,
			})
		}
		last := file.Bars.At(file.Bars.Len() - 1)
		quote := api.Quote{
			Symbol: market.Symbol, Source: "replay", Timestamp: timeOf(last.Time), Last: decimalOf(last.Close),
		}
		below, above := account.Spread(&market.Instrument)
		quote.Bid, quote.Ask = quote.Last.Sub(decimalOf(below)), quote.Last.Add(decimalOf(above))
		all[strings.ToUpper(market.Instrument.Symbol)] = feed.PriceHistory{
			Instrument: market.Instrument, Quote: quote, Bars: file.Bars, Timeframe: file.Timeframe, Origin: file.Name,
			BarClock: true, Files: []feed.File{file},
		}
	}
	return all
}

// PriceHistory implements paper.Prices.
func (h history) PriceHistory(_ context.Context, symbol string, from int64) (feed.PriceHistory, error) {
	prices, ok := h[strings.ToUpper(symbol)]
	if !ok {
		return prices, api.Errorf(api.UnknownSymbol, "the replay has no bars of %s", symbol)
	}
	first, _ := slices.BinarySearch(prices.Bars.Time, from)
	prices.Bars = prices.Bars.Slice(min(first, prices.Bars.Len()-1), prices.Bars.Len())
	return prices, nil
}
