// Package reconcile keeps one account's ledger in step with its broker. It is the only way to a broker's write methods.
package reconcile

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/config"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
	"github.com/tickside/tickside/gateway/internal/lease"
)

// BrokerTimeout bounds one call to a broker.
const BrokerTimeout = 8 * time.Second

// LiveIsOff is why a real-money account takes no order.
const LiveIsOff = "this is a real-money account, and accepts no orders unless its config has live: true"

// ErrInterrupted ends work that gave way to something more urgent. It has changed nothing.
var ErrInterrupted = errors.New("the poll was interrupted by a command")

// Account is a ledger, and its broker's account as last read.
type Account struct {
	*ledger.Ledger
	Driver string
	Broker broker.Broker
	Policy config.Policy
	// Context is that of calls to the broker. It does not end with the caller, so that no work is left half done.
	Context context.Context
	// Interruptible, if set, takes its place for reads until something is sent. When it ends, nothing is committed.
	Interruptible context.Context
	// Identified outlasts the Account. It is set while the broker's last answer was for the ledger's own account.
	Identified *bool
	// Terms outlasts the Account too.
	Terms *Terms
	// StopOf gives the level by which all of a position would be out, or nil.
	StopOf func(*broker.Position) *api.Decimal
	// Pause is the first wait between checks on an order that should end at once.
	Pause time.Duration
	// OnFill sees each new fill and charge. SaveSnapshot runs after a commit, if Snapshot or Stale has changed.
	OnFill       func(broker.Fill)
	SaveSnapshot func() error

	// Snapshot is replaced by every read, so a pointer into it does not outlive a write.
	Snapshot broker.Account
	// ReadAt is when that read began, and Stale is set if a write has been sent since.
	ReadAt time.Time
	Stale  bool
	// AccountErr is why Snapshot could not be read, and FillsErr why the fills could not.
	// Neither ends the work, since exits and halts may do without them.
	AccountErr, FillsErr error
	// Unavailable is why this process must not use the broker: it has no config, or reaches another account.
	Unavailable error
	// Sent is the order that the broker has been sent for this request, or a blank one for any other write.
	Sent *ledger.Order

	wasRead, snapshotChanged bool
	// actionsFailed is set once a read for small splits has failed, so that the other symbols do not wait for theirs.
	actionsFailed bool
	// shared is what the last Refresh read, until the next write. Reads use it only while refreshing is set.
	shared     *broker.SharedReads
	refreshing bool
}

// Readable reports whether the last read of the account succeeded.
func (a *Account) Readable() bool { return a.AccountErr == nil }

// Interrupted reports whether the work must give way.
func (a *Account) Interrupted() bool { return a.Interruptible != nil && a.Interruptible.Err() != nil }

// ForbidsOrders reports whether it is real money without live: true.
func (a *Account) ForbidsOrders() bool { return a.Broker.Mode() == api.Live && !a.Policy.Live }

func (a *Account) checkLock() error {
	if lease.Lost(a.Context) {
		return api.Errorf(api.StoreUnavailable, "%s", lease.LostReason)
	}
	return nil
}

// Commit stores what has changed, unless the work was interrupted or the account's lock has been taken over.
func (a *Account) Commit() error {
	switch {
	case a.SwitchedMidway():
		return a.Unavailable
	case a.Interrupted():
		return ErrInterrupted
	}
	if err := a.checkLock(); err != nil {
		return err
	}
	anythingOpen := slices.ContainsFunc(a.Orders, (*ledger.Order).Open) || len(a.State.Positions) > 0
	a.State.Watched = anythingOpen || len(a.Snapshot.Positions) > 0 || !a.Readable() && a.State.Watched
	err := a.Ledger.Commit(a.checkLock)
	// The snapshot follows the ledger, so that a reader who waits for it finds the ledger as recent.
	if a.snapshotChanged && a.checkLock() == nil {
		a.snapshotChanged = false
		err = cmp.Or(err, a.SaveSnapshot())
	}
	return err
}

// Read makes one call that changes nothing at the broker.
func Read[Answer any](a *Account, call func(context.Context) (Answer, error)) (Answer, error) {
	return readWithin(a, BrokerTimeout, call)
}

func readWithin[Answer any](
	a *Account, timeout time.Duration, call func(context.Context) (Answer, error),
) (Answer, error) {
	ctx, cancel := context.WithTimeout(cmp.Or(a.Interruptible, a.Context), timeout)
	defer cancel()
	if a.refreshing {
		ctx = broker.WithSharedReads(ctx, a.shared)
	}
	return call(ctx)
}

// brokerWrite is the only way to a broker's write methods. What is about to be asked is on disk first;
// if that fails, nothing is sent and storeErr is set.
func (a *Account) brokerWrite(
	o *ledger.Order, call func(context.Context, broker.Writer) error,
) (brokerErr, storeErr error) {
	if a.ForbidsOrders() {
		return api.Errorf(api.BrokerUnavailable, "%s", LiveIsOff), nil
	}
	if refusal := a.checkIdentified(); refusal != nil {
		return refusal, nil
	}
	if err := a.Commit(); err != nil {
		return nil, err
	}
	if err := a.checkLock(); err != nil { // the commit may have taken any time
		return nil, err
	}
	a.Sent, a.Interruptible = cmp.Or(o, &ledger.Order{}), nil
	a.Stale, a.snapshotChanged, a.shared = true, true, nil
	ctx, cancel := context.WithTimeout(a.Context, BrokerTimeout)
	defer cancel()
	return call(ctx, a.Broker), nil
}

// ReadAccount keeps the last snapshot if it fails, so that no position seems to have ended.
func (a *Account) ReadAccount() {
	if !a.refreshing {
		a.shared = nil
	}
	a.shareLossLimits()
	a.ReadAt, a.Stale, a.snapshotChanged = time.Now(), false, true
	snapshot, err := Read(a, a.Broker.Account)
	a.AccountErr = a.checkBinding(snapshot, err)
	if a.Readable() {
		a.Snapshot = snapshot
	}
	a.noteConnection()
}

func (a *Account) noteConnection() {
	if a.State.BrokerDown != a.Readable() {
		return
	}
	a.State.BrokerDown = !a.Readable()
	event := api.Event{Type: api.ConnectionEvent, State: api.ConnectionUp, Message: "The broker can be read again."}
	if a.State.BrokerDown {
		event.State, event.Message = api.ConnectionDown, "The broker cannot be read."
		event.Reason = api.AsError(a.AccountErr).Message
	}
	a.Emit(event)
}

// Quote reads a symbol's terms and price from the account's own broker.
func (a *Account) Quote(symbol string) (broker.InstrumentQuote, error) {
	market, err := Read(a, func(ctx context.Context) (broker.InstrumentQuote, error) {
		return a.Broker.InstrumentQuote(ctx, symbol)
	})
	if err != nil {
		return market, err
	}
	a.Terms.Remember(symbol, market)
	return market, CheckQuote(symbol, market)
}

// CheckQuote says why no order can be checked against a symbol's terms and price, or is nil.
func CheckQuote(symbol string, market broker.InstrumentQuote) error {
	instrument, quote := market.Instrument, market.Quote
	known := instrument.Tick.IsPositive() && instrument.Step.IsPositive() && instrument.Leverage.IsPositive()
	hasBid := quote.Bid.IsPositive() || instrument.Option != nil // a far option may have none
	switch {
	case !known || !market.Rate.IsPositive():
		return api.Errorf(api.BadData,
			"the tick, step, leverage or currency rate of %s is unknown, so no order in it can be checked", symbol)
	case !hasBid || !quote.Ask.IsPositive():
		return api.Errorf(api.BadData, "%s has no bid and ask above 0, so no order in it can be valued", symbol)
	}
	return nil
}
