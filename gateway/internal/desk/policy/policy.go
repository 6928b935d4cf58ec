// Package policy stores each account's limits and approval, so that every process enforces the same.
package policy

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/config"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/store"
)

// warnOfLooseningFor is how long system_status tells of a policy that was loosened.
const warnOfLooseningFor = 24 * time.Hour

// ErrNeedsLock sends a reader to take the account's lock once, since this process's config has yet to be stored.
var ErrNeedsLock = errors.New("the config has not been saved to the stored policy")

// ConfigFile says where a process's accounts came from.
type ConfigFile struct {
	Path   string
	ReadAt time.Time
	// Absent is set if no file was given. The process then has the state directory's accounts, and its
	// default account only while there is no other.
	Absent bool
}

// Announce lets a serve or gateway with another config see that this one is in use.
func (f ConfigFile) Announce(db *store.Store) error {
	if f.Path == "" {
		return nil
	}
	return db.Announce(f.Path)
}

// Process is one process's view of one account.
type Process struct {
	Store       *store.Store
	Key, Driver string
	Now         func() time.Time
	File        ConfigFile
	Ephemeral   bool
	// Rules and Broker come from this process's own config.
	Rules  config.Rules
	Broker broker.Broker
	// OpenPaper makes a paper account's broker, with the costs and instruments of the stored rules.
	OpenPaper func(key string, rules config.Rules) broker.Broker
	Cache     *Cache
	// HasDefaults marks the account that a process with no config would create.
	HasDefaults bool
	// Locked is set under the account's lock. HasLedger is then set if the account has been used before.
	Locked, HasLedger bool
}

// Cache is what a process keeps of one account's policy between calls.
type Cache struct {
	last atomic.Pointer[Enforced]
	// offered is set once this process's config has been entered in the stored policy.
	offered atomic.Bool
}

// Last returns the policy as last loaded, or nil.
func (c *Cache) Last() *Enforced { return c.last.Load() }

// Enforced is a stored policy as this process applies it.
type Enforced struct {
	Policy config.Policy
	// Paper is nil for a broker's account.
	Paper  *config.Paper
	Broker broker.Broker
	// Unavailable is set if the process needs a config to use the account.
	Unavailable error
	// EntriesOff is set if a later config lacks live: true. Exits go on, or the first config's stops would be stranded.
	EntriesOff bool
	// Difference says how this process's config differs, if it does.
	Difference string

	body   string
	stored storedPolicy
}

// Load returns the policy in force. A process offers its own config once only,
// so one that keeps running never undoes a later change.
func (p *Process) Load() (*Enforced, error) {
	body, err := readPolicy(p.Store, p.Key)
	last := p.Cache.Last()
	switch {
	case err != nil:
		return nil, err
	case last != nil && last.body == body:
		return last, nil
	case body == "" && p.File.Absent && !p.HasDefaults:
		unavailable := p.needsConfig("its limits are not stored yet")
		return &Enforced{Policy: p.Rules.Policy, Broker: p.Broker, Unavailable: unavailable}, nil
	}
	var stored storedPolicy
	if err := json.Unmarshal([]byte(cmp.Or(body, "{}")), &stored); err != nil {
		return nil, err
	}
	if body == "" || !p.Cache.offered.Load() && !p.File.Absent {
		if !p.Locked {
			return nil, ErrNeedsLock
		}
		stored, err = p.offerConfig(stored)
		if err != nil {
			return nil, err
		}
		body = store.Document(stored)
	}
	if driver := stored.Configs[0].Driver; driver != p.Driver {
		return nil, OtherDriver(p.Key, driver, p.Driver)
	}
	enforced := p.enforce(body, stored)
	p.Cache.last.Store(enforced)
	return enforced, nil
}

// OtherDriver refuses a config that gives a stored account another driver.
func OtherDriver(key, stored, configured string) error {
	return api.Errorf(api.Conflict, "the ledger of account %s belongs to the driver %s, not %s; "+
		"give the new account its own key", key, stored, configured)
}

func (p *Process) needsConfig(cause string) error {
	return api.Errorf(api.Unsupported, "account %s can only be halted, resumed and have its status, orders and "+
		"audit log read here, as %s; give --config FILE or set TICKSIDE_CONFIG", p.Key, cause)
}

func (p *Process) enforce(body string, stored storedPolicy) *Enforced {
	rules := stored.inForce()
	result := &Enforced{body: body, stored: stored, Policy: rules.Policy, Paper: rules.Paper, Broker: p.Broker}
	if rules.Paper != nil {
		result.Broker = p.OpenPaper(p.Key, rules)
	}
	if p.File.Absent {
		if p.Driver != config.PaperDriver {
			result.Unavailable = p.needsConfig("this process lacks its broker's credentials")
		}
		return result
	}
	result.EntriesOff = !rules.Policy.Live
	result.Policy.Live = stored.Configs[0].Rules.Policy.Live && p.Rules.Policy.Live
	if changes := rules.ChangesTo(p.Rules); len(changes) > 0 {
		result.Difference = fmt.Sprintf(
			"this process's config differs from the account's stored policy, which applies (%s); %s",
			describeChanges(changes, "%s is %s, not %s", mostChangesShown), p.howToAdopt(stored))
	}
	return result
}

// Warnings are for system_status.
func (e *Enforced) Warnings(now time.Time) (warnings []string) {
	if e.Difference != "" {
		warnings = append(warnings, e.Difference)
	}
	if at := e.stored.LoosenedAt; now.Sub(at) < warnOfLooseningFor {
		warnings = append(warnings, "at "+at.Format(time.RFC3339)+" the policy was "+e.stored.Loosened)
	}
	return warnings
}

// ExplainRefusal adds to a refusal by the limits that they are not those of this process's config.
func (e *Enforced) ExplainRefusal(err error) error {
	refusal, ok := errors.AsType[*api.Error](err)
	if !ok || refusal.Code != api.RiskRejected || e.Difference == "" {
		return err
	}
	explained := *refusal
	explained.Message += ". Note that " + e.Difference
	return &explained
}

// Stored reports whether the account's limits are known.
func (e *Enforced) Stored() bool { return e.body != "" }
