package runner

import (
	"context"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/priority"
)

// stopped is the reason of an exit that stop_strategy asks for.
const stopped api.ExitReason = "flatten"

// Stop answers stop_strategy. The stop is stored first, so that the account's owner finishes it if this call cannot.
func (s *Service) Stop(ctx context.Context, request *api.StopRunRequest) (*api.Run, error) {
	r, err := s.find(priority.With(ctx, priority.Exit), request.RunID)
	if err != nil {
		return nil, err
	}
	if r == nil {
		return nil, notFound(request.RunID)
	}
	defer signal(s.changed)
	var warnings []string
	err = r.locked(func() error {
		if _, err := r.load(); err != nil {
			return err
		}
		if r.Ended {
			if request.Flatten && r.holdsAny() {
				warnings = append(warnings, "The run had already ended, so nothing was closed. Its remaining "+
					"positions now belong to the account; close them with close_position.")
			}
			return nil
		}
		if r.Status != api.RunStopped {
			r.Status, r.Reason, r.StoppedAt = api.RunStopped, "", s.Now().UTC().Truncate(time.Second)
		}
		r.Flatten = r.Flatten || request.Flatten
		if err := r.commit(); err != nil {
			return err
		}
		if err := r.windDown(); err != nil {
			r.Problem = api.AsError(err).Message
		}
		return r.commit()
	})
	if err != nil {
		return nil, err
	}
	shown := r.show()
	shown.Warnings = append(shown.Warnings, warnings...)
	return shown, nil
}

func (r *run) holdsAny() bool {
	return slices.ContainsFunc(r.series, func(s *series) bool { return !s.Quantity.IsZero() })
}

// windDown ends a stopped run's orders, closes its positions if that was asked for, and then gives up its symbols.
func (r *run) windDown() error {
	for _, step := range []func() error{
		r.withdrawApproval,
		r.loadAccount, r.loadHeldTerms, r.reconcile, r.endOrders, r.repeatCancels, r.closeAll, r.balanceHedges,
		r.placeLevels,
	} {
		if err := step(); err != nil {
			return err
		}
	}
	r.Ended = !slices.ContainsFunc(r.Orders, (*order).waiting)
	r.Equity, r.Problem, r.Waiting = r.funds().Equity, "", ""
	return r.commit()
}

// loadHeldTerms reads the terms of what the run holds. A close needs none, so a failure is passed over.
func (r *run) loadHeldTerms() error {
	for _, s := range r.series {
		if s.hasTerms() || s.Quantity.IsZero() && !r.hasOrderIn(s) && s != r.hedge {
			continue
		}
		if market, err := r.service.Desk.RunQuote(r.ctx, r.AccountKey, s.symbol); err == nil {
			r.setTerms(s, market)
		}
	}
	return nil
}

// endOrders cancels the entries, and drops the exits that were waiting for an open.
func (r *run) endOrders() error {
	for _, s := range r.series {
		if err := r.endEntries(s); err != nil {
			return err
		}
	}
	for _, o := range r.Orders {
		if o.waiting() && !o.Sent && !o.Hedge && o.ExitReason != stopped {
			r.finish(o, api.RunRefused, "the run was stopped")
		}
	}
	return nil
}

func (r *run) closeAll() error {
	for _, s := range r.traded() {
		if r.Flatten && !s.Quantity.IsZero() && !r.isReducing(s) {
			r.addExit(s, stopped).Priced = true
		}
	}
	for _, o := range slices.Clone(r.Orders) {
		if o.ExitReason != stopped || !o.waiting() || o.Sent {
			continue
		}
		if err := r.sendExit(o); err != nil {
			return err
		}
	}
	return nil
}
