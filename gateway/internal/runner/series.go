package runner

import (
	"cmp"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/desk"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/approx"
	"github.com/tickside/tickside/internal/trading/backtest"
	"github.com/tickside/tickside/internal/trading/calendar"
	"github.com/tickside/tickside/internal/trading/exits"
	"github.com/tickside/tickside/internal/trading/rules"
	"github.com/tickside/tickside/internal/trading/strategy"
)

// series is one symbol of a run, with its newest bars and the signals on them.
type series struct {
	*book
	index  int
	symbol string
	// instrument is blank until the broker has given it.
	instrument api.Instrument
	terms      strategy.Terms
	// quoted are the terms with the spread of the last quote, on the wall clock.
	quoted *strategy.Terms
	// ownRate is set for a currency pair whose base is the account's currency, so that its price gives its rate.
	ownRate bool

	// bars are adjusted for the splits among actions, which may lie beyond the run's clock.
	bars    indicators.Bars
	actions []api.CorporateAction
	line    calendar.Timeline
	signals *strategy.Signals
	inputs  []rules.Input
	names   []string
	// next is the first bar that is not decided on, and nextKey its row.
	next    int
	nextKey int64
	// ends is set in a replay if its bars stop before the others' do.
	ends bool
	// isLoading is set while a process that has just taken the run over waits for its first bars.
	isLoading bool
}

// useAccount gives the strategy the costs of its account, as a backtest with accountKey has them.
func (r *run) useAccount(account *backtest.Account) {
	r.terms = account
	account.Apply(&r.compiled.Strategy)
}

// setTerms takes in what the broker says of a symbol.
func (r *run) setTerms(s *series, market broker.InstrumentQuote) {
	r.terms.AddSymbol(desk.SymbolTerms(s.symbol, market))
	s.instrument, s.terms = market.Instrument, r.terms.TermsOf(r.compiled, &market.Instrument)
	s.terms.Shares, s.ownRate = s.shares, isOwnRate(&market.Instrument, r.Currency)
}

func isOwnRate(instrument *api.Instrument, currency string) bool {
	return instrument.Currency != currency && instrument.BaseCurrency == currency
}

func (s *series) hasTerms() bool { return s.instrument.Symbol != "" }

// setBars evaluates the rules on a market, which has the warm-up of every bar that is not decided on.
func (r *run) setBars(s *series, on *rules.Evaluator, market *rules.Market, actions []api.CorporateAction) {
	s.bars, s.actions = market.Bars, actions
	s.line = market.Calendar.Timeline(market.Bars.Time, market.Timeframe)
	next, _ := slices.BinarySearch(s.bars.Time, s.Last+1)
	s.moveTo(next)
	if s == r.hedge {
		return
	}
	var decisions []int
	for bar := max(0, next-1); bar < s.bars.Len() && r.compiled.Rebalance != nil; bar++ {
		decisions = append(decisions, bar)
	}
	on.Reset(market)
	s.signals = r.compiled.Evaluate(on, market, &s.terms, decisions)
	all := make([]*rules.Rule, len(r.compiled.Rules))
	for i, rule := range r.compiled.Rules {
		all[i] = rule.Rule
	}
	s.inputs, s.names = on.Inputs(all...), nil
	for _, input := range s.inputs {
		s.names = append(s.names, input.Name)
	}
}

func (s *series) moveTo(bar int) {
	s.next = bar
	if s.hasNext() {
		s.nextKey = s.line.Key(bar)
	}
}

func (s *series) hasNext() bool { return s.next < s.bars.Len() }

// shares is what one share in a bar has become in the adjusted bars.
func (s *series) shares(bar int) float64 { return backtest.SharesAfter(s.actions, s.bars.Time[bar]) }

// raw is a bar in the shares of its own day.
func (s *series) raw(bar int) indicators.Bar {
	b, shares := s.bars.At(bar), s.shares(bar)
	if shares == 1 {
		return b
	}
	for _, price := range []*float64{&b.Open, &b.High, &b.Low, &b.Close} {
		*price = approx.Scale(*price, shares)
	}
	b.Volume = approx.Scale(b.Volume, 1/shares)
	return b
}

// hasActionIn reports whether a split or a dividend falls after the last bar that is decided on, and in or before one.
func (s *series) hasActionIn(bar int) bool {
	return slices.ContainsFunc(s.actions, func(action api.CorporateAction) bool {
		return action.Time > s.Last && action.Time < s.endOf(bar)
	})
}

// endOf is a time after a bar's start and that of all its parts, and no later than the start of the next.
func (s *series) endOf(bar int) int64 {
	if bar+1 < s.bars.Len() {
		return s.bars.Time[bar+1]
	}
	return max(s.line.Close(bar), s.bars.Time[bar]+1)
}

func (s *series) setPrice(mid float64) {
	s.Price = mid
	if s.ownRate && mid > 0 {
		s.Rate = 1 / mid
	}
}

// closingPrice is the bid for a long, and the ask for a short.
func (s *series) closingPrice(long bool) float64 {
	return s.terms.Quoted(s.Price, -exits.SignOf(long), 1)
}

func (s *series) quote() strategy.Quote {
	return strategy.Quote{Terms: cmp.Or(s.quoted, &s.terms), Price: s.Price, Rate: s.Rate, Shares: 1}
}

// onTick is a level as the desk places it, or nil for none.
func (s *series) onTick(level exits.Level) *api.Decimal {
	if !level.IsSet() {
		return nil
	}
	tick := s.instrument.Tick
	return new(decimal.NewFromFloat(float64(level)).DivRound(tick, 0).Mul(tick))
}

func levelOf(price *api.Decimal) exits.Level {
	if price == nil {
		return exits.None
	}
	return exits.Level(price.InexactFloat64())
}

func decimalOf(value float64) api.Decimal { return decimal.NewFromFloat(approx.Denoise(value)) }

// restated is a position after each share has become ratio shares.
func restated(p strategy.Position, ratio float64) strategy.Position {
	p.Exits.Split(ratio)
	p.Highest, p.Lowest = approx.Scale(p.Highest, 1/ratio), approx.Scale(p.Lowest, 1/ratio)
	return p
}

// restate puts an intent's prices in the new shares, after each share has become ratio shares.
func restate(intent *strategy.Intent, ratio float64) {
	for _, level := range []*exits.Level{&intent.Price, &intent.Stop, &intent.Target} {
		*level = exits.Level(approx.Scale(float64(*level), 1/ratio))
	}
}
