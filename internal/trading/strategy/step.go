package strategy

import (
	"cmp"
	"slices"

	"github.com/tickside/tickside/internal/trading/approx"
	"github.com/tickside/tickside/internal/trading/exits"
	"github.com/tickside/tickside/internal/trading/fill"
	"github.com/tickside/tickside/internal/trading/rules"
)

// Position is what a strategy knows of a symbol that it holds.
type Position struct {
	// Exits has the side, the mean entry price, the quantities, the stop and the targets.
	Exits exits.State `json:"exits"`
	// Entries counts the first entry and each add.
	Entries int `json:"entries"`
	// BarsHeld counts the closes since the entry. Highest and Lowest are the extremes since then.
	BarsHeld int     `json:"barsHeld"`
	Highest  float64 `json:"highest"`
	Lowest   float64 `json:"lowest"`
}

// Close is one symbol at the close of one of its bars.
type Close struct {
	// Symbol is its place in the strategy's list of symbols.
	Symbol  int
	Signals *Signals
	Bar     int
	// Position is nil if it is not held.
	Position *Position
	// TradesToday counts the positions opened in it on the bar's trading date.
	TradesToday int
}

// Action is what an intent does.
type Action string

// The actions.
const (
	Exit  Action = "exit"
	Add   Action = "add"
	Enter Action = "enter"
)

// OrderType says how an entry is made. The zero value is a market order.
type OrderType string

// The orders that are good for one bar.
const (
	LimitOrder OrderType = "limit"
	StopOrder  OrderType = "stop"
)

// Intent is something to do at a symbol's next open.
type Intent struct {
	Symbol int    `json:"symbol"`
	Action Action `json:"action"`
	// Long is the side of the position.
	Long bool      `json:"long"`
	Type OrderType `json:"type,omitempty"`
	// Price is that of a limit or a stop order.
	Price exits.Level `json:"price"`
	// Stop and Target are an entry's. An add has the position's stop.
	Stop   exits.Level `json:"stop"`
	Target exits.Level `json:"target"`

	// Priority is that of the strategy's positions. One that has no value comes last.
	Priority exits.Level `json:"priority"`
}

// Step appends the intents of symbols that open next at the same time, in the order in which to act on them: exits,
// then adds, then entries. Within each, the highest priority comes first, and then the order in which the symbols are
// listed. A symbol that is held enters only to change sides.
func (s *Strategy) Step(intents []Intent, closes []Close) []Intent {
	first := len(intents)
	for i := range closes {
		intents = closes[i].appendIntents(intents)
	}
	if len(closes) > 1 {
		slices.SortFunc(intents[first:], Compare)
	}
	return intents
}

// stage is an action's place in an open.
func (a Action) stage() int {
	switch a {
	case Exit:
		return 0
	case Add:
		return 1
	}
	return 2
}

// Compare puts intents in the order that Step gives them in.
func Compare(a, b Intent) int {
	if byStage := a.Action.stage() - b.Action.stage(); byStage != 0 {
		return byStage
	}
	if byPriority := cmp.Compare(b.Priority, a.Priority); byPriority != 0 {
		return byPriority
	}
	return a.Symbol - b.Symbol
}

// HasSlot reports whether an entry may be made while that many symbols are held or have an entry order working.
func (s *Strategy) HasSlot(taken int) bool { return s.Positions.Max == 0 || taken < s.Positions.Max }

func (c *Close) state() rules.PositionState {
	p := c.Position
	if p == nil {
		return rules.PositionState{TradesToday: c.TradesToday}
	}
	return rules.PositionState{
		BarsHeld: p.BarsHeld, EntryPrice: p.Exits.Entry, HighestSinceEntry: p.Highest, LowestSinceEntry: p.Lowest,
		Entries: p.Entries, TradesToday: c.TradesToday,
	}
}

// decision is what the rules say at one close.
type decision struct{ exit, add, enter, enterLong bool }

func (c *Close) decide(state *rules.PositionState) decision {
	g := c.Signals
	long, short := g.long.entries.holds(c.Bar, state), g.short.entries.holds(c.Bar, state)
	d := decision{enter: long != short, enterLong: long} // entries on both sides cancel out
	if held := c.Position; held != nil {
		side := g.side(held.Exits.Long)
		d.enter = d.enter && long != held.Exits.Long
		d.exit = d.enter || side.exits.holds(c.Bar, state)
		d.add = !d.exit && held.Entries < side.maxEntries && side.adds.holds(c.Bar, state)
	}
	return d
}

// Acts reports whether Step has an intent for this close.
func (c *Close) Acts() bool {
	state := c.state()
	d := c.decide(&state)
	return d.exit || d.add || d.enter
}

func (c *Close) appendIntents(intents []Intent) []Intent {
	state := c.state()
	d := c.decide(&state)
	if d.exit {
		intents = c.appendIntent(intents, Exit, c.Position.Exits.Long)
	}
	switch {
	case d.add:
		intents = c.appendIntent(intents, Add, c.Position.Exits.Long)
		intents[len(intents)-1].Stop = c.Position.Exits.Stop
	case d.enter:
		intents = c.appendIntent(intents, Enter, d.enterLong)
		c.placeLevels(&intents[len(intents)-1], &state)
	default:
		return intents
	}
	if c.Signals.strategy.priority != nil {
		intents[len(intents)-1].Priority = exits.Level(c.Signals.priority.at(c.Bar, &state))
	}
	return intents
}

func (c *Close) appendIntent(intents []Intent, action Action, long bool) []Intent {
	return append(intents, Intent{
		Symbol: c.Symbol, Action: action, Long: long, Price: exits.None, Stop: exits.None, Target: exits.None,
	})
}

// placeLevels measures an entry's stop and target from the close, or from the order's price if it has one.
func (c *Close) placeLevels(intent *Intent, state *rules.PositionState) {
	g, s := c.Signals, c.Signals.strategy
	side := g.side(intent.Long)
	if side.price == nil && s.Stop == nil && s.Target == nil {
		return
	}
	from := g.bars.Close[c.Bar]
	if side.price != nil {
		from = approx.Denoise(side.prices.at(c.Bar, state))
		towards := fill.Nearest
		if side.orderType == LimitOrder { // never to a worse price
			towards = -exits.SignOf(intent.Long)
		}
		intent.Type, intent.Price = side.orderType, g.terms.levelAt(c.Bar, exits.Level(from), towards)
		from = float64(intent.Price)
	}
	if s.Stop != nil {
		// A level that reads the position sees it as if it had been entered at that price.
		entered := rules.PositionState{
			EntryPrice: from, HighestSinceEntry: from, LowestSinceEntry: from, Entries: 1, TradesToday: c.TradesToday,
		}
		intent.Stop = g.stopFrom(from, intent.Long, c.Bar, &entered)
	}
	if s.hasTargetDistance() {
		target := exits.Beyond(&s.Target.Distance, from, exits.SignOf(intent.Long), g.targetATR.at(c.Bar, state),
			g.terms.Pip)
		intent.Target = g.terms.levelAt(c.Bar, target, fill.Nearest)
	}
}

func (s *Strategy) hasTargetDistance() bool { return s.Target != nil && s.Target.R == 0 }

func (g *Signals) stopFrom(price float64, long bool, bar int, state *rules.PositionState) exits.Level {
	var stop exits.Level
	if g.strategy.stopLevel != nil {
		stop = exits.Level(approx.Denoise(g.stopLevel.at(bar, state)))
	} else {
		stop = exits.Beyond(&g.strategy.Stop.Distance, price, -exits.SignOf(long), g.stopATR.at(bar, state),
			g.terms.Pip)
	}
	return g.terms.levelAt(bar, stop, fill.Nearest)
}

// Open is the position that an entry gives when it fills. shares is as in Quote.
func (s *Strategy) Open(intent *Intent, terms *Terms, price, quantity, shares float64) Position {
	plan := exits.Plan{Stop: intent.Stop, Target: intent.Target, Targets: s.targets, Tick: terms.Tick / shares}
	if s.Stop != nil {
		plan.BreakEvenAtR = s.Stop.BreakEvenAtR
	}
	p := Position{Entries: 1, Highest: price, Lowest: price}
	if shares == 1 || len(s.Targets) == 0 {
		p.Exits = exits.Open(intent.Long, price, quantity, plan)
		return p
	}
	// The targets' prices and quantities are in the shares of the day.
	plan.Tick = terms.Tick
	plan.Stop = exits.Level(approx.Scale(float64(plan.Stop), shares))
	p.Exits = exits.Open(intent.Long, approx.Scale(price, shares), quantity/shares, plan)
	p.Exits.Split(shares)
	p.Exits.Entered, p.Exits.Held = quantity, quantity
	return p
}

// Add takes in an add that has filled.
func (p *Position) Add(price, quantity float64) {
	p.Entries++
	p.Exits.Add(price, quantity)
}

// Advance takes the position through this close: it counts the bar, and moves the stop to break-even or trails it.
// high and low are the bar's, or for the bar of the entry, those since the entry. It reports whether the stop moved.
func (c *Close) Advance(high, low float64) (moved bool) {
	p, g, s := c.Position, c.Signals, c.Signals.strategy
	if p.BarsHeld == 0 || high > p.Highest {
		p.Highest = high
	}
	if p.BarsHeld == 0 || low < p.Lowest {
		p.Lowest = low
	}
	p.BarsHeld++
	if s.Stop == nil {
		return false
	}
	// Like a target, break-even goes by the price at which the position could be closed.
	if p.Exits.BreakEvenAt.IsSet() {
		best, shares := high, g.terms.sharesAt(c.Bar)
		if !p.Exits.Long {
			best = low
		}
		p.Exits.Tick = g.terms.Tick / shares
		moved = p.Exits.BreakEven(approx.Denoise(best + g.terms.Offset(-p.Exits.Sign(), shares)))
	}
	if s.Stop.Trailing {
		state := c.state()
		moved = p.Exits.Tighten(g.stopFrom(g.bars.Close[c.Bar], p.Exits.Long, c.Bar, &state)) || moved
	}
	return moved
}
