package api

import (
	"math"
	"strings"
)

// AnalyzePortfolio values a stored portfolio or an account. The gateway runs it.
var AnalyzePortfolio = Operation[ValuationRequest, Valuation]{Spec{
	Name: "analyze_portfolio", Title: "Value a portfolio", Scope: MarketData, OpenWorld: true,
	Description: "Value, weights, gain, risk and Greeks of a portID or account. " +
		"Call it to review or rebalance. It sends nothing.",
	Example: `{"accountKey":"paper","targets":{"DEMO-STOCK":20}}`,
}}

// ValuationRequest is the input of AnalyzePortfolio.
type ValuationRequest struct {
	PortID string `json:"portID,omitempty" validate:"max=128"`
	AccountRef
	Benchmark string       `json:"benchmark,omitempty" validate:"max=128"`
	Start     Moment       `json:"start,omitzero" jsonschema:"By default a year back."`
	Targets   NamedNumbers `json:"targets,omitempty" validate:"max=1000" jsonschema:"Percent by symbol. Others are sold."`
	Currency  string       `json:"currency,omitempty" validate:"omitempty,alpha,min=3,max=5"`
	Page
}

func (r *ValuationRequest) check() *Error {
	r.Currency = strings.ToUpper(r.Currency)
	switch {
	case r.PortID != "" && r.AccountKey != "":
		return Errorf(InvalidArgument, "give portID or accountKey, not both").At("accountKey")
	case strings.EqualFold(r.PortID, EveryPortfolio):
		return Errorf(InvalidArgument, "ACTIVE has no quantities; give one portfolio's portID").At("portID")
	}
	total, seen := 0.0, map[string]bool{}
	for i := range r.Targets {
		target := &r.Targets[i]
		if err := normaliseSymbol(&target.Name, "targets"); err != nil {
			return err
		}
		key := strings.ToUpper(target.Name)
		if seen[key] || len(key) > 128 || !(math.Abs(target.Value) <= 1000) {
			return Errorf(InvalidArgument, "targets must give %q once, as a percentage from -1000 to 1000",
				Excerpt(target.Name)).At("targets")
		}
		seen[key] = true
		total += target.Value
	}
	if total > 100+1e-9 {
		return Errorf(InvalidArgument, "targets add up to %.6g%%, and may not exceed 100", total).At("targets")
	}
	return nil
}

// UsesPortfolios implements PortfolioUser.
func (r *ValuationRequest) UsesPortfolios() bool { return r.PortID != "" }

// AccountUser is a request that may read an account, and then also needs AccountsRead.
type AccountUser interface{ UsesAccount() bool }

// UsesAccount implements AccountUser.
func (r *ValuationRequest) UsesAccount() bool { return r.PortID == "" }

// Valuation is the result of AnalyzePortfolio. Money is in Currency, unless a field says otherwise.
type Valuation struct {
	PortID       string          `json:"portID,omitempty"`
	AccountKey   string          `json:"accountKey,omitempty"`
	Mode         Mode            `json:"mode,omitempty"`
	Currency     string          `json:"currency"`
	Value        Decimal         `json:"value" jsonschema:"With cash, and without what is in unpriced. For an account, its equity."`
	Cash         Decimal         `json:"cash"`
	Gains                        // of the holdings whose cost is known
	HoldingCount int             `json:"holdingCount" jsonschema:"How many have a value, listed or not."`
	Holdings     []ValuedHolding `json:"holdings" jsonschema:"Largest first, with the lots of a symbol added up."`
	Unpriced     []SymbolProblem `json:"unpriced,omitempty" jsonschema:"Holdings with no price, rate or quantity."`
	Risk         *PortfolioRisk  `json:"risk,omitempty"`
	Greeks       []NetGreeks     `json:"greeks,omitempty" jsonschema:"Of the options on each underlying."`
	Orders       []PlannedOrder  `json:"orders,omitzero" jsonschema:"With targets: sales first. None is sent."`
	Truncated    string          `json:"truncated,omitempty" jsonschema:"Which lists were cut; give limit for more."`
	Warnings     []string        `json:"warnings,omitempty"`
}

// Gains are measured from the price paid. They are absent where that is not known.
type Gains struct {
	Gain           *Decimal `json:"gain,omitempty" jsonschema:"From the change in price, after any commission that is recorded."`
	GainPct        *float64 `json:"gainPct,omitempty"`
	Dividends      *Decimal `json:"dividends,omitempty" jsonschema:"Since purchaseDate; a short pays them."`
	TotalReturnPct *float64 `json:"totalReturnPct,omitempty" jsonschema:"Gain and dividends over the cost."`
}

// ValuedHolding is all that is held in one symbol.
type ValuedHolding struct {
	Symbol        string   `json:"symbol"`
	Quantity      Decimal  `json:"quantity" jsonschema:"In units; below 0 for a short."`
	Price         Decimal  `json:"price"`
	PriceCurrency string   `json:"priceCurrency,omitempty" jsonschema:"Where it differs from currency."`
	Value         Decimal  `json:"value"`
	WeightPct     *float64 `json:"weightPct" jsonschema:"Null unless the whole is worth more than 0."`
	Gains
	RiskSharePct *float64 `json:"riskSharePct,omitempty" jsonschema:"Its share of the variance; below 0 for a hedge."`
}

// PortfolioRisk describes today's weights, held constant over a past period, with dividends reinvested.
type PortfolioRisk struct {
	From           string           `json:"from" jsonschema:"The date of the first close."`
	To             string           `json:"to"`
	Returns        int              `json:"returns" jsonschema:"How many, between the dates on which every holding has a close."`
	ReturnPct      float64          `json:"returnPct"`
	VolatilityPct  float64          `json:"volatilityPct" jsonschema:"A year."`
	MaxDrawdownPct float64          `json:"maxDrawdownPct"`
	ValueAtRiskPct float64          `json:"valueAtRiskPct" jsonschema:"The one-day loss that 5% of the days exceeded."`
	ValueAtRisk    float64          `json:"valueAtRisk"`
	Benchmark      *BenchmarkFit    `json:"benchmark,omitempty"`
	Correlated     []CorrelatedPair `json:"mostCorrelated,omitempty"`
	LeftOut        []SymbolProblem  `json:"leftOut,omitempty" jsonschema:"Holdings that these figures do not cover."`
}

// BenchmarkFit compares a portfolio with a symbol, on the dates that they share.
type BenchmarkFit struct {
	Symbol    string   `json:"symbol"`
	From      string   `json:"from"`
	To        string   `json:"to"`
	Beta      *float64 `json:"beta" jsonschema:"Null if the benchmark did not move."`
	ReturnPct float64  `json:"returnPct" jsonschema:"The benchmark's, with dividends."`
}

// CorrelatedPair is two symbols and the correlation of their returns.
type CorrelatedPair struct {
	Symbols     []string `json:"symbols"`
	Correlation float64  `json:"correlation"`
}

// NetGreeks add up the options on one underlying, without the underlying itself.
type NetGreeks struct {
	Underlying string  `json:"underlying"`
	Delta      float64 `json:"delta" jsonschema:"In units of the underlying."`
	Gamma      float64 `json:"gamma" jsonschema:"The change in delta for a move of 1 in its price."`
	Theta      float64 `json:"theta" jsonschema:"Money for a calendar day."`
	Vega       float64 `json:"vega" jsonschema:"Money for a point of volatility."`
}

// PlannedOrder is a market order that has not been sent.
type PlannedOrder struct {
	Leg
	Value         Decimal `json:"value"`
	Refused       string  `json:"refused,omitempty" jsonschema:"Why the account would refuse it, once the orders before it have filled."`
	NeedsApproval bool    `json:"needsApproval,omitempty"`
}
