package valuation

import (
	"context"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/approx"
	"github.com/tickside/tickside/internal/trading/calendar"
	"github.com/tickside/tickside/internal/trading/options"
	"github.com/tickside/tickside/internal/trading/portfolio"
)

// mostBarWarnings is how many of the feeds' warnings about bars are passed on.
const mostBarWarnings = 3

type foreignCash struct {
	symbol string
	amount api.Decimal
	by     conversion
}

// follows is the symbol whose history stands for the holding's.
func (h *holding) follows() string {
	if h.option != nil {
		return h.option.Underlying
	}
	return h.symbol
}

// addRisk adds the Greeks and the risk figures, and returns each holding's share of the risk.
func (a *analysis) addRisk(ctx context.Context) (sharesPct map[string]float64, err error) {
	benchmark, err := a.benchmark(ctx)
	if err != nil {
		return nil, err
	}
	exposures := a.exposures(ctx)
	if len(exposures) == 0 {
		return nil, nil
	}
	var start *calendar.Date
	if !a.request.Start.IsZero() {
		start = new(calendar.UTCDate(a.request.Start.First()))
	}
	risk, ok := portfolio.Measure(exposures, a.result.Value.InexactFloat64(), start)
	a.result.Warnings = append(a.result.Warnings, risk.Warnings...)
	a.warnOfHistories(ctx, exposures)
	if !ok {
		return nil, nil
	}
	if symbol := a.request.Benchmark; symbol != "" {
		risk.Benchmark = risk.Compare(symbol, benchmark)
		if risk.Benchmark == nil {
			a.warn("There is no beta, as %s has too few closes from %s to %s.", symbol, risk.From, risk.To)
		}
	}
	if len(a.result.Greeks) > 0 {
		a.warn("The risk figures treat an option as its delta-equivalent position in the underlying, which " +
			"understates what a short option loses in a large move.")
	}
	a.result.Risk = &risk.PortfolioRisk
	return risk.SharesPct, nil
}

func (a *analysis) benchmark(ctx context.Context) (portfolio.Series, error) {
	if a.request.Benchmark == "" {
		return portfolio.Series{}, nil
	}
	series, err := a.totalReturn(ctx, a.request.Benchmark, true)
	if err != nil {
		cause := api.AsError(err)
		return series, api.Errorf(cause.Code, "the benchmark cannot be read: %s", cause.Message).At("benchmark")
	}
	return series, nil
}

func (a *analysis) exposures(ctx context.Context) (exposures []portfolio.Exposure) {
	var followed, noGreeks []string
	for _, h := range a.holdings {
		followed = append(followed, h.follows())
	}
	a.fetchListings(ctx, followed...)
	a.fetchHistories(ctx, followed, nil)
	add := func(e portfolio.Exposure, err error) {
		if err != nil {
			e.Series, e.Problem = portfolio.Series{}, api.AsError(err).Message
		}
		exposures = append(exposures, e)
	}
	for _, h := range a.holdings {
		value := h.value().InexactFloat64()
		e := portfolio.Exposure{Symbol: h.symbol, Follows: h.follows(), Amount: value, Capital: value}
		if h.onMargin {
			e.Capital = 0
		}
		var err error
		if h.option != nil {
			e.Amount, err = a.addGreeks(h)
		}
		if err != nil {
			noGreeks = append(noGreeks, h.symbol)
		} else { // an exchange rate moves only what was paid for in full
			e.Series, err = a.totalReturn(ctx, e.Follows, !h.onMargin && h.option == nil)
		}
		add(e, err)
	}
	for _, cash := range a.foreignCash {
		amount := cash.amount.InexactFloat64()
		rates, err := a.pastRates(ctx, cash.by.pair)
		add(portfolio.Exposure{
			Symbol: cash.symbol, Follows: cash.symbol, Amount: amount, Capital: amount, Series: rates,
		}, err)
	}
	for i := range a.result.Greeks {
		net := &a.result.Greeks[i]
		net.Delta, net.Gamma = portfolio.Rounded(net.Delta), portfolio.Rounded(net.Gamma)
		net.Theta, net.Vega = approx.Round(net.Theta, moneyPlaces), approx.Round(net.Vega, moneyPlaces)
	}
	a.warnOf(noGreeks, "greeks leaves out %s: it has expired, its underlying has no price, or its price implies "+
		"no volatility.")
	return exposures
}

// addGreeks adds an option to its underlying's Greeks, and returns the value of its delta in the underlying.
func (a *analysis) addGreeks(h *holding) (deltaValue float64, err error) {
	underlying, price := a.listings[key(h.follows())], h.price
	if underlying.err != nil {
		return 0, underlying.err
	}
	if own := a.listings[key(h.symbol)]; own.err == nil { // the middle of bid and ask, as in a chain
		price = own.price()
	}
	model, ok := options.Fit(h.option, price, underlying.quote)
	if !ok {
		return 0, api.Errorf(api.BadData, "it has expired, or its price implies no volatility")
	}
	i := slices.IndexFunc(a.result.Greeks, func(net api.NetGreeks) bool {
		return key(net.Underlying) == key(h.follows())
	})
	if i < 0 {
		i = len(a.result.Greeks)
		a.result.Greeks = append(a.result.Greeks, api.NetGreeks{Underlying: h.follows()})
	}
	net, greeks := &a.result.Greeks[i], model.Greeks()
	units, rate := h.quantity.InexactFloat64(), h.rate.InexactFloat64()
	net.Delta += units * greeks.Delta
	net.Gamma += units * greeks.Gamma
	net.Theta += units * greeks.Theta * rate
	net.Vega += units * greeks.Vega * rate
	return units * greeks.Delta * model.Spot * rate, nil
}

// warnOfHistories passes on what the feeds say of their bars, and names the stocks whose dividends are not known.
func (a *analysis) warnOfHistories(ctx context.Context, exposures []portfolio.Exposure) {
	var symbols, warnings, warned, priceOnly []string
	for _, e := range exposures {
		if _, isCash := api.CashCurrency(e.Symbol); !isCash {
			symbols = append(symbols, e.Follows)
		}
	}
	if a.request.Benchmark != "" {
		symbols = append(symbols, a.request.Benchmark)
	}
	for _, symbol := range api.DistinctSymbols(symbols) {
		if own := a.history(ctx, symbol).warnings; len(own) > 0 && len(warnings) < mostBarWarnings {
			warnings = api.MergeWarnings(warnings, own[:min(len(own), mostBarWarnings)])
		} else if slices.ContainsFunc(own, func(warning string) bool { return !slices.Contains(warnings, warning) }) {
			warned = append(warned, symbol)
		}
		if terms := a.listing(ctx, symbol).terms; terms.AssetClass == api.Stock && !terms.ReportsActions &&
			!api.IsDemo(symbol) {
			priceOnly = append(priceOnly, symbol)
		}
	}
	a.result.Warnings = append(a.result.Warnings, warnings...)
	a.warnOf(warned, "The bars of %s have warnings too; get_history shows them.")
	a.warnOf(priceOnly, "The source of %s reports no dividends or splits, so returns are those of the price alone.")
}
