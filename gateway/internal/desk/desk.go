// Package desk is the one gate between callers and brokers. It keeps the
// ledger, enforces the limits, reconciles with the broker and watches stops.
//
// A command runs in a session that holds the account's lock, which every process on the state directory shares.
// So checking an order, recording it and sending it are one step that nothing else can come between.
package desk

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/config"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
	"github.com/tickside/tickside/gateway/internal/desk/policy"
	"github.com/tickside/tickside/gateway/internal/desk/reconcile"
	"github.com/tickside/tickside/gateway/internal/marketdata"
	"github.com/tickside/tickside/gateway/internal/priority"
	"github.com/tickside/tickside/gateway/internal/store"
	"github.com/tickside/tickside/indicators"
)

// Options configure a Desk.
type Options struct {
	Store    *store.Store
	Accounts []Account
	Now      func() time.Time
	// Ephemeral is set in a process that ends with its caller.
	Ephemeral bool
	// ReadOnly is set in a process that may not trade. It watches exits, and leaves entry triggers waiting.
	ReadOnly bool
	Config   ConfigFile
	// OpenPaper makes a paper account's broker, with the costs and instruments of its stored rules.
	OpenPaper func(key string, rules config.Rules) broker.Broker
	// PriceSources names the bar folder and the feeds that paper accounts are priced from.
	PriceSources func() []string
	// DailyBars gives up to count of a symbol's newest closed daily bars, for a trail that is a multiple of their ATR.
	DailyBars func(ctx context.Context, symbol string, count int) (indicators.Bars, error)
}

// Account is one configured account.
type Account struct {
	Key, Driver string
	Broker      broker.Broker
	// Policy, and for a paper account Paper and Instruments, are this process's config. A session has the stored ones.
	Policy      config.Policy
	Paper       *config.Paper
	Instruments map[string]marketdata.Override
	// PollEvery is how often it is polled while anything is open; by default twice a second.
	PollEvery time.Duration
	// SnapshotMaxAge is how old a snapshot may answer a read. At 0, every read waits for a new one.
	SnapshotMaxAge time.Duration
}

// account adds what this process last saw of the broker.
type account struct {
	Account
	failing atomic.Bool
	// unconfigured is set in a process with no config; hasDefaults, on the account that it would create.
	unconfigured, hasDefaults bool

	owner ownership
	// watched is set while Watch runs for it.
	watched atomic.Bool
	// snapshot is the last one that was read from disk, and refreshes merges the calls for a new one.
	snapshot  atomic.Pointer[snapshot]
	refreshes singleflight.Group

	// levels are those that the gateway holds, as of this process's last session. wake asks for an early poll.
	levels atomic.Pointer[[]api.OrderParams]
	wake   wakeUps
	quotes quoteReads
	terms  reconcile.Terms

	policy policy.Cache
	// identified is set while the broker's last answer was for the ledger's own account. The account's lock guards it.
	identified bool
}

// lacksCredentials reports whether it is a broker's account in a process with no config.
func (a *account) lacksCredentials() bool { return a.unconfigured && a.Driver != config.PaperDriver }

// currentBroker is the broker under the stored policy, as far as that is known.
func (a *account) currentBroker() broker.Broker {
	if last := a.policy.Last(); last != nil {
		return last.Broker
	}
	return a.Broker
}

func (a *account) header() api.AccountHeader {
	return api.AccountHeader{AccountKey: a.Key, Mode: a.Broker.Mode()}
}

// Desk serves the account and trading operations.
type Desk struct {
	store     *store.Store
	accounts  []*account
	now       func() time.Time
	ephemeral bool
	readOnly  bool
	// startedAt is when this process began. A snapshot from before may be of another config's account.
	startedAt time.Time
	// pause is the wait between looks at an order that should end at once.
	pause time.Duration
	// priceWait is how long a poll or an exit waits for a price.
	priceWait time.Duration
	// reviewWait is how long a review waits for a snapshot, before it goes on with the ledger alone.
	reviewWait time.Duration

	config       ConfigFile
	openPaper    func(key string, rules config.Rules) broker.Broker
	priceSources func() []string
	dailyBars    func(ctx context.Context, symbol string, count int) (indicators.Bars, error)
	// stored takes the place of accounts in a process with no config. listing guards changes to it.
	stored  atomic.Pointer[[]*account]
	listing sync.Mutex
}

// New returns a desk. It touches neither disk nor broker.
func New(options Options) *Desk {
	d := &Desk{
		store: options.Store, ephemeral: options.Ephemeral, readOnly: options.ReadOnly,
		config: options.Config, openPaper: options.OpenPaper, priceSources: options.PriceSources,
		startedAt: time.Now(), pause: 100 * time.Millisecond, now: func() time.Time { return options.Now().UTC() },
		priceWait: defaultPriceWait, dailyBars: options.DailyBars, reviewWait: defaultReviewWait,
	}
	if d.config.ReadAt.IsZero() {
		d.config.ReadAt = d.now()
	}
	if d.priceSources == nil {
		d.priceSources = func() []string { return nil }
	}
	for _, configured := range options.Accounts {
		d.accounts = append(d.accounts, &account{
			Account: configured, unconfigured: d.config.Absent, hasDefaults: d.config.Absent, wake: newWakeUps(),
		})
	}
	return d
}

// PaperOnly reports whether no account is a broker's.
func (d *Desk) PaperOnly() bool {
	return !slices.ContainsFunc(d.known(), func(a *account) bool { return a.Driver != "paper" })
}

// States gives each account's connection as last seen; one not yet asked counts as up.
func (d *Desk) States() map[string]api.State {
	states := make(map[string]api.State, len(d.accounts))
	for _, a := range d.known() {
		states[a.Key] = api.Up
		if a.failing.Load() {
			states[a.Key] = api.Down
		}
	}
	return states
}

func (d *Desk) account(key string) (*account, error) {
	accounts, err := d.listAccounts()
	if err != nil {
		return nil, err
	}
	keys := make([]string, len(accounts))
	for i, a := range accounts {
		keys[i] = a.Key
		if a.Key == key || key == "" && len(accounts) == 1 {
			return a, nil
		}
	}
	if key == "" {
		return nil, api.Errorf(api.InvalidArgument, "accountKey is required, as there are several accounts: %s",
			strings.Join(keys, ", ")).At("accountKey")
	}
	return nil, api.Errorf(api.NotFound, "there is no account %q; the accounts are %s",
		key, strings.Join(keys, ", ")).At("accountKey")
}

// accountsOrAll returns the named account, or every one.
func (d *Desk) accountsOrAll(key string) ([]*account, error) {
	if key == "" {
		return d.listAccounts()
	}
	a, err := d.account(key)
	return []*account{a}, err
}

// runCommand runs an operation that changes an account.
func runCommand[In, Out any](
	ctx context.Context, d *Desk, operation api.Operation[In, Out], key string, request *In,
	work func(*session, *In) (*Out, error),
) (*Out, error) {
	return withWarnings(ctx, func(ctx context.Context) (out *Out, err error) {
		err = d.command(ctx, key, audited(operation.Name, request), func(s *session) (err error) {
			out, err = work(s, request)
			return err
		})
		return out, err
	})
}

// audited is the task of a request that the audit log records as action.
func audited(action string, arguments any) task {
	return task{Request: ledger.Request{Action: action, Arguments: arguments}}
}

// command runs a caller's request under the account's lock, at the priority that it deserves.
func (d *Desk) command(ctx context.Context, key string, task task, work func(*session) error) error {
	a, err := d.account(key)
	if err != nil {
		return err
	}
	level, symbols := d.priorityOf(a, task.Arguments)
	task.level, task.Caller = max(level, priority.Of(ctx)), api.CallerOf(ctx)
	wait := allFilesWait
	if task.level >= priority.Exit {
		wait = otherFilesWait
	}
	if err := d.store.Open(); err != nil {
		return err
	}
	d.preload(ctx, a, wait, symbols...)
	return d.inSession(ctx, a, task, work)
}
