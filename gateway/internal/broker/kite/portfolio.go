package kite

import (
	"cmp"
	"context"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/marketdata/remote"
)

// holding is a signed number of units, and their average price.
type holding struct{ units, price api.Decimal }

// add trades signed units at a price, and returns the profit realised against the average.
func (s *holding) add(units, price api.Decimal) (realised api.Decimal) {
	after := s.units.Add(units)
	switch {
	case units.IsZero():
	case s.units.IsZero():
		s.price = price
	case s.units.Sign() == units.Sign():
		s.price = roundFloat(s.units.Mul(s.price).Add(units.Mul(price)).Div(after))
	case after.Sign() == units.Sign():
		realised, s.price = price.Sub(s.price).Mul(s.units), price
	default:
		realised = s.price.Sub(price).Mul(units)
	}
	s.units = after
	return realised
}

// position joins a holding to the day's trading in it.
type position struct {
	contract
	holding
	// opening is what was held when the day began.
	opening holding
	last    api.Decimal
	// multiplier is the units in one of Kite's quantity.
	multiplier api.Decimal
	// inDaysBook is set if Kite's positions have a row for it, which they keep once it is closed.
	inDaysBook bool
}

func (p *position) direction() api.Direction {
	if p.units.IsNegative() {
		return api.Short
	}
	return api.Long
}

// closedBy reports whether trading that way reduces it.
func (p *position) closedBy(transaction string) bool {
	return p.units.Sign() == -signOf(transaction).Sign()
}

type portfolio struct {
	byID map[string]*position
	// pledged is the value of shares that are held as collateral, and so are in no position.
	pledged api.Decimal
}

// of is flat for what is not held.
func (f portfolio) of(id string) *position {
	return cmp.Or(f.byID[id], &position{multiplier: one})
}

func (f portfolio) entry(c contract) *position {
	id := c.positionID()
	if f.byID[id] == nil {
		f.byID[id] = &position{contract: c, multiplier: one}
	}
	return f.byID[id]
}

func (b *Broker) readPortfolio(ctx context.Context, notes []*note) (portfolio, error) {
	f := portfolio{byID: map[string]*position{}}
	holdings, err := get[[]holdingRow](ctx, b, "/portfolio/holdings")
	if err != nil {
		return f, err
	}
	rows, err := get[struct {
		Net []positionRow `json:"net"`
	}](ctx, b, "/portfolio/positions")
	if err != nil {
		return f, err
	}
	if rows.Net == nil { // taken for flat, it would have every bracket deleted
		return f, broker.Unavailable("Kite sent no list of positions")
	}
	for _, row := range holdings {
		f.pledged = f.pledged.Add(row.Pledged.Mul(row.LastPrice))
		row.Quantity = row.Quantity.Add(row.Unsettled)
		f.addHolding(row, delivery, row.lot)
		f.addHolding(row, funded, row.Funded)
	}
	for _, row := range rows.Net {
		f.addRow(row)
	}
	for _, p := range f.byID {
		if p.Product == delivery && p.units.IsNegative() { // a sale of shares that the holdings do not show is no short
			p.units = decimal.Zero
		}
	}
	// A share keeps the exchange that it was last traded on here, whichever Kite lists it under.
	for _, n := range notes {
		if p := f.byID[n.Contract.positionID()]; p != nil && p.Exchange != n.Contract.Exchange {
			p.contract = n.Contract
		}
	}
	return f, nil
}

// addHolding puts back what was sold today, as the positions show that too, as a negative row.
func (f portfolio) addHolding(row holdingRow, product string, part lot) {
	units := part.Quantity.Add(part.Used)
	if !units.IsPositive() {
		return
	}
	row.Product = product
	p := f.entry(row.contract)
	// Shares that were transferred in have no cost, and their whole value must not pass for profit.
	p.opening.add(units,
		roundFloat(*cmp.Or(remote.NilIfZero(part.AveragePrice), remote.NilIfZero(row.ClosePrice), &row.LastPrice)))
	p.holding, p.last = p.opening, roundFloat(row.LastPrice)
}

func (f portfolio) addRow(row positionRow) {
	p := f.entry(row.contract)
	p.inDaysBook = true
	if row.countsLots() {
		p.multiplier = decimal.Max(row.Multiplier, one)
	}
	if carried := row.Overnight.Mul(p.multiplier); !carried.IsZero() && row.class() != api.Stock {
		cost := row.BuyValue.Sub(row.DayBuyValue).Sub(row.SellValue.Sub(row.DaySellValue))
		p.opening = holding{carried, roundFloat(cost.Div(carried))}
	}
	p.add(row.Quantity.Mul(p.multiplier), roundFloat(row.AveragePrice))
	if row.LastPrice.IsPositive() {
		p.last = roundFloat(row.LastPrice)
	}
}
