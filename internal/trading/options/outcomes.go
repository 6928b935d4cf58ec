package options

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
)

// Exposure is what an account holds on one underlying, and the orders that may change that with no further call.
type Exposure struct {
	Held Book
	// Pending are the working orders. Each may fill or not, as may each position's stop or target.
	Pending []Book
	// newest is the pending order that is being judged, if there is one.
	newest Book
}

// With returns the exposure once an order is working.
func (e Exposure) With(order Book) Exposure {
	return Exposure{Held: e.Held, Pending: append(slices.Clone(e.Pending), order), newest: order}
}

// After returns the exposure once an order has filled. Exits that have nothing left to close are cancelled.
func (e Exposure) After(order Book) Exposure {
	held := e.Held.after(order)
	return Exposure{Held: held, Pending: slices.DeleteFunc(slices.Clone(e.Pending), held.cancels)}
}

// cancels reports whether an order closes what is not held. One of several legs needs each leg's whole quantity.
func (b Book) cancels(order Book) bool {
	return slices.ContainsFunc(order, func(trade Holding) bool {
		closable := trade.signed(b.units(trade.sameContract)).Neg()
		return trade.ReduceOnly && (!closable.IsPositive() || len(order) > 1 && closable.LessThan(trade.Quantity.Abs()))
	})
}

// after applies trades to a book, in order.
func (b Book) after(trades Book) Book {
	result := slices.Clone(b)
	for _, trade := range trades {
		i := slices.IndexFunc(result, trade.sameContract)
		if i >= 0 {
			result[i] = result[i].after(trade)
		} else if !trade.ReduceOnly {
			result = append(result, trade)
		}
	}
	return slices.DeleteFunc(result, func(h Holding) bool { return h.Quantity.IsZero() })
}

// after applies a trade to a position. What it closes leaves at the position's own price.
// A position has one stop, which is that of the last entry to bring one.
func (h Holding) after(trade Holding) Holding {
	total := h.Quantity.Add(trade.Quantity)
	adds := h.Quantity.Sign() == trade.Quantity.Sign()
	reverses := !adds && total.Sign() == trade.Quantity.Sign()
	switch {
	case trade.ReduceOnly && adds:
		return h
	case trade.ReduceOnly && reverses:
		total = decimal.Zero
	case reverses:
		h = trade
	case adds:
		h.Price = h.Price.Mul(h.Quantity).Add(trade.Price.Mul(trade.Quantity)).Div(total)
		h.Cost = h.Cost.Mul(h.Quantity).Add(trade.Cost.Mul(trade.Quantity)).Div(total)
		h.Stop = cmp.Or(trade.Stop, h.Stop)
		h.Bracketed = h.Bracketed || trade.Bracketed
	}
	h.Quantity = total
	return h
}

// closing is the order that a holding's stop or target would send.
func (h Holding) closing() Book {
	return Book{{Terms: h.Terms, Quantity: h.Quantity.Neg(), Price: h.Price, ReduceOnly: true}}
}

// maxExactFills is how many orders and brackets may be pending for every sequence of them to be tried.
const maxExactFills = 6

func (e Exposure) hasFewFills() bool {
	fills := len(e.Pending)
	for _, h := range slices.Concat(e.Held, slices.Concat(e.Pending...)) {
		if h.Bracketed {
			fills++
		}
	}
	return fills <= maxExactFills
}

// everyOutcome returns what each sequence of fills, stops and targets would leave.
func (e Exposure) everyOutcome() (outcomes []outcome) {
	seen := map[string]bool{}
	var visit func(Exposure)
	visit = func(e Exposure) {
		key := e.Held.key()
		for _, order := range e.Pending {
			key += fmt.Sprintf("%p", order)
		}
		if seen[key] {
			return
		}
		seen[key] = true
		outcomes = append(outcomes, e.outcome())
		for _, h := range e.Held {
			if h.Bracketed {
				visit(e.After(h.closing()))
			}
		}
		for i, order := range e.Pending {
			others := Exposure{Held: e.Held, Pending: slices.Delete(slices.Clone(e.Pending), i, i+1)}
			visit(others.After(order))
		}
	}
	visit(e)
	return outcomes
}

// key is the same for books that hold the same, in any order.
func (b Book) key() string {
	items := make([]string, len(b))
	for i, h := range b {
		items[i] = fmt.Sprint(h.contract(), h.Bracketed, h.Quantity, stopOrZero(h),
			h.Price.Round(figurePlaces), h.Cost.Round(figurePlaces))
	}
	slices.Sort(items)
	return strings.Join(items, ",") + ";"
}

// likelyWorstOutcomes stands in for everyOutcome where there are too many sequences to try.
//
// At one price of the underlying, the worst mix is every order that loses at that price. Profit at expiry is linear
// between strikes, so only the turning points need trying. Options of different expirations can lose at different
// prices, so "every order", "every entry" and "every order that buys no protection" are tried too.
func (e Exposure) likelyWorstOutcomes() []outcome {
	mixes := []func(order Book) bool{
		func(Book) bool { return true },
		func(order Book) bool { return !order[0].ReduceOnly },
		func(order Book) bool { return slices.ContainsFunc(order, Holding.removesProtection) },
	}
	for _, spot := range slices.Concat(e.Held, slices.Concat(e.Pending...)).turningPoints() {
		mixes = append(mixes, func(order Book) bool {
			return order[0].Terms == nil && order[0].ReduceOnly || order.payoffAt(spot).LessThan(order.value())
		})
	}
	outcomes := []outcome{e.outcome()}
	for _, fills := range mixes {
		for _, start := range []Exposure{e, e.afterBrackets(func(Book) bool { return true })} {
			filled := start.afterOrders(fills)
			outcomes = append(outcomes, filled.outcome(), filled.afterBrackets(fills).outcome())
		}
	}
	return outcomes
}

// removesProtection reports whether a trade sells an option or closes the underlying.
func (h Holding) removesProtection() bool {
	return h.Terms == nil && h.ReduceOnly || h.Terms != nil && h.Quantity.IsNegative()
}

// afterOrders fills the chosen orders. The one with the lowest stop fills last, so that its stop is the one that stays.
func (e Exposure) afterOrders(fills func(order Book) bool) Exposure {
	var trades Book
	rest := Exposure{Held: e.Held}
	for _, order := range e.Pending {
		if fills(order) {
			trades = append(trades, order...)
		} else {
			rest.Pending = append(rest.Pending, order)
		}
	}
	slices.SortStableFunc(trades, func(x, y Holding) int { return stopOrZero(y).Cmp(stopOrZero(x)) })
	return rest.After(trades)
}

func stopOrZero(h Holding) api.Decimal { return *cmp.Or(h.Stop, &decimal.Zero) }

// afterBrackets closes the chosen positions among those that have a stop or a target.
func (e Exposure) afterBrackets(fills func(order Book) bool) Exposure {
	var trades Book
	for _, h := range e.Held {
		if h.Bracketed && fills(h.closing()) {
			trades = append(trades, h.closing()...)
		}
	}
	return e.After(trades)
}

// outcome is what is held after some fills.
type outcome struct {
	held Book
	// stopped is the part of it that ends at a stop, and unstopped the part that is held to expiry.
	// A short option is always unstopped, since a stop is no cover.
	stopped, unstopped Book
}

// outcome is the exposure with no further fill.
func (e Exposure) outcome() outcome {
	o := outcome{held: e.Held}
	for _, h := range e.Held {
		left := h.Quantity.Abs()
		for _, stop := range e.stopsOf(h) {
			part := h
			part.Stop = stop.Stop
			part.Quantity = h.signed(decimal.Min(left, stop.Quantity.Abs()))
			left = left.Sub(part.Quantity.Abs())
			if !part.Quantity.IsZero() {
				o.stopped = append(o.stopped, part)
			}
		}
		if left.IsPositive() {
			h.Quantity = h.signed(left)
			o.unstopped = append(o.unstopped, h)
		}
	}
	return o
}

// stopsOf lists a position's own stop and the stop orders that close it, the nearest first.
func (e Exposure) stopsOf(h Holding) (stops Book) {
	if h.Terms != nil && h.Quantity.IsNegative() {
		return nil
	}
	if h.Stop != nil {
		stops = Book{h}
	}
	for _, order := range e.Pending {
		if order[0].ReduceOnly && order[0].Stop != nil && order[0].sameContract(h) {
			stops = append(stops, order[0])
		}
	}
	slices.SortFunc(stops, func(x, y Holding) int { return h.signed(*y.Stop).Cmp(h.signed(*x.Stop)) })
	return stops
}
