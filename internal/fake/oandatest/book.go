package oandatest

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/tickside/tickside/api/decimal"
)

const (
	pending        = "PENDING"
	stopLoss       = "STOP_LOSS"
	guaranteedStop = "GUARANTEED_STOP_LOSS"
	takeProfit     = "TAKE_PROFIT"
	trailingStop   = "TRAILING_STOP_LOSS"
)

type trade struct {
	id, instrument, opened string
	units, price           decimal.Decimal
}

func (f *Fake) trade(id string) *trade {
	if i := slices.IndexFunc(f.trades, func(t *trade) bool { return t.id == id }); i >= 0 {
		return f.trades[i]
	}
	return nil
}

// side returns an instrument's long trades for 1, and its short ones for -1.
func (f *Fake) side(name string, sign int) []*trade {
	return slices.DeleteFunc(slices.Clone(f.trades), func(t *trade) bool {
		return t.instrument != name || t.units.Sign() != sign
	})
}

func total(trades []*trade) (units decimal.Decimal) {
	for _, t := range trades {
		units = units.Add(t.units)
	}
	return units
}

func (f *Fake) dependent(t *trade, kind string) *entity {
	if i := slices.IndexFunc(f.orders, func(o *entity) bool {
		return o.State == pending && o.TradeID == t.id && o.Type == kind
	}); i >= 0 {
		return f.orders[i]
	}
	return nil
}

// open makes an order, and fills or cancels it if that is due.
func (f *Fake) open(o entity, reason string) (made, fill, cancel *entity) {
	made = new(o)
	made.Type, made.Reason = o.Type+"_ORDER", reason
	made = f.record(*made)
	o.ID, o.CreateTime, o.State = made.ID, made.Time, pending
	f.orders = append(f.orders, &o)
	fill, cancel = f.trigger(&o)
	if o.State == pending && (o.TimeInForce == "IOC" || o.TimeInForce == "FOK") {
		cancel = f.cancel(&o, "TIME_IN_FORCE_EXPIRED")
	}
	return made, fill, cancel
}

func (o *entity) clientID() string {
	if o.ClientExtensions == nil {
		return ""
	}
	return o.ClientExtensions.ID
}

func (f *Fake) cancel(o *entity, reason string) *entity {
	cancel := f.record(entity{
		Type: "ORDER_CANCEL", OrderID: o.ID, ClientOrderID: o.clientID(), Reason: reason,
		ReplacedByOrderID: o.ReplacedByOrderID,
	})
	o.State, o.CancellingTransactionID = "CANCELLED", cancel.ID
	return cancel
}

// trigger acts on an order whose price has been reached.
func (f *Fake) trigger(o *entity) (fill, cancel *entity) {
	if o.State != pending {
		return nil, nil
	}
	name, units := o.Instrument, number(cmp.Or(o.Units, "0"))
	reduces := f.side(name, -units.Sign())
	if t := f.trade(o.TradeID); t != nil {
		name, units, reduces = t.instrument, t.units.Neg(), []*trade{t}
	} else if o.TradeClose != nil {
		reduces = []*trade{f.trade(o.TradeClose.TradeID)}
	} else if f.Hedging && o.PositionFill == "DEFAULT" {
		reduces = nil
	}
	at := f.touch(name, units)
	// beyond is positive if the market is on the worse side of a level.
	beyond := func(level string) int { return at.Sub(number(level)).Sign() * units.Sign() }
	switch o.Type {
	case "LIMIT", takeProfit:
		if beyond(o.Price) > 0 {
			return nil, nil
		}
	case "STOP", stopLoss, guaranteedStop, trailingStop:
		if beyond(cmp.Or(o.Price, o.TrailingStopValue)) < 0 {
			return nil, nil
		}
	}
	if held := total(reduces).Neg(); o.PositionFill == "REDUCE_ONLY" && units.Abs().GreaterThan(held.Abs()) {
		units = held
	}
	thin := f.Liquidity > 0 && units.Abs().GreaterThan(decimal.NewFromInt(f.Liquidity))
	if thin && o.TimeInForce == "IOC" {
		units = decimal.NewFromInt(f.Liquidity * int64(units.Sign()))
	}
	unrealised, used := f.margins()
	switch opening := units.Abs().Sub(total(reduces).Abs()); {
	case f.Halted && o.Type != "MARKET":
		return nil, nil
	case f.Halted:
		return nil, f.cancel(o, "MARKET_HALTED")
	case f.refuseCloses && o.Type == "MARKET" && len(reduces) > 0:
		return nil, f.cancel(o, "INSUFFICIENT_LIQUIDITY")
	case o.PriceBound != "" && beyond(o.PriceBound) > 0:
		return nil, f.cancel(o, "BOUNDS_VIOLATION")
	case f.FIFO && len(reduces) == 0 && f.clashes(name, units, o.hasExits()):
		return nil, f.cancel(o, "FIFO_VIOLATION_SAFEGUARD_VIOLATION")
	case f.FIFO && f.reductionClashes(reduces, units):
		return nil, f.cancel(o, "FIFO_VIOLATION_SAFEGUARD_PARTIAL_CLOSE_VIOLATION")
	case units.IsZero():
		return nil, f.cancel(o, "NO_POSITION_TO_REDUCE")
	case thin && o.TimeInForce == "FOK":
		return nil, f.cancel(o, "INSUFFICIENT_LIQUIDITY")
	case opening.IsPositive() && f.margin(name, opening).GreaterThan(f.balance.Add(unrealised).Sub(used)):
		return nil, f.cancel(o, "INSUFFICIENT_MARGIN")
	case o.StopLossOnFill != nil && o.StopLossOnFill.Price != "" && beyond(o.StopLossOnFill.Price) <= 0:
		return nil, f.cancel(o, "STOP_LOSS_ON_FILL_LOSS")
	case o.TakeProfitOnFill != nil && beyond(o.TakeProfitOnFill.Price) >= 0:
		return nil, f.cancel(o, "TAKE_PROFIT_ON_FILL_LOSS")
	}
	return f.fill(o, name, units, reduces), nil
}

func (o *entity) hasExits() bool {
	return cmp.Or(o.StopLossOnFill, o.TakeProfitOnFill, o.TrailingStopLossOnFill) != nil
}

func (f *Fake) hasExits(t *trade) bool {
	return cmp.Or(f.dependent(t, stopLoss), f.dependent(t, takeProfit), f.dependent(t, trailingStop)) != nil
}

// clashes reports whether a trade would be the size of another, when either has an exit.
func (f *Fake) clashes(name string, units decimal.Decimal, hasExits bool) bool {
	return slices.ContainsFunc(f.side(name, units.Sign()), func(t *trade) bool {
		return t.units.Equal(units) && (hasExits || f.hasExits(t))
	})
}

// reductionClashes reports whether the trade that is left partly closed would be the size of a later one.
func (f *Fake) reductionClashes(reduces []*trade, units decimal.Decimal) bool {
	for i, t := range reduces {
		units = units.Add(t.units)
		if units.Sign() == t.units.Sign() {
			return slices.ContainsFunc(reduces[i+1:], func(later *trade) bool {
				return later.units.Equal(units) && (f.hasExits(t) || f.hasExits(later))
			})
		}
	}
	return false
}

// fill reduces trades, oldest first, and opens one with what is left.
func (f *Fake) fill(o *entity, name string, units decimal.Decimal, reduces []*trade) *entity {
	at := f.touch(name, units)
	fill := entity{
		Type: "ORDER_FILL", OrderID: o.ID, ClientOrderID: o.clientID(), Instrument: name, Units: units.String(),
		FullVWAP: at.String(), Commission: money(f.Commission), Reason: o.Type + "_ORDER",
	}
	if why := f.log[whole(o.ID)-1].Reason; o.Type == "MARKET" && why != "CLIENT_ORDER" {
		fill.Reason += "_" + why
	}
	var realised, financing decimal.Decimal
	for _, t := range reduces {
		taken := units
		if units.Abs().GreaterThan(t.units.Abs()) {
			taken = t.units.Neg()
		}
		if taken.IsZero() {
			break
		}
		profit := f.profit(t, taken.Neg())
		part := tradePart{
			TradeID: t.id, Units: taken.String(), Price: at.String(), RealizedPL: money(profit),
			Financing: money(f.Financing),
		}
		financing = financing.Add(f.Financing)
		units, t.units, realised = units.Sub(taken), t.units.Add(taken), realised.Add(profit)
		if t.units.IsZero() {
			fill.TradesClosed = append(fill.TradesClosed, part)
		} else {
			fill.TradeReduced = &part
		}
	}
	if !units.IsZero() {
		fill.TradeOpened = &tradePart{TradeID: strconv.Itoa(len(f.log) + 1), Units: units.String(), Price: at.String()}
	}
	fill.PL, fill.Financing, f.balance =
		money(realised), money(financing), f.balance.Add(realised).Add(financing).Sub(f.Commission)
	recorded := f.record(fill)
	o.State, o.FillingTransactionID = "FILLED", recorded.ID

	f.trades = slices.DeleteFunc(f.trades, func(t *trade) bool { return t.units.IsZero() })
	for _, other := range f.orders {
		if other.State == pending && other.TradeID != "" && f.trade(other.TradeID) == nil {
			f.cancel(other, "LINKED_TRADE_CLOSED")
		}
	}
	if !units.IsZero() {
		opened := &trade{id: recorded.ID, instrument: name, opened: recorded.Time, units: units, price: at}
		f.trades = append(f.trades, opened)
		f.attach(opened, stopLoss, o.StopLossOnFill)
		f.attach(opened, guaranteedStop, o.GuaranteedStopLossOnFill)
		f.attach(opened, takeProfit, o.TakeProfitOnFill)
		f.attach(opened, trailingStop, o.TrailingStopLossOnFill)
	}
	return recorded
}

// attach gives a trade an exit. A trailing stop stays where it starts.
func (f *Fake) attach(t *trade, kind string, asked *details) {
	if asked == nil || t.units.IsZero() {
		return
	}
	o := entity{
		Type: kind, TradeID: t.id, Price: asked.Price, Distance: asked.Distance,
		TimeInForce: cmp.Or(asked.TimeInForce, "GTC"),
	}
	if asked.Distance != "" {
		level := t.price.Sub(number(asked.Distance).Mul(decimal.NewFromInt(int64(t.units.Sign())))).String()
		if kind == trailingStop {
			o.TrailingStopValue = level
		} else {
			o.Price = level
		}
	}
	f.open(o, "ON_FILL")
}
