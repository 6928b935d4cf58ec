package review

import (
	"context"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
	"github.com/tickside/tickside/gateway/internal/store"
	"github.com/tickside/tickside/internal/platform/jsonbind"
)

var one = decimal.NewFromInt(1)

// lot is what is left of one entry. Its time is 0 if the ledger lacks the entry.
type lot struct {
	time     int64
	quantity api.Decimal
	// value is quantity × price, in the prices' currency. rate is 0 if it is not known.
	value, rate, commission api.Decimal
}

// closedLot is the part of a lot that one fill closed. Its amounts are in the account's currency, before commission.
type closedLot struct {
	lot
	trade                            *trade
	closedAt                         int64
	entryAmount, exitAmount, exitFee api.Decimal
	// estimated is set if the rate of its entry was not recorded.
	estimated bool
}

// lotBook matches each exit with the oldest entries of its position.
type lotBook struct {
	inOwnCurrency func(symbol string) bool
	closed        []closedLot
}

func (b *lotBook) enter(p *position, e *execution) {
	entry := lot{
		time: e.time, quantity: e.quantity, value: e.quantity.Mul(e.price), rate: e.Rate, commission: e.commission,
	}
	if entry.rate.IsZero() && b.inOwnCurrency(e.symbol) {
		entry.rate = one
	}
	if entry.rate.IsZero() { // the trade's other entries are the best guide
		entry.rate = decimal.NewFromFloat(p.Trade.Rate)
	}
	p.lots = append(p.lots, entry)
	p.cost, p.booked = p.cost.Add(entry.value), p.booked.Add(entry.value.Mul(entry.rate))
}

// take removes up to a quantity from the oldest lot.
func (p *position) take(quantity api.Decimal) lot {
	oldest := &p.lots[0]
	part := *oldest
	if quantity.GreaterThanOrEqual(oldest.quantity) {
		p.lots = p.lots[1:]
		return part
	}
	part.quantity = quantity
	part.value = share(part.value, quantity, oldest.quantity)
	part.commission = share(part.commission, quantity, oldest.quantity)
	oldest.quantity, oldest.value = oldest.quantity.Sub(quantity), oldest.value.Sub(part.value)
	oldest.commission = oldest.commission.Sub(part.commission)
	return part
}

// exitValue is what a fill's quantity was worth in the account's currency. In another currency, that is its average
// cost and the broker's profit, so that the gains add up to the broker's. implied stands in for unknown rates.
func (b *lotBook) exitValue(p *position, e *execution) (value, implied api.Decimal) {
	value = e.quantity.Mul(e.price)
	cost, booked := share(p.cost, e.quantity, p.Held), share(p.booked, e.quantity, p.Held)
	unconverted := p.cost.Equal(p.booked) && (p.cost.IsPositive() || b.inOwnCurrency(e.symbol))
	p.cost, p.booked = p.cost.Sub(cost), p.booked.Sub(booked)
	if unconverted {
		return value, one
	}
	side := p.Trade.side()
	implied = one
	switch move := side.Gain(cost, value); {
	case booked.IsPositive():
		implied = booked.Div(cost)
	case e.Rate.IsPositive():
		implied = e.Rate
	case !p.Trade.EntryUnknown && move.Sub(e.realised).Abs().InexactFloat64() <= profitRounding:
		return value, one
	case !p.Trade.EntryUnknown && move.Sign()*e.realised.Sign() > 0:
		implied = e.realised.Div(move)
	}
	if p.Trade.EntryUnknown {
		return value.Mul(implied).Round(moneyPlaces), implied
	}
	return cost.Mul(implied).Round(moneyPlaces).Add(side.Gain(decimal.Zero, e.realised)), implied
}

func (b *lotBook) exit(p *position, e *execution) {
	value, implied := b.exitValue(p, e)
	left, fee := e.quantity, e.commission
	for left.IsPositive() && len(p.lots) > 0 {
		part := closedLot{lot: p.take(left), trade: &p.Trade, closedAt: e.time}
		part.exitAmount, part.exitFee = share(value, part.quantity, left), share(fee, part.quantity, left)
		value, fee, left = value.Sub(part.exitAmount), fee.Sub(part.exitFee), left.Sub(part.quantity)
		if part.time != 0 && part.rate.IsZero() {
			part.rate, part.estimated = implied, !implied.Equal(one)
		}
		part.entryAmount = part.value
		if !part.rate.Equal(one) {
			part.entryAmount = part.value.Mul(part.rate).Round(moneyPlaces)
		}
		b.closed = append(b.closed, part)
	}
}

// isFeeOf reports whether a record is a fee that the broker booked with a fill, which is then part of its commission.
func isFeeOf(fee, fill *ledger.Record) bool {
	return fee.Type == api.ChargeTransaction && fee.Reason == "fee" && fill.Type == api.FillTransaction &&
		fee.Symbol == fill.Symbol && fee.Time.Equal(fill.Time)
}

// closedLots reads the whole ledger, as the cache keeps no exact amounts.
func (v *review) closedLots(ctx context.Context) ([]closedLot, error) {
	account := v.view.AccountKey
	opening, err := ledger.ReadOpening(v.Store, account)
	if err != nil {
		return nil, err
	}
	b, err := v.begin(account, opening)
	if err != nil {
		return nil, err
	}
	b.lots = &lotBook{inOwnCurrency: v.inOwnCurrency}
	var last *store.Row[ledger.Record] // it waits for any fee that follows it
	err = v.eachPage(account, 0, func(page []store.Row[ledger.Record]) bool {
		for i := range page {
			row := &page[i]
			switch {
			case last == nil:
			case isFeeOf(&row.Body, &last.Body):
				last.Body.Commission = new(last.Body.Commission.Add(*row.Body.Commission))
				continue
			default:
				b.apply(last.Seq, &last.Body)
			}
			last = row
		}
		b.finished = batch{}
		return ctx.Err() == nil
	})
	if err != nil {
		return nil, err
	}
	if last != nil {
		b.apply(last.Seq, &last.Body)
	}
	return b.lots.closed, ctx.Err()
}

func (v *review) listLots(ctx context.Context) error {
	closed, err := v.closedLots(ctx)
	if err != nil {
		return err
	}
	closed = slices.DeleteFunc(closed, func(l closedLot) bool {
		return !v.matches(l.trade) || !v.inPeriod(l.trade.Symbol, l.closedAt)
	})
	lots := make([]api.TaxLot, len(closed))
	var unknown, estimated []string
	for i := range closed {
		lots[i] = v.describeLot(&closed[i])
		if closed[i].time == 0 {
			unknown = append(unknown, lots[i].Symbol)
		}
		if closed[i].estimated {
			estimated = append(estimated, lots[i].Symbol)
		}
	}
	v.result.Trades, v.result.Lots = []api.ReviewedTrade{}, lots
	v.warnOfDates()
	if len(unknown) > 0 {
		v.warn("Some lots of %s were opened before the ledger began, so they have no gain; take their date and "+
			"cost from the broker's statement.", someOf(unknown))
	}
	if len(estimated) > 0 {
		v.warn("No currency rate was recorded for some lots of %s, so their cost and proceeds use the rate that "+
			"the broker's profit implies.", someOf(estimated))
	}
	fitting := len(lots)
	if api.CallerOf(ctx).IsModel() {
		const envelopeBytes = 3000
		if v.query.MaxTrades == nil {
			v.cutGroups()
		}
		fitting = jsonbind.CountFitting(lots, envelopeBytes+len(store.Document(v.result.Groups)))
	}
	if fitting < len(lots) {
		v.result.Lots = lots[:fitting]
		v.warn("lots was cut to the first %d of %d. To get them all, run: tickside call get_performance "+
			`'{"lots":true}' --csv`, fitting, len(lots))
	}
	return nil
}

func (v *review) describeLot(l *closedLot) api.TaxLot {
	t := l.trade
	shown := api.TaxLot{
		Symbol: t.Symbol, Side: t.side(), Quantity: l.quantity, Currency: v.view.Account.Currency,
		TradeID: t.id(), Tags: strings.Join(t.Tags, ","),
	}
	opened, closed := "", v.markets.dateOf(t.Symbol, l.closedAt).String()
	// A commission adds to what is paid, and is taken from what is received.
	exit := new(l.exitAmount.Sub(t.side().Gain(decimal.Zero, l.exitFee)))
	var entry *api.Decimal
	if l.time != 0 {
		opened = v.markets.dateOf(t.Symbol, l.time).String()
		entry = new(l.entryAmount.Add(t.side().Gain(decimal.Zero, l.commission)))
		shown.Gain = new(t.side().Gain(*entry, *exit))
	}
	shown.Acquired, shown.Sold, shown.Cost, shown.Proceeds = opened, closed, entry, exit
	if t.Short {
		shown.Acquired, shown.Sold, shown.Cost, shown.Proceeds = closed, opened, exit, entry
	}
	return shown
}
