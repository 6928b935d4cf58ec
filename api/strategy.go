package api

import "fmt"

// Strategy is everything that decides a backtest's trades, but the bars.
type Strategy struct {
	Params     NamedNumbers    `json:"params,omitempty" validate:"max=100" jsonschema:"Named numbers for rules: {\"n\":20}."`
	Indicators OutputSpecs     `json:"indicators,omitempty" jsonschema:"Output name to true or parameters: {\"rsi\":true,\"macd\":{\"fast\":8},\"slow\":{\"type\":\"ema\",\"length\":200}}. Each can also set source, symbol or timeframe." details:"Rules can refer to these by name."`
	Long       *SideRules      `json:"long,omitempty" jsonschema:"Rules as in scan_market, plus barsHeld and entryPrice: {\"entry\":\"crossover(ema(10), ema(30))\",\"exit\":\"barsHeld >= 5\"}."`
	Short      *SideRules      `json:"short,omitempty" details:"Rules for short positions, in the same form as long."`
	Rebalance  *Rebalance      `json:"rebalance,omitempty" jsonschema:"Instead of long/short: {\"every\":\"1M\",\"weights\":{\"SPY\":60,\"TLT\":40}}, or a rank expression with top."`
	Hedge      *Hedge          `json:"hedge,omitempty" details:"Pairs each position with an opposite one in another symbol."`
	Stop       *StopRule       `json:"stop,omitempty" jsonschema:"One of percent, atr (multiple), pips or level (price expression)." details:"Distances are measured from the close of the signal bar."`
	Target     *TargetRule     `json:"target,omitempty" details:"A profit target for the whole position: one of percent, atr, pips or r."`
	Targets    []Target        `json:"targets,omitempty" validate:"max=10,dive" jsonschema:"Partial exits; percent is of the position."`
	Size       SizeRule        `json:"size,omitzero" default:"{\"percentEquity\":100}" details:"The position size: one of units, percentEquity or riskPct."`
	Positions  PositionSlots   `json:"positions,omitzero" details:"Limits how many symbols are held at once."`
	Instrument InstrumentTerms `json:"instrument,omitzero" details:"Overrides the contract specifications of every symbol."`
	Cash       float64         `json:"cash,omitempty" default:"100000" validate:"gt=0,max=1000000000000000" details:"The starting cash."`
	Currency   string          `json:"currency,omitempty" validate:"max=8" details:"The currency of cash and P&L."`
	Costs      Costs           `json:"costs,omitzero" details:"Commission, spread and slippage."`
}

// SideRules say when to open, add to and close a position on one side.
type SideRules struct {
	Entry string `json:"entry" validate:"required" details:"The rule that opens a position."`
	Exit  string `json:"exit,omitempty" details:"The rule that closes it."`
	Add   string `json:"add,omitempty" details:"The rule that adds to it. Needs maxEntries."`
	// MaxEntries counts the first entry and the adds.
	MaxEntries int `json:"maxEntries,omitempty" validate:"min=0" details:"The maximum number of entries, including the first."`
	// LimitAt and StopAt are expressions for the first entry's price. The order is good for one bar.
	LimitAt string `json:"limitAt,omitempty" details:"An expression for a limit entry price. The order is good for one bar."`
	StopAt  string `json:"stopAt,omitempty" details:"An expression for a stop entry price. The order is good for one bar."`
}

// Rebalance is an allocation: fixed Weights, or those that Filter, Rank, Top and Weight choose.
type Rebalance struct {
	Every Timeframe `json:"every" validate:"required" details:"How often to rebalance, such as 1W or 1M."`
	// Weights are percentages of the equity, by symbol. A negative one is held short.
	Weights NamedNumbers `json:"weights,omitempty" validate:"max=5000" details:"Percent of equity by symbol. A negative weight is a short position."`
	Filter  string       `json:"filter,omitempty" details:"A rule that a symbol must meet to be held."`
	Rank    string       `json:"rank,omitempty" details:"An expression that ranks the symbols, highest first."`
	Top     int          `json:"top,omitempty" validate:"min=0" details:"How many of the ranked symbols to hold."`
	Weight  string       `json:"weight,omitempty" details:"An expression for each symbol's relative weight."`
	// DriftPct leaves a holding that is within this many percentage points of its weight.
	DriftPct float64 `json:"driftPct,omitempty" validate:"min=0,max=100" details:"Skip a holding that is within this many percentage points of its target."`
}

// Hedge pairs each position with one on the other side in Symbol.
type Hedge struct {
	Symbol string `json:"symbol" validate:"required,max=128"`
	// Ratio is the hedge's value over the position's, at the entry.
	Ratio float64 `json:"ratio,omitempty" default:"1" validate:"gt=0" details:"The hedge's value divided by the position's, at entry."`
}

// StopRule places a stop. A trailing one is placed again from each close, if that tightens it.
type StopRule struct {
	Distance
	// Level is an expression for the stop's price, in place of a distance.
	Level    string `json:"level,omitempty" details:"An expression for the stop price, instead of a distance."`
	Trailing bool   `json:"trailing,omitempty" details:"Recalculate the stop at each close. It only ever tightens."`
	// BreakEvenAtR moves the stop to the entry price once the price has gained this many times the first risk.
	BreakEvenAtR float64 `json:"breakEvenAtR,omitempty" validate:"min=0" details:"Move the stop to the entry price after a gain of this many R."`
}

// TargetRule places one target for the whole position.
type TargetRule struct {
	Distance
	// R is a multiple of the distance from the entry to the first stop, in place of a distance.
	R float64 `json:"r,omitempty" validate:"min=0" details:"A multiple of the distance from the entry to the initial stop."`
}

// SizeRule says how much to trade.
type SizeRule struct {
	Units         float64 `json:"units,omitempty" validate:"min=0" details:"A fixed quantity."`
	PercentEquity float64 `json:"percentEquity,omitempty" validate:"min=0" details:"The position's value, as a percent of equity."`
	RiskPct       float64 `json:"riskPct,omitempty" validate:"min=0,max=100" details:"The percent of equity lost if the stop is hit."`
}

// PositionSlots limits how many symbols are held at once. Priority is an expression; the highest enters first.
type PositionSlots struct {
	Max      int    `json:"max,omitempty" validate:"min=0" details:"The maximum number of open positions."`
	Priority string `json:"priority,omitempty" details:"An expression. The symbol with the highest value enters first."`
}

// InstrumentTerms replace those of every symbol that a backtest trades. 0 keeps the symbol's own.
type InstrumentTerms struct {
	Tick        float64 `json:"tick,omitempty" validate:"min=0"`
	Pip         float64 `json:"pip,omitempty" validate:"min=0"`
	Step        float64 `json:"step,omitempty" validate:"min=0"`
	MinQuantity float64 `json:"minQuantity,omitempty" validate:"min=0"`
	Leverage    float64 `json:"leverage,omitempty" validate:"omitempty,min=1"`
}

// Costs are what trading costs.
type Costs struct {
	CommissionPct      float64 `json:"commissionPct,omitempty" validate:"min=0,max=50" details:"Commission, as a percent of each fill's value."`
	CommissionPerOrder float64 `json:"commissionPerOrder,omitempty" validate:"min=0" details:"A fixed commission for each order."`
	Spread             float64 `json:"spread,omitempty" validate:"min=0" jsonschema:"In price units." details:"Ask minus bid."`
	SlippagePct        float64 `json:"slippagePct,omitempty" validate:"min=0,max=50" details:"Slippage, as a percent of the price."`
}

func (s *Strategy) check() *Error {
	switch {
	case s.Rebalance != nil:
		return s.checkAllocation()
	case s.Long == nil && s.Short == nil:
		return Errorf(InvalidArgument, "give long or short, with an entry rule, or else rebalance").At("long")
	case !exactlyOne(s.Size.Units, s.Size.PercentEquity, s.Size.RiskPct):
		return Errorf(InvalidArgument, "size takes exactly one of units, percentEquity and riskPct, above 0").At("size")
	case s.Size.RiskPct > 0 && s.Stop == nil:
		return Errorf(InvalidArgument, "size.riskPct is the loss at the stop, so it needs a stop").At("size.riskPct")
	case s.Target != nil && len(s.Targets) > 0:
		return Errorf(InvalidArgument, "give target or targets, not both").At("targets")
	}
	for _, err := range []*Error{
		s.Long.checkAs("long"), s.Short.checkAs("short"), s.checkStop(), s.checkTarget(),
		checkTargets(s.Targets, s.Stop != nil),
	} {
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *SideRules) checkAs(side string) *Error {
	switch {
	case r == nil:
		return nil
	case r.Add != "" && r.MaxEntries == 0:
		const problem = "%[1]s.add needs %[1]s.maxEntries, which counts the first entry too"
		return Errorf(InvalidArgument, problem, side).At(side + ".maxEntries")
	case r.Add == "" && r.MaxEntries > 1:
		return Errorf(InvalidArgument, "%[1]s.maxEntries applies only with %[1]s.add", side).At(side + ".add")
	case r.LimitAt != "" && r.StopAt != "":
		return Errorf(InvalidArgument, "%s takes limitAt or stopAt, not both", side).At(side + ".stopAt")
	}
	return nil
}

func (s *Strategy) checkStop() *Error {
	switch stop := s.Stop; {
	case stop == nil || stop.Level != "" && stop.Distance == Distance{}:
		return nil
	case stop.Level != "" || !exactlyOne(stop.Percent, stop.ATR, stop.Pips):
		return Errorf(InvalidArgument, "stop takes exactly one of percent, atr and pips, above 0, or level").At("stop")
	}
	return s.Stop.checkAs("stop", s.Long != nil)
}

func (s *Strategy) checkTarget() *Error {
	switch target := s.Target; {
	case target == nil:
		return nil
	case !exactlyOne(target.Percent, target.ATR, target.Pips, target.R):
		return Errorf(InvalidArgument, "target takes exactly one of percent, atr, pips and r, above 0").At("target")
	case target.R > 0 && s.Stop == nil:
		return needsStop("target.r")
	case target.R > 0 && target.ATRLength == 0:
		return nil
	}
	return s.Target.checkAs("target", s.Short != nil)
}

func (s *Strategy) checkAllocation() *Error {
	for _, option := range []givenOption{
		{"long", s.Long != nil}, {"short", s.Short != nil}, {"hedge", s.Hedge != nil}, {"stop", s.Stop != nil},
		{"target", s.Target != nil}, {"targets", len(s.Targets) > 0}, {"positions", s.Positions != PositionSlots{}},
		{"size", s.Size != SizeRule{} && s.Size != SizeRule{PercentEquity: 100}},
	} {
		if option.given {
			const problem = "%s does not apply with rebalance, whose weights decide what is held"
			return Errorf(InvalidArgument, problem, option.name).At(option.name)
		}
	}
	r := s.Rebalance
	for _, option := range []givenOption{
		{"filter", r.Filter != ""}, {"rank", r.Rank != ""}, {"top", r.Top > 0}, {"weight", r.Weight != ""},
	} {
		if option.given && len(r.Weights) > 0 {
			field := fmt.Sprint("rebalance.", option.name)
			return Errorf(InvalidArgument, "%s chooses the weights, so it cannot be combined with weights; remove "+
				"one of them", field).At(field)
		}
	}
	if (r.Rank != "") != (r.Top > 0) {
		const problem = "rebalance takes rank and top together: rank orders the symbols, and top says how many to hold"
		return Errorf(InvalidArgument, problem).At("rebalance.top")
	}
	return nil
}
