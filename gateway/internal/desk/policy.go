package desk

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/config"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/store"
	"github.com/tickside/tickside/internal/trading/risk"
)

// warnOfLooseningFor is how long system_status tells of a policy that was loosened.
const warnOfLooseningFor = 24 * time.Hour

// storedPolicy is what every process enforces on an account. Its JSON is a stored format.
//
// Each config file has an entry of its own, and the strictest value among them is in force. So an
// edit to one file can take back only what that file asked for.
type storedPolicy struct {
	// Configs are oldest first. The first is always enforced, and decides what has no stricter value.
	Configs    []storedConfig `json:"configs"`
	Loosened   string         `json:"loosened,omitempty"`
	LoosenedAt time.Time      `json:"loosenedAt,omitzero"`
}

// storedConfig is what one config file said of the account when it was last read.
type storedConfig struct {
	Path   string       `json:"path"` // empty for the defaults
	ReadAt time.Time    `json:"readAt"`
	Driver string       `json:"driver"`
	Rules  config.Rules `json:"rules"`
	// Enforced is unset for a file that tightened nothing, which must not hold back a later edit to another.
	Enforced bool `json:"enforced,omitempty"`
	// Assumed marks defaults that stand in for the unknown config of a ledger from before policies were stored.
	Assumed bool `json:"assumed,omitempty"`
}

func (c storedConfig) name() string { return cmp.Or(c.Path, "the defaults") }

func (p storedPolicy) inForce() config.Rules {
	rules := p.Configs[0].Rules
	for _, other := range p.Configs[1:] {
		if other.Enforced {
			rules = rules.Stricter(other.Rules)
		}
	}
	return rules
}

func (p storedPolicy) indexOf(path string) int {
	return slices.IndexFunc(p.Configs, func(c storedConfig) bool { return c.Path == path })
}

// enforced is a stored policy as this process applies it. It is worked out again when the stored one changes.
type enforced struct {
	body   string
	stored storedPolicy
	policy config.Policy
	broker broker.Broker
	// entriesOff is set if a later config lacks live: true. Exits go on, or it would strand the first one's stops.
	entriesOff bool
	// difference says how this process's config differs, if it does.
	difference string
}

// readPolicy returns the stored JSON, or "" if there is none.
func readPolicy(db *store.Store, account string) (string, error) {
	rows, err := store.Query[json.RawMessage](db, `SELECT 0, body FROM policies WHERE account = ?`, account)
	if len(rows) == 0 {
		return "", err
	}
	return string(rows[0].Body), nil
}

// errPolicyNotOffered sends a reader to take the lock once, since this process's config has yet to be stored.
var errPolicyNotOffered = errors.New("the config has not been entered in the stored policy")

// loadPolicy puts the session under the stored policy. A process offers its own config once only, so one that
// keeps running never undoes a later change.
func (s *session) loadPolicy() error {
	s.Policy, s.Broker = s.Account.Policy, s.Account.Broker
	body, err := readPolicy(s.store, s.Key)
	if err != nil {
		return err
	}
	if body == "" && s.unconfigured && !s.hasDefaults {
		s.unavailable = s.needsConfig("its limits are not stored yet")
		return nil
	}
	if last := s.lastEnforced.Load(); last != nil {
		s.enforced = *last
	}
	if body == "" || body != s.enforced.body {
		var stored storedPolicy
		if err := json.Unmarshal([]byte(cmp.Or(body, "{}")), &stored); err != nil {
			return err
		}
		if body == "" || !s.offered.Load() && !s.unconfigured {
			if !s.locked {
				return errPolicyNotOffered
			}
			if stored, err = s.offerConfig(stored); err != nil {
				return err
			}
			body = store.Document(stored)
		}
		if driver := stored.Configs[0].Driver; driver != s.Driver {
			return s.otherDriver(driver)
		}
		s.enforced = s.enforce(body, stored)
		s.lastEnforced.Store(new(s.enforced))
	}
	s.Policy, s.Broker = s.enforced.policy, s.enforced.broker
	if s.lacksCredentials() {
		s.unavailable = s.needsConfig("this process lacks its broker's credentials")
	}
	return nil
}

func (s *session) otherDriver(stored string) error {
	return api.Errorf(api.Conflict, "the ledger of account %s belongs to the driver %s, not %s; "+
		"give the new account its own key", s.Key, stored, s.Driver)
}

func (s *session) enforce(body string, stored storedPolicy) enforced {
	rules := stored.inForce()
	result := enforced{body: body, stored: stored, policy: rules.Policy, broker: s.Account.Broker}
	if rules.Paper != nil {
		result.broker = s.desk.openPaper(s.Key, rules)
	}
	if s.unconfigured {
		return result
	}
	result.entriesOff = !rules.Policy.Live
	result.policy.Live = stored.Configs[0].Rules.Policy.Live && s.Account.Policy.Live
	if changes := rules.ChangesTo(s.ownRules()); len(changes) > 0 {
		result.difference = fmt.Sprintf(
			"this process's config differs from the account's stored policy, which applies (%s); %s",
			describeChanges(changes, "%s is %s, not %s", mostChangesShown), s.howToAdopt(stored))
	}
	return result
}

func (s *session) howToAdopt(stored storedPolicy) string {
	var others []string
	for _, c := range stored.Configs {
		switch own := c.Path == s.desk.config.Path; {
		case own && c.ReadAt.After(s.desk.config.ReadAt):
			return "the file has changed since this process read it, so restart this process"
		case !own && c.Enforced:
			others = append(others, c.name())
		}
	}
	advice := "to adopt this config, an operator stops the processes that have another, " +
		"then starts tickside serve or tickside gateway with it"
	if len(others) == 0 {
		return advice
	}
	return "the policy comes from " + strings.Join(others, " and ") + "; " + advice
}

// offerConfig enters this process's config in the stored policy, and audits what that changes.
func (s *session) offerConfig(before storedPolicy) (after storedPolicy, err error) {
	if err := s.desk.announce(); err != nil {
		return after, err
	}
	own := storedConfig{
		Path: s.desk.config.Path, ReadAt: s.desk.config.ReadAt, Driver: s.Driver, Rules: s.ownRules(), Enforced: true,
	}
	var entries []api.AuditEntry
	var loosened string
	if len(before.Configs) == 0 {
		own.Assumed = s.unconfigured && s.state.Driver != ""
		after.Configs = []storedConfig{own}
		err = s.checkKeyCase()
	} else if after, err = s.withConfig(before, own); err == nil {
		entries, loosened = s.auditChanges(before.inForce(), after.inForce(), own.name())
	}
	switch {
	case err != nil:
		return after, err
	case after.Configs[0].Driver != s.Driver:
		return after, s.otherDriver(after.Configs[0].Driver)
	case loosened != "":
		after.Loosened, after.LoosenedAt = loosened, s.now()
	}
	err = s.store.Write(func(tx *store.Tx) error {
		failure := tx.Exec(`REPLACE INTO policies VALUES (?, ?)`, s.Key, store.Document(after))
		for _, entry := range entries {
			failure = cmp.Or(failure, saveAudit(tx, entry))
		}
		return failure
	})
	if err == nil && loosened != "" {
		slog.Warn("policy loosened", "account", s.Key, "change", loosened)
	}
	s.offered.Store(err == nil)
	return after, err
}

// withConfig returns the policy that results from a config.
func (s *session) withConfig(p storedPolicy, own storedConfig) (storedPolicy, error) {
	current := p.inForce()
	p.Configs = slices.Clone(p.Configs)
	if p.Configs[0].Assumed {
		p.Configs = []storedConfig{own}
		return p, nil
	}
	i := p.indexOf(own.Path)
	// A time that has yet to come shows only that the clock was set back.
	if i >= 0 && p.Configs[i].ReadAt.After(own.ReadAt) && !p.Configs[i].ReadAt.After(s.now()) {
		return p, nil
	}
	edited := i >= 0 && p.Configs[i].Enforced
	own.Enforced = edited || !s.desk.ephemeral || len(current.ChangesTo(current.Stricter(own.Rules))) > 0
	if i < 0 {
		p.Configs = append(p.Configs, own)
	} else {
		p.Configs[i] = own
	}
	if s.desk.ephemeral {
		return p, nil
	}
	// A serve or gateway takes the place of every config that no running process has.
	var kept []storedConfig
	for _, c := range p.Configs {
		running, err := s.store.Announced(c.Path)
		if err != nil {
			return p, err
		}
		if running || c.Path == own.Path {
			c.Enforced = c.Enforced || !edited
			kept = append(kept, c)
		}
	}
	kept = slices.DeleteFunc(kept, func(c storedConfig) bool { return !c.Enforced })
	p.Configs = kept
	return p, nil
}

// checkKeyCase keeps a new account from being another's key in other letter case, with none of its limits.
func (s *session) checkKeyCase() error {
	if s.state.Driver != "" {
		return nil
	}
	stored, err := listStored(s.store)
	for _, other := range stored {
		if other.Key != s.Key && strings.EqualFold(other.Key, s.Key) {
			return api.Errorf(api.Conflict, "the state directory has this account as %s, not %s; "+
				"write the key that way in the config, or give a new account its own key", other.Key, s.Key)
		}
	}
	return err
}

// auditChanges gives the audit log's entries for a change of rules, and a summary of what is not stricter.
func (s *session) auditChanges(before, after config.Rules, source string) (entries []api.AuditEntry, loosened string) {
	const format = "%s from %s to %s"
	strictest := before.Stricter(after)
	tightened, others := before.ChangesTo(strictest), strictest.ChangesTo(after)
	changes := before.ChangesTo(after)
	among := func(some []config.Change) []config.Change {
		return slices.DeleteFunc(slices.Clone(changes), func(c config.Change) bool {
			return !slices.ContainsFunc(some, func(other config.Change) bool { return other.Setting == c.Setting })
		})
	}
	if len(tightened) > 0 {
		decision := "tightened by " + source + ": " + describeChanges(among(tightened), format, len(changes))
		entries = append(entries, s.auditEntry("policy", "", decision))
	}
	if len(others) > 0 {
		lead := "loosened by " + source + ": "
		entries = append(entries, s.auditEntry("policy", "", lead+describeChanges(among(others), format, len(changes))))
		loosened = lead + describeChanges(among(others), format, mostChangesShown)
	}
	return entries, loosened
}

// mostChangesShown keeps a reply small. The audit log has every change.
const mostChangesShown = 6

func describeChanges(changes []config.Change, format string, most int) string {
	var parts []string
	for _, c := range changes[:min(len(changes), most)] {
		parts = append(parts, fmt.Sprintf(format, c.Setting, c.From, c.To))
	}
	if len(changes) > most {
		parts = append(parts, fmt.Sprintf("and %d more", len(changes)-most))
	}
	return strings.Join(parts, "; ")
}

// policyWarnings are for system_status.
func (s *session) policyWarnings() (warnings []string) {
	if s.enforced.difference != "" {
		warnings = append(warnings, s.enforced.difference)
	}
	if stored := s.enforced.stored; s.now().Sub(stored.LoosenedAt) < warnOfLooseningFor {
		warnings = append(warnings, "at "+stored.LoosenedAt.Format(time.RFC3339)+" the policy was "+stored.Loosened)
	}
	return warnings
}

// checkLiveEverywhere refuses entries on real money while any config in force lacks live: true.
func (s *session) checkLiveEverywhere(blocks *risk.Violations) {
	if s.enforced.entriesOff && s.Policy.Live && s.Broker.Mode() == api.Live {
		blocks.Add("live", "another config for this account lacks live: true, so entries are refused; exits still work")
	}
}

// explainRefusal adds to a refusal by the limits that they are not those of this process's config.
func (s *session) explainRefusal(err error) error {
	refusal, ok := errors.AsType[*api.Error](err)
	if !ok || refusal.Code != api.RiskRejected || s.enforced.difference == "" {
		return err
	}
	explained := *refusal
	explained.Message += ". Note that " + s.enforced.difference
	return &explained
}
