// Package desk is the one gate between callers and brokers. It keeps the
// ledger, enforces the limits, reconciles with the broker and watches stops.
//
// All work on an account happens in a session, which holds a lock that every
// process on the state directory shares. So checking an order, recording it
// and sending it are one step that nothing else can come between.
package desk

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/broker"
	"github.com/tickside/tickside/gateway/config"
	"github.com/tickside/tickside/gateway/store"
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
}

// Account is one configured account.
type Account struct {
	Key, Driver string
	Broker      broker.Broker
	Policy      config.Policy
	// PollEvery is how often it is looked at while anything is open; by default twice a second.
	PollEvery time.Duration
}

// account adds what this process last saw of the broker.
type account struct {
	Account
	connected, failing atomic.Bool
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
	// pause is the wait between looks at an order that should end at once.
	pause time.Duration
}

// New returns a desk. It touches neither disk nor broker.
func New(options Options) *Desk {
	d := &Desk{store: options.Store, ephemeral: options.Ephemeral, readOnly: options.ReadOnly, pause: 100 * time.Millisecond, now: func() time.Time { return options.Now().UTC() }}
	for _, configured := range options.Accounts {
		d.accounts = append(d.accounts, &account{Account: configured})
	}
	return d
}

// PaperOnly reports whether no account is a broker's.
func (d *Desk) PaperOnly() bool {
	return !slices.ContainsFunc(d.accounts, func(a *account) bool { return a.Driver != "paper" })
}

// States gives each account's connection as last seen; one not yet asked counts as up.
func (d *Desk) States() map[string]api.State {
	states := make(map[string]api.State, len(d.accounts))
	for _, a := range d.accounts {
		if states[a.Key] = api.Up; a.failing.Load() {
			states[a.Key] = api.Down
		}
	}
	return states
}

func (d *Desk) account(key string) (*account, error) {
	keys := make([]string, len(d.accounts))
	for i, a := range d.accounts {
		if keys[i] = a.Key; a.Key == key || key == "" && len(d.accounts) == 1 {
			return a, nil
		}
	}
	if key == "" {
		return nil, api.Errorf(api.InvalidArgument, "accountKey is required, as there are several accounts: %s", strings.Join(keys, ", ")).At("accountKey")
	}
	return nil, api.Errorf(api.NotFound, "there is no account %q; the accounts are %s", key, strings.Join(keys, ", ")).At("accountKey")
}

// accountsOrAll returns the named account, or every one.
func (d *Desk) accountsOrAll(key string) ([]*account, error) {
	if key == "" {
		return d.accounts, nil
	}
	a, err := d.account(key)
	return []*account{a}, err
}

// read runs work on an account that has just been reconciled.
func read[Out any](ctx context.Context, d *Desk, key string, work func(*session) (*Out, error)) (*Out, error) {
	return act(ctx, d, key, "", nil, work)
}

// act is read for a request that changes something, and so is audited as action.
func act[Out any](ctx context.Context, d *Desk, key, action string, arguments any, work func(*session) (*Out, error)) (*Out, error) {
	a, err := d.account(key)
	if err != nil {
		return nil, err
	}
	var out *Out
	err = d.inSession(ctx, a, request{action, arguments, api.CallerOf(ctx)}, func(s *session) (err error) {
		out, err = work(s)
		return err
	})
	return out, err
}
