package instrument

import (
	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
)

// The leverage that European rules allow retail accounts on major pairs and on gold.
const (
	forexLeverage = 30
	metalLeverage = 20
)

// ApplyTerms replaces a cash stock's terms with those that are usual for the pair.
func (p Pair) ApplyTerms(terms *api.Instrument) {
	terms.AssetClass, terms.BaseCurrency, terms.Currency = p.Class, p.Base, p.Quote
	switch p.Class {
	case api.Forex:
		terms.Pip = decimal.New(1, -4)
		switch p.Quote {
		case "JPY", "HUF", "THB", "INR", "KRW", "IDR", "CLP", "COP", "VND", "ISK":
			terms.Pip = decimal.New(1, -2)
		}
		terms.Tick = decimal.Min(terms.Tick, terms.Pip)
		terms.LotSize, terms.Leverage = decimal.NewFromInt(100_000), decimal.NewFromInt(forexLeverage)
	case api.Commodity: // a unit is a troy ounce
		terms.Step = decimal.New(1, -2)
		terms.LotSize, terms.Leverage = decimal.NewFromInt(100), decimal.NewFromInt(metalLeverage)
		if p.Base == "XAG" {
			terms.LotSize = decimal.NewFromInt(5000)
		}
	default:
		terms.Step = decimal.New(1, -8)
	}
	terms.MinQuantity = terms.Step
}
