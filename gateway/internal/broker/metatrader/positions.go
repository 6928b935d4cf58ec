package metatrader

import (
	"slices"
	"sync"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/notes"
	"github.com/tickside/tickside/gateway/internal/upstream"
)

const (
	// longestLoad is how long a terminal may take to load its positions. After that an empty list is believed,
	// as a broker can remove a position and leave nothing in the history.
	longestLoad = 5 * time.Minute
	// shortestRestart is less than any terminal takes to restart and log in.
	shortestRestart = 10 * time.Second
	positionsNote   = "open positions"
)

// OpenPositions is what a terminal listed. Its JSON is a stored format.
type OpenPositions struct {
	Account string   `json:"account"`
	IDs     []string `json:"ids"`
	// Since is the Unix time at which the oldest was opened, to within a day.
	Since int64 `json:"since"`
	// MissingSince is when the terminal first listed none of them.
	MissingSince time.Time `json:"missingSince,omitzero"`
}

// Add lists one more position, opened at a Unix time.
func (p *OpenPositions) Add(id string, openedAt int64) {
	if len(p.IDs) == 0 || openedAt < p.Since {
		p.Since = openedAt
	}
	p.IDs = append(p.IDs, id)
}

// PositionGuard tells a flat account from a terminal that has restarted and not yet loaded its positions.
// It keeps the last list in the database, as the gateway may have restarted too.
type PositionGuard struct {
	service string
	notes   notes.Store[OpenPositions]
	now     func() time.Time

	mu sync.Mutex
	// balance and readAt are those of the last list that was believed.
	balance api.Decimal
	readAt  time.Time
}

// NewPositionGuard is for one account. service starts its errors.
func NewPositionGuard(service, driver string, env upstream.Env) *PositionGuard {
	return &PositionGuard{
		service: service, now: env.Now,
		notes: notes.Store[OpenPositions]{Database: env.Store, Driver: driver, Account: env.Key},
	}
}

// Check fails if the list is empty, the last one was not, and nothing shows that its positions were closed.
// allClosed looks for them in the terminal's history.
func (g *PositionGuard) Check(
	listed OpenPositions, balance api.Decimal, allClosed func(OpenPositions) (bool, error),
) error {
	last, err := g.notes.ByClientID(positionsNote)
	if err != nil && len(listed.IDs) == 0 {
		return err
	}
	if last == nil || last.Account != listed.Account {
		last = &OpenPositions{}
	}
	if len(listed.IDs) == 0 && len(last.IDs) > 0 && !g.justSettled(balance) {
		if err := g.checkClosed(*last, allClosed); err != nil {
			return err
		}
	}
	slices.Sort(listed.IDs)
	if !slices.Equal(listed.IDs, last.IDs) || !last.MissingSince.IsZero() {
		_ = g.save(listed) // a failure must not block an exit, and the next read tries again
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.balance, g.readAt = balance, g.now()
	return nil
}

// justSettled reports whether the balance has changed with no time for a restart. That shows a close
// before the history does.
func (g *PositionGuard) justSettled(balance api.Decimal) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.now().Sub(g.readAt) < shortestRestart && !balance.IsZero() && !balance.Equal(g.balance)
}

func (g *PositionGuard) checkClosed(last OpenPositions, allClosed func(OpenPositions) (bool, error)) error {
	if !last.MissingSince.IsZero() && g.now().Sub(last.MissingSince) > longestLoad {
		return nil
	}
	closed, err := allClosed(last)
	if closed && err == nil {
		return nil
	}
	if last.MissingSince.IsZero() {
		last.MissingSince = g.now()
		if err := g.save(last); err != nil {
			return err
		}
	}
	return broker.Unavailable("%s lists no positions, yet its history does not show that the last ones were closed, "+
		"so the list cannot be trusted; the terminal may still be loading them", g.service)
}

func (g *PositionGuard) save(positions OpenPositions) error {
	return g.notes.Save(notes.Note[OpenPositions]{ClientID: positionsNote, Time: g.now(), Body: positions}, g.now())
}
