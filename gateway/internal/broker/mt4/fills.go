package mt4

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/httpclient"
)

const (
	// fillWindow is in seconds.
	fillWindow = int64(broker.FillHistory / time.Second)
	// overlap covers fills that show late, and the hour that a broker's clock repeats.
	overlap = 2 * api.Hour
)

// cursor is in Unix seconds. Its JSON is a stored format.
type cursor struct {
	Since int64 `json:"since"`
	// Open says when each open position was opened. History is asked for by that time, not by the close.
	Open map[int64]int64 `json:"open,omitempty"`
	// Day is when Open was seen.
	Day int64 `json:"day"`
}

// Fills are made from tickets, as MetaTrader 4 keeps no executions: one as a position opens, and one for each part that
// closes.
func (d *Driver) Fills(ctx context.Context, after string) (fills []broker.Fill, next string, err error) {
	now := d.now().Unix()
	last, from := cursor{Since: now - fillWindow}, int64(0)
	if after != "" {
		if err := json.Unmarshal([]byte(after), &last); err != nil {
			return nil, "", api.Errorf(api.BadData, "the ledger's place in the fills is unreadable: %v", err)
		}
		from = last.Since
		for _, openedAt := range last.Open {
			from = min(from, openedAt)
		}
	}
	b, err := inSession(ctx, d, func(t *session) (*ticketIndex, error) {
		err := t.readHistory(from)
		return t.ticketIndex(), err
	})
	if err != nil {
		return nil, "", err
	}
	for number := range last.Open {
		if now-last.Day < fillWindow &&
			!slices.ContainsFunc(b.tickets, func(t ticket) bool { return t.Number == number }) {
			return nil, "",
				broker.Unavailable(service+" shows ticket %d neither as open nor as closed; in the terminal's "+
					"Account History tab, choose All History", number)
		}
	}
	fills = b.fills(last.Since)
	place := cursor{Since: last.Since, Open: map[int64]int64{}, Day: now - now%api.Day}
	if len(fills) > 0 {
		place.Since = max(last.Since, min(fills[len(fills)-1].Time.Unix(), now)-overlap)
	}
	for _, open := range b.open {
		if open.traded() {
			place.Open[open.Number] = d.utc(open.OpenTime)
		}
	}
	text, err := json.Marshal(place)
	return fills, string(text), err
}

func (b *ticketIndex) fills(since int64) []broker.Fill {
	var entries, exits []broker.Fill
	entryAt := map[string]int{}
	for _, t := range b.where(ticket.traded) {
		fill := broker.Fill{PositionID: idOf(b.first(t)), Symbol: httpclient.Redact(t.Symbol), Quantity: b.units(t)}
		if i, ok := entryAt[fill.PositionID]; ok {
			entries[i].Quantity = entries[i].Quantity.Add(fill.Quantity)
		} else if at := b.utc(t.OpenTime); at >= since {
			entry := fill
			entry.ID, entry.OrderID, entry.ClientID = fill.PositionID+"-open", fill.PositionID, b.clientID(t)
			entry.Time, entry.Side, entry.Price = time.Unix(at, 0).UTC(), t.side(), t.OpenPrice
			entryAt[fill.PositionID], entries = len(entries), append(entries, entry)
		}
		if at := b.utc(t.CloseTime); t.CloseTime != 0 && at >= since {
			fill.ID = idOf(t.Number) + "-close"
			fill.OrderID, fill.Time, fill.Side, fill.Price =
				fill.ID, time.Unix(at, 0).UTC(), t.side().Direction().Closing(), t.ClosePrice
			fill.RealizedPnl, fill.Commission, fill.Reason = t.Pnl.Add(t.Swap), t.Commission.Neg(), t.exitReason()
			if n := b.closerOf(t); n != nil {
				fill.OrderID, fill.ClientID = n.ClientID, n.ClientID
			}
			exits = append(exits, fill)
		}
	}
	fills := slices.Concat(entries, exits)
	slices.SortStableFunc(fills, func(a, b broker.Fill) int { return a.Time.Compare(b.Time) })
	return fills
}
