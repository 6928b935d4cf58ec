package api

import "slices"

// Limits on backtests.
const (
	MaxBacktestBars   = 2_500_000  // warm-up included
	MaxBacktestValues = 64_000_000 // bars × the columns that one combination works with
	MaxCombinations   = 10_000
	MaxSweepSteps     = 5_000_000_000 // bars × combinations
)

// BacktestSpec is a backtest config.
type BacktestSpec struct {
	Name        string       `json:"name,omitempty" validate:"max=128"`
	Description string       `json:"description,omitempty" validate:"max=1000"`
	Data        BacktestData `json:"data" validate:"required"`
	Strategy
	Sweep      Sweep    `json:"sweep,omitempty" jsonschema:"Values to try: {\"fast.length\": [5, 10], \"stop.percent\": {\"from\": 1, \"to\": 3, \"step\": 0.5}}."`
	RankBy     Metric   `json:"rankBy,omitempty" validate:"omitempty,oneof=sharpe sortino netPnl finalEquity returnPct profitFactor expectancy winRatePct maxDrawdownPct" jsonschema:"By default sharpe."`
	HoldoutPct *float64 `json:"holdoutPct,omitempty" validate:"omitempty,min=0,max=90" jsonschema:"The last bars, reported apart; 25 in a sweep."`
	Leaders    *int     `json:"leaders,omitempty" validate:"omitempty,min=1,max=1000" jsonschema:"Combinations to report; 5."`
	MinTrades  *int     `json:"minTrades,omitempty" validate:"omitempty,min=0" jsonschema:"Fewer ranks last."`
}

// Metric names a figure of a BacktestSummary.
type Metric string

// BacktestData says which bars to test on.
type BacktestData struct {
	Symbol    string    `json:"symbol" validate:"required,max=128"`
	Timeframe Timeframe `json:"timeframe" validate:"required"`
	From      Moment    `json:"from,omitzero" argument:"start"`
	To        Moment    `json:"to,omitzero" argument:"end"`
}

// Strategy is everything that decides a backtest's trades, but the bars.
type Strategy struct {
	Indicators OutputSpecs `json:"indicators,omitempty" jsonschema:"As compute takes."`
	Long       *SideRules  `json:"long,omitempty" jsonschema:"Rules such as crossover(fast, slow) and macd.hist > 0, or close > highest(high, 20)[1]."`
	Short      *SideRules  `json:"short,omitempty"`
	Stop       *StopRule   `json:"stop,omitempty" jsonschema:"One of percent, atr (a multiple) and pips, from the signal bar's close."`
	Target     *Distance   `json:"target,omitempty"`
	Size       SizeRule    `json:"size,omitzero" default:"{\"percentEquity\":100}"`
	Cash       float64     `json:"cash,omitempty" default:"100000" validate:"gt=0,max=1000000000000000"`
	Costs      Costs       `json:"costs,omitzero"`
}

// SideRules say when to open and close a position on one side.
type SideRules struct {
	Entry string `json:"entry" validate:"required"`
	Exit  string `json:"exit,omitempty"`
}

// Distance is how far a stop or a target lies from a close.
type Distance struct {
	Percent   float64 `json:"percent,omitempty" validate:"min=0"`
	ATR       float64 `json:"atr,omitempty" validate:"min=0"`
	ATRLength int     `json:"atrLength,omitempty" validate:"min=0,max=100000"`
	Pips      float64 `json:"pips,omitempty" validate:"min=0"`
}

// StopRule places a stop. A trailing one is placed again from each close, if that tightens it.
type StopRule struct {
	Distance
	Trailing bool `json:"trailing,omitempty"`
}

// SizeRule says how much to trade.
type SizeRule struct {
	Units         float64 `json:"units,omitempty" validate:"min=0"`
	PercentEquity float64 `json:"percentEquity,omitempty" validate:"min=0"`
	RiskPct       float64 `json:"riskPct,omitempty" validate:"min=0,max=100"`
}

// Costs are what trading costs.
type Costs struct {
	CommissionPct float64 `json:"commissionPct,omitempty" validate:"min=0,max=50"`
	Spread        float64 `json:"spread,omitempty" validate:"min=0" jsonschema:"Ask minus bid, as a price."`
	SlippagePct   float64 `json:"slippagePct,omitempty" validate:"min=0,max=50"`
}

func (s *BacktestSpec) check() *Error {
	if !s.Data.From.IsZero() && s.Data.From.First() > s.Data.To.Last() {
		return Errorf(InvalidArgument, "data.start is after data.end").At("data.start")
	}
	for _, option := range []struct {
		name  string
		given bool
	}{{"rankBy", s.RankBy != ""}, {"leaders", s.Leaders != nil}, {"minTrades", s.MinTrades != nil}} {
		if option.given && len(s.Sweep) == 0 {
			const advice = "%s applies only to a sweep's ranking; add a sweep, or leave it out"
			return Errorf(InvalidArgument, advice, option.name).At(option.name)
		}
	}
	return s.Strategy.check()
}

func (s *Strategy) check() *Error {
	switch {
	case s.Long == nil && s.Short == nil:
		return Errorf(InvalidArgument, "give long or short, with an entry rule").At("long")
	case !exactlyOne(s.Size.Units, s.Size.PercentEquity, s.Size.RiskPct):
		return Errorf(InvalidArgument, "size takes exactly one of units, percentEquity and riskPct, above 0").At("size")
	case s.Size.RiskPct > 0 && s.Stop == nil:
		return Errorf(InvalidArgument, "size.riskPct is the loss at the stop, so it needs a stop").At("size.riskPct")
	}
	if s.Stop != nil {
		if err := s.Stop.checkAs("stop", s.Long != nil); err != nil {
			return err
		}
	}
	if s.Target != nil {
		return s.Target.checkAs("target", s.Short != nil)
	}
	return nil
}

// checkAs is told whether the level can lie below the price.
func (d *Distance) checkAs(field string, below bool) *Error {
	switch {
	case !exactlyOne(d.Percent, d.ATR, d.Pips):
		return Errorf(InvalidArgument, "%s takes exactly one of percent, atr and pips, above 0", field).At(field)
	case d.ATRLength > 0 && d.ATR == 0:
		return Errorf(InvalidArgument, "%s.atrLength applies only with atr", field).At(field + ".atrLength")
	case below && d.Percent >= 100:
		return Errorf(
			InvalidArgument,
			"%s.percent must be below 100, or no price could reach it",
			field,
		).At(field + ".percent")
	}
	return nil
}

// exactlyOne reports whether exactly one of the values is set.
func exactlyOne(values ...float64) bool {
	return len(slices.DeleteFunc(values, func(v float64) bool { return v == 0 })) == 1
}
