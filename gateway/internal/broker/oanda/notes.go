package oanda

import (
	"context"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/notes"
)

// noteLife is how long a note is kept once its order is known.
const noteLife = 30 * 24 * time.Hour

// note stands in for a client id where OANDA may keep none: on an account linked to
// MetaTrader 4, and on a close. It is on disk before the order is sent,
// so that any process can find the order if the reply is lost. Its JSON is a stored format.
type note struct {
	// After is the account's last transaction before the order was sent.
	After      string       `json:"after"`
	Type       string       `json:"type"`
	Instrument string       `json:"instrument"`
	Units      api.Decimal  `json:"units"`
	Price      *api.Decimal `json:"price,omitempty"`
	// TradeID is the trade that it closes.
	TradeID string `json:"tradeID,omitempty"`
	// OrderID is set once it is known, so that no other note is matched to that order.
	OrderID string `json:"orderID,omitempty"`
}

// matches reports whether a transaction made or refused such an order at a client's request.
func (n note) matches(t transaction) bool {
	asked := slices.Contains([]string{"CLIENT_ORDER", "TRADE_CLOSE", "POSITION_CLOSEOUT"}, t.Reason)
	// The refusal to close a trade need not name its instrument or units.
	alike := t.Instrument == n.Instrument && t.Units.Equal(n.Units) || n.TradeID != "" && t.RejectReason != ""
	return asked && alike && t.kind() == n.Type && api.SamePrice(t.Price, n.Price) &&
		t.TradeClose.TradeID == n.TradeID &&
		ownClientID(t.ClientExtensions.ID) == ""
}

// byNote takes the first order since the note that fits it, and that no other note has.
func (b *Broker) byNote(ctx context.Context, clientID string, sent note) (*transaction, error) {
	if sent.OrderID != "" {
		return b.transaction(ctx, sent.OrderID)
	}
	history, err := b.since(ctx, sent.After)
	if err != nil {
		return nil, err
	}
	labelled := func(t transaction) bool { return t.ClientExtensions.ID == clientID }
	if i := slices.IndexFunc(history, labelled); i >= 0 {
		return &history[i], nil
	}
	for _, t := range history {
		if !sent.matches(t) {
			continue
		}
		if other, err := b.notes.ByOrderID(t.ID); err != nil {
			return nil, err
		} else if other == nil {
			sent.OrderID = t.ID
			return &t, b.writeNote(clientID, sent)
		}
	}
	return nil, nil
}

// writeNote keeps a note for as long as its order is unknown, and then for noteLife.
func (b *Broker) writeNote(clientID string, sent note) error {
	entry := notes.Note[note]{ClientID: clientID, OrderID: sent.OrderID, Time: b.now(), Body: sent}
	if sent.OrderID != "" {
		entry.KeepFor = noteLife
	}
	return b.notes.Save(entry, b.now())
}

// sendWithNote sends an order that has no client id, with a note in its place.
func (b *Broker) sendWithNote(clientID string, sent note, send func() (outcome, error)) (outcome, error) {
	if err := b.writeNote(clientID, sent); err != nil {
		return outcome{}, broker.BeforeWrite(err)
	}
	result, err := send()
	// From here a failure on disk must not hide what became of the order.
	if err == nil {
		sent.OrderID = result.made.ID
		_ = b.writeNote(clientID, sent)
	} else if broker.NothingChanged(err) {
		_ = b.notes.Delete(clientID)
	}
	return result, err
}
