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
			Description: "One expiration's strikes near the money, with quotes, open interest, implied volatility " +
				"and Greeks. Call it to find a contract; its symbol works in other tools, where one " +
				"contract is lots: 1.",
			Example: `{"symbol":"DEMO-STOCK"}`,
		},
	}
	SuggestOptionTrade = Operation[SuggestionRequest, Suggestion]{
		Spec{
			Name:      "suggest_option_trade",
			Title:     "Suggest an option sale",
			Scope:     MarketData,
			OpenWorld: true,
			Description: "Picks contracts to sell, with credit, break-evens, worst loss, margin and legs for " +
				"place_order. Call it when asked to sell options, and tell the user the worst loss. It sends nothing.",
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
	ExpiryIndex *int    `json:"expiryIndex,omitempty" validate:"omitnil,min=0" jsonschema:"Or its place in the list, from 0."`
	RatePct     Decimal `json:"ratePct,omitempty" default:"4" jsonschema:"The interest rate assumed."`
	Force       bool    `json:"force,omitempty" jsonschema:"Skip caches."`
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
	Strikes int `json:"strikes,omitempty" default:"7" validate:"min=1,max=100" jsonschema:"How many on each side of the money."`
}

// ChainHeader says what a chain or a suggestion was priced from.
type ChainHeader struct {
	Symbol     string    `json:"symbol"`
	Spot       Decimal   `json:"spot" jsonschema:"The underlying's last price."`
	Timestamp  time.Time `json:"timestamp" jsonschema:"Of spot."`
	Source     string    `json:"source"`
	Expiration string    `json:"expiration"`
	Multiplier Decimal   `json:"multiplier" jsonschema:"Units in one contract, or lot."`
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
	ImpliedVolatility *float64   `json:"impliedVolatility" jsonschema:"A fraction a year, from the middle of bid and ask."`
	Delta             *float64   `json:"delta"`
	Gamma             *float64   `json:"gamma"`
	Theta             *float64   `json:"theta" jsonschema:"For a calendar day."`
	Vega              *float64   `json:"vega" jsonschema:"For a point of volatility."`
	Rho               *float64   `json:"rho" jsonschema:"For a point of interest."`
}

// OptionStrategy is a way to sell premium.
type OptionStrategy string

// The strategies.
const (
	ShortPut       OptionStrategy = "SHORT_PUT"
	ShortCall      OptionStrategy = "SHORT_CALL"
	ShortStrangle  OptionStrategy = "SHORT_STRANGLE"
	BullPutSpread  OptionStrategy = "BULL_PUT_SPREAD"
	BearCallSpread OptionStrategy = "BEAR_CALL_SPREAD"
	IronCondor     OptionStrategy = "IRON_CONDOR"
)

// SuggestionRequest is the input of suggest_option_trade.
type SuggestionRequest struct {
	ChainSelection
	Strategy        OptionStrategy `json:"strategy" validate:"oneof=SHORT_PUT SHORT_CALL SHORT_STRANGLE BULL_PUT_SPREAD BEAR_CALL_SPREAD IRON_CONDOR"`
	Lots            int            `json:"lots,omitempty" default:"1" validate:"min=1,max=10000"`
	MinDays         int            `json:"minDays,omitempty" default:"7" validate:"min=1,max=1000" jsonschema:"To expiration, if none is given."`
	MinDelta        Decimal        `json:"minDelta,omitempty" default:"0.1" jsonschema:"Of each short leg, without its sign."`
	MaxDelta        Decimal        `json:"maxDelta,omitempty" default:"0.3"`
	Width           int            `json:"width,omitempty" default:"2" validate:"min=1,max=20" jsonschema:"Strikes from a short leg to its hedge."`
	MinCredit       *Decimal       `json:"minCredit,omitempty" validate:"omitnil,positive" jsonschema:"For the whole trade."`
	MinOpenInterest int            `json:"minOpenInterest,omitempty" validate:"min=0"`
}

func (r *SuggestionRequest) check() *Error {
	if r.MinDelta.IsNegative() || !r.MinDelta.LessThan(r.MaxDelta) || r.MaxDelta.InexactFloat64() > 1 {
		return Errorf(InvalidArgument, "minDelta must be below maxDelta, and both from 0 to 1").At("minDelta")
	}
	return r.ChainSelection.check()
}

// Suggestion is the result of suggest_option_trade. Money is for the whole trade, in the options' currency.
type Suggestion struct {
	ChainHeader
	Strategy OptionStrategy `json:"strategy"`
	Found    bool           `json:"found"`
	Reason   string         `json:"reason,omitempty" jsonschema:"The filter that nothing met. None is ever relaxed."`
	Legs     []Leg          `json:"legs" jsonschema:"For place_order, hedges first."`

	Contracts         []OptionQuote `json:"contracts,omitempty"`
	Credit            *Decimal      `json:"credit,omitempty" jsonschema:"Selling at the bid and buying at the ask. It is also the best profit."`
	BreakEvens        []Decimal     `json:"breakEvens,omitempty"`
	MaxLoss           Scalar        `json:"maxLoss,omitzero" jsonschema:"At expiration; the word unlimited where it is."`
	Margin            *Decimal      `json:"margin,omitempty" jsonschema:"By the paper broker's rule; a real broker's may differ."`
	ProbabilityPct    *float64      `json:"probabilityOfProfitPct,omitempty"`
	NeedsNakedOptions bool          `json:"needsAllowNakedOptions,omitempty" jsonschema:"Unless the account already holds cover."`
	Warnings          []string      `json:"warnings,omitempty"`
}
