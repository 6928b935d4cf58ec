package kitetest

import (
	"cmp"
	"math"
	"net/http"
	"strings"
)

// dayPosition is what was carried into the day, and the day's buys and sells.
type dayPosition struct {
	carried, cost    float64
	bought, buyValue float64
	sold, sellValue  float64
}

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
	if units > 0 {
		s.bought, s.buyValue = s.bought+units, s.buyValue+units*price
	} else {
		s.sold, s.sellValue = s.sold-units, s.sellValue-units*price
	}
}

// holdings are net of the day's sales, and lack its buys.
func (f *Fake) holdings(*http.Request) any {
	rows := []object{}
	for k, s := range f.dayPositions {
		if used := min(s.sold, s.carried); k.Product == "CNC" && s.carried > 0 {
			rows = append(rows, object{
				"exchange": cmp.Or(f.HoldingsOn, k.Exchange), "tradingsymbol": k.Name, "product": "CNC",
				"quantity": s.carried - used, "used_quantity": used,
				"t1_quantity": 0, "average_price": s.cost, "last_price": f.listings[k.symbol()].last,
			})
		}
	}
	return rows
}

// positions keep a closed row, and show a sale of holdings as a negative one.
func (f *Fake) positions(*http.Request) any {
	rows := []object{}
	for k, held := range f.dayPositions {
		s := *held
		if k.Product == "CNC" {
			s.carried = 0
		}
		if bought, buyValue, sold, sellValue := s.withCarried(); bought+sold > 0 {
			rows = append(rows, object{
				"exchange": k.Exchange, "tradingsymbol": k.Name, "product": k.Product, "quantity": s.units(),
				"overnight_quantity": s.carried, "multiplier": 1,
				"average_price": average(bought, buyValue, sold, sellValue), "last_price": f.listings[k.symbol()].last,
				"buy_value": buyValue, "sell_value": sellValue, "day_buy_value": s.buyValue,
				"day_sell_value": s.sellValue,
			})
		}
	}
	return object{"net": rows, "day": []object{}}
}

// margins settle futures and intraday shares at the last price, and block margin for them.
func (f *Fake) margins(*http.Request) any {
	cash, span := f.cash, 0.0
	for k, s := range f.dayPositions {
		if value := s.units() * f.listings[k.symbol()].last; strings.HasSuffix(k.Name, "FUT") || k.Product == "MIS" {
			cash, span = cash+value, span+math.Abs(value)/futureLeverage
		}
	}
	return object{"equity": object{
		"enabled": true, "net": cash - span, "available": object{"cash": cash}, "utilised": object{"span": span},
	}}
}

// EndDay empties the day's books, and carries positions over. The caller moves the clock.
func (f *Fake) EndDay() {
	f.Do(func() {
		f.orders, f.trades = nil, nil
		for k, s := range f.dayPositions {
			*s = (dayPosition{carried: s.units(), cost: average(s.withCarried())})
			if k.Product == "MIS" {
				f.cash += s.carried * f.listings[k.symbol()].last
				delete(f.dayPositions, k)
			}
		}
	})
}
