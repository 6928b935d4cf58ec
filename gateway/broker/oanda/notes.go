package oanda

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/broker"
	"github.com/tickside/tickside/internal/secretfile"
)

// noteLife is how long a note is kept once its order is known.
const noteLife = 30 * 24 * time.Hour

// note stands in for a client id where OANDA takes none: on an account linked to
// MetaTrader 4, and on closing one trade. It is on disk before the order is sent,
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
	return asked && alike && t.kind() == n.Type && samePrice(t.Price, n.Price) && t.TradeClose.TradeID == n.TradeID &&
		ours(t.ClientExtensions.ID) == ""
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
	others, err := b.notes.all()
	if err != nil {
		return nil, err
	}
	claimed := map[string]bool{}
	for _, other := range others {
		claimed[other.OrderID] = true
	}
	for _, t := range history {
		if sent.matches(t) && !claimed[t.ID] {
			sent.OrderID = t.ID
			return &t, b.notes.write(clientID, sent)
		}
	}
	return nil, nil
}

// notes are files named by client id. The desk's lock on the account guards them.
type notes struct{ dir string }

func (n notes) path(clientID string) string { return filepath.Join(n.dir, clientID+".json") }

func noteFailure(err error) error {
	if err == nil {
		return nil
	}
	return api.Errorf(api.BrokerUnavailable, "the notes on OANDA orders in the state directory cannot be used").Because(err)
}

// read returns nil if there is no such note.
func (n notes) read(clientID string) (found *note, err error) {
	text, err := os.ReadFile(n.path(clientID))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err == nil {
		err = json.Unmarshal(text, &found)
	}
	return found, noteFailure(err)
}

func (n notes) write(clientID string, sent note) error {
	text, err := json.Marshal(sent)
	if err == nil {
		err = secretfile.Replace(n.path(clientID), text)
	}
	return noteFailure(err)
}

func (n notes) all() (map[string]note, error) {
	entries, err := os.ReadDir(n.dir)
	if err != nil {
		return nil, noteFailure(err)
	}
	all := map[string]note{}
	for _, entry := range entries {
		if clientID := ours(strings.TrimSuffix(entry.Name(), ".json")); clientID != "" {
			found, err := n.read(clientID)
			if err != nil {
				return nil, err
			}
			if found != nil {
				all[clientID] = *found
			}
		}
	}
	return all, nil
}

// prune drops old notes whose orders are known. Any that it misses do no harm.
func (n notes) prune() {
	entries, _ := os.ReadDir(n.dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err != nil || time.Since(info.ModTime()) < noteLife {
			continue
		}
		clientID := strings.TrimSuffix(entry.Name(), ".json")
		if found, _ := n.read(clientID); found != nil && found.OrderID != "" {
			_ = os.Remove(n.path(clientID))
		}
	}
}

// noted sends an order that has no client id, with a note in its place.
func (b *Broker) noted(clientID string, sent note, send func() (outcome, error)) (outcome, error) {
	if err := b.notes.write(clientID, sent); err != nil {
		return outcome{}, err
	}
	result, err := send()
	// From here a failure on disk must not hide what became of the order.
	if err == nil {
		sent.OrderID = result.made.ID
		_ = b.notes.write(clientID, sent)
		b.notes.prune()
	} else if broker.NothingChanged(err) {
		_ = os.Remove(b.notes.path(clientID))
	}
	return result, err
}
