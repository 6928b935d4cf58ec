// Package valuation answers api.AnalyzePortfolio. It reads a stored portfolio or an account, and their prices, and
// leaves the arithmetic to package portfolio.
package valuation

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/desk"
	"github.com/tickside/tickside/gateway/internal/marketdata"
	"github.com/tickside/tickside/internal/trading/portfolio"
)

const (
	moneyPlaces = 2
	// maxConcurrentFetches bounds what one call asks of the feeds at a time.
	maxConcurrentFetches = 4
	// mostNamed is how many symbols a warning lists.
	mostNamed = 5
)

// Service values portfolios and accounts.
type Service struct {
	Market *marketdata.Market
	Desk   *desk.Desk
	// Rows returns a stored portfolio with all its rows.
	Rows func(portID string) (api.Portfolio, []api.PortfolioItem, error)
}

// holding is all that is held in one symbol. Money is in the reply's currency, and not yet rounded.
type holding struct {
	symbol   string
	quantity api.Decimal
	// price is in the instrument's unit, and rate turns that into the reply's currency.
	price, rate api.Decimal
	currency    string
	option      *api.OptionTerms
	// onMargin is set if its value was not paid out of the cash, so that only its profit is part of the whole.
	onMargin bool
	profit
}

func (h *holding) value() api.Decimal { return h.quantity.Mul(h.price).Mul(h.rate) }

// analysis is one call.
type analysis struct {
	*Service
	request  *api.ValuationRequest
	result   api.Valuation
	holdings []*holding
	// foreignCash is the part of the cash that moves with an exchange rate.
	foreignCash []foreignCash
	// firstPurchase is the Unix time of a stored portfolio's oldest row.
	firstPurchase int64
	// account is nil for a stored portfolio.
	account *desk.Inspection
	// listings and histories are by upper-case symbol.
	listings  map[string]listing
	histories map[string]history
	rates     map[rateKey]conversion
}

// AnalyzePortfolio answers the operation of that name.
func (s *Service) AnalyzePortfolio(ctx context.Context, request *api.ValuationRequest) (*api.Valuation, error) {
	a := &analysis{
		Service: s, request: request,
		listings: map[string]listing{}, histories: map[string]history{}, rates: map[rateKey]conversion{},
	}
	read := a.readAccount
	if request.PortID != "" {
		read = a.readStored
	}
	if err := read(ctx); err != nil {
		return nil, err
	}
	slices.SortStableFunc(a.holdings, func(x, y *holding) int { return y.value().Abs().Cmp(x.value().Abs()) })
	riskShares, err := a.addRisk(ctx)
	if err == nil && len(request.Targets) > 0 {
		err = a.addOrders(ctx)
	}
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	a.addHoldings(riskShares)
	fit(&a.result, request.Limit)
	return &a.result, nil
}

func (a *analysis) addHoldings(riskShares map[string]float64) {
	var profits []profit
	a.result.Holdings, a.result.HoldingCount = []api.ValuedHolding{}, len(a.holdings)
	for _, h := range a.holdings {
		listed := api.ValuedHolding{
			Symbol: h.symbol, Quantity: h.quantity, Price: h.price, Value: h.value().Round(moneyPlaces),
			WeightPct: percentOf(h.value(), a.result.Value), Gains: h.gains(),
		}
		if h.currency != a.result.Currency {
			listed.PriceCurrency = h.currency
		}
		if share, ok := riskShares[h.symbol]; ok {
			listed.RiskSharePct = &share
		}
		a.result.Holdings = append(a.result.Holdings, listed)
		if h.gain != nil {
			profits = append(profits, h.profit)
		}
	}
	a.result.Gains = total(profits).gains()
	a.result.Value, a.result.Cash = a.result.Value.Round(moneyPlaces), a.result.Cash.Round(moneyPlaces)
}

// profit is a gain, the dividends and the cost that they are measured against. What is not known is nil.
type profit struct {
	gain, dividends *api.Decimal
	cost            api.Decimal
}

// total has a gain, or dividends, only if every part does.
func total(parts []profit) profit {
	if len(parts) == 0 {
		return profit{}
	}
	add := func(x, y *api.Decimal) *api.Decimal {
		if x == nil || y == nil {
			return nil
		}
		return new(x.Add(*y))
	}
	sum := parts[0]
	for _, part := range parts[1:] {
		sum = profit{add(sum.gain, part.gain), add(sum.dividends, part.dividends), sum.cost.Add(part.cost)}
	}
	return sum
}

func (p profit) gains() (gains api.Gains) {
	if p.gain != nil {
		gains.Gain, gains.GainPct = new(p.gain.Round(moneyPlaces)), percentOf(*p.gain, p.cost)
	}
	if p.dividends != nil {
		gains.Dividends = new(p.dividends.Round(moneyPlaces))
	}
	if p.gain != nil && p.dividends != nil {
		gains.TotalReturnPct = percentOf(p.gain.Add(*p.dividends), p.cost)
	}
	return gains
}

// percentOf is nil unless the whole is above 0.
func percentOf(part, whole api.Decimal) *float64 {
	if !whole.IsPositive() {
		return nil
	}
	return new(portfolio.Rounded(100 * part.InexactFloat64() / whole.InexactFloat64()))
}

func (a *analysis) warn(format string, args ...any) {
	a.result.Warnings = append(a.result.Warnings, fmt.Sprintf(format, args...))
}

// warnOf adds a warning whose one %s is the symbols, if there are any.
func (a *analysis) warnOf(symbols []string, format string) {
	symbols = api.DistinctSymbols(symbols)
	if len(symbols) == 0 {
		return
	}
	var named []string
	for _, symbol := range symbols[:min(len(symbols), mostNamed)] {
		named = append(named, api.Excerpt(symbol))
	}
	list := strings.Join(named, ", ")
	if len(symbols) > mostNamed {
		list += fmt.Sprintf(" and %d more", len(symbols)-mostNamed)
	}
	a.warn(format, list)
}

func (a *analysis) cannotValue(symbol, reason string) {
	a.result.Unpriced = append(a.result.Unpriced, api.SymbolProblem{Symbol: symbol, Reason: reason})
}

func (a *analysis) unpricedSymbols() (symbols []string) {
	for _, problem := range a.result.Unpriced {
		symbols = append(symbols, problem.Symbol)
	}
	return symbols
}

func key(symbol string) string { return strings.ToUpper(symbol) }

var one = decimal.NewFromInt(1)

// fetchMissing fills in the symbols that a cache lacks, a few at a time.
func fetchMissing[Value any](cache map[string]Value, symbols []string, fetch func(symbol string) Value) {
	missing := slices.DeleteFunc(api.DistinctSymbols(slices.Clone(symbols)), func(symbol string) bool {
		_, cached := cache[key(symbol)]
		return cached
	})
	values := make([]Value, len(missing))
	var group errgroup.Group
	group.SetLimit(maxConcurrentFetches)
	for i, symbol := range missing {
		group.Go(func() error {
			values[i] = fetch(symbol)
			return nil
		})
	}
	_ = group.Wait() // each value carries its own error
	for i, symbol := range missing {
		cache[key(symbol)] = values[i]
	}
}
