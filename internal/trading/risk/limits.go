package risk

import (
	"cmp"
	"fmt"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
)

// Limits are an account's risk limits. Percentages are of equity. Their JSON is a stored format.
type Limits struct {
	MaxRiskPct         api.Decimal `json:"maxRiskPct"`
	MaxPositionPct     api.Decimal `json:"maxPositionPct"`
	MaxDailyLossPct    api.Decimal `json:"maxDailyLossPct"`
	MaxWeeklyLossPct   api.Decimal `json:"maxWeeklyLossPct"`
	MaxMonthlyLossPct  api.Decimal `json:"maxMonthlyLossPct"`
	MaxOpenPositions   int         `json:"maxOpenPositions"`
	MaxOrdersPerMinute int         `json:"maxOrdersPerMinute"`
	MaxQuoteAgeSeconds int         `json:"maxQuoteAgeSeconds"`
	PriceCollarPct     api.Decimal `json:"priceCollarPct"`
	// RequireStop, if nil, is true for a live account.
	RequireStop       *bool        `json:"requireStop"`
	AllowNakedOptions bool         `json:"allowNakedOptions"`
	MaxOrderValue     *api.Decimal `json:"maxOrderValue"` // in the account's currency; nil is off
	AllowSymbols      []string     `json:"allowSymbols"`  // nil is off; empty allows nothing
	DenySymbols       []string     `json:"denySymbols"`
	CooldownMinutes   int          `json:"cooldownMinutes"` // after a losing close; 0 is off
}

// DefaultLimits returns the limits of an account that sets none.
func DefaultLimits() Limits {
	return Limits{
		MaxRiskPct: decimal.NewFromInt(2), MaxPositionPct: decimal.NewFromInt(25),
		MaxDailyLossPct: decimal.NewFromInt(3), MaxWeeklyLossPct: decimal.NewFromInt(7),
		MaxMonthlyLossPct: decimal.NewFromInt(12),
		MaxOpenPositions:  10, MaxOrdersPerMinute: 20, MaxQuoteAgeSeconds: 60, PriceCollarPct: decimal.NewFromInt(10),
	}
}

// Approval says which entries wait for an operator. Its JSON is a stored format.
type Approval struct {
	Never bool `json:"never"`
	// Above is the order value, in the account's currency, above which to ask; 0 is always.
	Above api.Decimal `json:"above"`
	// AlwaysIfLive is set where one config gives a value and another leaves the default.
	AlwaysIfLive bool `json:"alwaysIfLive"`
}

// MayAsk reports whether an entry of some value would wait for an operator. a is nil where no config sets it.
func (a *Approval) MayAsk(live bool) bool {
	if a == nil {
		return live
	}
	return a.AlwaysIfLive && live || !a.Never
}

// needsApproval says whether adding risk of that value must wait for an operator.
func (a *Account) needsApproval(value api.Decimal) bool {
	switch {
	case a.Approval == nil:
		return a.Live
	case a.Approval.AlwaysIfLive && a.Live:
		return true
	}
	return !a.Approval.Never && (a.Approval.Above.IsZero() || value.GreaterThan(a.Approval.Above))
}

func (a *Account) requiresStop() bool { return *cmp.Or(a.Limits.RequireStop, &a.Live) }

// IsStale reports whether a quote is older than maxQuoteAgeSeconds.
func (l *Limits) IsStale(market Market, now time.Time) bool {
	return !market.BarClock && market.quoteAge(now) > int64(l.MaxQuoteAgeSeconds)
}

// Violations are the rules that an action breaks.
type Violations []api.Violation

// Add appends a violation with a formatted message.
func (v *Violations) Add(rule, format string, args ...any) {
	*v = append(*v, api.Violation{Rule: rule, Message: fmt.Sprintf(format, args...)})
}
