package mt4

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/notes"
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
			return nil, "", api.Errorf(api.BadData, "the stored cursor for fills cannot be read: %v", err)
		}
		from = last.Since
		for _, openedAt := range last.Open {
			from = min(from, openedAt)
		}
	}
	b, err := inSession(ctx, d, func(t *session) (*ticketIndex, error) {
		if after == "" {
			err := t.readFirstHistory()
			return t.ticketIndex(), err
		}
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

// readFirstHistory asks for all of it, as a position of any age may have closed lately. A large account may not
// manage that in time, which would refuse every entry, so each time-out has the next read ask for an eighth as much.
func (t *session) readFirstHistory() error {
	const key, leastDays = "history days", fillWindow / api.Day
	days := int64(allHistory)
	stored, err := t.historyDays.ByClientID(key)
	if err != nil {
		return err
	}
	if stored != nil {
		days = *stored
		broker.Warn(t.ctx, "MetaTrader 4 is too slow to list all of this account's history, so the loss limits "+
			"leave out positions that were opened over %d days ago and closed before its first use here.", days)
	}
	started := time.Now()
	err = t.readHistory(t.now().Unix() - days*api.Day)
	if err != nil && errors.Is(t.ctx.Err(), context.DeadlineExceeded) && time.Since(started) > t.timeout/2 {
		shorter := notes.Note[int64]{ClientID: key, Time: t.now(), Body: max(days/8, leastDays)}
		return cmp.Or(t.historyDays.Save(shorter, t.now()), err)
	}
	return err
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
	charges := slices.DeleteFunc(slices.Clone(b.charges), func(c broker.Fill) bool { return c.Time.Unix() < since })
	fills := slices.Concat(entries, exits, charges)
	slices.SortStableFunc(fills, func(a, b broker.Fill) int { return a.Time.Compare(b.Time) })
	return fills
}
