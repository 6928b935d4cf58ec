package reconcile

import (
	"cmp"
	"log/slog"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/config"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
)

// LoadBinding takes the mode of a ledger that has no binding from its orders. A rejected one
// is no guide, as it may have been given the cautious mode of a driver that had read nothing.
func (a *Account) LoadBinding() error {
	if a.Driver == config.PaperDriver || a.State.Binding.Mode != "" {
		return nil
	}
	o, err := a.Find(ledger.FirstOpenOrNewest)
	if o != nil {
		a.State.Binding.Mode = o.Mode
	}
	return err
}

// checkBinding passes on a read of the account, unless it is of another account than the ledger's.
// The first good read binds the ledger.
func (a *Account) checkBinding(snapshot broker.Account, readErr error) error {
	if a.Driver == config.PaperDriver {
		return readErr
	}
	bound, mode := a.State.Binding, a.Broker.Mode()
	// Without a read, live may be only a driver's cautious answer.
	otherMode := bound.Mode != "" && mode != bound.Mode && (readErr == nil || mode != api.Live)
	corrected := a.Policy.CorrectMode == mode && !a.ForbidsOrders()
	switch {
	case readErr == nil && bound.ID != "" && snapshot.ID != bound.ID:
		a.Unavailable = api.Errorf(api.Conflict,
			"the key %s now connects to a different broker account from the one in its ledger, so nothing is sent, "+
				"and stops that the gateway holds are not watched; give the new account its own key, and point this "+
				"one back at the old", a.Key)
	case otherMode && !corrected:
		a.Unavailable = api.Errorf(api.Conflict,
			"the ledger of %s is of a %s account, and the key now reaches a %s one, "+
				"so nothing is sent, and stops that the gateway holds are not watched; "+
				"give the new account its own key. "+
				"If it is the same account and only its mode was wrong, set correctMode: %[3]s for it in the config "+
				"(real money also needs live: true)", a.Key, bound.Mode, mode)
	case readErr != nil:
		return readErr
	}
	*a.Identified = a.Unavailable == nil
	if a.Unavailable != nil {
		return a.Unavailable
	}
	a.State.Binding = ledger.Binding{ID: snapshot.ID, Mode: mode}
	a.wasRead = true
	if otherMode {
		a.correctMode(bound.Mode, mode)
	}
	return nil
}

// correctMode keeps the exits. It halts, which cancels the entries, as they passed the checks of the other mode.
func (a *Account) correctMode(from, to api.Mode) {
	change := "the account's mode was corrected from " + string(from) + " to " + string(to)
	for _, o := range a.Orders {
		o.Mode = to
	}
	a.AuditOwn("correctMode", "", change)
	slog.Warn("mode corrected", "account", a.Key, "from", from, "to", to)
	a.Halt(change)
}

// SwitchedMidway reports whether the broker's account changed during the session, which may then hold its fills.
func (a *Account) SwitchedMidway() bool { return a.Unavailable != nil && a.wasRead }

// checkIdentified refuses a write to a broker that this process has not seen to be the ledger's.
func (a *Account) checkIdentified() error {
	if a.Unavailable == nil && (*a.Identified || a.State.Binding.ID == "") {
		return nil
	}
	return api.Errorf(api.BrokerUnavailable,
		"nothing is sent until the broker shows that this is the ledger's account: %s",
		api.AsError(cmp.Or(a.Unavailable, a.AccountErr)).Message)
}
