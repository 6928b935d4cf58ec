package config

import (
	"regexp"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker/alpaca"
	"github.com/tickside/tickside/gateway/internal/broker/kite"
	"github.com/tickside/tickside/gateway/internal/broker/mt4"
	"github.com/tickside/tickside/gateway/internal/broker/mt5"
	"github.com/tickside/tickside/gateway/internal/broker/oanda"
)

// Driver is a kind of broker, with one account's settings for it.
type Driver interface {
	// settings are the keys that it adds to an account.
	settings() settings
	// problem says what is wrong with the account as a whole, if anything.
	problem(policy Policy) string
}

// PaperDriver names the built-in paper broker.
const PaperDriver = "paper"

// drivers makes each driver's default settings. Register a broker as "name": brokerOf(pkg.New).
var drivers = map[string]func() Driver{
	PaperDriver: func() Driver { return &Paper{Cash: decimal.NewFromInt(100_000), Currency: "USD"} },
	"mt4":       brokerOf(mt4.New),
	"mt5":       brokerOf(mt5.New),
	"alpaca":    brokerOf(alpaca.New),
	"kite":      brokerOf(kite.New),
	"oanda":     brokerOf(oanda.New),
}

// Paper holds the settings of a paper account.
type Paper struct {
	Cash               api.Decimal `json:"cash"`
	Currency           string      `json:"currency"`
	CommissionPct      api.Decimal `json:"commissionPct"`
	CommissionPerOrder api.Decimal `json:"commissionPerOrder"`
	SlippagePct        api.Decimal `json:"slippagePct"`
}

func (p *Paper) settings() settings {
	return settings{
		"cash":               positive(&p.Cash),
		"currency":           currency(&p.Currency),
		"commissionPct":      cost(&p.CommissionPct),
		"commissionPerOrder": zeroOrMore(&p.CommissionPerOrder),
		"slippagePct":        cost(&p.SlippagePct),
	}
}

func (*Paper) problem(policy Policy) string {
	if policy.Live {
		return "is a paper account, which cannot be live; remove live: true"
	}
	if policy.CorrectMode != "" {
		return "is a paper account, so correctMode does not apply; remove correctMode"
	}
	return ""
}

var currencyForm = regexp.MustCompile(`^[A-Z]{3,5}$`)

func currency(target *string) setting {
	return matching(target, "a code in capitals, such as USD", currencyForm)
}

func cost(target *api.Decimal) setting {
	return number(target, "a number from 0 to below 100, with no % sign", func(n api.Decimal) bool {
		return n.LessThan(decimal.NewFromInt(100))
	})
}
