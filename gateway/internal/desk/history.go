package desk

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
)

const defaultReviewWait = 3 * time.Second

// noteFirstStops records the stop from which a trade's R is measured, if its entry had none.
func (s *session) noteFirstStops() {
	for i := range s.Snapshot.Positions {
		position := &s.Snapshot.Positions[i]
		tracked := s.State.Positions[position.PositionID]
		if tracked == nil || tracked.HadStop {
			continue
		}
		stop := s.StopOf(position)
		tracked.HadStop = stop != nil
		cameWithEntry := slices.ContainsFunc(s.Orders, func(o *ledger.Order) bool {
			return o.IsEntry() && o.StopLoss != nil && o.Recorded.IsPositive() && o.PositionID == position.PositionID
		})
		if stop != nil && !cameWithEntry {
			s.AddNote(position.Symbol, position.PositionID, ledger.Note{Stop: stop})
		}
	}
}

// recordEquity adds to the daily equity history.
func (s *session) recordEquity() error {
	// The history begins with positions that the fills agree with, as the difference counts as held from before.
	lagging := s.State.EquityMark == nil && slices.ContainsFunc(s.Orders, func(o *ledger.Order) bool {
		return o.AwaitsPosition() || o.Legs == nil && o.FilledQuantity.GreaterThan(o.Recorded)
	})
	if s.FillsErr != nil || lagging {
		return nil //nolint:nilerr // the profit is not known until the fills can be read
	}
	return s.RecordEquity(&s.Snapshot)
}

// View gives an account as last reconciled. Its ledger can be reviewed even if its broker cannot be read.
func (d *Desk) View(ctx context.Context, key string) (*ledger.View, error) {
	a, err := d.account(key)
	if err != nil {
		return nil, err
	}
	brief, cancel := context.WithTimeout(ctx, d.reviewWait)
	defer cancel()
	s, err := d.view(brief, a, api.AccountQuery{}, false)
	if err != nil && brief.Err() != nil && ctx.Err() == nil {
		s = d.newSession(ctx, a, task{})
		s.AccountErr = api.Errorf(api.BrokerUnavailable, "it did not answer within %s", d.reviewWait)
		err = s.loadLedger()
	}
	if err != nil {
		return nil, err
	}
	view := &ledger.View{AccountHeader: s.Header(), Account: s.Snapshot, Now: s.Now()}
	if problem := cmp.Or(s.AccountErr, s.FillsErr); problem != nil {
		view.Problem = api.AsError(problem).Message
	}
	view.Today = s.Today(&view.Account)
	return view, nil
}
