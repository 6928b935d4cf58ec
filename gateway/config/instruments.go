package config

import (
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/marketdata"
	"github.com/tickside/tickside/internal/trading/calendar"
)

func (c *Config) readInstruments(v value) error {
	c.Instruments = map[string]marketdata.Override{}
	return v.eachEntry(func(symbol string, entry value) error {
		symbol = strings.ToUpper(symbol)
		switch _, repeated := c.Instruments[symbol]; {
		case repeated:
			return entry.fail("is given twice; symbols are case-insensitive")
		case !symbolForm.MatchString(symbol):
			return entry.fail("must be %s", wantedSymbol)
		}
		var terms marketdata.Override
		err := settings{
			"assetClass":   optional(&terms.AssetClass, assetClass),
			"currency":     optional(&terms.Currency, currency),
			"baseCurrency": optional(&terms.BaseCurrency, currency),
			"tick":         optional(&terms.Tick, positive),
			"pip":          optional(&terms.Pip, positive),
			"step":         optional(&terms.Step, positive),
			"minQuantity":  optional(&terms.MinQuantity, positive),
			"lotSize":      optional(&terms.LotSize, positive),
			"leverage":     optional(&terms.Leverage, leverage),
			"spread":       optional(&terms.Spread, zeroOrMore),
			"calendar":     someText(&terms.Calendar),
			"timezone":     someText(&terms.Timezone),
			"session":      someText(&terms.Session),
		}.read(entry)
		if err != nil {
			return err
		}
		if _, err := calendar.New(terms.MarketHours); err != nil {
			return entry.fail("has hours that cannot be used: %v", err)
		}
		c.Instruments[symbol] = terms
		return nil
	})
}

func assetClass(target *api.AssetClass) setting {
	return scalar(target, "stock, forex, commodity or crypto", func(text string) (api.AssetClass, bool) {
		class := api.AssetClass(strings.ToLower(text))
		return class, slices.Contains([]api.AssetClass{api.Stock, api.Forex, api.Commodity, api.Crypto}, class)
	})
}

func leverage(target *api.Decimal) setting {
	return number(target, "a number, 1 or more", func(n api.Decimal) bool {
		return n.GreaterThanOrEqual(decimal.NewFromInt(1))
	})
}
