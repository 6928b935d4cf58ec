package desk

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/config"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/lease"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/gateway/internal/priority"
	"github.com/tickside/tickside/gateway/internal/store"
)

// brokerTimeout bounds one call to a broker.
const brokerTimeout = 8 * time.Second

// request is who is asking for what, for the audit log.
type request struct {
	action    string // empty for a read
	arguments any
	caller    api.Caller
	status    bool // the reply is the account's status
	level     priority.Level
	// poll is set for the owner's own work, which fires held exits. A scheduled one firesEntries too.
	poll, firesEntries bool
	// sendsLegs moves on the orders that go leg by leg.
	sendsLegs bool
	// A poll for readers is dated from began, and is skipped if the broker has been read since unlessReadSince.
	began, unlessReadSince time.Time
}

// session is exclusive use of one account. Changes gather in it until commit.
type session struct {
	*account
	desk  *Desk
	store *store.Store
	ctx   context.Context
	// reads is the context of reads from the broker. For a poll it ends when a command waits, until something is sent.
	reads context.Context
	// locked is unset in a session that only answers a read.
	locked  bool
	request request
	// approved is set while an operator's approval is being carried out.
	approved bool

	// Policy and Broker hide the account's own, which are from this process's config, with the stored ones.
	Policy   config.Policy
	Broker   broker.Broker
	enforced enforced
	// unavailable is why this process must not use the broker: it has no config, or reaches another account.
	unavailable error
	bookWasRead bool

	state   state
	records []*record // every open one, and any other that has been looked up
	// book is replaced by every refresh, so a pointer into it does not outlive a write.
	book broker.Account
	// unread is why book could not be read; unbooked, why fills could not; unpriced, why a held exit has no price.
	unread, unbooked, unpriced error

	// readAt is when the reading of book began, or zero if a write has been sent since. snapshotDue is set until that is saved.
	readAt      time.Time
	snapshotDue bool

	savedState   string
	savedRecords map[*record]string
	fills        []bookedFill
	events       []api.Transaction
	audit        []api.AuditEntry
	audited      bool // the request has an entry
	// sent is the order that a broker has been told of for this request, or a blank record for any other write.
	sent *record
}

type bookedFill struct {
	id string
	api.Transaction
}

func (d *Desk) newSession(ctx context.Context, a *account, request request) *session {
	ctx = priority.With(context.WithoutCancel(ctx), request.level)
	return &session{
		account: a, desk: d, store: d.store.At(request.level), ctx: ctx, reads: ctx,
		request: request, savedRecords: map[*record]string{},
	}
}

// lock waits for the account, and returns a session that holds it.
func (d *Desk) lock(ctx context.Context, a *account, request request) (s *session, unlock func(), err error) {
	hold, err := d.store.Lock(priority.With(ctx, request.level), "account "+a.Key)
	if err != nil {
		return nil, nil, err
	}
	s = d.newSession(feed.WithLoadedOnly(lease.With(ctx, hold)), a, request)
	s.locked = true
	return s, hold.Release, nil
}

func (d *Desk) inSession(ctx context.Context, a *account, request request, work func(*session) error) error {
	s, unlock, err := d.lock(ctx, a, request)
	if err != nil {
		return err
	}
	defer unlock()
	if request.poll {
		refreshed := !request.unlessReadSince.IsZero() && d.loadSnapshot(a).serves(request.unlessReadSince, 0)
		if refreshed || !a.owner.held() {
			return nil
		}
		var stop func()
		s.reads, stop = d.giveWay(s.ctx, a, request.level)
		defer stop()
	}
	err = s.run(work)
	if s.interrupted() && err != nil {
		return errInterrupted
	}
	if request.poll {
		a.owner.setFit(err == nil && !s.lacksPrices())
	}
	if failure := api.AsError(err); err != nil && s.sent != nil &&
		(failure.Code == api.Internal || failure.Code == api.StoreUnavailable || s.switchedMidway()) {
		return s.sent.failure(api.OutcomeUnknown, "the broker was asked, but the outcome could not be recorded: "+failure.Message+
			". Check get_orders and get_positions before trying again").Because(err)
	}
	return err
}

func (s *session) run(work func(*session) error) (err error) {
	defer func() {
		if panicked := recover(); panicked != nil {
			err = fmt.Errorf("panic: %v\n%s", panicked, debug.Stack())
		}
	}()
	if err := s.load(); err != nil {
		return err
	}
	if s.unavailable != nil {
		s.unread = s.unavailable
		s.expireApprovals()
	} else if err := s.reconcile(); err != nil {
		return err
	}
	if err = s.checkAvailable(); err == nil {
		err = s.explainRefusal(work(s))
	}
	if err != nil && s.request.action != "" && !s.audited {
		failure := api.AsError(err)
		s.note(failure.OrderID, string(failure.Code)+": "+failure.Message)
	}
	if failed := s.commit(); failed != nil {
		return failed
	}
	return err
}

// interrupted reports whether the session is a poll that must give way.
func (s *session) interrupted() bool { return s.reads.Err() != nil }

func (s *session) load() error {
	if err := s.loadOwnState(); err != nil {
		return err
	}
	if err := s.loadPolicy(); err != nil {
		return err
	}
	return s.loadOrders()
}

// loadLedger is load for a session that already has its policy.
func (s *session) loadLedger() error {
	if err := s.loadOwnState(); err != nil {
		return err
	}
	return s.loadOrders()
}

func (s *session) loadOwnState() (err error) {
	if s.state, err = loadState(s.store, s.Key); err != nil {
		return err
	}
	if s.state.Driver != "" && s.state.Driver != s.Driver {
		return s.otherDriver(s.state.Driver)
	}
	return nil
}

func (s *session) loadOrders() error {
	s.state.Driver = s.Driver
	s.savedState = store.Document(s.state)
	if err := s.loadBinding(); err != nil {
		return err
	}
	rows, err := store.Query[*record](s.store, selectOpen, s.Key)
	for _, row := range rows {
		s.track(row.Body)
	}
	return err
}

// track returns the session's one copy of a stored record.
func (s *session) track(stored *record) *record {
	if i := slices.IndexFunc(s.records, func(r *record) bool { return r.OrderID == stored.OrderID }); i >= 0 {
		return s.records[i]
	}
	s.records, s.savedRecords[stored] = append(s.records, stored), store.Document(stored)
	return stored
}

// find returns the record that a select* query picks, or nil.
func (s *session) find(selection, key string) (*record, error) {
	rows, err := store.Query[*record](s.store, selection, s.Key, key)
	if len(rows) == 0 {
		return nil, err
	}
	return s.track(rows[0].Body), nil
}

// loadRecent adds the account's newest orders that a caller made and that were not refused.
func (s *session) loadRecent() error {
	rows, err := store.Query[*record](s.store, selectRecent, s.Key)
	for _, row := range rows {
		s.track(row.Body)
	}
	return err
}

// order finds a record by our id, or failing that by the caller's.
func (s *session) order(id string) (*record, error) {
	if i := slices.IndexFunc(s.records, func(r *record) bool { return r.OrderID == id }); i >= 0 {
		return s.records[i], nil
	}
	for _, selection := range []string{selectByID, selectByClientID} {
		if r, err := s.find(selection, id); r != nil || err != nil {
			return r, err
		}
	}
	return nil, api.Errorf(api.NotFound, "account %s has no order %q; get_orders and list_gtt_orders give the ids", s.Key, id).At("orderID")
}

func (s *session) now() time.Time { return s.desk.now() }

// newRecord adds an order to the ledger, with no status yet.
func (s *session) newRecord(terms api.Terms, clientOrderID string) *record {
	r := &record{Order: api.Order{
		OrderID: newOrderID(), ClientOrderID: clientOrderID, AccountHeader: s.header(), Terms: terms, CreatedAt: s.now().Truncate(time.Second),
	}}
	if r.ClientOrderID == "" {
		r.ClientOrderID = "desk-" + r.OrderID
	}
	s.records = append(s.records, r)
	return r
}

// setStatus changes a status, and records the change as a transaction.
func (s *session) setStatus(r *record, status api.Status, reason string) {
	if r.Reason = reason; r.Status == status {
		return
	}
	r.Status, r.Waiting = status, r.Waiting && status == api.Accepted
	if status != api.PendingApproval {
		r.ExpiresAt = nil
	}
	s.events = append(s.events, api.Transaction{
		Type: api.StatusTransaction, Time: s.now().Truncate(time.Second), OrderID: r.OrderID, ClientOrderID: r.ClientOrderID,
		Symbol: r.Symbol, Side: r.Side, Status: status, Reason: reason,
	})
}

// note audits a decision on the caller's request.
func (s *session) note(orderID, decision string) {
	entry := s.auditEntry(s.request.action, orderID, decision)
	entry.Key, entry.Surface, entry.RequestID = s.request.caller.Key, s.request.caller.Surface, s.request.caller.RequestID
	if !s.audited {
		entry.Arguments = []byte(store.Document(s.request.arguments))
	}
	s.audit, s.audited = append(s.audit, entry), true
}

// noteOwn audits something that the desk did by itself.
func (s *session) noteOwn(action, orderID, decision string) {
	s.audit = append(s.audit, s.auditEntry(action, orderID, decision))
}

func (s *session) auditEntry(action, orderID, decision string) api.AuditEntry {
	return api.AuditEntry{Time: s.now().Truncate(time.Millisecond), AccountHeader: s.header(), Surface: api.Desk, Action: action, OrderID: orderID, Decision: decision}
}

// commit puts all that has changed on disk, in one transaction. If nothing has, it writes nothing.
func (s *session) commit() error {
	if s.switchedMidway() {
		return s.unavailable
	}
	if s.interrupted() {
		return errInterrupted
	}
	if lease.Lost(s.ctx) {
		return errLockLost()
	}
	if s.snapshotDue {
		if err := s.saveSnapshot(); err != nil {
			return err
		}
		s.snapshotDue = false
	}
	var changed []*record
	bodies := map[*record]string{}
	for _, r := range s.records {
		if body := store.Document(r); body != s.savedRecords[r] {
			changed, bodies[r] = append(changed, r), body
		}
	}
	s.state.Watched = slices.ContainsFunc(s.records, (*record).open) || len(s.book.Positions)+len(s.state.Positions) > 0 || s.unread != nil && s.state.Watched
	stateBody := store.Document(s.state)
	if len(changed)+len(s.fills)+len(s.events)+len(s.audit) == 0 && stateBody == s.savedState {
		return nil
	}
	if err := s.store.Write(func(tx *store.Tx) error { return s.save(tx, changed, bodies, stateBody) }); err != nil {
		return err
	}
	maps.Copy(s.savedRecords, bodies)
	s.savedState, s.fills, s.events, s.audit = stateBody, nil, nil, nil
	return nil
}

func (s *session) save(tx *store.Tx, changed []*record, bodies map[*record]string, stateBody string) error {
	if lease.Lost(s.ctx) {
		return errLockLost()
	}
	for _, r := range changed {
		if err := saveRecord(tx, r, bodies[r]); err != nil {
			return err
		}
	}
	for _, fill := range s.fills {
		if err := saveTransaction(tx, s.Key, fill.id, fill.Transaction); err != nil {
			return err
		}
	}
	for _, event := range s.events {
		if err := saveTransaction(tx, s.Key, "", event); err != nil {
			return err
		}
	}
	for _, entry := range s.audit {
		if err := saveAudit(tx, entry); err != nil {
			return err
		}
	}
	if stateBody == s.savedState {
		return nil
	}
	return saveState(tx, s.Key, stateBody)
}

func errLockLost() error { return api.Errorf(api.StoreUnavailable, "%s", lease.LostReason) }

// ask reads from the broker. It is not cut short when the caller goes away, so
// that a session never leaves its work half done.
func ask[Answer any](s *session, call func(context.Context) (Answer, error)) (Answer, error) {
	ctx, cancel := context.WithTimeout(s.reads, brokerTimeout)
	defer cancel()
	return call(ctx)
}

// tell is the only way to a broker's write methods. What is about to be asked
// is on disk first; if that fails, nothing is sent and the error is fatal.
func (s *session) tell(r *record, call func(context.Context, broker.Writer) error) (answer, fatal error) {
	if s.forbidsOrders() {
		return api.Errorf(api.BrokerUnavailable, "%s", liveIsOff), nil
	}
	if refusal := s.checkIdentified(); refusal != nil {
		return refusal, nil
	}
	if err := s.commit(); err != nil {
		return nil, err
	}
	if lease.Lost(s.ctx) {
		return nil, errLockLost()
	}
	s.sent, s.reads = cmp.Or(r, &record{}), s.ctx
	if !s.request.poll { // so that the caller's next read shows this write
		s.readAt, s.snapshotDue = time.Time{}, true
	}
	_, answer = ask(s, func(ctx context.Context) (struct{}, error) { return struct{}{}, call(ctx, s.Broker) })
	return answer, nil
}

const liveIsOff = "this account is real money, and takes no order unless its config says live: true"

func (s *session) forbidsOrders() bool { return s.Broker.Mode() == api.Live && !s.Policy.Live }

// marketFor reads a symbol's terms and price from the account's own broker.
func (s *session) marketFor(symbol string) (broker.Market, error) {
	market, err := ask(s, func(ctx context.Context) (broker.Market, error) { return s.Broker.Terms(ctx, symbol) })
	instrument, quote := market.Instrument, market.Quote
	switch {
	case err != nil:
		return market, err
	case !instrument.Tick.IsPositive() || !instrument.Step.IsPositive() || !instrument.Leverage.IsPositive() || !market.Rate.IsPositive():
		return market, api.Errorf(api.BadData, "the tick, step, leverage or currency rate of %s is unknown, so no order in it can be checked", symbol)
	case !quote.Bid.IsPositive() && instrument.Option == nil || !quote.Ask.IsPositive(): // a far option may have no bid
		return market, api.Errorf(api.BadData, "%s has no bid and ask above 0, so no order in it can be valued", symbol)
	}
	return market, nil
}
