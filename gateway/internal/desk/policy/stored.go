package policy

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/tickside/tickside/gateway/config"
	"github.com/tickside/tickside/gateway/internal/marketdata"
	"github.com/tickside/tickside/gateway/internal/store"
)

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

// readPolicy returns the stored JSON, or "" if there is none.
func readPolicy(db *store.Store, account string) (string, error) {
	rows, err := store.Query[json.RawMessage](db, `SELECT 0, body FROM policies WHERE account = ?`, account)
	if len(rows) == 0 {
		return "", err
	}
	return string(rows[0].Body), nil
}

// Account is an account that the state directory has a ledger or a policy for.
type Account struct{ Key, Driver string }

// ListAccounts returns the stored accounts, by key.
func ListAccounts(db *store.Store) ([]Account, error) {
	rows, err := store.Query[Account](db, `
		SELECT 0, json_object('Key', account, 'Driver', driver) FROM (
			SELECT account, body ->> '$.driver' AS driver FROM accounts
			UNION ALL
			SELECT account, body ->> '$.configs[0].driver' FROM policies
			WHERE account NOT IN (SELECT account FROM accounts)
		) ORDER BY account`)
	return store.Bodies(rows), err
}

// Instruments returns the terms that the stored paper accounts trade by.
func Instruments(db *store.Store) (map[string]marketdata.Override, error) {
	rows, err := store.Query[storedPolicy](db, `SELECT 0, body FROM policies ORDER BY account`)
	instruments := map[string]marketdata.Override{}
	for _, row := range rows {
		maps.Copy(instruments, row.Body.inForce().Instruments)
	}
	return instruments, err
}
