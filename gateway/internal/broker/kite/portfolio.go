package kite

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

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
	// tradedBothWays is set if it was both bought and sold today.
	tradedBothWays bool
	// marked is yesterday's settlement price, if the position was carried into the day.
	marked api.Decimal
	// authorised is how much of a holding may be sold on the day authorisedOn.
	authorised   api.Decimal
	authorisedOn time.Time
	// ownFunds is the margin that was paid for each share of an MTF holding.
	ownFunds api.Decimal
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

// open returns the positions that are not flat, in the order of their ids.
func (f portfolio) open() (open []*position) {
	for _, id := range slices.Sorted(maps.Keys(f.byID)) {
		if !f.byID[id].units.IsZero() {
			open = append(open, f.byID[id])
		}
	}
	return open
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
	holdings, err := getShared[[]holdingRow](ctx, b, "/portfolio/holdings")
	if err != nil {
		return f, err
	}
	rows, err := getShared[struct {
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
		f.addHolding(row, delivery, holding{row.carried(), row.AveragePrice})
		f.addHolding(row, funded, holding{row.Funded.Quantity.Add(row.Funded.Used), row.Funded.AveragePrice})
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

// carried is what was held before today's sales, which the positions show as a negative row. The opening quantity
// tells whether they have been taken off the quantity. It may or may not count pledged shares.
func (row holdingRow) carried() api.Decimal {
	listed := row.Quantity.Add(row.Unsettled)
	withSales := listed.Add(row.Used)
	stillListed := row.Opening.Equal(listed) || row.Opening.Equal(listed.Add(row.Pledged))
	if row.Opening.IsPositive() && stillListed && !row.Opening.Equal(withSales) {
		return listed
	}
	return withSales
}

// addHolding adds the part of a row that is held in one product.
func (f portfolio) addHolding(row holdingRow, product string, part holding) {
	if !part.units.IsPositive() {
		return
	}
	row.Product = product
	p := f.entry(row.contract)
	// Shares that were transferred in have no cost, and their whole value must not pass for profit.
	p.opening.add(part.units,
		roundFloat(*cmp.Or(remote.NilIfZero(part.price), remote.NilIfZero(row.ClosePrice), &row.LastPrice)))
	p.holding, p.last = p.opening, roundFloat(row.LastPrice)
	if product == funded {
		p.ownFunds = row.Funded.Margin.Div(part.units)
	} else {
		p.authorised, p.authorisedOn = p.authorised.Add(row.Authorised), row.AuthorisedOn.Time
	}
}

func (f portfolio) addRow(row positionRow) {
	p := f.entry(row.contract)
	// A share has a second row if it was also traded on the other exchange.
	p.tradedBothWays = p.inDaysBook || row.DayBuyValue.IsPositive() && row.DaySellValue.IsPositive()
	p.inDaysBook = true
	if !row.Overnight.IsZero() {
		p.marked = row.ClosePrice
	}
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
