package api

import (
	"math"
	"strings"
)

// AnalyzePortfolio values a stored portfolio or an account. The gateway runs it.
var AnalyzePortfolio = Operation[ValuationRequest, Valuation]{Spec{
	Name: "analyze_portfolio", Title: "Analyse a portfolio", Scope: MarketData, OpenWorld: true,
	Description: "Returns value, weights, gains, risk and Greeks for a portfolio or account. Use to review it or " +
		"plan a rebalance. Places no order.",
	Example: `{"accountKey":"paper","targets":{"DEMO-STOCK":20}}`,
}}

// ValuationRequest is the input of AnalyzePortfolio.
type ValuationRequest struct {
	PortID string `json:"portID,omitempty" validate:"max=128" details:"The portfolio to analyse. Pass this or accountKey."`
	AccountRef
	Benchmark string       `json:"benchmark,omitempty" validate:"max=128" details:"A symbol to compare with."`
	Start     Moment       `json:"start,omitzero" jsonschema:"Default: a year ago." details:"The start of the period for risk statistics."`
	Targets   NamedNumbers `json:"targets,omitempty" validate:"max=1000" jsonschema:"Target percent by symbol; others go to 0."`
	Currency  string       `json:"currency,omitempty" validate:"omitempty,alpha,min=3,max=5" details:"The currency to report values in."`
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
	Value        Decimal         `json:"value" jsonschema:"The total value, including cash and excluding unpriced holdings. For an account, its equity."`
	Cash         Decimal         `json:"cash"`
	Gains                        // of the holdings whose cost is known
	HoldingCount int             `json:"holdingCount" jsonschema:"The number of priced holdings, including any not listed."`
	Holdings     []ValuedHolding `json:"holdings" jsonschema:"The holdings, largest first. Lots of the same symbol are combined."`
	Unpriced     []SymbolProblem `json:"unpriced,omitempty" jsonschema:"Holdings with no price, exchange rate or quantity."`
	Risk         *PortfolioRisk  `json:"risk,omitempty"`
	Greeks       []NetGreeks     `json:"greeks,omitempty" jsonschema:"Net option Greeks for each underlying."`
	Orders       []PlannedOrder  `json:"orders,omitzero" jsonschema:"With targets: the orders needed to rebalance, sells first. They are not sent."`
	Truncated    string          `json:"truncated,omitempty" jsonschema:"Which lists were truncated. Raise limit to get more."`
	Warnings     []string        `json:"warnings,omitempty"`
}

// Gains are measured from the price paid. They are absent where that is not known.
type Gains struct {
	Gain           *Decimal `json:"gain,omitempty" jsonschema:"The price gain, net of any recorded commission."`
	GainPct        *float64 `json:"gainPct,omitempty"`
	Dividends      *Decimal `json:"dividends,omitempty" jsonschema:"Dividends since purchaseDate. Negative for a short position."`
	TotalReturnPct *float64 `json:"totalReturnPct,omitempty" jsonschema:"Gain plus dividends, as a percent of cost."`
}

// ValuedHolding is all that is held in one symbol.
type ValuedHolding struct {
	Symbol        string   `json:"symbol"`
	Quantity      Decimal  `json:"quantity" jsonschema:"In units. Negative for a short position."`
	Price         Decimal  `json:"price"`
	PriceCurrency string   `json:"priceCurrency,omitempty" jsonschema:"The currency of price, if it differs from currency."`
	Value         Decimal  `json:"value"`
	WeightPct     *float64 `json:"weightPct" jsonschema:"The percent of total value. Null unless the total is positive."`
	Gains
	RiskSharePct *float64 `json:"riskSharePct,omitempty" jsonschema:"The holding's share of portfolio variance. Negative for a hedge."`
}

// PortfolioRisk describes today's weights, held constant over a past period, with dividends reinvested.
type PortfolioRisk struct {
	From           string           `json:"from" jsonschema:"The date of the first close."`
	To             string           `json:"to"`
	Returns        int              `json:"returns" jsonschema:"The number of returns used, from dates on which every holding has a close."`
	ReturnPct      float64          `json:"returnPct"`
	VolatilityPct  float64          `json:"volatilityPct" jsonschema:"Annualised volatility."`
	MaxDrawdownPct float64          `json:"maxDrawdownPct"`
	ValueAtRiskPct float64          `json:"valueAtRiskPct" jsonschema:"One-day historical value at risk: the loss exceeded on 5% of days."`
	ValueAtRisk    float64          `json:"valueAtRisk"`
	Benchmark      *BenchmarkFit    `json:"benchmark,omitempty"`
	Correlated     []CorrelatedPair `json:"mostCorrelated,omitempty"`
	LeftOut        []SymbolProblem  `json:"leftOut,omitempty" jsonschema:"Holdings excluded from these statistics."`
}

// BenchmarkFit compares a portfolio with a symbol, on the dates that they share.
type BenchmarkFit struct {
	Symbol    string   `json:"symbol"`
	From      string   `json:"from"`
	To        string   `json:"to"`
	Beta      *float64 `json:"beta" jsonschema:"Null if the benchmark did not move."`
	ReturnPct float64  `json:"returnPct" jsonschema:"The benchmark's return, including dividends."`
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
	Gamma      float64 `json:"gamma" jsonschema:"The change in delta when the underlying's price moves by 1."`
	Theta      float64 `json:"theta" jsonschema:"The change in value per calendar day."`
	Vega       float64 `json:"vega" jsonschema:"The change in value per percentage point of volatility."`
}

// PlannedOrder is a market order that has not been sent.
type PlannedOrder struct {
	Leg
	Value         Decimal `json:"value"`
	Refused       string  `json:"refused,omitempty" jsonschema:"Why the account would reject this order after the earlier ones have filled."`
	NeedsApproval bool    `json:"needsApproval,omitempty"`
}
