package desk

import (
	"cmp"
	"log/slog"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/config"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/store"
)

// binding is the broker's account that a ledger belongs to. Its JSON is a stored format.
type binding struct {
	ID   string   `json:"id,omitempty"`
	Mode api.Mode `json:"mode,omitempty"`
}

// loadBinding takes the mode of a ledger from before bindings from its orders: the oldest that is open, or else the
// newest. A rejected one may have been given the cautious mode of a driver that had read nothing.
func (s *session) loadBinding() error {
	if s.Driver == config.PaperDriver || s.state.Binding.Mode != "" {
		return nil
	}
	rows, err := store.Query[api.AccountHeader](s.store, `SELECT seq, body FROM orders
		WHERE account = ? AND status != 'rejected' ORDER BY open DESC, iif(open, seq, -seq) LIMIT 1`, s.Key)
	if len(rows) > 0 {
		s.state.Binding.Mode = rows[0].Body.Mode
	}
	return err
}

// header gives the ledger's own mode while the key reaches another account.
func (s *session) header() api.AccountHeader {
	if s.unavailable != nil && s.state.Binding.Mode != "" {
		return api.AccountHeader{AccountKey: s.Key, Mode: s.state.Binding.Mode}
	}
	return s.account.header()
}

// checkBinding passes on a read of the account, unless it is of another account than the ledger's.
// The first good read binds the ledger.
func (s *session) checkBinding(book broker.Account, readErr error) error {
	if s.Driver == config.PaperDriver {
		return readErr
	}
	bound, mode := s.state.Binding, s.Broker.Mode()
	// Without a read, live may be only a driver's cautious answer.
	otherMode := bound.Mode != "" && mode != bound.Mode && (readErr == nil || mode != api.Live)
	corrected := s.Policy.CorrectMode == mode && !s.forbidsOrders()
	switch {
	case readErr == nil && bound.ID != "" && book.ID != bound.ID:
		s.unavailable = api.Errorf(api.Conflict,
			"the key %s now reaches another account at the broker than its ledger's, "+
				"so nothing is sent, and stops that the gateway holds are not watched; "+
				"give the new account its own key, and point this one back at the old", s.Key)
	case otherMode && !corrected:
		s.unavailable = api.Errorf(api.Conflict,
			"the ledger of %s is of a %s account, and the key now reaches a %s one, "+
				"so nothing is sent, and stops that the gateway holds are not watched; "+
				"give the new account its own key. "+
				"If it is the same account and only its mode was wrong, set correctMode: %[3]s for it in the config "+
				"(real money also needs live: true)", s.Key, bound.Mode, mode)
	case readErr != nil:
		return readErr
	}
	s.identified = s.unavailable == nil
	if s.unavailable != nil {
		return s.unavailable
	}
	s.state.Binding = binding{ID: book.ID, Mode: mode}
	s.bookWasRead = true
	if otherMode {
		s.correctMode(bound.Mode, mode)
	}
	return nil
}

// correctMode keeps the exits. It halts, which cancels the entries, as they passed the checks of the other mode.
func (s *session) correctMode(from, to api.Mode) {
	change := "the account's mode was corrected from " + string(from) + " to " + string(to)
	for _, r := range s.records {
		r.Mode = to
	}
	s.noteOwn("correctMode", "", change)
	slog.Warn("mode corrected", "account", s.Key, "from", from, "to", to)
	s.state.Halt = cmp.Or(s.state.Halt, change)
}

// switchedMidway reports whether the broker's account changed during the session, which may then hold its fills.
func (s *session) switchedMidway() bool { return s.unavailable != nil && s.bookWasRead }

// checkIdentified refuses a write to a broker that this process has not seen to be the ledger's.
func (s *session) checkIdentified() error {
	if s.unavailable == nil && (s.identified || s.state.Binding.ID == "") {
		return nil
	}
	return api.Errorf(api.BrokerUnavailable,
		"nothing is sent until the broker shows that this is the ledger's account: %s",
		api.AsError(cmp.Or(s.unavailable, s.unread)).Message)
}

// checkAvailable refuses what cannot be done without the ledger's own broker. A halt and the status always work.
func (s *session) checkAvailable() error {
	allowed := []string{api.HaltTrading.Name}
	if s.unconfigured {
		allowed = append(allowed, api.ResumeTrading.Name)
	}
	if slices.Contains(allowed, s.request.action) || s.request.action == "" && (s.request.status || s.unconfigured) {
		return nil
	}
	return s.unavailable
}
