package kite

import (
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker/notes"
)

const (
	keepOrderNote = 14 * 24 * time.Hour
	keepGTTNote   = 400 * 24 * time.Hour // a GTT lasts a year
)

// note is what Kite does not keep of something sent to it. It is on disk before
// Kite is asked. Its JSON is a stored format.
type note struct {
	ClientID string `json:"clientID"`
	// ID is that of a GTT, once known. An order is found by its tag.
	ID       string        `json:"id,omitempty"`
	Contract contract      `json:"contract"`
	Type     api.OrderType `json:"type,omitempty"`
	SentAt   time.Time     `json:"sentAt"`
	// Held is the signed size of the position when it was sent.
	Held api.Decimal `json:"held"`
	// Shape is the terms of a GTT, and Twins are those that already had them: together they find it if the reply is
	// lost.
	Shape string   `json:"shape,omitempty"`
	Twins []string `json:"twins,omitempty"`
	// Bracket marks the GTT that holds a position's stop and target.
	Bracket bool `json:"guard,omitempty"`
	Deleted bool `json:"deleted,omitempty"`
}

func (b *Broker) saveNote(entry *note, now time.Time) error {
	keep := keepOrderNote
	if entry.Shape != "" && !entry.Deleted {
		keep = keepGTTNote
	}
	return b.notes.Save(notes.Note[note]{ClientID: entry.ClientID, Time: entry.SentAt, KeepFor: keep, Body: *entry},
		now)
}
