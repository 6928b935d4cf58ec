package desk

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/platform/jsonbind"
	"github.com/tickside/tickside/internal/trading/risk"
)

// callJSON is call for arguments that nest.
func callJSON[In, Out any](w *world, method func(*Desk, context.Context, *In) (*Out, error), text string) reply[Out] {
	request, err := jsonbind.Decode[In]([]byte(text), nil)
	w.must(err)
	out, err := method(w.desk, api.WithCaller(context.Background(), api.Caller{Key: w.key, Surface: api.REST}), request)
	return reply[Out]{w, out, err}
}

func (w *world) held(want string) {
	w.t.Helper()
	w.wait(3 * time.Second)
	p := w.positions()[0]
	w.same(want, p.Quantity, p.StopLoss, len(p.Targets))
}

func TestATradeScalesOutAndTrails(t *testing.T) {
	everywhere(t, func(w *world) {
		callJSON(w, (*Desk).PlaceOrder, `{"symbol": "A", "side": "buy", "value": 9999,
			"type": "limit", "limitPrice": 98, "trail": {"percent": 10}, "breakEvenAtR": 0.5,
			"targets": [{"price": 105, "percent": 50}, {"price": 130}]}`).ok()
		w.move("A", "98")
		w.held("102 88.2 2")
		w.move("A", "103") // R is 9.8, so break-even is at 102.9
		w.held("102 98 2")
		w.restart()
		w.move("A", "120")
		w.held("51 108 1")
		w.move("A", "110")
		w.place("buy 9 A stopLoss=100").ok()
		w.held("60 108 1")
		w.protect("symbol=A stopLoss=105").fails(api.InvalidArgument, "only tightens")
		w.close("symbol=A percent=26").ok()
		w.protect("symbol=A stopLoss=105 removeTrail removeTargets").ok()
		w.move("A", "131")
		w.held("45 105 0")
	})
}

func TestARefusedMoveLeavesTheStopAndIsWatched(t *testing.T) {
	t.Parallel()
	w := onFake(t)
	callJSON(w, (*Desk).PlaceOrder, `{"symbol": "A", "side": "buy", "quantity": 10, "trail": {"percent": 10}}`).ok()
	w.broker.always["Protect"] = refused
	w.move("A", "120")
	w.held("10 90 0")
	w.same("", w.status().HaltReason)
	w.move("A", "107")
	w.holds("flat")
}

func TestATriggerDoesNotEnterPastItsCap(t *testing.T) {
	t.Parallel()
	for _, w := range []*world{onPaper(t), onFake(t, basic)} {
		w.same("104", w.swing("symbol=A entryPrice=102 stopLoss=98 takeProfit=120 quantity=10").ok().PriceCap)
		w.move("A", "110")
		w.holds("flat")
		w.move("A", "104")
		w.same("104", w.positions()[0].AveragePrice)
	}
}

func TestFlattenGoesPastAHaltAndAFailingSymbol(t *testing.T) {
	t.Parallel()
	w := onFake(t)
	w.place("buy 10 A stopLoss=90").ok()
	w.place("buy 10 B stopLoss=90").ok()
	w.place("buy 10 C limit=95").ok()
	w.same("1", len(call(w, (*Desk).Flatten, "symbols=C").ok().Cancelled))
	w.halt()
	w.broker.next("Place", refused, refused)
	result := call(w, (*Desk).Flatten, "").ok()
	w.same("false 1 A", result.Flat, len(result.Left), result.Left[0].Symbol)
	w.same("90", w.positions()[0].StopLoss)
	w.same("true", call(w, (*Desk).Flatten, "").ok().Flat)
	w.holds("flat")
}

func (m *model) enterManaged() {
	m.ids++
	m.answered(callJSON(m.world, (*Desk).PlaceOrder, fmt.Sprintf(`{"symbol": %q, "side": %q, "quantity": %s,
		"trail": {"percent": 4}, "breakEvenAtR": 0.5, "targets": [{"r": 0.4, "percent": 50}],
		"clientOrderID": "order-%d"}`,
		m.symbol(), pick(m, "buy", "sellShort"), m.quantity(), m.ids)))
}

func (m *model) manage() {
	callJSON(m.world, (*Desk).ModifyPosition, fmt.Sprintf(`{"positionID": %q, %s}`, m.held().PositionID,
		pick(m, `"trail": {"percent": 3}`, `"removeTrail": true`, `"targets": [{"price": 101, "percent": 30}]`)))
}

func (m *model) flatten() { call(m.world, (*Desk).Flatten, "symbols="+m.symbol()) }

type trailedStop struct {
	side api.Direction
	stop *api.Decimal
}

// checkStopsOnlyTighten compares each trailing stop with what it was after the last step.
func (m *model) checkStopsOnlyTighten() {
	state, now := m.state(), map[string]trailedStop{}
	for id, tracked := range state.Positions {
		if !tracked.Managed.Trails() {
			continue
		}
		now[id] = trailedStop{tracked.Side, state.Brackets[id].Stop}
		before := m.trailed[id]
		m.forbid(before.side == tracked.Side && risk.Looser(tracked.Side, now[id].stop, before.stop),
			"the stop of %s went from %v to %v", id, before.stop, now[id].stop)
	}
	m.trailed = now
}

func TestFlatteningOneLegIsNoWayRoundTheLimits(t *testing.T) {
	t.Parallel()
	w := onPaper(t, withOptions)
	w.placeLegs("buy CALL@105, sell CALL@110", "").ok()
	w.place("buy 100 ABC:PUT@60").ok()
	w.halt()
	w.close("symbol=ABC:CALL@110").fails(api.RiskRejected, "halt")
	result := call(w, (*Desk).Flatten, "symbols=ABC:CALL@110").ok()
	w.same("false 3", result.Flat, len(w.positions()))
	w.mentions(result.Left[0].Reason, "it hedges ABC:CALL@105")
	w.same("true", call(w, (*Desk).Flatten, "symbols=ABC:CALL@110,ABC:CALL@105").ok().Flat)
	w.holds("long 100 ABC:PUT@60 - -")
}

func TestFlattenGoesAheadWhenItsCallerHasGone(t *testing.T) {
	t.Parallel()
	w := onFake(t)
	w.place("buy 10 A").ok()
	ctx, hangUp := context.WithCancel(t.Context())
	hangUp()
	busy, err := w.store.Lock(t.Context(), "account "+w.status().AccountKey)
	w.must(err)
	time.AfterFunc(20*time.Millisecond, busy.Release)
	_, _ = w.desk.Flatten(ctx, &api.FlattenRequest{}) // nobody reads the reply
	w.holds("flat")
}
