package paper

import (
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/store"
	"github.com/tickside/tickside/internal/trading/risk"
)

var _ broker.LossKeeper = (*Broker)(nil)

// lossPolicy is what the desk last gave LimitLosses.
type lossPolicy struct {
	limits   risk.LossLimits
	breaches map[string]time.Time
}

// LimitLosses switches the loss limits on. Losses are measured with or without them.
func (b *Broker) LimitLosses(limits risk.LossLimits, breaches map[string]time.Time) {
	b.lossPolicy.Store(&lossPolicy{limits, maps.Clone(breaches)})
}

// ClearBreaches leaves the losses themselves as they are.
func (b *Broker) ClearBreaches(ctx context.Context) error {
	return b.transact(ctx, func(s *accountTx) error {
		s.Losses.SetBreaches(nil, s.now)
		if s.policy != nil {
			s.Losses.Check(s.policy.limits, s.lossState())
		}
		s.changes++
		return nil
	})
}

// lossState takes equity for the profit, since a paper account has no deposits or withdrawals.
func (s *accountTx) lossState() risk.Standing {
	balances, _ := s.balances()
	return risk.Standing{Equity: balances.Equity, Profit: balances.Equity}
}

func (s *accountTx) losses(equity api.Decimal) *broker.Losses {
	return &broker.Losses{
		Periods: s.Losses, Standing: risk.Standing{Equity: equity, Profit: equity},
		Now: s.clockTime(), LastLossAt: s.lastLossAt(), OnBars: s.Clock.OnBars,
	}
}

// endPeriods starts anew each loss period that has ended by then, at the prices matched so far.
func (s *accountTx) endPeriods(now time.Time) {
	if !s.Losses.Due(now) {
		return
	}
	profit := s.lossState().Profit
	s.Losses.Advance(now, func(time.Time) api.Decimal { return profit })
	s.mustSave, s.nearLimit.at = true, -1
}

// checkLosses cancels the working entries if a loss limit has just been reached.
// It counts equity exactly only when the estimate has used up half of the room that was left.
func (s *accountTx) checkLosses() {
	if s.policy == nil || s.nearLimit.holds(s.changes) {
		return
	}
	now := s.lossState()
	s.enforceLosses(now)
	room := math.Inf(1)
	if headroom, ok := s.Losses.Headroom(s.policy.limits, now); ok {
		room = headroom.InexactFloat64()
	}
	s.nearLimit = s.estimate(room)
}

// enforceLosses is checkLosses with no estimate.
func (s *accountTx) enforceLosses(now risk.Standing) {
	if s.policy == nil {
		return
	}
	rule := s.Losses.Check(s.policy.limits, now)
	if rule == "" {
		return
	}
	s.changes++
	for _, o := range slices.Clone(s.Working) {
		if s.isEntry(o) {
			s.end(o, api.OrderCancelled, "trading stopped: the limit "+rule+" was reached")
		}
	}
}

// isEntry reports whether an order, or one of its legs, would open or add to a position.
func (s *accountTx) isEntry(o *order) bool {
	if o.Legs == nil {
		return s.opening(o).IsPositive()
	}
	return slices.ContainsFunc(o.Legs, func(leg api.Leg) bool { return s.opening(legOrder(o, leg)).IsPositive() })
}

// startLosses begins the loss periods of a new account, or works them out for one of format 7, which had none.
// Its fills were stamped by the wall's clock. The periods are those of its last save, and a catch-up ends them.
func (s *accountTx) startLosses(ctx context.Context) error {
	if s.Losses.Started() {
		return nil
	}
	if s.revision == 0 {
		s.endPeriods(s.now)
		return nil
	}
	rows, err := query[broker.Fill](s.Broker,
		`SELECT id, body FROM paper_fills WHERE account = ? AND body ->> 'Time' >= ? ORDER BY id`,
		s.SavedAt.Add(-broker.FillHistory).Format(time.DateOnly))
	if err != nil {
		return err
	}
	fills := store.Bodies(rows)
	for _, f := range fills {
		if f.RealizedPnl.IsNegative() {
			s.Clock.LastLossAt = f.Time
		}
	}
	s.Losses.Advance(s.SavedAt, func(start time.Time) api.Decimal { return s.equityAt(ctx, start, fills) })
	if s.policy != nil {
		s.Losses.SetBreaches(s.policy.breaches, s.now)
	}
	s.mustSave = true
	return nil
}

// equityAt takes out of the saved equity what has been gained since start. For a position
// that is older than that, it needs the price at start, which only a live feed can give.
func (s *accountTx) equityAt(ctx context.Context, start time.Time, fills []broker.Fill) api.Decimal {
	equity, filled := s.lossState().Equity, map[string]api.Decimal{}
	for _, f := range fills {
		if !f.Time.Before(start) {
			equity = equity.Sub(f.RealizedPnl).Add(f.Commission)
			filled[f.PositionID] = filled[f.PositionID].Add(signed(f.Side.Direction(), f.Quantity))
		}
	}
	for _, p := range s.Positions {
		v, m := s.valuation(p), s.Marks[key(p.Symbol)]
		if filled[p.ID].Equal(signed(p.Side, p.Quantity)) {
			equity = equity.Sub(v.profit)
			continue
		}
		if m.OnFile {
			continue
		}
		if price, err := s.priceAt(ctx, p.Symbol, start.Unix()); err == nil {
			middle := decimal.Avg(m.Bid, m.Ask)
			equity = equity.Sub(convert(p.Side.Gain(price, middle).Mul(p.Quantity), m.Rate))
		}
	}
	return equity
}
