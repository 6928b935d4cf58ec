package oanda

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/httpclient"
)

// change sets an exit to level, or removes it if that is nil. Unless wanted, it does nothing.
type change struct {
	wanted bool
	level  *api.Decimal
}

type changes struct {
	stop, target change
	// tightening is set if the stop passes the gate as an exit, and so must loosen no trade's own.
	tightening bool
	// guaranteed is set if a new stop must be a guaranteed one.
	guaranteed bool
}

// tighter reports whether stop a lets a position lose less than stop b. No stop is the furthest.
func tighter(held api.Direction, a, b *api.Decimal) bool {
	return a != nil && (b == nil || held.Gain(*b, *a).IsPositive())
}

// dependents are a trade's exits to change. OANDA keeps one that is left out, and removes one that is null.
type dependents struct {
	StopLoss           json.RawMessage `json:"stopLoss,omitempty"`
	GuaranteedStopLoss json.RawMessage `json:"guaranteedStopLoss,omitempty"`
	TrailingStopLoss   json.RawMessage `json:"trailingStopLoss,omitempty"`
	TakeProfit         json.RawMessage `json:"takeProfit,omitempty"`
}

// Protect changes each trade of the position. A level that is asked for as the
// position showed it is left alone, so that a trade keeps a nearer one of its own.
func (b *Broker) Protect(ctx context.Context, position broker.Position, stop, target *api.Decimal) error {
	s, err := b.read(ctx)
	if err != nil {
		return broker.BeforeWrite(err)
	}
	trades := s.tradesOf(position.PositionID, position.Side)
	if len(trades) == 0 {
		return notOpen(position.PositionID, position.Side)
	}
	i, err := b.find(ctx, trades[0].Instrument)
	if err != nil {
		return broker.BeforeWrite(err)
	}
	nowStop, nowTarget := exitsOf(trades)
	// A trailing stop may have moved since it was shown.
	trailed := stop != nil && nowStop != nil && api.SamePrice(stop, position.StopLoss)
	return b.setExits(ctx, i, trades, changes{
		guaranteed: s.requiresGuaranteedStop(i),
		stop:       change{!api.SamePrice(stop, nowStop) && !trailed, stop},
		target:     change{!api.SamePrice(target, nowTarget), target},
		tightening: tighter(position.Side, stop, nowStop),
	})
}

// setExits goes on past a trade that fails, so that as much as possible has its stop.
func (b *Broker) setExits(ctx context.Context, i instrument, trades []trade, asked changes) error {
	stop, err := i.exitJSON(asked.stop.level)
	if err != nil {
		return err
	}
	target, err := i.exitJSON(asked.target.level)
	if err != nil {
		return err
	}
	var failed error
	changed := false
	for _, t := range trades {
		var body dependents
		newStop := asked.stop.wanted && !api.SamePrice(asked.stop.level, t.stopLoss()) &&
			(!asked.tightening || tighter(t.side(), asked.stop.level, t.stopLoss()))
		newTarget := asked.target.wanted && !api.SamePrice(asked.target.level, t.target)
		if newStop {
			body = t.withStop(stop, asked.stop.level == nil, asked.guaranteed)
		}
		if newTarget {
			body.TakeProfit = target
		}
		if newStop || newTarget {
			err := b.setDependents(ctx, t.ID, body)
			failed, changed = cmp.Or(failed, err), changed || !broker.NothingChanged(err)
		}
	}
	return broker.AfterWriteIf(changed, failed)
}

func (i instrument) exitJSON(level *api.Decimal) (json.RawMessage, error) {
	details, err := i.exit(level)
	if err != nil {
		return nil, err
	}
	return json.Marshal(details)
}

// withStop moves a guaranteed stop as such. A trailing stop stays beside a fixed one, until the stop is removed.
func (t trade) withStop(stop json.RawMessage, removing, guaranteed bool) (body dependents) {
	if t.guaranteedStop != nil || guaranteed && t.stop == nil && !removing {
		body.GuaranteedStopLoss = stop
	} else if t.stop != nil || !removing {
		body.StopLoss = stop
	}
	if removing && t.trailingStop != nil {
		body.TrailingStopLoss = stop
	}
	return body
}

func (b *Broker) setDependents(ctx context.Context, tradeID string, body dependents) error {
	var reply struct {
		StopLossOrderCreatedCancelTransaction, TakeProfitOrderCreatedCancelTransaction *transaction
	}
	if _, err := b.client.Write(ctx, httpclient.Request{
		Method: http.MethodPut, Path: b.path("/trades/%s/orders", tradeID), JSON: body,
	}, &reply); err != nil {
		return err
	}
	if cancel := cmp.Or(reply.StopLossOrderCreatedCancelTransaction,
		reply.TakeProfitOrderCreatedCancelTransaction); cancel != nil {
		return api.Errorf(api.OutcomeUnknown, "OANDA cancelled the new exit of trade %s at once: %s", tradeID,
			httpclient.Redact(cancel.Reason))
	}
	return nil
}
