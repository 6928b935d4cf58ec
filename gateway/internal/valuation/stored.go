package valuation

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/instrument"
	"github.com/tickside/tickside/internal/trading/portfolio"
)

// doubts collects the symbols that each warning about rows is for.
type doubts struct {
	restated, unsure, hundredths, perContract, maybePerContract []string
	noCost, noDate, noPastRate, foreign, noCurrency             []string
}

// readStored values the rows of a stored portfolio.
func (a *analysis) readStored(ctx context.Context) error {
	summary, items, err := a.Rows(a.request.PortID)
	if err != nil {
		return err
	}
	if summary.Kind == api.Watchlist {
		return api.Errorf(api.InvalidArgument, "%s is a watchlist, which has no quantities to value; "+
			"use get_quote or scan_market, or store items with qty in a portfolio", summary.PortID).At("portID")
	}
	a.result.PortID = summary.PortID
	symbols, rows, purchases := a.groupRows(items)
	a.firstPurchase = slices.Min(append(slices.Collect(maps.Values(purchases)), a.Market.Now().Unix()))
	listed := slices.DeleteFunc(slices.Clone(symbols), func(symbol string) bool {
		_, isCash := api.CashCurrency(symbol)
		return isCash
	})
	a.fetchListings(ctx, listed...)
	a.fetchHistories(ctx, slices.DeleteFunc(listed, func(symbol string) bool {
		l := a.listings[key(symbol)]
		return l.err != nil || l.terms.Option != nil
	}), purchases)
	a.result.Currency = cmp.Or(a.request.Currency, a.commonCurrency(symbols))
	var d doubts
	valued := 0
	for _, symbol := range symbols {
		if err := a.valueRows(ctx, symbol, rows[key(symbol)], &d); err != nil {
			a.cannotValue(symbol, api.AsError(err).Message)
		} else {
			valued++
		}
	}
	if valued == 0 && len(a.result.Unpriced) > 0 {
		first := a.result.Unpriced[0]
		return api.Errorf(api.BadData, "nothing in %s can be valued; %s: %s",
			summary.PortID, first.Symbol, first.Reason)
	}
	a.warnOf(a.unpricedSymbols(), "value and every other figure leave out what cannot be valued: %s. See unpriced.")
	a.warnOfOldPrices()
	a.warnOfDoubts(&d)
	return nil
}

// groupRows returns the symbols in order, and by upper-case symbol their rows and the time of their first purchase.
func (a *analysis) groupRows(
	items []api.PortfolioItem,
) (symbols []string, rows map[string][]api.PortfolioItem, purchases map[string]int64) {
	rows, purchases = map[string][]api.PortfolioItem{}, map[string]int64{}
	for _, item := range items {
		if item.Qty == nil {
			a.cannotValue(item.Sym, "the row "+item.ItemID+" has no qty")
			continue
		}
		id := key(item.Sym)
		symbols, rows[id] = append(symbols, item.Sym), append(rows[id], item)
		if first, ok := purchases[id]; item.PurchaseDate != nil && (!ok || item.PurchaseDate.First() < first) {
			purchases[id] = item.PurchaseDate.First()
		}
	}
	return api.DistinctSymbols(symbols), rows, purchases
}

// commonCurrency is the one that all the symbols are in, or else dollars.
func (a *analysis) commonCurrency(symbols []string) string {
	var currencies []string
	for _, symbol := range symbols {
		unit, isCash := api.CashCurrency(symbol)
		if l := a.listings[key(symbol)]; !isCash && l.err == nil {
			unit = cmp.Or(l.terms.Currency, "USD")
		} else if !isCash || unit == "" {
			continue
		}
		currency, _ := instrument.MajorUnit(unit)
		currencies = append(currencies, currency)
	}
	if len(slices.Compact(currencies)) == 1 {
		return currencies[0]
	}
	return "USD"
}

// valueRows adds the rows of one symbol to the cash or the holdings.
func (a *analysis) valueRows(ctx context.Context, symbol string, rows []api.PortfolioItem, d *doubts) error {
	if currency, isCash := api.CashCurrency(symbol); isCash {
		return a.valueCash(ctx, symbol, currency, rows)
	}
	l := a.listings[key(symbol)]
	if api.HasCode(l.err, api.UnknownSymbol) && strings.Contains(key(symbol), "CASH") {
		return api.Errorf(api.UnknownSymbol, "no feed has it; for cash, use the symbol %s or %[1]s:EUR",
			api.CashSymbol)
	}
	if l.err != nil {
		return l.err
	}
	if err := checkWholeContracts(l.terms, rows); err != nil {
		return err
	}
	by := a.conversion(ctx, symbol, l.terms.Currency)
	if by.err != nil {
		return by.err
	}
	h := &holding{
		symbol: cmp.Or(l.terms.Symbol, symbol), price: l.price(), rate: by.rate, currency: l.terms.Currency,
		option: l.terms.Option,
	}
	a.listings[key(h.symbol)] = l
	var profits []profit
	for _, row := range rows {
		row.Paid = a.paidPerUnit(ctx, h, l.terms.LotSize, row, d)
		mayBeHundredths := l.terms.AssetClass == api.Stock && instrument.SharesQuoteInHundredths(h.currency)
		lot := portfolio.LotOf(row, a.histories[key(symbol)].History, h.price, mayBeHundredths)
		if lot.Dividends == nil && l.terms.AssetClass != api.Stock {
			lot.Dividends = new(api.Decimal) // it has none, whenever it was bought
		}
		h.quantity = h.quantity.Add(lot.Quantity)
		costRate := by.rate
		// The price of a leveraged position is never paid, so only its profit is converted.
		if lot.Paid != nil && by.pair.Symbol != "" && !l.terms.Leverage.GreaterThan(one) {
			var known bool
			if costRate, known = a.rateOn(ctx, by, row.PurchaseDate); !known {
				d.noPastRate = append(d.noPastRate, h.symbol)
			}
		}
		profits = append(profits, h.profitOf(lot, costRate))
		d.note(h.symbol, lot, l.terms, by)
	}
	h.profit = total(profits)
	a.holdings, a.result.Value = append(a.holdings, h), a.result.Value.Add(h.value())
	return nil
}

// checkWholeContracts refuses an option's qty that must be a count of contracts, as it would be valued as units.
func checkWholeContracts(terms api.Instrument, rows []api.PortfolioItem) error {
	if terms.Option == nil || !terms.LotSize.IsPositive() {
		return nil
	}
	for _, row := range rows {
		if !row.Qty.Mod(terms.LotSize).IsZero() {
			return api.Errorf(api.BadData, "an option's qty is in units of its underlying, %s to a contract; "+
				"for %s contracts, give the row %s a qty of %s", terms.LotSize, row.Qty, row.ItemID,
				row.Qty.Mul(terms.LotSize))
		}
	}
	return nil
}

func (a *analysis) valueCash(ctx context.Context, symbol, currency string, rows []api.PortfolioItem) error {
	by := a.conversion(ctx, symbol, currency)
	if by.err != nil {
		return by.err
	}
	var amount api.Decimal
	for _, row := range rows {
		amount = amount.Add(row.Qty.Mul(by.rate))
	}
	a.result.Cash, a.result.Value = a.result.Cash.Add(amount), a.result.Value.Add(amount)
	if by.pair.Symbol != "" {
		a.foreignCash = append(a.foreignCash, foreignCash{symbol, amount, by})
	}
	return nil
}

// profitOf converts a lot's cost at costRate, and its value and dividends at today's rate.
func (h *holding) profitOf(lot portfolio.Lot, costRate api.Decimal) (p profit) {
	if lot.Paid != nil {
		p.gain = new(lot.Quantity.Mul(h.price).Mul(h.rate).Sub(lot.Paid.Add(lot.Commission).Mul(costRate)))
		p.cost = lot.Paid.Abs().Add(lot.Commission).Mul(costRate)
	}
	if lot.Dividends != nil {
		p.dividends = new(lot.Dividends.Mul(h.rate))
	}
	return p
}

func (d *doubts) note(symbol string, lot portfolio.Lot, terms api.Instrument, by conversion) {
	for list, applies := range map[*[]string]bool{
		&d.restated: lot.Restated, &d.unsure: lot.Unsure, &d.hundredths: lot.InHundredths,
		&d.noCost: lot.Paid == nil, &d.noDate: lot.Paid != nil && lot.Dividends == nil,
		&d.foreign: lot.Paid != nil && by.pair.Symbol != "", &d.noCurrency: terms.Currency == "",
	} {
		if applies {
			*list = append(*list, symbol)
		}
	}
}

func (a *analysis) warnOfDoubts(d *doubts) {
	a.warnOf(d.restated, "The price paid for %s is from before a split, so its qty was adjusted for the split.")
	a.warnOf(d.unsure, "%s has split since its purchaseDate. It has no price paid, so its qty is assumed to be "+
		"split-adjusted.")
	a.warnOf(d.hundredths, "The price paid for %s was read as pence or cents, as it is about 100 times the quote.")
	a.warnOf(d.perContract, "The price paid for %s was read as that of a whole contract, as it is too high for a unit.")
	a.warnOf(d.maybePerContract, "The price paid for %s is far above its quote, and was read as that of one unit. "+
		"If it is that of a whole contract, divide it by the contract's size.")
	a.warnOf(d.noCost, "gain leaves out %s, as a row has no price paid.")
	a.warnOf(d.noDate, "Dividends and splits since the purchase of %s are not counted: a row has no purchaseDate, "+
		"or the history does not reach it.")
	a.warnOf(d.noPastRate, "The gain of %s leaves out the currency's own move: a row has no purchaseDate, or the "+
		"exchange rate's history does not reach it.")
	if len(d.noCurrency) > 0 && (a.result.Currency != "USD" || len(d.foreign) > 0) {
		a.warnOf(d.noCurrency, "The currency of %s is not known, and is assumed to be "+a.result.Currency+
			"; set it under instruments in the config.")
	}
}
