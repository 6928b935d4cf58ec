package marketdata

import (
	"context"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/internal/trading/calendar"
)

// Override replaces some of the terms that a feed gives a symbol. A nil field
// keeps the feed's. Numbers must be above 0, but Spread may be 0.
type Override struct {
	AssetClass   *api.AssetClass `json:"assetClass,omitempty"`
	Currency     *string         `json:"currency,omitempty"`
	BaseCurrency *string         `json:"baseCurrency,omitempty"`
	// Pip follows Tick, and MinQuantity follows Step, where the feed has the two equal.
	Tick        *api.Decimal `json:"tick,omitempty"`
	Pip         *api.Decimal `json:"pip,omitempty"`
	Step        *api.Decimal `json:"step,omitempty"`
	MinQuantity *api.Decimal `json:"minQuantity,omitempty"`
	LotSize     *api.Decimal `json:"lotSize,omitempty"`
	Leverage    *api.Decimal `json:"leverage,omitempty"`
	// Spread is ask minus bid, as a price.
	Spread *api.Decimal `json:"spread,omitempty"`
	// MarketHours replace the feed's calendar, unless they are empty. calendar.New must accept them.
	api.MarketHours
}

// calendar is nil where the feed's own applies.
func (o Override) calendar() *calendar.Calendar {
	if o.MarketHours == (api.MarketHours{}) {
		return nil
	}
	return calendar.Described(o.MarketHours)
}

// withSettings tells the feeds what is configured for the symbol that they are asked about.
func (m *Market) withSettings(ctx context.Context, symbol string) context.Context {
	override := m.override(symbol)
	settings := feed.Settings{Calendar: override.calendar()}
	replace(&settings.AssetClass, override.AssetClass)
	return feed.WithSettings(ctx, settings)
}

func (m *Market) override(symbol string) Override { return m.Overrides[strings.ToUpper(symbol)] }

func replace[Value any](value, with *Value) {
	if with != nil {
		*value = *with
	}
}

func (o Override) amend(terms *api.Instrument) {
	if terms.Pip.Equal(terms.Tick) && terms.AssetClass != api.Forex { // a pair's pip is fixed by convention
		replace(&terms.Pip, o.Tick)
	}
	if terms.MinQuantity.Equal(terms.Step) {
		replace(&terms.MinQuantity, o.Step)
	}
	replace(&terms.AssetClass, o.AssetClass)
	replace(&terms.Currency, o.Currency)
	replace(&terms.BaseCurrency, o.BaseCurrency)
	replace(&terms.Tick, o.Tick)
	replace(&terms.Pip, o.Pip)
	replace(&terms.Step, o.Step)
	replace(&terms.MinQuantity, o.MinQuantity)
	replace(&terms.LotSize, o.LotSize)
	replace(&terms.Leverage, o.Leverage)
	// A file's feed has already used a configured zone, and added the time of the day's first bar.
	if configured := o.calendar(); configured != nil && (configured.HasHours() || terms.Timezone != o.Timezone) {
		terms.MarketHours, terms.Hours = configured.Description(), configured.String()
	}
}

// widen centres the spread on the last price. An odd tick goes to the ask.
func (o Override) widen(quote *api.Quote, tick api.Decimal) {
	if o.Spread == nil {
		return
	}
	ticksBelow, _ := o.Spread.QuoRem(tick.Mul(decimal.NewFromInt(2)), 0)
	quote.Bid = quote.Last.Sub(ticksBelow.Mul(tick))
	quote.Ask = quote.Bid.Add(*o.Spread)
}
