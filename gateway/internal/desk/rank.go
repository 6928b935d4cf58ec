package desk

import (
	"maps"
	"slices"
	"time"

	"github.com/tickside/tickside/gateway/internal/desk/ledger"
	"github.com/tickside/tickside/gateway/internal/priority"
)

// unfitFor is how long a process that could not read or price an account lets any other own it.
const unfitFor = 30 * time.Second

// fitness is what this process's last poll showed of its ability to own an account.
type fitness struct {
	failedAt time.Time
	// lacksPrices and forbidsOrders come from the process's flags and config, so time does not cure them.
	lacksPrices, forbidsOrders bool
}

func (s *session) fitness(pollErr error) fitness {
	found := fitness{lacksPrices: s.lacksPrices(), forbidsOrders: s.ForbidsOrders()}
	if pollErr != nil || found.lacksPrices {
		found.failedAt = time.Now()
	}
	return found
}

// isFit reports whether this process can expect to read the account and price it.
func (d *Desk) isFit(a *account) bool {
	last := a.owner.fitness
	if time.Since(last.failedAt) < unfitFor {
		return false
	}
	if !last.lacksPrices {
		return true
	}
	remembered, _ := ledger.ReadState(d.store, a.Key) // a poll reports the failure
	return !slices.ContainsFunc(slices.Collect(maps.Values(remembered.PricedFrom)), d.lacksAny)
}

// rank says which process should be the owner: one whose config lets it send exits, then one that is fit, then one
// that may trade, then one that outlasts its caller. The caller holds the ownership's mutex.
func (d *Desk) rank(a *account) (rank priority.Level) {
	if a.owner.fitness.forbidsOrders {
		return 0
	}
	for _, merit := range []bool{d.isFit(a), !d.readOnly, !d.ephemeral} {
		rank *= 2
		if merit {
			rank++
		}
	}
	return rank + 1
}
