package kitetest

import (
	"cmp"
	"maps"
	"math"
	"net/http"
	"strings"
)

// dayPosition is what was carried into the day, and the day's buys and sells.
type dayPosition struct {
	carried, cost    float64
	bought, buyValue float64
	sold, sellValue  float64
	// closePrice is that of the day before.
	closePrice float64
	lots       []lot
}

// lot is signed units that are still open, and their price.
type lot struct{ units, price float64 }

func (s *dayPosition) units() float64 { return s.carried + s.bought - s.sold }

// average is that of the side that is open, as Kite has it.
func average(bought, buyValue, sold, sellValue float64) float64 {
	switch {
	case bought > sold:
		return buyValue / bought
	case sold > bought:
		return sellValue / sold
	}
	return 0
}

// withCarried counts what was carried as bought or sold.
func (s *dayPosition) withCarried() (bought, buyValue, sold, sellValue float64) {
	long, short := max(s.carried, 0), max(-s.carried, 0)
	return s.bought + long, s.buyValue + long*s.cost, s.sold + short, s.sellValue + short*s.cost
}

func (f *Fake) positionIn(k key) *dayPosition {
	if f.dayPositions[k] == nil {
		f.dayPositions[k] = &dayPosition{}
	}
	return f.dayPositions[k]
}

func (f *Fake) book(k key, units, price float64) {
	s := f.positionIn(k)
	f.cash -= units * price
	s.addLot(units, price)
	if units > 0 {
		s.bought, s.buyValue = s.bought+units, s.buyValue+units*price
	} else {
		s.sold, s.sellValue = s.sold-units, s.sellValue-units*price
	}
}

// addLot closes the oldest lots first, as Zerodha's back office does.
func (s *dayPosition) addLot(units, price float64) {
	for len(s.lots) > 0 && s.lots[0].units*units < 0 {
		closed := math.Copysign(min(math.Abs(units), math.Abs(s.lots[0].units)), units)
		s.lots[0].units += closed
		units -= closed
		if s.lots[0].units == 0 {
			s.lots = s.lots[1:]
		}
	}
	if units != 0 {
		s.lots = append(s.lots, lot{units, price})
	}
}

// openCost is the average price of the open lots.
func (s *dayPosition) openCost() (cost float64) {
	for _, open := range s.lots {
		cost += open.price * (open.units / s.units())
	}
	return cost
}

func (f *Fake) portfolioPrice(k key) float64 {
	return cmp.Or(f.PortfolioPrice, f.listings[k.symbol()].last)
}

// holdings lack the day's buys.
func (f *Fake) holdings(*http.Request) any {
	rows := []object{}
	for k, s := range f.dayPositions {
		if !k.isDelivered() || s.carried <= 0 {
			continue
		}
		used := min(s.sold, s.carried)
		part := object{"quantity": s.carried - used, "used_quantity": used, "average_price": s.cost}
		if f.GrossHoldings {
			part["quantity"] = s.carried
		}
		row := object{
			"exchange": cmp.Or(f.HoldingsOn, k.Exchange), "tradingsymbol": k.Name, "product": "CNC",
			"t1_quantity": 0, "last_price": f.portfolioPrice(k),
		}
		if k.Product == "MTF" {
			part["value"], part["initial_margin"] = s.carried*s.cost, s.carried*s.cost*(1-fundedShare)
			row["mtf"] = part
		} else {
			maps.Copy(row, part)
			row["opening_quantity"] = s.carried
		}
		if f.authorisedOn != "" {
			row["authorised_quantity"], row["authorised_date"] = s.carried, f.authorisedOn+" 00:00:00"
		}
		rows = append(rows, row)
	}
	return rows
}

func (k key) isDelivered() bool { return k.Product == "CNC" || k.Product == "MTF" }

// positions keep a closed row, and show a sale of holdings as a negative one.
func (f *Fake) positions(*http.Request) any {
	rows := []object{}
	for k, held := range f.dayPositions {
		s := *held
		if k.isDelivered() {
			s.carried = 0
		}
		if bought, buyValue, sold, sellValue := s.withCarried(); bought+sold > 0 {
			rows = append(rows, object{
				"exchange": k.Exchange, "tradingsymbol": k.Name, "product": k.Product, "quantity": s.units(),
				"overnight_quantity": s.carried, "multiplier": 1,
				"average_price": average(bought, buyValue, sold, sellValue), "last_price": f.portfolioPrice(k),
				"buy_value": buyValue, "sell_value": sellValue, "day_buy_value": s.buyValue,
				"day_sell_value": s.sellValue, "close_price": s.closePrice,
			})
		}
	}
	return object{"net": rows, "day": []object{}}
}

func (f *Fake) equity() float64 {
	equity := f.cash
	for k, s := range f.dayPositions {
		if s.units() != 0 {
			equity += s.units() * f.listings[k.symbol()].last
		}
	}
	return equity
}

// margins settle futures and intraday shares at the last price, and block margin for them.
func (f *Fake) margins(*http.Request) any {
	cash, span, unrealised := f.cash, 0.0, 0.0
	for k, s := range f.dayPositions {
		if value := s.units() * f.listings[k.symbol()].last; strings.HasSuffix(k.Name, "FUT") || k.Product == "MIS" {
			cash, span = cash+value, span+math.Abs(value)/futureLeverage
			unrealised += value - s.units()*cmp.Or(s.closePrice, s.openCost())
		} else if k.Product == "MTF" {
			cash += s.units() * s.openCost() * fundedShare
		}
	}
	return object{"equity": object{
		"enabled": true, "net": cash - span, "available": object{"cash": cash},
		"utilised": object{"span": span, "m2m_unrealised": -unrealised * f.LossSign},
	}}
}

// EndDay empties the day's books, and carries positions over. The caller moves the clock.
func (f *Fake) EndDay() {
	f.Do(func() {
		f.orders, f.trades = nil, nil
		for k, s := range f.dayPositions {
			*s = dayPosition{
				carried: s.units(), cost: s.openCost(), lots: s.lots, closePrice: f.listings[k.symbol()].last,
			}
			if k.Product == "MIS" {
				f.cash += s.carried * f.listings[k.symbol()].last
				delete(f.dayPositions, k)
			}
		}
	})
}
