package policy

import (
	"cmp"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/config"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
	"github.com/tickside/tickside/gateway/internal/store"
)

func (p *Process) howToAdopt(stored storedPolicy) string {
	var others []string
	for _, c := range stored.Configs {
		switch own := c.Path == p.File.Path; {
		case own && c.ReadAt.After(p.File.ReadAt):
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
func (p *Process) offerConfig(before storedPolicy) (after storedPolicy, err error) {
	if err := p.File.Announce(p.Store); err != nil {
		return after, err
	}
	own := storedConfig{
		Path: p.File.Path, ReadAt: p.File.ReadAt, Driver: p.Driver, Rules: p.Rules, Enforced: true,
	}
	var entries []ledger.AuditEntry
	var loosened string
	if len(before.Configs) == 0 {
		own.Assumed = p.File.Absent && p.HasLedger
		after.Configs = []storedConfig{own}
		err = p.checkKeyCase()
	} else {
		after, err = p.withConfig(before, own)
		if err == nil {
			entries, loosened = p.auditChanges(before.inForce(), after.inForce(), own.name())
		}
	}
	switch {
	case err != nil:
		return after, err
	case after.Configs[0].Driver != p.Driver:
		return after, OtherDriver(p.Key, after.Configs[0].Driver, p.Driver)
	case loosened != "":
		after.Loosened, after.LoosenedAt = loosened, p.Now()
	}
	err = p.Store.Write(func(tx *store.Tx) error {
		failure := tx.Exec(`REPLACE INTO policies VALUES (?, ?)`, p.Key, store.Document(after))
		for _, entry := range entries {
			failure = cmp.Or(failure, entry.Save(tx))
		}
		return failure
	})
	if err == nil && loosened != "" {
		slog.Warn("policy loosened", "account", p.Key, "change", loosened)
	}
	p.Cache.offered.Store(err == nil)
	return after, err
}

// withConfig returns the policy that results from a config.
func (p *Process) withConfig(stored storedPolicy, own storedConfig) (storedPolicy, error) {
	current := stored.inForce()
	stored.Configs = slices.Clone(stored.Configs)
	if stored.Configs[0].Assumed {
		stored.Configs = []storedConfig{own}
		return stored, nil
	}
	i := stored.indexOf(own.Path)
	// A time that has yet to come shows only that the clock was set back.
	if i >= 0 && stored.Configs[i].ReadAt.After(own.ReadAt) && !stored.Configs[i].ReadAt.After(p.Now()) {
		return stored, nil
	}
	edited := i >= 0 && stored.Configs[i].Enforced
	own.Enforced = edited || !p.Ephemeral || len(current.ChangesTo(current.Stricter(own.Rules))) > 0
	if i < 0 {
		stored.Configs = append(stored.Configs, own)
	} else {
		stored.Configs[i] = own
	}
	if p.Ephemeral {
		return stored, nil
	}
	// A serve or gateway takes the place of every config that no running process has.
	var kept []storedConfig
	for _, c := range stored.Configs {
		running, err := p.Store.Announced(c.Path)
		if err != nil {
			return stored, err
		}
		if running || c.Path == own.Path {
			c.Enforced = c.Enforced || !edited
			kept = append(kept, c)
		}
	}
	kept = slices.DeleteFunc(kept, func(c storedConfig) bool { return !c.Enforced })
	stored.Configs = kept
	return stored, nil
}

// checkKeyCase keeps a new account from being another's key in other letter case, with none of its limits.
func (p *Process) checkKeyCase() error {
	if p.HasLedger {
		return nil
	}
	stored, err := ListAccounts(p.Store)
	for _, other := range stored {
		if other.Key != p.Key && strings.EqualFold(other.Key, p.Key) {
			return api.Errorf(api.Conflict, "the state directory has this account as %s, not %s; "+
				"write the key that way in the config, or give a new account its own key", other.Key, p.Key)
		}
	}
	return err
}

// auditChanges gives the audit log's entries for a change of rules, and a summary of what is not stricter.
func (p *Process) auditChanges(
	before, after config.Rules, source string,
) (entries []ledger.AuditEntry, loosened string) {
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
		entries = append(entries, p.auditEntry(decision))
	}
	if len(others) > 0 {
		lead := "loosened by " + source + ": "
		entries = append(entries, p.auditEntry(lead+describeChanges(among(others), format, len(changes))))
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

func (p *Process) auditEntry(decision string) ledger.AuditEntry {
	return ledger.NewAuditEntry(p.Now(), api.AccountHeader{AccountKey: p.Key, Mode: p.Broker.Mode()}, "policy",
		decision)
}
