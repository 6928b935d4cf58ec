package backtest

import (
	"encoding/json"
	"fmt"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/risk"
	"github.com/tickside/tickside/internal/trading/strategy"
)

// Account is a trading account whose terms, ticks, costs and limits a backtest follows.
type Account struct {
	api.AccountTerms
	Limits risk.Limits
	// OtherEquity is what the account has beyond the strategy's cash. The limits are shares of the two together.
	OtherEquity float64
	symbols     map[string]*api.SymbolTerms
}

// NewAccount reads the result of get_account_terms.
func NewAccount(terms api.AccountTerms) (*Account, error) {
	a := &Account{AccountTerms: terms, Limits: risk.DefaultLimits(), symbols: map[string]*api.SymbolTerms{}}
	for _, symbol := range terms.Symbols {
		a.AddSymbol(symbol)
	}
	if err := json.Unmarshal(terms.Limits, &a.Limits); err != nil {
		return nil, fmt.Errorf("the limits of account %s cannot be read: %w", terms.AccountKey, err)
	}
	return a, nil
}

// AddSymbol takes in the terms on which the account trades a symbol.
func (a *Account) AddSymbol(terms api.SymbolTerms) {
	a.symbols[terms.Instrument.Symbol], a.symbols[terms.Symbol] = &terms, &terms
}

// TermsFor gives the account's terms with those of some symbols, all of which it must have.
func (a *Account) TermsFor(symbols []string) *api.AccountTerms {
	terms := a.AccountTerms
	terms.Symbols = nil
	for _, symbol := range symbols {
		terms.Symbols = append(terms.Symbols, *a.symbols[symbol])
	}
	return &terms
}

// Apply gives a strategy the account's currency, instruments and costs. Its notes say what that changed.
func (a *Account) Apply(spec *api.Strategy) []string {
	var n notes
	n.add(true, "Tested with the terms and limits of the %s account %s, starting with %.0f and no positions.",
		a.Mode, a.AccountKey, spec.Cash)
	n.add(spec.Instrument != api.InstrumentTerms{}, "The account's terms replace those under instrument.")
	spec.Currency, spec.Instrument = a.Currency, api.InstrumentTerms{}
	if a.Costs == nil {
		n.add(true, "The broker does not state its fees, so the strategy's costs are used.")
		return n
	}
	n.add(spec.Costs != api.Costs{} && spec.Costs != *a.Costs, "The account's costs replace those under costs.")
	spec.Costs = *a.Costs
	return n
}

// Instrument is a symbol's as the account trades it, or else as its feed has it.
func (a *Account) Instrument(fromFeed api.Instrument) api.Instrument {
	if own := a.symbols[fromFeed.Symbol]; own != nil {
		return own.Instrument
	}
	return fromFeed
}

// TermsOf gives the terms on which the account trades an instrument, for a strategy that Apply has been given.
func (a *Account) TermsOf(compiled *strategy.Strategy, instrument *api.Instrument) strategy.Terms {
	terms := compiled.TermsOf(instrument)
	terms.Tick = instrument.Tick.InexactFloat64()
	if own := a.symbols[instrument.Symbol]; own != nil && a.Costs != nil {
		terms.BelowMid, terms.AboveMid = own.BelowLast, own.AboveLast
	}
	return terms
}

func (s *simulation) termsOf(t *track) (terms strategy.Terms) {
	if s.Account != nil {
		terms = s.Account.TermsOf(s.strategy, &t.Instrument)
	} else {
		terms = s.strategy.TermsOf(&t.Instrument)
	}
	terms.Shares = t.sharesAfter
	return terms
}

// Spread is how far the account's bid is below an instrument's last price, and its ask above.
func (a *Account) Spread(instrument *api.Instrument) (below, above float64) {
	if own := a.symbols[instrument.Symbol]; own != nil {
		return own.BelowLast, own.AboveLast
	}
	return 0, 0
}
