package risk

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/internal/trading/calendar"
	"github.com/tickside/tickside/internal/trading/options"
	"github.com/tickside/tickside/internal/trading/sizing"
)

// Result is the verdict on an order or a change.
type Result struct {
	// Violations refuse it, if there are any.
	Violations Violations
	// AddsRisk is set if it had to pass the limits on entries. An exit does not.
	AddsRisk      bool
	NeedsApproval bool
	// Warnings are what a caller should know of an action that the limits allow.
	Warnings []string
	// LoosensStopOf is the position whose stop a change widens or removes, or whose new exit would close a hedge.
	LoosensStopOf string
	// WiderStop is the stop of another working entry, which would replace this one's on the position they share.
	WiderStop *api.Decimal
	// Exposure is what is at stake, if it AddsRisk. For a change, Before is what is at stake without it.
	Exposure api.Exposure
	Before   *api.Exposure
}

// check is one order being checked against one account. It has its own copy of the order, which gathers violations.
type check struct {
	*Account
	Order
	// uncovers is set if the order leaves a short option without cover.
	uncovers bool
	// secured is set if what it uncovers are puts, which cash secures.
	secured bool
	// ifAssigned is what the underlying would be worth once its secured puts are assigned, if the order raises that.
	ifAssigned api.Decimal
	// effect is what the order does to the options on its underlying.
	effect    options.Effect
	widerStop *api.Decimal
}

func (a *Account) newCheck(o *Order) *check {
	c := &check{Account: a, Order: *o}
	c.Violations = slices.Clone(o.Violations)
	return c
}

// Check returns every rule that an order breaks. An exit need only make sense.
func (a *Account) Check(o *Order) Result { return a.newCheck(o).run() }

// Preview is Check with the order's figures, and with the broker's likely refusal for lack of funds.
func (a *Account) Preview(o *Order) *api.SafetyCheck {
	c := a.newCheck(o)
	result := c.run()
	preview := &api.SafetyCheck{
		OrderParams: o.OrderParams, EntryPrice: worstFill(o.OrderParams, o.Quote), Currency: a.Balances.Currency,
		Sizing: o.Sizing, MinQuantity: smallestOrder(o.Instrument),
		Exit: !result.AddsRisk, NeedsApproval: result.NeedsApproval, Warnings: result.Warnings,
	}
	if result.AddsRisk {
		preview.Margin = c.addedMargin().Round(2)
	}
	if c.secured {
		preview.Warnings = append(preview.Warnings, fmt.Sprintf("Cash secures the short puts on %s. If they are "+
			"assigned the account will hold %s of it, and later entries cannot spend that cash.",
			c.underlying(), a.money(c.ifAssigned)))
	}
	if o.Legs != nil {
		preview.EntryPrice, preview.Risk = *cmp.Or(o.LimitPrice, new(o.netDebit())), c.legsRisk()
	} else {
		preview.Stake = a.stake(o, o.direction(), preview.EntryPrice, c.openingQuantity(), o.StopLoss, o.TakeProfit)
	}
	if a.opposite(o.Symbol, o.Side) == nil && preview.Margin.GreaterThan(a.Balances.Available) {
		c.Violations.Add("buyingPower", "the order requires %s and %s is available, so the broker would refuse it",
			a.money(preview.Margin), a.money(a.Balances.Available))
	}
	preview.Violations = append([]api.Violation{}, c.Violations...)
	preview.Passed = len(c.Violations) == 0
	return preview
}

func (c *check) run() Result {
	c.Violations = append(c.Violations, c.OrderBlocks...)
	c.checkCover()
	if c.Legs == nil {
		c.checkLevels()
	}
	for _, leg := range c.Legs {
		c.Violations = append(c.Violations, leg.Violations...)
	}
	if c.isExit() {
		return Result{Violations: c.Violations}
	}
	c.Violations = append(c.Violations, c.EntryBlocks...)
	if !c.IsLeg {
		c.checkLimits()
	}
	if last := len(c.Violations) - 1; last >= 0 && c.onlyCloses() && (!c.uncovers || c.secured) {
		c.Violations[last].Message += ". This close counts as an entry, because what it leaves on " + c.underlying() +
			" can lose more; close what it hedges first, or all the legs in one place_order"
	}
	value := unlimited // an uncovered option can lose any amount
	if !c.uncovers || c.secured {
		value = c.resultingValue()
	}
	return Result{
		Violations: c.Violations, AddsRisk: true, NeedsApproval: c.needsApproval(value), Warnings: c.entryWarnings(),
		WiderStop: c.widerStop, Exposure: c.exposure(),
	}
}

// isExit reports whether the order only lowers risk. It is known after checkCover.
func (c *check) isExit() bool { return c.onlyCloses() && !c.uncovers && !c.effect.RaisesRisk() }

func (c *check) checkLimits() {
	if containsSymbol(c.Unlisted, c.underlying()) {
		c.Violations.Add("position", "the broker has stopped listing a position in %s that no fill has closed, "+
			"so the limits cannot be checked; try again in a minute", c.underlying())
	}
	if c.Legs != nil {
		c.checkLegs()
		return
	}
	c.checkOptionLimits()
	if c.Closes != "" {
		c.checkValue()
		return
	}
	c.checkBracketKeepsCover()
	c.checkSymbol()
	c.checkQuoteAge()
	c.checkCollar()
	c.checkValue()
	c.checkStop()
	c.checkTarget()
	c.checkMargin()
	c.checkPositionCount()
}

func containsSymbol(list []string, symbol string) bool {
	return slices.ContainsFunc(list, func(listed string) bool { return sameSymbol(listed, symbol) })
}

func (c *check) checkSymbol() {
	isIn := func(list []string) bool {
		return containsSymbol(list, c.Symbol) || containsSymbol(list, c.underlying())
	}
	denied := c.Limits.DenySymbols
	if c.Limits.AllowSymbols != nil && !isIn(c.Limits.AllowSymbols) {
		c.Violations.Add("allowSymbols", "%s is not among the symbols that this account may trade", c.Symbol)
	}
	if isIn(denied) {
		c.Violations.Add("denySymbols", "%s is among the symbols that this account may not trade", c.Symbol)
	}
	// A series is kept to one name at a time, as every other limit counts by name.
	isAlias := func(symbol string) bool { return containsSymbol(c.Aliases, symbol) }
	if i := slices.IndexFunc(denied, isAlias); i >= 0 {
		c.Violations.Add("denySymbols", "%s is another name for %s, which this account may not trade",
			c.Symbol, denied[i])
	}
	var inUse []string
	for _, p := range c.Positions {
		inUse = append(inUse, p.Symbol)
	}
	for w := range c.ordersExcept(c.Replaces) {
		if w.isEntry() {
			inUse = append(inUse, w.Symbol)
		}
	}
	if i := slices.IndexFunc(inUse, isAlias); i >= 0 {
		c.Violations.Add("position", "%s is another name for %s, which has a position or a working entry; "+
			"trade it as %[2]s. If they are different instruments, name their bar files with - in place of _",
			c.Symbol, inUse[i])
	}
}

func (c *check) checkQuoteAge() {
	if _, atOnce := firstFill(c.OrderParams, c.Quote); atOnce && c.Limits.IsStale(c.Market, c.Now) {
		closed := calendar.Described(c.Instrument.MarketHours).Closed(c.Now.Unix())
		c.Violations.Add("maxQuoteAgeSeconds", "the price of %s is %d seconds old, and the limit is %d; %s",
			c.Symbol, c.quoteAge(c.Now), c.Limits.MaxQuoteAgeSeconds, cmp.Or(closed, "the market may be closed"))
	}
}

func (c *check) checkCollar() {
	reference, _ := firstFill(c.OrderParams, c.Quote)
	collar := sizing.PercentOf(reference, c.Limits.PriceCollarPct)
	if c.LimitPrice != nil && c.direction().Gain(reference, *c.LimitPrice).GreaterThan(collar) {
		c.Violations.Add("priceCollarPct", "limitPrice %s is more than %s%% through the market at %s",
			c.LimitPrice, c.Limits.PriceCollarPct, reference)
	}
}

func (c *check) checkValue() {
	limit := c.Limits.MaxOrderValue
	if limit == nil {
		return
	}
	if value := c.resultingValue(); value.GreaterThan(*limit) {
		c.Violations.Add("maxOrderValue", "the position would be worth %s, working orders included, "+
			"and the limit is %s", c.money(value), c.money(*limit))
	}
}

// checkTarget refuses an entry whose target would replace another: a netted position has only one.
func (c *check) checkTarget() {
	if c.TakeProfit == nil || c.partlyFilled() || c.Hedging {
		return
	}
	var targets []*api.Decimal
	if held := c.netPosition(c.Symbol, c.direction()); held != nil {
		targets = append(targets, held.TakeProfit)
	}
	for _, w := range c.entries(c.Symbol, c.direction(), c.Replaces) {
		if !w.InPosition {
			targets = append(targets, w.TakeProfit)
		}
	}
	differs := func(target *api.Decimal) bool { return target != nil && !target.Equal(*c.TakeProfit) }
	if i := slices.IndexFunc(targets, differs); i >= 0 {
		c.Violations.Add("takeProfit", "a position has one target, and %s would replace the %s that %s already has; "+
			"leave takeProfit out to keep that one, or move it with modify_position or modify_order. "+
			"To exit in parts, place a limit order for each part once the entry has filled",
			c.TakeProfit, targets[i], c.Symbol)
	}
}

// tranche is a part of what will be held one way in a symbol, with its own entry price and stop.
type tranche struct {
	entry, quantity api.Decimal
	stop            *api.Decimal
}

// tranches lists the positions and other working entries in the order's symbol and direction.
func (c *check) tranches() (held, pending []tranche) {
	for i := range c.Positions {
		if p := &c.Positions[i]; sameSymbol(p.Symbol, c.Symbol) && p.Side == c.direction() {
			held = append(held, tranche{p.AveragePrice, p.Quantity, c.EffectiveStop(p, nil)})
		}
	}
	for _, w := range c.entries(c.Symbol, c.direction(), c.Replaces) {
		pending = append(pending, tranche{worstFill(w.fillTerms(), c.Quote), w.Outstanding, w.StopLoss})
	}
	return held, pending
}

func (c *check) checkStop() {
	if c.StopLoss == nil && c.requiresStop() {
		c.Violations.Add("requireStop", "this account requires a stop on every entry; give stopLoss or stopPips")
	}
	held, pending := c.tranches()
	pending = append(pending, tranche{worstFill(c.fillTerms(), c.Quote), c.openingQuantity(), c.StopLoss})
	all := slices.Concat(held, pending)
	if !c.Hedging {
		// A netted position has one stop, that of whichever entry fills last. The widest could be that one.
		var widest *api.Decimal
		for _, part := range pending {
			widest = wider(c.direction(), widest, part.stop)
		}
		if Looser(c.direction(), widest, c.StopLoss) {
			c.widerStop = widest
		}
		if len(held) > 0 && (c.StopLoss == nil || c.partlyFilled()) { // the position keeps its stop
			widest = wider(c.direction(), widest, held[0].stop)
		}
		for i := range all {
			all[i].stop = widest
		}
	}
	c.checkRisk(all)
}

// checkRisk sums what the tranches lose at their stops. Profit that a stop locks in offsets
// nothing, as it may be taken before the rest has filled.
func (c *check) checkRisk(tranches []tranche) {
	if slices.ContainsFunc(c.Violations, func(v api.Violation) bool { return v.Rule == "maxRiskPct" }) {
		return // already reported for the underlying as a whole
	}
	loss := decimal.Zero
	for _, part := range tranches {
		if part.stop != nil {
			loss = loss.Add(c.lossAt(part.entry, *part.stop, part.quantity))
		}
	}
	if loss.GreaterThan(c.percentOfEquity(c.Limits.MaxRiskPct)) {
		c.Violations.Add("maxRiskPct", "the position in %s would lose %s at its stop, and %s",
			c.Symbol, c.money(loss), c.describeLimit(c.Limits.MaxRiskPct))
	}
}

func (a *Account) describeLimit(pct api.Decimal) string {
	return fmt.Sprintf("the limit is %s%% of equity, %s", pct, a.money(a.percentOfEquity(pct)))
}

// checkMargin applies maxPositionPct to anything but an option, which checkOptionLimits covers.
func (c *check) checkMargin() {
	if c.Instrument.Option != nil {
		return
	}
	counts := func(symbol string, direction api.Direction) bool {
		return sameSymbol(symbol, c.Symbol) && (c.Hedging || direction == c.direction())
	}
	margin := c.marginOf(c.fillTerms(), c.openingQuantity())
	for _, p := range c.Positions {
		if counts(p.Symbol, p.Side) {
			margin = margin.Add(p.Margin)
		}
	}
	for w := range c.ordersExcept(c.Replaces) {
		if w.isEntry() && counts(w.Symbol, w.Side.Direction()) {
			margin = margin.Add(c.marginOf(w.fillTerms(), w.Outstanding))
		}
	}
	if margin.GreaterThan(c.percentOfEquity(c.Limits.MaxPositionPct)) {
		var hint string
		if c.BarClock && c.Instrument.AssetClass == api.Stock {
			hint = ". A bar file's symbol counts as a stock, unless the config's instruments give it other terms"
		}
		c.Violations.Add("maxPositionPct", "%s would tie up %s, working orders included, and %s%s",
			c.Symbol, c.money(margin), c.describeLimit(c.Limits.MaxPositionPct), hint)
	}
}

func (c *check) checkPositionCount() {
	keys := c.positionKeys(c.Replaces)
	counted := keys[strings.ToUpper(c.Symbol)] || c.partlyFilled() && keys[c.Replaces.PositionID]
	if !counted && len(keys) >= c.Limits.MaxOpenPositions {
		c.Violations.Add("maxOpenPositions", "%d positions are open or have a working entry, and the limit is %d",
			len(keys), c.Limits.MaxOpenPositions)
	}
}
