package api

import (
	"strings"
	"time"
)

// Quote is the latest price of one symbol.
type Quote struct {
	Symbol     string    `json:"symbol"`
	Timestamp  time.Time `json:"timestamp" jsonschema:"The time of the price, in UTC."`
	Last       Decimal   `json:"last"`
	Bid        Decimal   `json:"bid"`
	Ask        Decimal   `json:"ask"`
	Open       *Decimal  `json:"open,omitempty" jsonschema:"The day's open. high, low and volume are also for the day."`
	High       *Decimal  `json:"high,omitempty"`
	Low        *Decimal  `json:"low,omitempty"`
	Volume     *Decimal  `json:"volume,omitempty"`
	Change     *Decimal  `json:"change,omitempty" jsonschema:"Last minus the previous day's close."`
	Source     string    `json:"source" jsonschema:"The feed that supplied the data."`
	AgeSeconds int64     `json:"ageSeconds"`
}

// AssetClass is the kind of thing that a symbol stands for.
type AssetClass string

// The asset classes.
const (
	Stock     AssetClass = "stock"
	Forex     AssetClass = "forex"
	Commodity AssetClass = "commodity"
	Crypto    AssetClass = "crypto"
	Option    AssetClass = "option"
	Future    AssetClass = "future"
	Index     AssetClass = "index"
)

// Instrument holds a symbol's contract terms. Quantities are in units, not lots.
type Instrument struct {
	Symbol       string       `json:"symbol"`
	Description  string       `json:"description,omitempty"`
	AssetClass   AssetClass   `json:"assetClass"`
	Currency     string       `json:"currency,omitempty" jsonschema:"The quote currency. Absent if the feed does not report it."`
	BaseCurrency string       `json:"baseCurrency,omitempty" jsonschema:"The base currency of a currency pair."`
	Tick         Decimal      `json:"tick" jsonschema:"The minimum price increment."`
	Pip          Decimal      `json:"pip" jsonschema:"The size of one pip. 0 if unknown."`
	Step         Decimal      `json:"step" jsonschema:"The minimum quantity increment, in units."`
	MinQuantity  Decimal      `json:"minQuantity" jsonschema:"The minimum order size, in units."`
	LotSize      Decimal      `json:"lotSize" jsonschema:"Units in one lot."`
	Leverage     Decimal      `json:"leverage" jsonschema:"Position value divided by required margin. 1 means unleveraged."`
	Option       *OptionTerms `json:"option,omitempty" jsonschema:"The contract details of an option. Its prices and quantities are per unit of the underlying."`
	Hours        string       `json:"hours" jsonschema:"The trading hours."`
	MarketHours
	ReportsActions bool   `json:"reportsActions,omitempty" jsonschema:"Whether the feed reports splits or dividends."`
	ExtendedHours  bool   `json:"extendedHours,omitempty" jsonschema:"Its intraday bars include extended hours."`
	Source         string `json:"source" jsonschema:"The feed that supplied the data."`
}

// IsDemo reports whether a symbol belongs to the made-up market.
func IsDemo(symbol string) bool { return strings.HasPrefix(strings.ToUpper(symbol), "DEMO-") }
