package alpaca

import (
	"strings"
	"time"

	"github.com/tickside/tickside/api"
)

const pricePlaces = 12

// lot is a position at average cost, in Alpaca's quantities. A short's is negative.
type lot struct {
	Quantity api.Decimal `json:"quantity"`
	// Price is nil for shares that came by no fill that could be read.
	Price *api.Decimal `json:"price"`
	// Missed is set if Alpaca lacked the position when last asked.
	Missed bool `json:"missed,omitempty"`
}

// lots are by lotKey.
type lots map[string]lot

// lotKey drops the slash of a pair, which Alpaca writes both ways.
func lotKey(symbol string) string { return strings.ReplaceAll(symbol, "/", "") }

// apply books a fill, and returns its profit per unit of the multiplier. No
// order at Alpaca crosses flat, so a fill either only opens or only closes.
func (l lots) apply(fill activity) (profit api.Decimal) {
	key, change, isCrypto := lotKey(fill.Symbol), fill.signed(), classOf(fill.Symbol) == api.Crypto
	held := l[key]
	after := held.Quantity.Add(change)
	switch {
	case isCrypto && !strings.HasSuffix(fill.Symbol, "/USD"), isCrypto && held.Quantity.IsZero() && change.IsNegative():
		return profit // not in dollars, or of coins that came from elsewhere
	case held.Quantity.IsZero():
		held.Price = &fill.Price
	case held.Price == nil:
	case held.Quantity.Sign() == change.Sign():
		held.Price = new(held.Price.Mul(held.Quantity).Add(fill.Price.Mul(change)).DivRound(after, pricePlaces))
	default:
		profit = held.Price.Sub(fill.Price).Mul(change)
	}
	l[key] = (lot{Quantity: after, Price: held.Price})
	if after.IsZero() || after.Sign() == -held.Quantity.Sign() {
		delete(l, key)
	}
	return profit
}

// align sets the lots to what they must have been before the coming fills, given the positions after
// them. That takes in what is no fill: splits, transfers, assignments, expiries and fees paid in coins.
// A symbol with a fill after settledBy is left alone, as its position may not show it yet.
func (l lots) align(
	positions []position, coming []activity, settledBy time.Time, awaitsExpiry func(symbol string) bool,
) {
	type history struct {
		position
		net         api.Decimal
		first, last activity
	}
	histories := map[string]history{}
	for key := range l {
		histories[key] = history{}
	}
	for _, p := range positions {
		histories[lotKey(p.Symbol)] = history{position: p}
	}
	for _, fill := range coming {
		h := histories[lotKey(fill.Symbol)]
		h.net, h.last = h.net.Add(fill.signed()), fill
		if h.first.ID == "" {
			h.first = fill
		}
		histories[lotKey(fill.Symbol)] = h
	}
	for key, h := range histories {
		held, start, traded := l[key], h.signed().Sub(h.net), h.first.ID != ""
		switch class := classOf(h.first.Symbol); {
		case !traded && h.held():
			l[key] = lot{Quantity: start, Price: &h.AveragePrice}
		case !traded && (!held.Missed || awaitsExpiry(key)): // the fill or expiry that closed it may be on its way
			l[key] = lot{held.Quantity, held.Price, true}
		case !traded:
			delete(l, key)
		case h.last.Time.After(settledBy), start.Equal(held.Quantity):
		case class == api.Option, class == api.Crypto && (!start.IsPositive() || held.Price != nil):
			// The difference arose later, by an expiry or a fee.
			if held.Quantity.IsZero() && h.held() && start.Sign() == h.signed().Sign() {
				l[key] = lot{Quantity: start, Price: &h.AveragePrice}
			}
		case start.Sign() == held.Quantity.Sign() && held.Price != nil:
			l[key] = lot{Quantity: start, Price: held.afterSplit(start, h.first.Price)}
		case h.held() && start.Sign() == h.signed().Sign():
			l[key] = lot{Quantity: start, Price: &h.AveragePrice}
		default:
			l[key] = lot{Quantity: start}
		}
	}
}

// afterSplit spreads the lot's cost over a new quantity, if the market's price confirms it.
func (l lot) afterSplit(quantity, market api.Decimal) *api.Decimal {
	split := l.Price.Mul(l.Quantity).DivRound(quantity, pricePlaces)
	if split.Sub(market).Abs().LessThan(l.Price.Sub(market).Abs()) {
		return &split
	}
	return l.Price
}
