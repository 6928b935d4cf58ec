package config

import (
	"github.com/shopspring/decimal"

	"github.com/tickside/tickside/api"
)

// Limits are an account's risk limits. Percentages are of equity.
type Limits struct {
	MaxRiskPct         api.Decimal
	MaxPositionPct     api.Decimal
	MaxDailyLossPct    api.Decimal
	MaxWeeklyLossPct   api.Decimal
	MaxMonthlyLossPct  api.Decimal
	MaxOpenPositions   int
	MaxOrdersPerMinute int
	MaxQuoteAgeSeconds int
	PriceCollarPct     api.Decimal
	// RequireStop, if nil, is true for a live account.
	RequireStop       *bool
	AllowNakedOptions bool
	MaxOrderValue     *api.Decimal // in the account's currency; nil is off
	AllowSymbols      []string     // nil is off; empty allows nothing
	DenySymbols       []string
	CooldownMinutes   int // after a losing close; 0 is off
}

// DefaultLimits returns the limits of an account that sets none.
func DefaultLimits() Limits {
	return Limits{
		MaxRiskPct: decimal.NewFromInt(2), MaxPositionPct: decimal.NewFromInt(25),
		MaxDailyLossPct: decimal.NewFromInt(3), MaxWeeklyLossPct: decimal.NewFromInt(7), MaxMonthlyLossPct: decimal.NewFromInt(12),
		MaxOpenPositions: 10, MaxOrdersPerMinute: 20, MaxQuoteAgeSeconds: 60, PriceCollarPct: decimal.NewFromInt(10),
	}
}

// Policy is what the desk enforces on one account.
type Policy struct {
	// Live allows orders on an account of real money.
	Live   bool
	Limits Limits
	// Approval, if nil, is always for a live account and never for any other.
	Approval *Approval
	// ApprovalMinutes is how long an order waits for approval.
	ApprovalMinutes int
}

// Approval says which entries wait for an operator.
type Approval struct {
	Never bool
	// Above is the order value, in the account's currency, above which to ask; 0 is always.
	Above api.Decimal
}

// DefaultPolicy returns the policy of an account that sets nothing.
func DefaultPolicy() Policy { return Policy{Limits: DefaultLimits(), ApprovalMinutes: 15} }
