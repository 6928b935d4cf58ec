package desk

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/internal/trading/sizing"
)

// check adds every rule that the order breaks. An exit need only make sense.
func (s *session) check(p *plan) {
	defer p.explainClose()
	if s.forbidsOrders() {
		p.violates("live", liveIsOff)
	}
	if s.checkCover(p); p.legs != nil {
		s.checkLegs(p)
		return
	}
	if p.checkLevels(); p.isExit() {
		return
	}
	s.checkAccount(p)
	if p.partOfLegs { // it has passed the other limits as a part of its order
		return
	}
	s.checkNothingMissing(p)
	s.checkOptionLimits(p)
	if p.closes != "" {
		s.checkValue(p)
		return
	}
	s.checkCoverKept(p)
	s.checkSymbol(p)
	s.checkPrice(p)
	s.checkStop(p)
	s.checkTarget(p)
	s.checkExposure(p)
	s.checkCount(p)
}

// explainClose says why the limits refused an order that only closes.
func (p *plan) explainClose() {
	closes := p.closes != "" || p.legs != nil && p.allLegsClose()
	if closes && len(p.violations) > 0 && !p.uncovers && p.effect.RaisesRisk() {
		p.violations[len(p.violations)-1].Message += ". This close counts as an entry, because what it leaves on " +
			p.underlying() + " can lose more; close what it hedges first, or all the legs in one place_order"
	}
}

// checkLevels holds prices, as rounded, to their sides.
func (p *plan) checkLevels() {
	p.checkPositive()
	if p.Type == api.OCO {
		held := p.direction().Closing().Direction()
		_, closing := touch(p.Quote, held)
		p.checkSides(held, p.StopLoss, p.TakeProfit, closing, closing)
		return
	}
	entry, atOnce := firstFill(p.Terms, p.Quote)
	stopBound := entry
	if atOnce { // a stop inside the spread would fill straight away
		_, stopBound = touch(p.Quote, p.direction())
	} else if p.LimitPrice != nil && p.direction().Gain(*p.LimitPrice, entry).IsPositive() {
		stopBound = *p.LimitPrice
	}
	p.checkSides(p.direction(), p.StopLoss, p.TakeProfit, stopBound, entry)
}

func (p *plan) checkPositive() {
	for _, price := range []*api.Decimal{p.LimitPrice, p.StopPrice, p.StopLoss, p.TakeProfit} {
		if price != nil && !price.IsPositive() {
			p.violates("price", "a price comes to %s on the tick of %s; it must be above 0", price, p.Instrument.Tick)
		}
	}
}

func (p *plan) checkSides(held api.Direction, stop, target *api.Decimal, stopBound, targetBound api.Decimal) {
	losing, winning := "below", "above"
	if held == api.Short {
		losing, winning = winning, losing
	}
	if stop != nil && !held.Gain(*stop, stopBound).IsPositive() {
		p.violates("stopSide", "stopLoss, on the tick, is %s; for a %s it must be %s %s", stop, held, losing, stopBound)
	}
	if target != nil && !held.Gain(targetBound, *target).IsPositive() {
		p.violates("targetSide", "takeProfit, on the tick, is %s; for a %s it must be %s %s", target, held, winning, targetBound)
	}
}

// checkAccount applies the rules that refuse anything which adds risk.
func (s *session) checkAccount(p *plan) {
	limits := s.Policy.Limits
	s.checkLiveEverywhere(p)
	if s.state.Halt != "" {
		p.violates("halt", "trading is halted (%s); exits still work, and an operator can run resume_trading", s.state.Halt)
	}
	s.checkLosses(p)
	if cause := s.lossUnknown(); cause != "" {
		p.violates("lossUnknown", "the loss limits cannot be checked, as %s", cause)
	}
	// An approval, or a trigger that fires, was counted when it was asked for.
	if recent := s.recentEntries(); recent >= limits.MaxOrdersPerMinute && !s.approved {
		p.violates("maxOrdersPerMinute", "there have been %d entries in the last minute, and the limit is %d", recent, limits.MaxOrdersPerMinute)
	}
}

// lossUnknown says why the account's loss cannot be told, or "".
func (s *session) lossUnknown() string {
	if s.unbooked != nil {
		return "the broker's fills cannot be read: " + api.AsError(s.unbooked).Message
	}
	if stale := s.positionWhere(func(held *broker.Position) bool { return held.PriceProblem != "" }); stale != nil {
		return "the position in " + stale.Symbol + " has no price: " + stale.PriceProblem
	}
	return ""
}

func (s *session) recentEntries() (count int) {
	oldest := s.now().Unix() - api.Minute
	for second, entries := range s.state.Entries {
		if second >= oldest {
			count += entries
		}
	}
	return count
}

func (s *session) countEntry() {
	now := s.now().Unix()
	if s.state.Entries == nil {
		s.state.Entries = map[int64]int{}
	}
	maps.DeleteFunc(s.state.Entries, func(second int64, _ int) bool { return second < now-api.Minute })
	s.state.Entries[now]++
}

func (s *session) checkSymbol(p *plan) {
	limits := s.Policy.Limits
	isIt := func(listed string) bool { return sameSymbol(listed, p.Symbol) || sameSymbol(listed, p.underlying()) }
	if limits.AllowSymbols != nil && !slices.ContainsFunc(limits.AllowSymbols, isIt) {
		p.violates("allowSymbols", "%s is not among the symbols that this account may trade", p.Symbol)
	}
	if slices.ContainsFunc(limits.DenySymbols, isIt) {
		p.violates("denySymbols", "%s is among the symbols that this account may not trade", p.Symbol)
	}
	s.checkAliases(p)
}

// checkAliases keeps a series to one name at a time, as every other limit counts by name.
func (s *session) checkAliases(p *plan) {
	isAlias := func(symbol string) bool {
		return slices.ContainsFunc(p.Aliases, func(alias string) bool { return sameSymbol(alias, symbol) })
	}
	denied := s.Policy.Limits.DenySymbols
	if i := slices.IndexFunc(denied, isAlias); i >= 0 {
		p.violates("denySymbols", "%s is another name for %s, which this account may not trade", p.Symbol, denied[i])
	}
	var inUse []string
	for _, position := range s.book.Positions {
		inUse = append(inUse, position.Symbol)
	}
	for _, r := range s.workingEntries(p.replaces) {
		inUse = append(inUse, r.Symbol)
	}
	if i := slices.IndexFunc(inUse, isAlias); i >= 0 {
		p.violates("position", "%s is another name for %s, which has a position or a working entry; trade it as %[2]s. "+
			"If they are different instruments, name their bar files with - in place of _", p.Symbol, inUse[i])
	}
}

func (s *session) ageOf(quote api.Quote) (seconds int64) {
	return s.now().Unix() - quote.Timestamp.Unix()
}

func (s *session) isOld(market broker.Market) bool {
	return !market.Timeless && s.ageOf(market.Quote) > int64(s.Policy.Limits.MaxQuoteAgeSeconds)
}

func (s *session) checkPrice(p *plan) {
	s.checkAge(p)
	reference, _ := firstFill(p.Terms, p.Quote)
	if limit := s.Policy.Limits.PriceCollarPct; p.LimitPrice != nil && p.direction().Gain(reference, *p.LimitPrice).GreaterThan(sizing.PercentOf(reference, limit)) {
		p.violates("priceCollarPct", "limitPrice %s is more than %s%% through the market at %s", p.LimitPrice, limit, reference)
	}
	s.checkValue(p)
}

func (s *session) checkAge(p *plan) {
	if _, atOnce := firstFill(p.Terms, p.Quote); atOnce && s.isOld(p.Market) {
		p.violates("maxQuoteAgeSeconds", "the price of %s is %d seconds old, and the limit is %d; the market may be closed", p.Symbol, s.ageOf(p.Quote), s.Policy.Limits.MaxQuoteAgeSeconds)
	}
}

func (s *session) checkValue(p *plan) {
	limit := s.Policy.Limits.MaxOrderValue
	if limit == nil {
		return
	}
	if value := s.resultingValue(p); value.GreaterThan(*limit) {
		p.violates("maxOrderValue", "the position would be worth %s, working orders included, and the limit is %s",
			s.money(value), s.money(*limit))
	}
}

// checkTarget refuses an entry whose target would replace another: a netted position has only one.
func (s *session) checkTarget(p *plan) {
	if p.TakeProfit == nil || p.begun() || s.Broker.Capabilities(p.Instrument.AssetClass).Hedging {
		return
	}
	var targets []*api.Decimal
	if held := s.netted(p.Symbol, p.direction()); held != nil {
		targets = append(targets, s.guardOf(held).Target)
	}
	for _, r := range s.workingEntries(p.replaces) {
		if sameSymbol(r.Symbol, p.Symbol) && r.Side.Direction() == p.direction() && r.Seen.IsZero() {
			targets = append(targets, r.TakeProfit)
		}
	}
	i := slices.IndexFunc(targets, func(target *api.Decimal) bool { return target != nil && !target.Equal(*p.TakeProfit) })
	if i >= 0 {
		p.violates("takeProfit", "a position has one target, and %s would replace the %s that %s already has; "+
			"leave takeProfit out to keep that one, or move it with modify_position or modify_order. "+
			"To exit in parts, place a limit order for each part once the entry has filled", p.TakeProfit, targets[i], p.Symbol)
	}
}

// workingEntries returns the other entries that may yet fill, unknown ones and triggers included.
func (s *session) workingEntries(except *record) (entries []*record) {
	for _, r := range s.records {
		if r.isEntry() && (r.working() || r.unseen()) && r != except {
			entries = append(entries, r)
		}
	}
	return entries
}

// opening is how much of the order is left after it has closed what it nets against.
// One that rests counts in full, as that position may have gone by the time it fills.
func (s *session) opening(p *plan) api.Decimal {
	if held := s.opposite(p.Symbol, p.Side); held != nil && (p.closes != "" || immediate(p.Terms)) {
		return decimal.Max(decimal.Zero, p.unfilled().Sub(s.unclaimed(held, p.replaces)))
	}
	return p.unfilled()
}

// stake is a part of what will be held one way in a symbol.
type stake struct {
	entry, quantity api.Decimal
	stop            *api.Decimal
}

// stakes lists the positions and working entries that point the plan's way.
func (s *session) stakes(p *plan) (held, coming []stake) {
	for i := range s.book.Positions {
		if position := &s.book.Positions[i]; sameSymbol(position.Symbol, p.Symbol) && position.Side == p.direction() {
			held = append(held, stake{position.AveragePrice, position.Quantity, s.stopOf(position, nil)})
		}
	}
	for _, r := range s.workingEntries(p.replaces) {
		if sameSymbol(r.Symbol, p.Symbol) && r.Side.Direction() == p.direction() {
			coming = append(coming, stake{worstFill(r.Terms, p.Quote), r.outstanding(), r.StopLoss})
		}
	}
	return held, coming
}

func (s *session) requiresStop() bool {
	if required := s.Policy.Limits.RequireStop; required != nil {
		return *required
	}
	return s.Broker.Mode() == api.Live
}

func (s *session) checkStop(p *plan) {
	if p.StopLoss == nil && s.requiresStop() {
		p.violates("requireStop", "this account takes no entry without a stop; give stopLoss or stopPips")
	}
	held, coming := s.stakes(p)
	coming = append(coming, stake{worstFill(p.Terms, p.Quote), s.opening(p), p.StopLoss})
	if !s.Broker.Capabilities(p.Instrument.AssetClass).Hedging {
		// A netted position has one stop, that of whichever entry fills last. The widest could be that one.
		var widest *api.Decimal
		for _, part := range coming {
			if widest == nil || part.stop != nil && looser(p.direction(), part.stop, widest) {
				widest = part.stop
			}
		}
		if keepsStop := p.StopLoss == nil || p.begun(); keepsStop && len(held) > 0 && (widest == nil || held[0].stop != nil && looser(p.direction(), held[0].stop, widest)) {
			widest = held[0].stop
		}
		for _, parts := range [][]stake{held, coming} {
			for i := range parts {
				parts[i].stop = widest
			}
		}
	}
	s.checkRisk(p, append(held, coming...))
}

// checkRisk sums what the stakes lose at their stops. Profit that a stop locks in offsets
// nothing, as it may be taken before the rest has filled.
func (s *session) checkRisk(p *plan, stakes []stake) {
	if slices.ContainsFunc(p.violations, func(v api.Violation) bool { return v.Rule == "maxRiskPct" }) {
		return // already reported for the underlying as a whole
	}
	risk := decimal.Zero
	for _, part := range stakes {
		if part.stop != nil {
			risk = risk.Add(p.lossAt(part.entry, *part.stop, part.quantity))
		}
	}
	limit := s.Policy.Limits.MaxRiskPct
	if most := sizing.PercentOf(s.book.Equity, limit); risk.GreaterThan(most) {
		p.violates("maxRiskPct", "the position in %s would lose %s at its stop, and the limit is %s%% of equity, %s", p.Symbol, s.money(risk), limit, s.money(most))
	}
}

func (s *session) checkExposure(p *plan) {
	if p.Instrument.Option != nil { // see checkOptionLimits
		return
	}
	hedging := s.Broker.Capabilities(p.Instrument.AssetClass).Hedging
	counts := func(symbol string, direction api.Direction) bool {
		return sameSymbol(symbol, p.Symbol) && (hedging || direction == p.direction())
	}
	tied := p.marginOf(p.Terms, s.opening(p))
	for _, position := range s.book.Positions {
		if counts(position.Symbol, position.Side) {
			tied = tied.Add(position.Margin)
		}
	}
	for _, r := range s.workingEntries(p.replaces) {
		if counts(r.Symbol, r.Side.Direction()) {
			tied = tied.Add(p.marginOf(r.Terms, r.outstanding()))
		}
	}
	limit := s.Policy.Limits.MaxPositionPct
	if most := sizing.PercentOf(s.book.Equity, limit); tied.GreaterThan(most) {
		var hint string
		if p.Timeless && p.Instrument.AssetClass == api.Stock {
			hint = ". A bar file's symbol counts as a stock, unless the config's instruments give it other terms"
		}
		p.violates("maxPositionPct", "%s would tie up %s, working orders included, and the limit is %s%% of equity, %s%s", p.Symbol, s.money(tied), limit, s.money(most), hint)
	}
}

// slots names each position that is open or on its way. Where an account nets, a symbol is one.
func (s *session) slots(except *record) map[string]bool {
	hedging, slots := s.Broker.Capabilities("").Hedging, map[string]bool{}
	take := func(symbol, id string) {
		if !hedging {
			id = strings.ToUpper(symbol)
		}
		slots[id] = true
	}
	for _, position := range s.book.Positions {
		take(position.Symbol, position.PositionID)
	}
	for _, r := range s.workingEntries(except) {
		take(r.Symbol, cmp.Or(r.PositionID, r.OrderID))
	}
	for _, r := range s.records {
		for _, leg := range r.Legs {
			if (r.working() || r.unseen()) && r != except {
				take(leg.Symbol, leg.Symbol)
			}
		}
	}
	return slots
}

func (s *session) checkCount(p *plan) {
	slots, limit := s.slots(p.replaces), s.Policy.Limits.MaxOpenPositions
	if !slots[strings.ToUpper(p.Symbol)] && (!p.begun() || !slots[p.replaces.PositionID]) && len(slots) >= limit {
		p.violates("maxOpenPositions", "%d positions are open or have a working entry, and the limit is %d", len(slots), limit)
	}
}

func (s *session) money(amount api.Decimal) string {
	return amount.StringFixed(2) + " " + s.book.Currency
}

// riskRejection sums up every violation in one message.
func riskRejection(violations []api.Violation) string {
	parts := make([]string, len(violations))
	for i, violation := range violations {
		parts[i] = violation.Rule + ": " + violation.Message
	}
	return "refused, and nothing was sent. " + strings.Join(parts, ". ")
}
