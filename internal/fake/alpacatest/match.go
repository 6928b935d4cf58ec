package alpacatest

import (
	"cmp"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
)

// Move sets a bid, and fills what it reaches.
func (f *Fake) Move(symbol string, bid api.Decimal) {
	f.Assets[symbol].Bid = bid
	f.Streams.priceChanged(symbol, f.Assets[symbol], f.Now())
	for _, o := range f.where(func(o *Order) bool { return o.Symbol == symbol || o.Class == "mleg" }) {
		f.match(o)
	}
}

// Open opens the market, and carries out what has waited for that.
func (f *Fake) Open() {
	f.Closed = false
	for _, o := range f.Orders {
		switch o.Status {
		case "pending_replace":
			f.end(o, "replaced")
		case "pending_cancel":
			f.end(o, cancelled)
		case "accepted":
			o.Status = "new"
		}
	}
	for _, o := range f.Orders {
		f.match(o)
	}
}

// EndDay expires day orders with their legs, and cancels gtc orders that have reached their age limit.
func (f *Fake) EndDay() {
	for _, o := range f.where(func(o *Order) bool { return o.Live() && o.TIF == "day" }) {
		f.end(o, "expired")
	}
	for _, o := range f.where(func(o *Order) bool { return o.Live() && o.ExpiresAt != nil }) {
		if !o.ExpiresAt.After(f.Now()) {
			f.end(o, cancelled)
		}
	}
}

func (f *Fake) touch(o *Order) api.Decimal {
	if o.Side == "buy" {
		return f.Assets[o.Symbol].ask()
	}
	return f.Assets[o.Symbol].Bid
}

func (f *Fake) match(o *Order) {
	others := f.where(func(other *Order) bool { return other != o && other.group == o.group && other.Live() })
	waiting := o.leg && o.Class != "oco" &&
		len(f.where(func(parent *Order) bool { return parent.group == o.group && !parent.leg && parent.Live() })) > 0
	if !o.Live() || waiting || f.Closed && o.AssetClass != crypto {
		return
	}
	if o.Class == "mleg" {
		f.matchLegs(o, others)
		return
	}
	price, quantity := f.touch(o), o.left()
	o.triggered = o.triggered || o.Stop == nil || o.Stop.Cmp(price) != o.sign()
	if !o.triggered || o.Limit != nil && price.Cmp(o.Limit.Decimal) == o.sign() {
		return
	}
	if f.Depth.IsPositive() {
		quantity = decimal.Min(quantity, f.Depth)
	}
	f.execute(o, quantity, price)
	if o.Live() {
		return
	}
	for _, other := range others {
		switch {
		case o.leg || o.Class == "oco":
			f.end(other, cancelled)
		case other.Stop == nil || o.Class == "oto": // a bracket's stop stays held
			other.Status = "new"
		}
	}
}

func (f *Fake) matchLegs(o *Order, legs []*Order) {
	debit := decimal.Zero
	for _, leg := range legs {
		debit = debit.Add(f.touch(leg).Mul(leg.Ratio.Decimal).Mul(decimal.NewFromInt(int64(leg.sign()))))
	}
	if o.Limit != nil && debit.GreaterThan(o.Limit.Decimal) {
		return
	}
	for _, leg := range legs {
		f.execute(leg, leg.left(), f.touch(leg))
		if f.SpreadFillsNameParent {
			f.fills[len(f.fills)-1].OrderID = o.ID
		}
	}
	o.Status, o.Filled, o.Average = "filled", o.Quantity, &number{debit}
}

// Trade fills an order that was placed elsewhere.
func (f *Fake) Trade(symbol, side string, quantity, price api.Decimal) {
	f.execute(f.Add(symbol, side, quantity, price), quantity, price)
}

func (f *Fake) execute(o *Order, quantity, price api.Decimal) {
	filled := o.Filled.Add(quantity)
	o.Average = &number{cmp.Or(o.Average, &number{}).Mul(o.Filled.Decimal).Add(price.Mul(quantity)).Div(filled)}
	row := fill{"FILL", f.activityID(), o.ID, o.Symbol, o.Side, number{quantity}, number{price}, f.Now().UTC(), "fill"}
	o.Filled, o.Status = (number{filled}), "filled"
	if o.left().IsPositive() {
		o.Status, row.Kind = "partially_filled", "partial_fill"
	}
	if o.Side == "sell" && !f.held(o.Symbol).IsPositive() {
		row.Side = "sell_short"
	}
	f.book(o.Symbol, quantity.Mul(decimal.NewFromInt(int64(o.sign()))), price)
	f.fills = append(f.fills, row)
	f.Streams.orderChanged(row.Kind, o)
}

// book changes a position and the cash by a trade, whose quantity is negative for a sale.
func (f *Fake) book(symbol string, change, price api.Decimal) {
	p := cmp.Or(f.Positions[symbol], &Position{})
	after := p.Quantity.Add(change)
	switch {
	case p.Quantity.Sign() != -change.Sign():
		p.Price = p.Price.Mul(p.Quantity).Add(price.Mul(change)).Div(after)
	case after.Sign() == change.Sign():
		p.Price = price
	}
	p.Quantity, f.Positions[symbol] = after, p
	if after.IsZero() {
		delete(f.Positions, symbol)
	}
	f.Cash = f.Cash.Sub(change.Mul(price).Mul(f.Assets[symbol].Multiplier))
}
