package api

import "time"

// The operations on options, which the gateway runs.
var (
	GetOptionChain = Operation[ChainRequest, OptionChain]{
		Spec{
			Name:      "get_option_chain",
			Title:     "Get an option chain",
			Scope:     MarketData,
			OpenWorld: true,
			Description: "Returns near-the-money options for one expiration, with quotes and Greeks. Use to find a " +
				"contract's symbol. Order one contract as lots: 1.",
			Example: `{"symbol":"DEMO-STOCK"}`,
		},
	}
	SuggestOptionTrade = Operation[SuggestionRequest, Suggestion]{
		Spec{
			Name:      "suggest_option_trade",
			Title:     "Suggest an option trade",
			Scope:     MarketData,
			OpenWorld: true,
			Description: "Picks an option strategy's legs, with price, break-evens and maximum loss. Use to plan a " +
				"trade, and tell the user the maximum loss. Places no order.",
			Example: `{"symbol":"DEMO-STOCK","strategy":"BULL_PUT_SPREAD"}`,
		},
	}
)

// OptionType is call or put.
type OptionType string

// The types of option.
const (
	Call OptionType = "call"
	Put  OptionType = "put"
)

// OptionTerms say what an option is on. Its prices and quantities are per unit of the underlying, so a contract is a
// lot.
type OptionTerms struct {
	Underlying string     `json:"underlying"`
	Type       OptionType `json:"type" validate:"oneof=call put"`
	Strike     Decimal    `json:"strike"`
	Expiration string     `json:"expiration" jsonschema:"yyyy-mm-dd."`
	ExpiresAt  time.Time  `json:"expiresAt"`
}

// ChainSelection picks an expiration of an underlying.
type ChainSelection struct {
	Symbol     string `json:"symbol" validate:"required,max=128" jsonschema:"The underlying."`
	Expiration string `json:"expiration,omitempty" validate:"omitempty,datetime=2006-01-02" jsonschema:"yyyy-mm-dd."`
	// ExpiryIndex is SkopaqTrader's way to name an expiration.
	ExpiryIndex *int    `json:"expiryIndex,omitempty" validate:"omitnil,min=0" jsonschema:"0 is the nearest." details:"Use instead of expiration."`
	RatePct     Decimal `json:"ratePct,omitempty" default:"4" details:"The risk-free interest rate, in percent."`
	Force       bool    `json:"force,omitempty" details:"Bypass the cache."`
}

func (s *ChainSelection) check() *Error {
	switch rate := s.RatePct.InexactFloat64(); {
	case s.Expiration != "" && s.ExpiryIndex != nil:
		return Errorf(InvalidArgument, "give expiration or expiryIndex, not both").At("expiryIndex")
	case rate < -10 || rate > 100:
		return Errorf(InvalidArgument, "ratePct must be from -10 to 100").At("ratePct")
	}
	return nil
}

// ChainRequest is the input of get_option_chain.
type ChainRequest struct {
	ChainSelection
	Strikes int `json:"strikes,omitempty" default:"7" validate:"min=1,max=100" jsonschema:"On each side." details:"The number of strikes above and below the current price."`
}

// ChainHeader says what a chain or a suggestion was priced from.
type ChainHeader struct {
	Symbol     string    `json:"symbol"`
	Spot       Decimal   `json:"spot" jsonschema:"The underlying's last price."`
	Timestamp  time.Time `json:"timestamp" jsonschema:"The time of the spot price."`
	Source     string    `json:"source"`
	Expiration string    `json:"expiration"`
	Multiplier Decimal   `json:"multiplier" jsonschema:"Units of the underlying per contract."`
	// Assumptions are in every reply, so that no model passes a figure on without them.
	Assumptions string `json:"assumptions"`
}

// OptionChain is the result of get_option_chain.
type OptionChain struct {
	ChainHeader
	Expirations []string      `json:"expirations"`
	Options     []OptionQuote `json:"options"`
}

// OptionQuote is one contract. What its source does not give, or its price does not imply, is null.
type OptionQuote struct {
	Symbol            string     `json:"symbol"`
	Type              OptionType `json:"type" validate:"oneof=call put"`
	Strike            Decimal    `json:"strike"`
	Expiration        string     `json:"expiration"`
	Bid               *Decimal   `json:"bid"`
	Ask               *Decimal   `json:"ask"`
	Last              *Decimal   `json:"last"`
	Volume            *int64     `json:"volume"`
	OpenInterest      *int64     `json:"openInterest"`
	ImpliedVolatility *float64   `json:"impliedVolatility" jsonschema:"Annualised implied volatility at the mid price, as a fraction: 0.2 is 20%."`
	Delta             *float64   `json:"delta"`
	Gamma             *float64   `json:"gamma"`
	Theta             *float64   `json:"theta" jsonschema:"Per calendar day."`
	Vega              *float64   `json:"vega" jsonschema:"Per percentage point of volatility."`
	Rho               *float64   `json:"rho" jsonschema:"Per percentage point of interest rate."`
}

// OptionStrategy is a combination of options.
type OptionStrategy string

// The strategies.
const (
	ShortPut       OptionStrategy = "SHORT_PUT"
	ShortCall      OptionStrategy = "SHORT_CALL"
	ShortStrangle  OptionStrategy = "SHORT_STRANGLE"
	BullPutSpread  OptionStrategy = "BULL_PUT_SPREAD"
	BearCallSpread OptionStrategy = "BEAR_CALL_SPREAD"
	IronCondor     OptionStrategy = "IRON_CONDOR"
	BullCallSpread OptionStrategy = "BULL_CALL_SPREAD"
	BearPutSpread  OptionStrategy = "BEAR_PUT_SPREAD"
	CoveredCall    OptionStrategy = "COVERED_CALL"
)

// The other combinations that get_positions recognises.
const (
	CalendarSpread OptionStrategy = "CALENDAR_SPREAD"
	DiagonalSpread OptionStrategy = "DIAGONAL_SPREAD"
	Butterfly      OptionStrategy = "BUTTERFLY"
	IronButterfly  OptionStrategy = "IRON_BUTTERFLY"
	LongStraddle   OptionStrategy = "LONG_STRADDLE"
	ShortStraddle  OptionStrategy = "SHORT_STRADDLE"
	LongStrangle   OptionStrategy = "LONG_STRANGLE"
)

// IsDebitSpread reports whether the strategy buys the dearer of two options.
func (s OptionStrategy) IsDebitSpread() bool { return s == BullCallSpread || s == BearPutSpread }

// SuggestionRequest is the input of suggest_option_trade.
type SuggestionRequest struct {
	ChainSelection
	Strategy        OptionStrategy `json:"strategy" validate:"oneof=SHORT_PUT SHORT_CALL SHORT_STRANGLE BULL_PUT_SPREAD BEAR_CALL_SPREAD IRON_CONDOR BULL_CALL_SPREAD BEAR_PUT_SPREAD COVERED_CALL"`
	Lots            int            `json:"lots,omitempty" default:"1" validate:"min=1,max=10000" details:"The number of contracts in each leg."`
	MinDays         int            `json:"minDays,omitempty" default:"7" validate:"min=1,max=1000" details:"The minimum number of days to expiration."`
	MinDelta        Decimal        `json:"minDelta,omitempty" default:"0.1" jsonschema:"Absolute delta of short legs."`
	MaxDelta        Decimal        `json:"maxDelta,omitempty" default:"0.3" details:"The maximum absolute delta of short legs."`
	Width           int            `json:"width,omitempty" default:"2" validate:"min=1,max=20" jsonschema:"Strikes between legs."`
	MinCredit       *Decimal       `json:"minCredit,omitempty" validate:"omitnil,positive" jsonschema:"For the whole trade."`
	MinOpenInterest int            `json:"minOpenInterest,omitempty" validate:"min=0" details:"The minimum open interest of each leg."`
}

func (r *SuggestionRequest) check() *Error {
	if r.MinDelta.IsNegative() || !r.MinDelta.LessThan(r.MaxDelta) || r.MaxDelta.InexactFloat64() > 1 {
		return Errorf(InvalidArgument, "minDelta must be below maxDelta, and both from 0 to 1").At("minDelta")
	}
	if r.MinCredit != nil && r.Strategy.IsDebitSpread() {
		return Errorf(InvalidArgument, "%s is bought for a debit, so it takes no minCredit", r.Strategy).At("minCredit")
	}
	return r.ChainSelection.check()
}

// Suggestion is the result of suggest_option_trade. Money is for the whole trade, in the options' currency.
type Suggestion struct {
	ChainHeader
	Strategy OptionStrategy `json:"strategy"`
	Found    bool           `json:"found"`
	Reason   string         `json:"reason,omitempty" jsonschema:"The filter that no contract passed. Filters are never relaxed."`
	Legs     []Leg          `json:"legs" jsonschema:"The legs to pass to place_order, hedges first."`

	Contracts         []OptionQuote `json:"contracts,omitempty"`
	Credit            *Decimal      `json:"credit,omitempty" jsonschema:"The net credit, selling at the bid and buying at the ask."`
	Debit             *Decimal      `json:"debit,omitempty" jsonschema:"The net debit. Present instead of credit if the trade costs money."`
	MaxProfit         Scalar        `json:"maxProfit,omitzero" jsonschema:"The maximum profit at expiration."`
	BreakEvens        []Decimal     `json:"breakEvens,omitempty"`
	MaxLoss           Scalar        `json:"maxLoss,omitzero" jsonschema:"The maximum loss at expiration, or the string unlimited."`
	Margin            *Decimal      `json:"margin,omitempty" jsonschema:"The margin required on a paper account. A real broker's may differ."`
	ProbabilityPct    *float64      `json:"probabilityOfProfitPct,omitempty"`
	CashToSecure      *Decimal      `json:"cashToSecure,omitempty" jsonschema:"For a short put, the cash required to secure it."`
	NeedsNakedOptions bool          `json:"needsAllowNakedOptions,omitempty" jsonschema:"Whether the trade needs allowNakedOptions, unless the account already holds a covering position."`
	Warnings          []string      `json:"warnings,omitempty"`
}

// Outcome is the range of a trade's profit at expiration, before commission.
type Outcome struct {
	MaxProfit  Scalar    `json:"maxProfit" jsonschema:"An amount, or the string unlimited."`
	MaxLoss    Scalar    `json:"maxLoss" jsonschema:"An amount, or the string unlimited."`
	BreakEvens []Decimal `json:"breakEvens" jsonschema:"The underlying prices at which the trade breaks even."`
}

// Payoff is what an order's options make or lose, apart from anything that is already held.
type Payoff struct {
	Expiration string `json:"expiration" jsonschema:"The earliest expiration among the legs."`
	Outcome
	Points []PayoffPoint `json:"points" jsonschema:"The payoff at zero, at each strike and break-even, and at one higher price."`
	Note   string        `json:"note"`
}

// PayoffPoint is the profit with the underlying at a price.
type PayoffPoint struct {
	Price  Decimal `json:"price"`
	Profit Decimal `json:"profit"`
}

// Spread is positions on one underlying that make up a known combination.
type Spread struct {
	Strategy   OptionStrategy `json:"strategy"`
	Underlying string         `json:"underlying"`
	Expiration string         `json:"expiration" jsonschema:"The earliest expiration among the legs."`
	Quantity   Decimal        `json:"quantity" jsonschema:"In units of the underlying."`
	Legs       []SpreadLeg    `json:"legs"`
	// AveragePrice and CurrentPrice are net debits for one unit.
	AveragePrice  Decimal  `json:"averagePrice" jsonschema:"The net debit per unit. Negative for a credit."`
	CurrentPrice  Decimal  `json:"currentPrice"`
	UnrealizedPnl Decimal  `json:"unrealizedPnl" jsonschema:"Unrealised P&L. It is already included in the legs' positions."`
	AtExpiration  *Outcome `json:"atExpiration,omitempty" jsonschema:"The outcome at expiration. Absent if the legs expire on different days."`
}

// SpreadLeg is as much of a position as belongs to a spread.
type SpreadLeg struct {
	PositionID string    `json:"positionID"`
	Symbol     string    `json:"symbol"`
	Side       Direction `json:"side" validate:"oneof=long short"`
	Quantity   Decimal   `json:"quantity"`
}
