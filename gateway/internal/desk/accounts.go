package desk

import (
	"context"
	"errors"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/config"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
	"github.com/tickside/tickside/gateway/internal/desk/policy"
	"github.com/tickside/tickside/gateway/internal/marketdata"
	"github.com/tickside/tickside/gateway/internal/priority"
	"github.com/tickside/tickside/gateway/internal/store"
)

// ConfigFile says where a process's accounts came from.
type ConfigFile = policy.ConfigFile

// known returns the accounts as last listed. It never waits for the database.
func (d *Desk) known() []*account {
	if stored := d.stored.Load(); stored != nil {
		return *stored
	}
	return d.accounts
}

// listAccounts returns the config's accounts, or without a config those that are stored now.
func (d *Desk) listAccounts() ([]*account, error) {
	if !d.config.Absent || !d.store.Exists() {
		return d.known(), nil
	}
	d.listing.Lock()
	defer d.listing.Unlock()
	stored, err := policy.ListAccounts(d.store)
	if err != nil || len(stored) == 0 {
		return d.known(), err
	}
	// Only a config can have made any other account, so beside one the default key may have had limits too.
	onlyDefault := slices.Equal(stored, []policy.Account{{Key: d.accounts[0].Key, Driver: d.accounts[0].Driver}})
	known := d.known()
	accounts := make([]*account, len(stored))
	for i, entry := range stored {
		same := slices.IndexFunc(known, func(a *account) bool {
			return a.Key == entry.Key && a.Driver == entry.Driver && a.hasDefaults == onlyDefault
		})
		if same >= 0 {
			accounts[i] = known[same]
		} else {
			accounts[i] = d.newStoredAccount(entry)
		}
	}
	d.stored.Store(&accounts)
	return accounts, nil
}

func (d *Desk) newStoredAccount(entry policy.Account) *account {
	a := &account{Account: Account{Key: entry.Key, Driver: entry.Driver, Policy: config.DefaultPolicy()}}
	a.unconfigured, a.wake = true, newWakeUps()
	if entry.Driver == config.PaperDriver {
		a.Broker = d.accounts[0].Broker // for its mode and capabilities; a session opens the account's own
	} else {
		a.Broker = unreachable{store: d.store, key: entry.Key}
	}
	return a
}

// unreachable stands for a broker whose credentials this process lacks. No session gets as far as calling it.
type unreachable struct {
	broker.Broker
	store *store.Store
	key   string
}

// Mode is the ledger's, or failing that the cautious answer.
func (u unreachable) Mode() api.Mode {
	remembered, err := ledger.ReadState(u.store, u.key)
	if err == nil && remembered.Binding.Mode == api.Practice {
		return api.Practice
	}
	return api.Live
}

// Capabilities are none, as this process can send nothing.
func (unreachable) Capabilities(api.AssetClass) api.Capabilities { return api.Capabilities{} }

func (a *account) ownRules() config.Rules {
	return config.Rules{Policy: a.Policy, Paper: a.Paper, Instruments: a.Instruments}
}

// Join makes this process known to the others on the state directory, or without a config learns their accounts.
// It creates no database.
func (d *Desk) Join() error {
	if !d.store.Exists() {
		return nil
	}
	_, err := d.listAccounts()
	return errors.Join(err, d.config.Announce(d.store))
}

// StorePolicies offers the config for each account now, and not at its first use. It contacts no broker.
func (d *Desk) StorePolicies(ctx context.Context) error {
	if d.config.Absent {
		return nil
	}
	var failures []error
	for _, a := range d.accounts {
		difference, err := d.storePolicy(ctx, a)
		if err == nil && difference != "" {
			err = api.Errorf(api.Conflict, "account %s: %s", a.Key, difference)
		}
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}

// storePolicy returns how this process's config differs from the policy that results.
func (d *Desk) storePolicy(ctx context.Context, a *account) (difference string, err error) {
	s, unlock, err := d.lock(ctx, a, task{level: priority.Entry})
	if err != nil {
		return "", err
	}
	defer unlock()
	if err := s.load(); err != nil {
		return "", err
	}
	return s.enforced.Difference, nil
}

// StoredInstruments returns the terms that the stored paper accounts trade by, for a process with no config.
func (d *Desk) StoredInstruments() (map[string]marketdata.Override, error) {
	if !d.store.Exists() {
		return nil, nil
	}
	return policy.Instruments(d.store)
}
