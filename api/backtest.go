package api

import "slices"

// Limits on backtests.
const (
	MaxBacktestBars    = 2_500_000  // of one symbol, warm-up included
	MaxBacktestSymbols = 5000       // that one strategy trades
	MaxPortfolioBars   = 30_000_000 // of all the symbols together
	MaxBacktestValues  = 64_000_000 // one symbol's bars × the columns that one combination works with
	MaxCombinations    = 10_000
	MaxSweepSteps      = 5_000_000_000 // all the symbols' bars × combinations
)

// BacktestSpec is a backtest config.
type BacktestSpec struct {
	Name        string       `json:"name,omitempty" validate:"max=128"`
	Description string       `json:"description,omitempty" validate:"max=1000"`
	Data        BacktestData `json:"data" validate:"required" details:"The symbols, timeframe and period to test."`
	Strategy
	Benchmark   string       `json:"benchmark,omitempty" validate:"max=128" details:"A symbol to compare the results with."`
	Sweep       Sweep        `json:"sweep,omitempty" jsonschema:"Values to try: {\"params.n\":[5,10],\"stop.percent\":{\"from\":1,\"to\":3,\"step\":0.5}}."`
	WalkForward *WalkForward `json:"walkForward,omitempty" jsonschema:"In bars. Needs sweep."`
	RankBy      Metric       `json:"rankBy,omitempty" validate:"omitempty,oneof=sharpe sortino calmar cagrPct netPnl finalEquity returnPct profitFactor expectancy winRatePct maxDrawdownPct" jsonschema:"Default sharpe." details:"The metric that ranks a sweep."`
	HoldoutPct  *float64     `json:"holdoutPct,omitempty" validate:"omitempty,min=0,max=90" jsonschema:"Out-of-sample share. Default 25 in a sweep." details:"The last bars, which are reported separately."`
	Leaders     *int         `json:"leaders,omitempty" validate:"omitempty,min=1,max=1000" details:"The number of top combinations to report. Default 5."`
	MinTrades   *int         `json:"minTrades,omitempty" validate:"omitempty,min=0" details:"In a sweep, combinations with fewer trades rank last."`
}

// Metric names a figure of a BacktestSummary.
type Metric string

// BacktestData says which bars to test on.
type BacktestData struct {
	Symbol    string    `json:"symbol,omitempty" validate:"max=128" details:"The symbol to trade. Pass one of symbol, symbols and portID."`
	Symbols   List      `json:"symbols,omitempty" validate:"max=5000,dive,max=128" jsonschema:"Comma-separated." details:"They share one cash balance."`
	PortID    string    `json:"portID,omitempty" validate:"max=128" details:"A portfolio to take the symbols from."`
	Timeframe Timeframe `json:"timeframe" validate:"required" details:"The bar size, such as 5m, 1h, 1D or 1W."`
	From      Moment    `json:"from,omitzero" argument:"start" details:"A UTC date or ISO 8601 time."`
	To        Moment    `json:"to,omitzero" argument:"end" details:"A UTC date or ISO 8601 time."`
}

// WalkForward picks a sweep's leader on Train bars, trades it on the next Test bars, and moves on by Test.
type WalkForward struct {
	Train int `json:"train" validate:"min=2" details:"The number of bars to optimise on in each window."`
	Test  int `json:"test" validate:"min=2" details:"The number of following bars to test on."`
	// Anchored starts every training window at the first bar.
	Anchored bool `json:"anchored,omitempty" details:"Start every training window at the first bar."`
}

// Symbols lists what the spec names to trade, which may include the lists of SplitLists.
// An allocation with fixed weights need not repeat its symbols under data.
func (s *BacktestSpec) Symbols() []string {
	switch {
	case s.Data.Symbol != "":
		return []string{s.Data.Symbol}
	case len(s.Data.Symbols) == 0 && s.Data.PortID == "" && s.Rebalance != nil:
		return s.Rebalance.Weights.Names()
	}
	return s.Data.Symbols
}

// UsesPortfolios implements PortfolioUser.
func (s *BacktestSpec) UsesPortfolios() bool { return namesPortfolio(s.Symbols(), s.Data.PortID) }

func (s *BacktestSpec) check() *Error {
	data := &s.Data
	switch {
	case countTrue(data.Symbol != "", len(data.Symbols) > 0, data.PortID != "") > 1:
		return Errorf(InvalidArgument, "data takes only one of symbol, symbols and portID").At("data")
	case len(s.Symbols()) == 0 && data.PortID == "":
		return Errorf(InvalidArgument, "data.symbol is required, unless symbols or portID is given").At("data.symbol")
	case !data.From.IsZero() && data.From.First() > data.To.Last():
		return Errorf(InvalidArgument, "data.start is after data.end").At("data.start")
	}
	for _, option := range []givenOption{
		{"rankBy", s.RankBy != ""}, {"leaders", s.Leaders != nil}, {"minTrades", s.MinTrades != nil},
	} {
		if option.given && len(s.Sweep) == 0 {
			const advice = "%s applies only to a sweep's ranking; add a sweep, or leave it out"
			return Errorf(InvalidArgument, advice, option.name).At(option.name)
		}
	}
	if err := s.checkWalkForward(); err != nil {
		return err
	}
	return s.Strategy.check()
}

func (s *BacktestSpec) checkWalkForward() *Error {
	switch {
	case s.WalkForward == nil:
		return nil
	case len(s.Sweep) == 0:
		return Errorf(InvalidArgument, "walkForward picks the best of a sweep in each window; add a sweep, "+
			"or use holdoutPct to check fixed rules on later bars").At("walkForward")
	case s.HoldoutPct != nil && *s.HoldoutPct > 0:
		return Errorf(InvalidArgument, "walkForward holds out each window's test bars; leave out holdoutPct").
			At("holdoutPct")
	case s.Leaders != nil:
		return Errorf(InvalidArgument, "walkForward reports one leader for each window; leave out leaders").
			At("leaders")
	}
	return nil
}

// givenOption says whether an optional argument was given.
type givenOption struct {
	name  string
	given bool
}

func countTrue(conditions ...bool) int {
	return len(slices.DeleteFunc(conditions, func(holds bool) bool { return !holds }))
}

// exactlyOne reports whether exactly one of the values is set.
func exactlyOne(values ...float64) bool {
	return len(slices.DeleteFunc(values, func(v float64) bool { return v == 0 })) == 1
}
