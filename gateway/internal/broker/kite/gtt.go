package kite

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/httpclient"
	"github.com/tickside/tickside/gateway/internal/store"
	"github.com/tickside/tickside/internal/trading/sizing"
)

// gttPrefix tells a GTT's id from an order's.
const gttPrefix = "gtt-"

var (
	// A GTT can only place a limit order. One that must fill is priced this many percent through its trigger.
	cushionPct, optionCushionPct = decimal.NewFromInt(2), decimal.NewFromInt(10)
	// The exchange rejects a future's limit that is 2% or 3% from the average price of the last 30 seconds, which
	// lags a price that is moving through the trigger.
	futureCushionPct = decimal.NewFromInt(1)
	// Kite disables a trigger that is nearer the last price than 0.25%, or than 9 paise under 50 rupees.
	nearestPct, nearestCheap, cheapUnder = decimal.New(25, -2), decimal.New(9, -2), decimal.NewFromInt(50)
)

func (g *gtt) id() string { return gttPrefix + g.Number.String() }

func gttPath(id string) string {
	return httpclient.Path("/gtt/triggers/%s", strings.TrimPrefix(id, gttPrefix))
}

// contract takes the exchange from the condition, as a leg may lack it.
func (g *gtt) contract() contract {
	return contract{g.Condition.Exchange, g.Condition.Name, g.Legs[0].Product}
}

// shape is all that a GTT was sent with, as text.
func (g *gtt) shape() string {
	shape := fmt.Sprint(g.contract())
	for i, l := range g.Legs {
		shape += fmt.Sprintf(" %s %s at %s for %s", l.Transaction, l.Quantity, roundFloat(g.Condition.Triggers[i]),
			roundFloat(l.Price))
	}
	return shape
}

// fired returns the leg that was triggered and what became of it, or nil.
func (g *gtt) fired() (int, *firing) {
	for i, l := range g.Legs {
		if l.Result != nil {
			return i, l.Result
		}
	}
	return 0, nil
}

// isStop reports whether a leg sells on a fall or buys on a rise. Of two legs, the lower is first.
func (g *gtt) isStop(leg int) bool {
	below := g.Condition.Triggers[leg].LessThan(g.Condition.LastPrice)
	if len(g.Legs) > 1 {
		below = leg == 0
	}
	return below == (g.Legs[leg].Transaction == "SELL")
}

func (g *gtt) firedStop() bool {
	leg, _ := g.fired()
	return g.isStop(leg)
}

// levels are the triggers on the worse and the better side of the market.
func (g *gtt) levels() (stop, target *api.Decimal) {
	for i, trigger := range g.Condition.Triggers {
		if g.isStop(i) {
			stop = new(roundFloat(trigger))
		} else {
			target = new(roundFloat(trigger))
		}
	}
	return stop, target
}

func (g *gtt) terms() api.OrderParams {
	terms := api.OrderParams{
		Symbol: g.Condition.symbol(), Side: sideOf(g.Legs[0].Transaction), Type: api.Limit,
		Quantity:   g.Legs[0].Quantity,
		LimitPrice: new(roundFloat(g.Legs[0].Price)), TIF: api.GTC,
	}
	if stop, target := g.levels(); len(g.Legs) > 1 {
		terms.Type, terms.LimitPrice, terms.StopLoss, terms.TakeProfit = api.OCO, nil, stop, target
	} else if stop != nil {
		terms.Type, terms.StopPrice = api.StopLimit, stop
	}
	return terms
}

// gttSpec is a GTT to be made. Stop lies on the worse side of the market, target on the better.
type gttSpec struct {
	contract
	side         api.Side
	quantity     api.Decimal
	stop, target *api.Decimal
	// limit is the price of its order; nil asks for one that is sure to fill.
	limit *api.Decimal
	// priceCap, if set, bounds a limit that is sure to fill.
	priceCap *api.Decimal
}

func gttSpecOf(c contract, request broker.Request) (gttSpec, error) {
	terms := request.OrderParams
	w := gttSpec{
		contract: c, side: terms.Side, quantity: terms.Quantity, stop: terms.StopPrice, limit: terms.LimitPrice,
		priceCap: request.PriceCap,
	}
	switch terms.Type {
	case api.Limit:
		w.target = terms.LimitPrice
	case api.OCO:
		w.stop, w.target = terms.StopLoss, terms.TakeProfit
	case api.Market:
		return w, broker.Unsupported("a GTT needs a price")
	}
	return w, nil
}

// buildGTT checks a GTT against the market now. Kite would accept some bad ones, and disable them later.
func (b *Broker) buildGTT(ctx context.Context, w gttSpec) (*gtt, error) {
	if w.countsLots() || w.Product != delivery && w.Product != overnight && w.Product != funded {
		return nil, broker.Unsupported("a GTT cannot be held for %s as %s", w.symbol(), w.Product)
	}
	found, err := b.find(ctx, w.symbol())
	if err != nil {
		return nil, broker.BeforeWrite(err)
	}
	if err := b.checkGTTSize(found, w.quantity); err != nil {
		return nil, err
	}
	market, err := b.quoteOf(ctx, found)
	if err != nil {
		return nil, broker.BeforeWrite(err)
	}
	if !found.tick.IsPositive() {
		return nil, broker.Rejected("Kite gives no tick for %s", w.symbol())
	}
	g := &gtt{Condition: condition{contract: found.contract, LastPrice: roundFloat(market.Last)}}
	levels := []*api.Decimal{w.stop, w.target} // lower first
	if w.side.Direction() == api.Long {
		slices.Reverse(levels)
	}
	for i, trigger := range levels {
		if trigger == nil {
			continue
		}
		if err := checkDistance(*trigger, g.Condition.LastPrice, i == 0); err != nil {
			return nil, err
		}
		l := leg{contract: w.contract, Transaction: transactionOf(w.side), Type: "LIMIT", Quantity: w.quantity}
		if w.limit != nil {
			l.Price = *w.limit
		} else {
			l.Price = limitPastTrigger(*trigger, w.side.Direction(), found, market)
			if w.priceCap != nil && w.side.Direction().Gain(*w.priceCap, l.Price).IsPositive() {
				l.Price = *w.priceCap
			}
			if !l.Price.IsPositive() {
				return nil, broker.Rejected("a trigger at %s leaves no room for a limit below it", trigger)
			}
		}
		g.Condition.Triggers, g.Legs = append(g.Condition.Triggers, *trigger), append(g.Legs, l)
	}
	return g, nil
}

func checkDistance(trigger, last api.Decimal, below bool) error {
	least := sizing.PercentOf(last, nearestPct)
	if last.LessThan(cheapUnder) {
		least = nearestCheap
	}
	distance, where := trigger.Sub(last), "above"
	if below {
		distance, where = distance.Neg(), "below"
	}
	if distance.LessThan(least) {
		return broker.Rejected("Kite needs the trigger %s to be at least %s %s the last price of %s", trigger,
			least.RoundUp(2), where, last)
	}
	return nil
}

// limitPastTrigger is a limit at least a tick through the trigger. The exchange rejects one
// beyond the day's circuit, so it stops there if the trigger can be reached today.
func limitPastTrigger(trigger api.Decimal, direction api.Direction, i instrument, market quote) api.Decimal {
	percent := cushionPct
	switch i.class() {
	case api.Option:
		percent = optionCushionPct
	case api.Future:
		percent = futureCushionPct
	}
	cushion := sizing.PercentOf(trigger, percent).Div(i.tick).Ceil().Mul(i.tick)
	limit, circuit := trigger.Add(cushion), roundFloat(market.UpperCircuit)
	if direction == api.Short {
		limit, circuit = trigger.Sub(cushion), roundFloat(market.LowerCircuit)
	}
	if circuit.IsPositive() && direction.Gain(trigger, circuit).IsPositive() &&
		direction.Gain(circuit, limit).IsPositive() {
		return circuit
	}
	return limit
}

func (g *gtt) form() url.Values {
	kind := "single"
	if len(g.Legs) > 1 {
		kind = "two-leg"
	}
	return url.Values{"type": {kind}, "condition": {store.Document(g.Condition)}, "orders": {store.Document(g.Legs)}}
}

func (b *Broker) createGTT(ctx context.Context, k *orderBook, w gttSpec, n *note) (string, error) {
	g, err := b.buildGTT(ctx, w)
	if err != nil {
		return "", err
	}
	n.Shape = g.shape()
	for _, other := range k.gtts {
		if other.shape() == n.Shape {
			n.Twins = append(n.Twins, other.id())
		}
	}
	n.ID, err = b.send(ctx, n, "/gtt/triggers", g.form())
	if err != nil {
		return "", err
	}
	return n.ID, broker.AfterWrite(b.saveNote(n, k.now))
}

func (b *Broker) changeGTT(ctx context.Context, k *orderBook, id string, w gttSpec) error {
	g, err := b.buildGTT(ctx, w)
	if err != nil {
		return err
	}
	if n := k.noteOn(id); n != nil { // the change may extend its life
		if err := b.saveNote(n, k.now); err != nil {
			return broker.BeforeWrite(err)
		}
	}
	_, err = b.write(ctx, http.MethodPut, gttPath(id), g.form())
	return err
}

func (b *Broker) deleteGTT(ctx context.Context, k *orderBook, id string) error {
	_, err := b.write(ctx, http.MethodDelete, gttPath(id), nil)
	if n := k.noteOn(id); err == nil && n != nil {
		n.Deleted = true
		return broker.AfterWrite(b.saveNote(n, k.now))
	}
	return err
}
