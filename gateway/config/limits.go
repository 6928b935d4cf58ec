package config

import (
	"regexp"
	"strings"

	"github.com/tickside/tickside/internal/trading/risk"
)

const (
	mostCount   = 1_000_000_000
	yearMinutes = 365 * 24 * 60
)

func limitSettings(l *risk.Limits) settings {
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

// symbolForm refuses a pattern, or a list in one string: either would look like a restriction but match nothing.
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
