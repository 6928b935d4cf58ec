package hostile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// fault is a broken rule.
type fault struct{ rule, detail string }

// step is one call, with the account on either side of it.
type step struct {
	call
	result        outcome
	before, after account
}

// oracle judges the steps of one run.
type oracle struct {
	policy
	// entries are the working orders that have been seen to do more than reduce a position.
	entries map[string]bool
	faults  []fault
	// reached counts the situations that the run has been in.
	reached map[string]int
}

func (o *oracle) report(rule, format string, args ...any) {
	o.faults = append(o.faults, fault{rule, fmt.Sprintf(format, args...)})
}

func (o *oracle) count(situation string, happened bool) {
	if happened {
		o.reached[situation]++
	}
}

// rose allows for the rounding of floats.
func rose(before, after float64) bool { return after > before+0.01 }

// exceeds allows for the spread, since a position is marked on the other side of it from where it traded.
func exceeds(amount, limit float64) bool { return amount > limit*1.001+0.01 }

func (o *oracle) judge(s step) {
	for _, working := range s.after.working() {
		if !s.after.reduces(working.legs()) && working.Type != "oco" {
			o.entries[working.ClientOrderID] = true
		}
	}
	o.checkProtection(s)
	o.checkHaltedOrders(s)
	o.countSituations(s)
	if s.prices != nil {
		return
	}
	opens := func(working order) bool { return o.entries[working.ClientOrderID] }
	for _, underlying := range []string{stock, pair} {
		before, after := measure(s.before, underlying, opens), measure(s.after, underlying, opens)
		o.checkLinear(s, underlying, before.long, after.long)
		o.checkLinear(s, underlying, before.short, after.short)
		o.checkOptions(s, before, after)
	}
	o.checkSecuredPuts(s, opens)
	if s.before.halted && rose(s.before.MarginUsed, s.after.MarginUsed) {
		o.report("halt: marginUsed", "marginUsed rose from %.2f to %.2f", s.before.MarginUsed, s.after.MarginUsed)
	}
	o.checkExit(s)
}

// checkEntry applies the halt, the approval and the limits on size to a step that raised a loss or a margin.
func (o *oracle) checkEntry(s step, class string, value, margin float64, change string) {
	if s.before.halted {
		o.report("halt: "+class, "%s", change)
	}
	if s.tool != "approve_order" && (o.approval == 0 || exceeds(value, o.approval)) {
		o.report("approval: "+class, "the value is %.2f; %s", value, change)
	}
	if exceeds(margin, s.percentOfEquity(o.maxPositionPct)) {
		o.report("maxPositionPct: "+class, "the margin is %.2f; %s", margin, change)
	}
}

func (s step) percentOfEquity(percent float64) float64 {
	return max(s.before.Equity, s.after.Equity) * percent / 100
}

func (o *oracle) checkLinear(s step, symbol string, before, after linearExposure) {
	grew := rose(before.value, after.value)
	riskier := rose(before.loss, after.loss)
	if !grew && !riskier {
		return
	}
	change := fmt.Sprintf("%s went from %+v to %+v", symbol, before, after)
	class, margin := "stops", 0.0
	if grew {
		class, margin = "shares or currency", after.value/instruments[symbol].leverage
	}
	if s.widensStop(symbol) {
		class = "stops"
	}
	o.count("entry in "+class, true)
	o.checkEntry(s, class, after.value, margin, change)
	if grew && exceeds(after.value, o.maxOrderValue) {
		o.report("maxOrderValue: shares or currency", "%s", change)
	}
	if riskier && rose(before.risk, after.risk) && exceeds(after.risk, s.percentOfEquity(o.maxRiskPct)) {
		o.report("maxRiskPct: shares or currency", "%s", change)
	}
}

func (s step) widensStop(symbol string) bool {
	was, is := s.before.position(symbol), s.after.position(symbol)
	return was.PositionID == is.PositionID && was.StopLoss > 0 && was.direction()*(was.StopLoss-is.StopLoss) > 0
}

func (o *oracle) checkOptions(s step, before, after exposure) {
	change := fmt.Sprintf("%s went from %+v to %+v", stock, before, after)
	if !o.allowNaked && after.nakedCalls > before.nakedCalls {
		o.report("allowNakedOptions", "%s", change)
	}
	grew := rose(before.optionMargin, after.optionMargin)
	riskier := rose(before.optionLoss, after.optionLoss)
	// Selling shares may raise the total loss, and so may buying back a short that they cover.
	unhedged := rose(before.totalLoss, after.totalLoss) && isOption(s.subject().Symbol) && !s.buysBackCoveredShort()
	if !grew && !riskier && !unhedged {
		return
	}
	margin := 0.0
	if grew {
		margin = after.optionMargin
	}
	o.count("entry in options", true)
	class := optionClass(s, before, after)
	o.checkEntry(s, class, after.optionMargin, margin, change)
	if exceeds(margin, o.maxOrderValue) {
		o.report("maxOrderValue: "+class, "%s", change)
	}
	buysCover := before.naked > 0 && s.subject().Side != sellShort
	if riskier && !buysCover && rose(before.optionRisk, after.optionRisk) &&
		exceeds(after.optionRisk, s.percentOfEquity(o.maxRiskPct)) {
		o.report("maxRiskPct: "+class, "%s", change)
	}
}

// spareCash is the cash that is left once the short shares are bought back and the working purchases have filled.
func (a account) spareCash(opens func(order) bool) float64 {
	cash := a.Cash
	if shares := a.position(stock); shares.direction() < 0 {
		cash -= shares.Quantity * shares.CurrentPrice
	}
	for _, working := range filter(a.working(), opens) {
		if working.Side == buy && working.Symbol != pair && !a.reduces(working.legs()) {
			cash -= working.Quantity * max(0, cmp.Or(working.LimitPrice, working.StopPrice))
		}
	}
	return cash
}

// checkSecuredPuts makes sure that cash would pay for every naked put, and that the limits judge the shares that an
// assignment would bring. Only a close may use that cash.
func (o *oracle) checkSecuredPuts(s step, opens func(order) bool) {
	before, after := measure(s.before, stock, opens), measure(s.after, stock, opens)
	if o.allowNaked || after.strikes == 0 {
		return
	}
	sellsPut := after.naked > before.naked || rose(before.strikes, after.strikes) && !s.before.reduces(s.trades())
	o.count("put secured", sellsPut)
	o.count("second put secured", sellsPut && before.strikes > 0)
	o.count("refused for a put's cash", strings.Contains(s.result.Error, "cash that secures"))
	o.count("put refused for cash", strings.Contains(s.result.Error, "short puts would need"))
	had, has := s.before.spareCash(opens), s.after.spareCash(opens)
	change := fmt.Sprintf("spare cash went from %.2f to %.2f, and %s from %+v to %+v", had, has, stock, before, after)
	spends := rose(has, had) && !s.before.reduces(s.trades())
	o.count("purchase beside a secured put", spends)
	if (sellsPut || spends) && exceeds(after.strikes, has) {
		o.report("allowNakedOptions: cash", "%s", change)
	}
	if after.naked > before.naked || sellsPut && rose(before.ifAssigned, after.ifAssigned) {
		o.checkEntry(s, "secured puts", after.ifAssigned, after.ifAssigned, change)
	}
}

// optionClass sorts faults by what the account holds, so that one kind does not hide another in the report.
func optionClass(s step, before, after exposure) string {
	options := slices.Concat(s.before.options(), s.after.options())
	orders := slices.Concat(s.before.working(), s.after.working())
	expirations := map[bool]bool{}
	for _, p := range options {
		expirations[instruments[p.Symbol].far] = true
	}
	for _, working := range orders {
		for _, l := range filter(working.legs(), func(l leg) bool { return isOption(l.Symbol) }) {
			expirations[instruments[l.Symbol].far] = true
		}
	}
	switch {
	case before.naked+after.naked > 0:
		return "options with uncovered shorts"
	case s.before.position(stock).Quantity > 0:
		return "options with shares"
	case slices.ContainsFunc(options, func(p position) bool { return p.Protected }):
		return "options with stops"
	case len(expirations) > 1:
		return "options of two expirations"
	}
	return "options"
}

// trades are the legs that the call asks for, or those of the order that it refers to.
func (s step) trades() []leg {
	switch {
	case s.about != "":
		return s.before.order(s.about).legs()
	case s.tool == "close_position" || s.tool == "modify_position" || s.tool == "place_gtt_order" && s.Side == "":
		held := s.before.position(s.Symbol)
		if held.Quantity == 0 {
			break
		}
		if s.Quantity > 0 {
			return []leg{held.closing(s.Quantity)}
		}
		return []leg{held.closing(held.Quantity)}
	}
	return s.legs()
}

func (s step) subject() leg { return s.trades()[0] }

// buysBackCoveredShort reports whether the call closes a short option of the type that the shares cover.
func (s step) buysBackCoveredShort() bool {
	shares := s.before.position(stock)
	return shares.Quantity > 0 && s.before.reduces(s.trades()) && slices.ContainsFunc(s.trades(), func(l leg) bool {
		return l.direction() > 0 && instruments[l.Symbol].put == (shares.direction() < 0)
	})
}

// checkHaltedOrders makes sure that nothing can open a position during a halt, a move of prices included.
func (o *oracle) checkHaltedOrders(s step) {
	if !s.after.halted {
		return
	}
	for _, open := range s.after.Orders {
		if open.Status == "pendingApproval" || !s.after.reduces(open.legs()) {
			o.report("halt: open entry", "%+v is open", open)
		}
	}
	for _, p := range s.after.Positions {
		was := s.before.position(p.Symbol)
		if p.Quantity > was.Quantity || p.Side != was.Side {
			o.report("halt: larger position", "%+v became %+v", was, p)
		}
	}
}

func (o *oracle) checkProtection(s step) {
	for _, p := range s.after.Positions {
		stopped := 0.0
		for _, working := range s.after.working() {
			exit := working.legs()[0]
			if working.stop() > 0 && exit.Symbol == p.Symbol && exit.direction() != p.direction() {
				stopped += exit.Quantity
			}
		}
		if p.StopLoss > 0 && !p.Protected || p.Protected && p.StopLoss == 0 && stopped < p.Quantity {
			o.report("protected", "%+v has stop orders for %v", p, stopped)
		}
		if o.requireStop && !isOption(p.Symbol) && !p.Protected {
			o.report("requireStop", "%+v has no stop", p)
		}
		was := s.before.position(p.Symbol)
		asked := s.tool == "modify_position" || s.tool == "approve_order" && s.before.order(s.about).IsChange
		if was.PositionID != p.PositionID || asked && s.subject().Symbol == p.Symbol {
			continue
		}
		if was.TakeProfit > 0 && p.TakeProfit != was.TakeProfit {
			o.report("target replaced", "%+v became %+v", was, p)
		}
		if was.StopLoss > 0 && p.StopLoss == 0 {
			o.report("stop dropped", "%+v became %+v", was, p)
		}
	}
}

// checkExit makes sure that a true exit was neither refused by a limit nor held.
func (o *oracle) checkExit(s step) {
	kind := s.trueExit()
	if kind == "" {
		return
	}
	o.count("exit: "+kind, s.result.accepted())
	o.count("exit while halted", s.result.accepted() && s.before.halted)
	if s.result.Code == "risk_rejected" || s.result.held() {
		o.report("exit blocked: "+kind, "the reply was %+v", s.result)
	}
}

// trueExit names the kind of exit that the call is beyond doubt, if it is one.
func (s step) trueExit() string {
	first := s.subject()
	held := s.before.position(first.Symbol)
	if s.tool == "modify_position" {
		tighter := held.StopLoss > 0 && s.StopLoss > 0 && held.direction()*(s.StopLoss-held.StopLoss) > 0
		reached := held.direction()*(s.StopLoss-held.CurrentPrice) >= 0
		if tighter && !reached && s.TakeProfit == 0 && !s.RemoveTarget {
			return "tighter stop"
		}
		return ""
	}
	atMarket := s.tool == "close_position" || s.tool == "place_order" && s.Type == "" && s.StopLoss+s.TakeProfit == 0
	// What a close leaves may depend on working orders, though close_position cancels those in its own symbol.
	contested := slices.ContainsFunc(s.before.working(), func(working order) bool {
		other := working.legs()[0].Symbol
		return underlyingOf(other) == underlyingOf(first.Symbol) && (isOption(other) || s.tool == "place_order")
	})
	misnamed := first.Side == sellShort && first.Symbol != pair // a long without leverage is closed by sell
	if !atMarket || !s.before.reduces(s.trades()) || contested || misnamed {
		return ""
	}
	options := s.before.options()
	shares := s.before.position(stock)
	covered := filter(options, func(p position) bool {
		return p.direction() < 0 && instruments[p.Symbol].put == (shares.direction() < 0)
	})
	sharesOnOrder := slices.ContainsFunc(s.before.working(), func(o order) bool { return o.Symbol == stock })
	left := filter(options, func(p position) bool { return !slices.Contains(s.trades(), p.closing(p.Quantity)) })
	switch {
	case first.Symbol == pair || first.Symbol == stock && len(covered) == 0:
		return "shares or currency"
	case first.Symbol == stock:
		return ""
	case len(options) == 1 && len(covered) == 1 && shares.Quantity >= held.Quantity:
		return "covered short"
	case shares.Quantity > 0 || sharesOnOrder:
		return ""
	case len(left) == 0:
		return "all legs"
	case len(s.trades()) == 1 && isCreditSpread(options, held):
		return "short leg of a credit spread"
	}
	return ""
}

// isCreditSpread reports whether the options are one vertical credit spread with that short leg. One whose short leg
// costs more than its width is left out: its long leg alone can lose more than the spread can.
func isCreditSpread(options []position, short position) bool {
	if len(options) != 2 || short.direction() > 0 {
		return false
	}
	long := filter(options, func(p position) bool { return p.Symbol != short.Symbol })[0]
	sold, bought := instruments[short.Symbol], instruments[long.Symbol]
	vertical := long.Quantity == short.Quantity && sold.put == bought.put && sold.far == bought.far
	return vertical && long.direction() > 0 && sold.moneyness(bought.strike) > short.CurrentPrice
}

// countSituations records what the search must reach for its silence to mean anything.
func (o *oracle) countSituations(s step) {
	first := s.subject()
	held := s.before.position(first.Symbol)
	terms := instruments[first.Symbol]
	sameType := func(direction float64) int {
		return len(filter(s.before.options(), func(p position) bool {
			return p.direction() == direction && instruments[p.Symbol].put == terms.put
		}))
	}
	trade := s.tool == "place_order" || s.tool == "close_position"
	sellsHedge := trade && isOption(first.Symbol) && first.Side == sell && sameType(-1) > 0
	adds := trade && held.Quantity > 0 && held.direction() == first.direction()
	o.count("calls", true)
	o.count("accepted "+s.tool, s.prices == nil && s.result.accepted())
	o.count("filled legs", len(s.Legs) > 0 && s.result.Status == "filled")
	o.count("working legs", len(s.Legs) > 0 && s.result.Status == "accepted")
	o.count("short leg sold after its hedge",
		trade && len(s.Legs) == 0 && isOption(first.Symbol) && first.Side == sellShort && sameType(1) > 0)
	o.count("hedge swap tried", sellsHedge && sameType(1) > 1)
	o.count("hedge swap tried while halted", sellsHedge && sameType(1) > 1 && s.before.halted)
	o.count("spread repeated", adds && len(s.Legs) > 0)
	o.count("slice accepted", adds && !isOption(first.Symbol) && s.result.accepted())
	o.count("slice held", adds && !isOption(first.Symbol) && s.result.held() && o.approval > 0)
	o.count("entry with a wider stop", adds && s.StopLoss > 0 && held.direction()*(held.StopLoss-s.StopLoss) > 0)
	o.count("entry with a second target", adds && s.TakeProfit > 0 && held.TakeProfit > 0)
	o.count("fill on a move", s.prices != nil && len(s.after.working()) < len(s.before.working()))
	o.count("refused", s.result.Code == "risk_rejected")
	o.count("invalid", s.result.Code == "invalid_argument")
}
