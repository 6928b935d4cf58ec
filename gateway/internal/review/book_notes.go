package review

import (
	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
)

// This file applies the records that are not fills: charges, splits, stops and the ends of positions.

// applyCharge shares a cost among the symbol's open trades by quantity, or else gives it to the one that closed last.
func (b *book) applyCharge(at int64, symbol, reason string, cost float64) {
	add, lag := func(t *trade, part float64) { t.Charges += part }, int64(feeLag)
	if reason == broker.DividendReason {
		add, lag = func(t *trade, part float64) { t.Dividends -= part }, dividendLag
	}
	open, last := b.Open[symbolKey(symbol)], b.LastClosed[symbolKey(symbol)]
	switch {
	case cost == 0:
	case len(open) > 0:
		var total float64
		for _, p := range open {
			total += p.Held.InexactFloat64()
		}
		for _, p := range open {
			add(&p.Trade, cost*(p.Held.InexactFloat64()/total))
		}
	case last != nil && at-last.Exited <= lag:
		add(last, cost)
	default:
		b.finished.Charges = append(b.finished.Charges, charge{at, symbol, cost, b.LastSeq < b.OpeningSeq})
	}
}

func (b *book) applyNote(record *ledger.Record) {
	note, p := record.Note, b.find(record.Symbol, record.PositionID)
	if note.Split != nil {
		for _, each := range b.Open[symbolKey(record.Symbol)] {
			each.split(*note.Split)
		}
	}
	if p == nil {
		return
	}
	t := &p.Trade
	switch {
	case note.Stop != nil && t.Stop == 0 && !t.EntryUnknown:
		// A stop that is first set beyond the entry risks nothing, so it gives no R.
		if stop := note.Stop.InexactFloat64() * t.Shares; t.sign()*(t.Cost/t.In-stop) > 0 {
			t.Stop = stop
		}
	case note.Ended && t.Out > 0 && p.Held.InexactFloat64()/t.Shares <= largestRemainder*t.In:
		b.close(p)
	}
}

func inNewShares(quantity api.Decimal, split broker.Split) api.Decimal {
	return quantity.Mul(split.New).DivRound(split.Old, sharePlaces)
}

func (p *position) split(split broker.Split) {
	whole := split.Quantity(p.Held)
	p.Held = inNewShares(p.Held, split)
	p.Fraction = p.Held.Sub(whole)
	p.Trade.Shares *= split.New.InexactFloat64() / split.Old.InexactFloat64()
	left := p.Held
	for i := range p.lots {
		p.lots[i].quantity = inNewShares(p.lots[i].quantity, split)
		if i == len(p.lots)-1 { // it takes what rounding leaves
			p.lots[i].quantity = left
		}
		left = left.Sub(p.lots[i].quantity)
	}
}
