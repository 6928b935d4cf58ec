package desk

import (
	"context"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/config"
)

// HaltTrading answers halt_trading. It works while a broker is down; its entries are cancelled when it is back.
func (d *Desk) HaltTrading(ctx context.Context, request *api.HaltRequest) (*api.SystemStatus, error) {
	return d.statusAfter(ctx, request.AccountKey, api.HaltTrading.Name, request, func(s *session) error {
		s.Audit("", "halted")
		return s.CancelEntriesIfHalted()
	})
}

// ResumeTrading answers resume_trading.
func (d *Desk) ResumeTrading(ctx context.Context, request *api.ResumeRequest) (*api.SystemStatus, error) {
	return d.statusAfter(ctx, request.AccountKey, api.ResumeTrading.Name, request, func(s *session) error {
		s.Resume(request.Reason)
		s.Audit("", "resumed")
		return s.losses.ClearBreaches()
	})
}

// recordHalt commits a caller's halt before the broker is read, so that a broker which hangs cannot delay it.
func (s *session) recordHalt() error {
	request, isHalt := s.Request.Arguments.(*api.HaltRequest)
	if !isHalt {
		return nil
	}
	s.Halt(request.Reason)
	return s.Commit()
}

// haltIfRestored keeps a ledger that has gone back in time from making entries that have since been cancelled.
// A paper account goes back with its ledger.
func (s *session) haltIfRestored() {
	if s.State.Restored && s.Driver != config.PaperDriver {
		s.HaltOwn("the database was restored, so it may lack the newest orders, stops and halts. Compare " +
			"get_positions and get_orders with the broker's own records, then call resume_trading")
	}
	s.State.Restored = false
}
