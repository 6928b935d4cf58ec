package desk

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
	"github.com/tickside/tickside/gateway/internal/desk/policy"
	"github.com/tickside/tickside/gateway/internal/desk/reconcile"
	"github.com/tickside/tickside/gateway/internal/lease"
	"github.com/tickside/tickside/gateway/internal/priority"
	"github.com/tickside/tickside/internal/platform/wait"
)

// A read is answered from the ledger and the account's snapshot, with no lock. The snapshot is a file beside the
// database, so that an owner which is only watching holds no database lock that a freeze could leave held.

// unsettledMaxAge is the longest that a snapshot serves when it shows a failure, or a fill that positions lag.
const unsettledMaxAge = 500 * time.Millisecond

// snapshot is what one reconciliation read from the broker.
type snapshot struct {
	// ReadAt is when the reading began. It is zero if a write has been sent since.
	ReadAt    time.Time
	Unsettled bool
	Mode      api.Mode
	Hedging   bool
	Account   broker.Account
	// AccountErr and FillsErr are failed reads. WrongAccount is set if the broker's account is not the ledger's.
	AccountErr, FillsErr *api.Error
	WrongAccount         bool

	checksum string
}

func (d *Desk) snapshotPath(a *account) string { return d.store.SidePath("account "+a.Key, "snapshot") }

// requestPath is the file that a reader touches to ask the owner for a new snapshot.
func (d *Desk) requestPath(a *account) string { return d.store.SidePath("account "+a.Key, "refresh") }

func checksumOf(body []byte) string { return fmt.Sprintf("%08x", crc32.ChecksumIEEE(body)) }

func storedError(err error) *api.Error {
	if err == nil {
		return nil
	}
	return api.AsError(err)
}

// saveSnapshot overwrites the file in place, since replacing it would make some file systems flush it.
// A checksum on the first line lets readers tell a half-written one.
func (s *session) saveSnapshot() error {
	unsettled := slices.ContainsFunc(s.Orders, func(o *ledger.Order) bool {
		return o.AwaitsPosition() || o.AtBroker() && o.InFlight() && s.Now().Sub(o.SentAt) < reconcile.PositionLag
	})
	readAt := cmp.Or(s.task.began, s.ReadAt)
	// After a command's write its caller must read anew, and after its failed read the owner may do better.
	if !s.task.poll && (s.Stale || !s.Readable()) {
		readAt = time.Time{}
	}
	body, err := json.Marshal(snapshot{
		ReadAt: readAt, Unsettled: unsettled || s.AccountErr != nil || s.FillsErr != nil,
		Mode: s.Broker.Mode(), Hedging: s.Broker.Capabilities("").Hedging, Account: s.Snapshot,
		AccountErr: storedError(s.AccountErr), FillsErr: storedError(s.FillsErr), WrongAccount: s.Unavailable != nil,
	})
	if err != nil {
		return err
	}
	file, err := os.OpenFile(s.desk.snapshotPath(s.account), os.O_WRONLY|os.O_CREATE, 0o600)
	if err == nil {
		_, err = fmt.Fprintf(file, "%s\n%s\n", checksumOf(body), body)
		err = errors.Join(err, file.Close())
	}
	return s.Store.Failure(err)
}

// loadSnapshot returns nil if there is none, or it is being written.
func (d *Desk) loadSnapshot(a *account) *snapshot {
	text, _ := os.ReadFile(d.snapshotPath(a))
	lines := bytes.SplitN(text, []byte("\n"), 3)
	if len(lines) < 3 || string(lines[0]) != checksumOf(lines[1]) {
		return nil
	}
	if last := a.snapshot.Load(); last != nil && last.checksum == string(lines[0]) {
		return last
	}
	loaded := &snapshot{checksum: string(lines[0])}
	if json.Unmarshal(lines[1], loaded) != nil {
		return nil
	}
	a.snapshot.Store(loaded)
	return loaded
}

// serves reports whether the snapshot is recent enough for a reader who asked then.
func (snap *snapshot) serves(asked time.Time, maxAge time.Duration) bool {
	if snap == nil {
		return false
	}
	if snap.Unsettled {
		maxAge = min(maxAge, unsettledMaxAge)
	}
	// One from the future shows that the clock has been set back.
	return !snap.ReadAt.Before(asked.Add(-maxAge)) && !snap.ReadAt.After(time.Now())
}

// awaitSnapshot returns a snapshot no older than maxAge. If there is none, the owner makes one for all who wait.
func (d *Desk) awaitSnapshot(ctx context.Context, a *account, maxAge time.Duration) (*snapshot, error) {
	const checkEvery = 2 * time.Millisecond
	asked, requested := time.Now(), time.Time{}
	var err error
	for {
		snap := d.loadSnapshot(a)
		switch {
		case snap.serves(asked, maxAge):
			return snap, nil
		case err != nil:
			return nil, err
		case time.Since(requested) < leaseRetry: // after that, the owner may have changed
			wait.For(ctx, checkEvery)
			err = ctx.Err()
			continue
		}
		var owned bool
		owned, err = d.refreshIfOwner(ctx, a, asked.Add(-min(maxAge, unsettledMaxAge)))
		if err == nil && !owned {
			requested = time.Now()
			err = d.store.Failure(lease.Touch(d.requestPath(a)))
		}
		if now := time.Now().Round(0); now.Before(asked) { // the clock has been set back
			asked = now
		}
	}
}

// refreshIfOwner brings the snapshot up to a time. Callers share one poll, which fires no entry and gives way to any
// command. It may return with the snapshot still older, if it shared a poll that began before that time.
func (d *Desk) refreshIfOwner(ctx context.Context, a *account, to time.Time) (owned bool, err error) {
	done := a.refreshes.DoChan("", func() (any, error) {
		return d.asOwner(a, func() error {
			// It is not cut short for one reader, as others may have joined it.
			shared, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*reconcile.BrokerTimeout)
			defer cancel()
			began := time.Now()
			d.preload(shared, a, allFilesWait)
			return d.poll(shared, a, task{level: priority.Read, poll: true, began: began, unlessReadSince: to})
		})
	})
	select {
	case <-ctx.Done():
		return false, ctx.Err()
	case result := <-done:
		if errors.Is(result.Err, reconcile.ErrInterrupted) {
			return true, nil
		}
		return result.Val.(bool), result.Err
	}
}

// asSnapshotted is a broker with the mode and hedging that the owner has learnt. A driver
// that has read nothing itself gives only cautious answers.
type asSnapshotted struct {
	broker.Broker
	snapshot *snapshot
}

func (b asSnapshotted) Mode() api.Mode { return b.snapshot.Mode }

func (b asSnapshotted) Capabilities(class api.AssetClass) api.Capabilities {
	can := b.Broker.Capabilities(class)
	can.Hedging = b.snapshot.Hedging
	return can
}

// read runs work on the account as last reconciled. The session that it gets can neither commit nor write to a broker.
func read[Out any](
	ctx context.Context, d *Desk, query api.AccountQuery, work func(*session) (*Out, error),
) (*Out, error) {
	a, err := d.account(query.AccountKey)
	if err != nil {
		return nil, err
	}
	s, err := d.view(ctx, a, query, false)
	if err == nil {
		err = s.checkAvailable()
	}
	if err != nil {
		return nil, err
	}
	return work(s)
}

func (d *Desk) view(ctx context.Context, a *account, query api.AccountQuery, status bool) (*session, error) {
	if err := d.store.Open(); err != nil {
		return nil, err
	}
	s := d.newSession(ctx, a, task{Request: ledger.Request{Caller: api.CallerOf(ctx)}, status: status})
	err := s.loadPolicy(false)
	if errors.Is(err, policy.ErrNeedsLock) {
		_, err = d.storePolicy(ctx, a)
		if err == nil {
			err = s.loadPolicy(false)
		}
	}
	if err != nil {
		return nil, err
	}
	if s.Unavailable != nil {
		return s, s.loadLedger()
	}
	snap, err := d.snapshotFor(ctx, a, query)
	if err != nil {
		return nil, err
	}
	s.useSnapshot(snap)
	return s, s.loadLedger()
}

// snapshotFor returns a snapshot that is as fresh as the query asks.
func (d *Desk) snapshotFor(ctx context.Context, a *account, query api.AccountQuery) (*snapshot, error) {
	if query.ForceRefresh {
		return d.awaitSnapshot(ctx, a, 0)
	}
	if query.Cached && a.SnapshotMaxAge > 0 { // an account with no rate limit always gives the present
		if snap := cmp.Or(d.loadSnapshot(a), a.snapshot.Load()); snap != nil && d.servesCached(a, snap) {
			return snap, nil
		}
	}
	return d.awaitSnapshot(ctx, a, min(a.SnapshotMaxAge, time.Since(d.startedAt)))
}

// servesCached accepts a snapshot of any age from this process's lifetime. One that a write has outdated will do only
// while the owner polls, as otherwise nothing would ever replace it.
func (d *Desk) servesCached(a *account, snap *snapshot) bool {
	if !snap.ReadAt.IsZero() {
		return !snap.ReadAt.Before(d.startedAt)
	}
	remembered, err := ledger.ReadState(d.store, a.Key)
	return err == nil && remembered.Watched && a.watched.Load() && snap.AccountErr == nil
}

func (s *session) useSnapshot(snap *snapshot) {
	s.Snapshot, s.ReadAt, s.Broker = snap.Account, snap.ReadAt, asSnapshotted{s.Broker, snap}
	// Copies, since a caller may add to an error.
	if snap.AccountErr != nil {
		s.AccountErr = new(*snap.AccountErr)
	}
	if snap.FillsErr != nil {
		s.FillsErr = new(*snap.FillsErr)
	}
	if snap.WrongAccount {
		s.Unavailable = s.AccountErr
	}
	s.account.failing.Store(s.AccountErr != nil)
}

// asOf dates a reply from the snapshot.
func (s *session) asOf() api.AsOf { return api.AsOf{AsOf: s.ReadAt.UTC().Truncate(time.Millisecond)} }
