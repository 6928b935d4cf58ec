package mt5

import (
	"context"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/notes"
)

// How long after a doubtful reply a close may take to show at the terminal. The server lists a request
// as an order from when it accepts it, and one that was sent on a connection that has ended cannot arrive later.
const (
	afterNoConnection = 5 * time.Second
	afterOtherRetcode = 30 * time.Second
)

// sentClose is a close with its position as it was before. Its JSON is a stored format.
type sentClose struct {
	Position position `json:"position"`
	// Deadline is when it must have reached the trade server, if it ever does.
	Deadline time.Time `json:"deadline"`
}

// noteClose records a close that can take so long to arrive. If that fails, the close is still sent,
// and any doubt lasts as long as an entry's.
func (b *Broker) noteClose(clientID string, held *position, flight time.Duration) {
	if held == nil {
		return
	}
	now := b.now()
	_ = b.closes.Save(notes.Note[sentClose]{
		ClientID: clientID, Time: now, KeepFor: 2 * longestFlight, Body: sentClose{*held, now.Add(flight)},
	}, now)
}

// remainingFlight is how long an order with a doubtful return code may still take to show.
func (r *result) remainingFlight() time.Duration {
	if r.Retcode == retNoConnection {
		return afterNoConnection
	}
	return afterOtherRetcode
}

// closeWasLost reports whether a close is proved never to have reached the server. It does not rely on the server
// refusing a second close, which is unconfirmed for netting accounts. The proof is a tick from after the deadline,
// and then no trace of the order, and a position that is unchanged or that other orders' deals account for.
func (b *Broker) closeWasLost(ctx context.Context, ref broker.Ref, state terminal) bool {
	sent, _ := b.closes.ByClientID(ref.ClientID)
	if sent == nil || b.now().Before(sent.Deadline) {
		return false
	}
	before := sent.Position
	last, server, err := b.datedTick(ctx, before.Symbol, state)
	if err != nil || server.recent(last.Millis, b.now()).Before(sent.Deadline) {
		return false
	}
	k, err := b.readStateForWrite(ctx)
	if err != nil || pick(k.orders, ref) != nil {
		return false
	}
	held := k.position(func(p position) bool { return p.Identifier == before.Identifier })
	unchanged := held != nil && held.signedLots().Equal(before.signedLots()) && held.Open.Equal(before.Open.Decimal)
	since := ref.SentAt.Unix()
	if !unchanged {
		since = before.Millis / 1000
	}
	found, err := b.search(ctx, ref, since)
	if err != nil || found.ID != "" {
		return false
	}
	var lots api.Decimal
	if held != nil {
		lots = held.signedLots()
	}
	return unchanged || dealsAddUpTo(found.deals, before.Identifier.String(), lots)
}

// dealsAddUpTo reports whether a position has deals, and they leave it with those lots, below 0 for a short.
func dealsAddUpTo(deals []deal, positionID string, lots api.Decimal) bool {
	own := slices.DeleteFunc(slices.Clone(deals), func(d deal) bool {
		return !d.isTrade() || d.Position.String() != positionID
	})
	for _, d := range own {
		lots = lots.Sub(d.Type.signed(d.Volume))
	}
	return len(own) > 0 && lots.IsZero()
}
