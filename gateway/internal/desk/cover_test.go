package desk

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/internal/trading/risk"
)

// remote is the paper broker with a real one's habits: its positions may lag,
// and it does not promise that exits only reduce.
type remote struct {
	broker.Broker
	lagging []broker.Position
}

func (*remote) Mode() api.Mode { return api.Practice }

func (b *remote) Capabilities(class api.AssetClass) api.Capabilities {
	can := b.Broker.Capabilities(class)
	can.ReduceOnly = false
	return can
}

func (b *remote) Account(ctx context.Context) (broker.Account, error) {
	account, err := b.Broker.Account(ctx)
	if b.lagging != nil {
		account.Positions = slices.Clone(b.lagging)
	}
	return account, err
}

func (b *remote) lag() {
	account, _ := b.Broker.Account(context.Background())
	b.lagging = append([]broker.Position{}, account.Positions...)
}

func onRemote(t *testing.T, setUp ...func(*world)) (*world, *remote) {
	w := onPaper(t, append(setUp, withOptions)...)
	b := &remote{Broker: w.broker.Broker}
	w.broker.Broker = b
	return w, b
}

const closeSpread = "buy PUT@95, sell PUT@90"

func TestALongOptionWithExitsCanBeClosed(t *testing.T) {
	t.Parallel()
	w := onPaper(t, withOptions)
	w.place("buy 200 ABC:PUT@95 stopLoss=1").ok()
	w.place("buy 100 ABC:CALL@105").ok()
	w.place("sell 100 ABC:CALL@105 limit=3").ok()
	w.halt()
	w.judge("sell 100 ABC:PUT@95", "")
	w.close("symbol=ABC:PUT@95").ok()
	w.close("symbol=ABC:CALL@105").ok()
	w.holds("flat")
}

func TestAHedgeNeverComesUnderAStop(t *testing.T) {
	t.Parallel()
	w := onPaper(t, withOptions, withoutCash)
	w.place("buy 100 ABC:PUT@90 stopLoss=0.2").ok()
	w.placeLegs(putSpread, "").breaks("allowNakedOptions") // it would join the position that has one

	w.place("buy 100 ABC:CALL@110").ok()
	bid := w.place("buy 100 ABC:CALL@110 limit=0.4 stopLoss=0.2").ok()
	w.judge("sell 100 ABC:CALL@105", "allowNakedOptions") // the bid's stop would become the whole position's
	w.cancel(bid.OrderID).ok()
	w.judge("sell 100 ABC:CALL@105", "")

	w = onPaper(t, withOptions, withoutCash)
	w.placeLegs(putSpread, "type=limit limitPrice=-1.8").ok()
	w.judge("buy 100 ABC:PUT@90 stopLoss=0.2", "allowNakedOptions")
}

func TestARestingOrderOfLegsLendsNoCover(t *testing.T) {
	t.Parallel()
	w := onPaper(t, withOptions, withoutCash)
	w.place("buy 100 ABC:PUT@90").ok()
	w.placeLegs("buy PUT@60, buy CALL@110", "type=limit limitPrice=0.1").ok()
	w.placeLegs("sell PUT@95, buy CALL@110", "type=limit limitPrice=-1.8").ok() // takes the put that is held
	w.judge("sell 100 ABC:PUT@95", "allowNakedOptions maxRiskPct")
}

func TestASalePlacedElsewhereTakesCover(t *testing.T) {
	t.Parallel()
	w := onFake(t, withOptions)
	w.place("buy 100 ABC").ok()
	w.fake.placeElsewhere(api.SellShort, "100", "ABC:CALL@105", "3")
	w.broker.next("InstrumentQuote", noFault, down)
	w.mentions(w.place("sell 100 ABC:CALL@110").fails(api.RiskRejected, "").Message, "cannot be checked")
	w.judge("sell 100 ABC:CALL@110", "allowNakedOptions")
	w.close("symbol=ABC").breaks("allowNakedOptions")
}

func TestFillsCountBeforeTheirPositionsShow(t *testing.T) {
	t.Parallel()
	w, b := onRemote(t, withoutCash)
	w.place("buy 200 ABC:PUT@90").ok()
	w.place("sell 100 ABC:PUT@95").ok()
	b.lag()
	w.place("sell 100 ABC:PUT@95").ok()
	w.judge("sell 100 ABC:PUT@95", "allowNakedOptions")

	w, b = onRemote(t, withoutCash)
	w.place("buy 100 ABC:PUT@90").ok()
	w.place("sell 100 ABC:PUT@90 limit=0.6").ok()
	b.lag()
	w.move("ABC:PUT@90", "0.6")
	w.judge("sell 100 ABC:PUT@95", "allowNakedOptions")

	w, b = onRemote(t, func(w *world) { w.policy.Limits.MaxPositionPct = number("0.5") })
	b.lag()
	w.placeLegs(putSpread, "").ok()
	w.placeLegs(putSpread, "").breaks("maxPositionPct") // 2 × 350
	b.lagging = nil
	w.holds(putSpreadHeld)
	b.lag()
	w.placeLegs(closeSpread, "").ok()
	w.close("symbol=ABC:PUT@95").fails(api.Conflict, "earlier close")
	b.lagging = nil
	w.placeLegs(putSpread, "").ok()
}

func TestClosingLegsBesideOtherCloses(t *testing.T) {
	t.Parallel()
	w, _ := onRemote(t, withoutCash)
	w.placeLegs(putSpread, "").ok()
	resting := w.placeLegs(closeSpread, "type=limit limitPrice=1").ok()
	w.mentions(w.placeLegs(closeSpread, "type=limit limitPrice=1.2").fails(api.RiskRejected, "").Message,
		"already closing")
	w.judge("buy 100 ABC:PUT@95", "position")
	w.close("symbol=ABC:PUT@90").breaks("allowNakedOptions")
	w.same("accepted", w.order(resting.ClientOrderID).Status)
	w.broker.before["Place"] = func() { w.same("1", w.broker.calls["Cancel"]) }
	w.close("symbol=ABC:PUT@95").ok()
	w.holds("long 100 ABC:PUT@90 - -")
}

func TestClosingAllLegsCancelsRestingExitsFirst(t *testing.T) {
	t.Parallel()
	for _, legByLeg := range []bool{false, true} {
		w, b := onRemote(t)
		w.placeLegs(putSpread, "").ok()
		if legByLeg {
			w.broker.Broker = oneByOne{b}
		}
		resting := w.place("buy 100 ABC:PUT@95 limit=1").ok()
		w.halt()
		w.broker.before["Place"] = func() { w.same("1", w.broker.calls["Cancel"]) }
		w.placeLegs(closeSpread, "").ok()
		w.holds("flat")
		w.same("cancelled", w.order(resting.ClientOrderID).Status)
	}
}

func TestARefusedCloseCancelsNothing(t *testing.T) {
	t.Parallel()
	w, _ := onRemote(t, withoutCash)
	w.place("buy 200 ABC:PUT@90").ok()
	w.place("sell 100 ABC:PUT@95").ok()
	offer := w.place("sell 100 ABC:PUT@90 limit=1").ok()
	w.close("symbol=ABC:PUT@90").breaks("allowNakedOptions")
	w.same("accepted", w.order(offer.ClientOrderID).Status)
}

func TestALegThatWasToCloseOpensNothing(t *testing.T) {
	t.Parallel()
	w := onPaper(t, withOptions, func(w *world) { w.policy.Approval = &risk.Approval{Above: number("100")} })
	w.place("buy 100 ABC:PUT@90").ok()
	waiting := w.placeLegs("buy PUT@95, sell PUT@90", "").ok()
	w.close("symbol=ABC:PUT@90").ok()
	w.approve(waiting.OrderID).breaks("position")

	w, b := onRemote(t)
	w.broker.Broker = oneByOne{b}
	w.place("buy 100 ABC:PUT@90").ok()
	b.lag() // so that the second leg waits
	w.placeLegs("buy PUT@95, sell PUT@90", "clientOrderID=roll").ok()
	w.close("symbol=ABC:PUT@90").ok()
	b.lagging = nil
	w.wait(time.Second)
	w.mentions(w.order("roll").Reason, "has changed since")
	w.holds("long 100 ABC:PUT@95 - -")
}

func TestALegSentAloneKeepsCover(t *testing.T) {
	t.Parallel()
	w, b := onRemote(t, withoutCash)
	w.placeLegs(putSpread, "").ok()
	w.broker.Broker = oneByOne{b}
	b.lag()
	w.placeLegs(closeSpread, "clientOrderID=out").ok()
	b.lagging = nil
	_, err := b.Place(t.Context(), broker.Request{
		ClientID: "ELSEWHERE", OrderParams: api.OrderParams{
			Symbol: "ABC:PUT@60", Side: api.SellShort, Type: api.Market, Quantity: number("100"), TIF: api.GTC,
		},
	})
	w.must(err)
	w.wait(time.Second)
	w.mentions(w.order("out").Reason, "allowNakedOptions")
	w.holds("long 100 ABC:PUT@90 - -, short 100 ABC:PUT@60 - -")
}

func TestNoWayRoundTheLimitsOnOptions(t *testing.T) {
	t.Parallel()
	w := onPaper(t, withOptions)
	w.place("buy 100 ABC:PUT@60").ok()
	w.placeLegs("sell PUT@95, buy CALL@110", "").breaks("maxRiskPct") // 3,500 − 200 + 50, against the put that is held

	w = onPaper(t, withOptions, func(w *world) { w.policy.Limits.MaxPositionPct = number("2") })
	w.place("buy 100 ABC:PUT@60").ok()
	w.place("buy 100 ABC:PUT@90 limit=0.01").ok()
	w.judge("sell 100 ABC:PUT@95", "maxPositionPct maxRiskPct") // a bid that may never fill does not narrow the spread

	bid := w.place("buy 1000 ABC:CALL@105 limit=0.01").ok()
	w.modify(bid.OrderID, "limitPrice=1.9").ok()
	w.judge("buy 200 ABC:CALL@110", "maxPositionPct maxRiskPct") // 10 + 1 + 1,900 + 100

	w = onPaper(t, withOptions, nakedAllowed, func(w *world) {
		w.policy.Approval = &risk.Approval{Above: number("10000")}
	})
	w.place("buy 100 ABC:PUT@90").ok()
	offer := w.place("sell 100 ABC:PUT@95 limit=2.1").ok()
	w.same("accepted pendingApproval", offer.Status, w.modify(offer.OrderID, "quantity=200").ok().Status)
}

func TestACondorFillsOnce(t *testing.T) {
	t.Parallel()
	w := onPaper(t, withOptions)
	order := w.placeLegs(putSpread+", sell CALL@105, buy CALL@110", "").ok()
	w.same("filled 100 -3 100", order.Status, order.FilledQuantity, order.AveragePrice, order.Legs[0].FilledQuantity)
	w.funds("100300 100000 200") // one wing of 500, less the credit
	fills := 0
	for _, transaction := range call(w, (*Desk).GetTransactions, "").ok().Transactions {
		if transaction.Type == api.FillTransaction && transaction.OrderID == order.OrderID {
			fills++
		}
	}
	w.same("4", fills)
}

func TestAHaltBetweenLegsSaysWhatFilled(t *testing.T) {
	t.Parallel()
	w := onPaper(t, withOptions)
	w.broker.Broker = oneByOne{w.broker.Broker}
	w.broker.next("Place", crashAfter)
	w.placeLegs(putSpread, "clientOrderID=cut")
	w.halt()
	order := w.order("cut")
	w.same("cancelled 100 0 1", order.Status, order.Legs[0].FilledQuantity, order.Legs[1].FilledQuantity,
		w.broker.calls["Place"])
}
