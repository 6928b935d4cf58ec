package desk

import (
	"context"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/internal/trading/options"
)

// outlook is a way for things to turn out on one underlying.
type outlook struct {
	underlying string
	except     *record
	// withLegs has working orders of several legs do their worst; otherwise none of them fills.
	withLegs bool
	// withExits has positions' stops and targets fill; otherwise none of them does.
	withExits bool
	// guarded is a symbol that is to get a stop or a target.
	guarded string
	// trades are done for certain.
	trades []trade
}

// exited reports whether a stop or a target takes away what is held that way in a symbol: its position's, or one that it is to get.
func (s *session) exited(o outlook, symbol string, held api.Direction) bool {
	if !o.withExits {
		return false
	}
	if position := s.netted(symbol, held); position != nil && s.hasExits(position) {
		return true
	}
	return sameSymbol(symbol, o.guarded) || slices.ContainsFunc(s.workingEntries(nil), func(r *record) bool {
		return sameSymbol(r.Symbol, symbol) && r.Side.Direction() == held && (r.StopLoss != nil || r.TakeProfit != nil)
	})
}

func (s *session) hasExits(position *broker.Position) bool {
	wanted := s.guardOf(position)
	return wanted.Stop != nil || wanted.Target != nil
}

// canCover reports whether what is held that way can be cover: a long option, or the underlying.
func canCover(option *api.OptionTerms, held api.Direction) bool {
	return option == nil || held == api.Long
}

// fleeting reports whether a trade buys an option that a stop or a target takes away.
func (s *session) fleeting(t trade, o outlook) bool {
	return t.Terms != nil && t.Closes == "" && t.Quantity.IsPositive() && s.exited(o, t.Symbol, api.Long)
}

// threats lists what working orders may do that uses up cover or takes it away. What would give cover counts only once it is held.
func (s *session) threats(o outlook) (threats []trade) {
	for _, r := range s.records {
		trades := slices.DeleteFunc(r.coming(), func(t trade) bool { return r == o.except || !t.isOn(o.underlying) || s.fleeting(t, o) })
		switch {
		case len(trades) == 0:
		case r.Legs != nil:
			if !o.withLegs || r.Waiting { // a leg that goes alone is checked as it goes
				continue
			}
			for _, bare := range holdings(trades).Uncovered() {
				t := trades[slices.IndexFunc(trades, func(t trade) bool { return t.Terms == bare.Terms })]
				t.Quantity = bare.Quantity
				threats = append(threats, t)
			}
		case trades[0].Terms == nil:
			if shares := s.opposite(r.Symbol, r.Side); shares != nil {
				trades[0].Closes = shares.PositionID
				threats = append(threats, trades[0])
			}
		case trades[0].Quantity.IsNegative():
			threats = append(threats, trades[0])
		}
	}
	return threats
}

// naked returns the units of short calls and of short puts that would have no cover.
func (s *session) naked(o outlook) (calls, puts api.Decimal) {
	trades := append(s.threats(o), o.trades...)
	var book options.Book
	for i := range s.book.Positions {
		position := &s.book.Positions[i]
		held, left := asTrade(position), position.Quantity
		if !held.isOn(o.underlying) || canCover(position.Option, position.Side) && s.exited(o, position.Symbol, position.Side) {
			continue
		}
		for _, t := range trades {
			if t.Closes == position.PositionID && t.Quantity.Sign() != held.Quantity.Sign() {
				left = decimal.Max(decimal.Zero, left.Sub(t.Quantity.Abs())) // exits never cross flat
			}
		}
		book = append(book, options.Holding{Terms: held.Terms, Quantity: position.Side.Gain(decimal.Zero, left)})
	}
	opening := slices.DeleteFunc(trades, func(t trade) bool { return t.Closes != "" || s.fleeting(t, o) })
	return append(book, holdings(opening)...).Naked()
}

// lessCovered reports whether an outlook's trades, or its new stop, leave more short options without cover than there would be.
func (s *session) lessCovered(after outlook) bool {
	for _, after.withLegs = range []bool{false, true} {
		for _, after.withExits = range []bool{false, true} {
			before := after
			before.guarded, before.trades = "", nil
			calls, puts := s.naked(before)
			if callsAfter, putsAfter := s.naked(after); callsAfter.GreaterThan(calls) || putsAfter.GreaterThan(puts) {
				return true
			}
		}
	}
	return false
}

// uncovers reports whether the plan would leave more short options without cover than there are.
func (s *session) uncovers(p *plan) bool {
	trades := p.trades()
	switch {
	case trades != nil:
	case s.opposite(p.Symbol, p.Side) == nil:
		return false
	default:
		trades = []trade{p.trade()}
	}
	s.identifyStrangers(p)
	return s.lessCovered(outlook{underlying: p.underlying(), except: p.replaces, trades: trades})
}

// unidentified reports whether it is a working order from elsewhere that may be in an option.
// The legs of one in several symbols are not known, and are left to the broker's own rules.
func (r *record) unidentified() bool {
	return r.External && !r.Identified && r.working() && !strings.Contains(r.Symbol, "+")
}

// identifyStrangers finds out which of the orders that were placed elsewhere are in options, if that can matter to the plan.
func (s *session) identifyStrangers(p *plan) {
	if p.Instrument.Option == nil && p.Instrument.AssetClass != api.Stock {
		return
	}
	for _, r := range s.records {
		if !r.unidentified() {
			continue
		}
		market, err := ask(s, func(ctx context.Context) (broker.Market, error) { return s.Broker.Terms(ctx, r.Symbol) })
		if r.Identified = err == nil || api.HasCode(err, api.UnknownSymbol) || api.HasCode(err, api.Unsupported); err == nil {
			r.Trades = (&plan{Terms: r.Terms, Market: market}).trades()
		}
	}
}

// isOwnExit reports whether the plan is a stop or a target that has been reached, which is never blocked.
func (s *session) isOwnExit(p *plan) bool {
	return p.closes != "" && !p.partOfLegs && s.request.caller.Surface == api.Desk
}

// checkCover applies allowNakedOptions. An order that takes cover away is no exit, whatever it reduces.
func (s *session) checkCover(p *plan) {
	if s.isOwnExit(p) {
		return
	}
	p.uncovers = s.uncovers(p)
	if !p.partOfLegs { // the legs were judged together
		p.effect = s.effectOfOrder(p)
	}
	if p.uncovers && !s.Policy.Limits.AllowNakedOptions {
		p.violates("allowNakedOptions", "it would leave a short option on %s that nothing covers, which this account does not allow; "+
			"hold the shares, or a long option of the same type that lasts as long (a spread), or buy the short one back first. "+
			"What has a stop or a target is not cover; modify_position removes them", p.underlying())
	}
	if p.Instrument.Option == nil || p.isExit() {
		return
	}
	if s.positionWhere(func(held *broker.Position) bool { return held.Class == api.Option && held.Option == nil }) != nil ||
		slices.ContainsFunc(s.records, func(r *record) bool { return r.unidentified() && r.Side.Direction() == api.Short }) {
		p.violates("allowNakedOptions", "the broker does not give the terms of an option that is held, or of a sale that was placed elsewhere, so cover cannot be checked")
	}
}

// checkCoverKept refuses a stop or a target on what covers a short option, or will once working orders fill.
func (s *session) checkCoverKept(p *plan) {
	if !canCover(p.Instrument.Option, p.direction()) || p.closes != "" || s.Policy.Limits.AllowNakedOptions || p.StopLoss == nil && p.TakeProfit == nil {
		return
	}
	if s.identifyStrangers(p); s.lessCovered(outlook{underlying: p.underlying(), guarded: p.Symbol}) {
		p.violates("allowNakedOptions", "%s covers a short option, which a stop or a target on it would leave naked; "+
			"first buy the short option back, or cancel its sale, or cover it with another long option", p.Symbol)
	}
}
