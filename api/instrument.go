package api

import (
	"strings"
	"time"
)

// Quote is the latest price of one symbol.
type Quote struct {
	Symbol     string    `json:"symbol"`
	Timestamp  time.Time `json:"timestamp" jsonschema:"When the price was made, UTC."`
	Last       Decimal   `json:"last"`
	Bid        Decimal   `json:"bid"`
	Ask        Decimal   `json:"ask"`
	Open       *Decimal  `json:"open,omitempty" jsonschema:"Of the day, as are high, low and volume."`
	High       *Decimal  `json:"high,omitempty"`
	Low        *Decimal  `json:"low,omitempty"`
	Volume     *Decimal  `json:"volume,omitempty"`
	Change     *Decimal  `json:"change,omitempty" jsonschema:"Last minus the previous day's close."`
	Source     string    `json:"source" jsonschema:"The feed that answered."`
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
	Currency     string       `json:"currency,omitempty" jsonschema:"The currency of its prices. Absent where the feed cannot say."`
	BaseCurrency string       `json:"baseCurrency,omitempty" jsonschema:"For a currency pair, the currency that one unit is."`
	Tick         Decimal      `json:"tick" jsonschema:"Prices are multiples of this."`
	Pip          Decimal      `json:"pip" jsonschema:"The price move of one pip; 0 if it is not known."`
	Step         Decimal      `json:"step" jsonschema:"Quantities, in units, are multiples of this."`
	MinQuantity  Decimal      `json:"minQuantity" jsonschema:"The smallest order, in units."`
	LotSize      Decimal      `json:"lotSize" jsonschema:"Units in one lot."`
	Leverage     Decimal      `json:"leverage" jsonschema:"A position's value over the margin it ties up; 1 is a cash instrument."`
	Option       *OptionTerms `json:"option,omitempty" jsonschema:"For an option, whose prices and quantities are per unit of the underlying."`
	Hours        string       `json:"hours" jsonschema:"When it trades."`
	MarketHours
	ReportsActions bool   `json:"reportsActions,omitempty" jsonschema:"Its source gives splits or dividends."`
	ExtendedHours  bool   `json:"extendedHours,omitempty" jsonschema:"Its intraday bars include extended hours."`
	Source         string `json:"source" jsonschema:"The feed that answered."`
}

// IsDemo reports whether a symbol belongs to the made-up market.
func IsDemo(symbol string) bool { return strings.HasPrefix(strings.ToUpper(symbol), "DEMO-") }
