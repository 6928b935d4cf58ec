package config

import (
	"regexp"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/tickside/tickside/api"
)

// Limits are an account's risk limits. Percentages are of equity.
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
		MaxDailyLossPct: decimal.NewFromInt(3), MaxWeeklyLossPct: decimal.NewFromInt(7), MaxMonthlyLossPct: decimal.NewFromInt(12),
		MaxOpenPositions: 10, MaxOrdersPerMinute: 20, MaxQuoteAgeSeconds: 60, PriceCollarPct: decimal.NewFromInt(10),
	}
}

const (
	mostCount   = 1_000_000_000
	yearMinutes = 365 * 24 * 60
)

func (l *Limits) settings() settings {
	return settings{
		"maxRiskPct":         percent(&l.MaxRiskPct),
		"maxPositionPct":     percent(&l.MaxPositionPct),
		"maxDailyLossPct":    percent(&l.MaxDailyLossPct),
		"maxWeeklyLossPct":   percent(&l.MaxWeeklyLossPct),
		"maxMonthlyLossPct":  percent(&l.MaxMonthlyLossPct),
		"priceCollarPct":     percent(&l.PriceCollarPct),
		"maxOpenPositions":   whole(&l.MaxOpenPositions, 1, mostCount),
		"maxOrdersPerMinute": whole(&l.MaxOrdersPerMinute, 1, mostCount),
		"maxQuoteAgeSeconds": whole(&l.MaxQuoteAgeSeconds, 1, mostCount),
		"cooldownMinutes":    orOff(&l.CooldownMinutes, whole(&l.CooldownMinutes, 0, yearMinutes)),
		"requireStop":        optional(&l.RequireStop, boolean),
		"allowNakedOptions":  boolean(&l.AllowNakedOptions),
		"maxOrderValue":      orOff(&l.MaxOrderValue, optional(&l.MaxOrderValue, positive)),
		"allowSymbols":       orOff(&l.AllowSymbols, symbols(&l.AllowSymbols)),
		"denySymbols":        orOff(&l.DenySymbols, symbols(&l.DenySymbols)),
	}
}

// symbolForm refuses what would deny nothing while seeming to: a pattern, or a list in one string.
var symbolForm = regexp.MustCompile(`^[^\s,*?]([^,*?]{0,126}[^\s,*?])?$`)

const wantedSymbol = "one symbol, with no comma or wildcard"

func symbols(target *[]string) setting {
	return func(v value) error {
		*target = []string{}
		return v.eachItem(func(item value) error {
			var symbol string
			err := matching(&symbol, wantedSymbol, symbolForm)(item)
			*target = append(*target, strings.ToUpper(symbol))
			return err
		})
	}
}
