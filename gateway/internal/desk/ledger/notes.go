package ledger

import (
	"crypto/rand"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/store"
)

// Record is a row of the transactions table: a transaction, or a note that only a review reads.
// Its JSON is a stored format, as is that of its parts.
type Record struct {
	Transaction
	// Origin is set on a fill that had an order in the ledger.
	Origin *Origin `json:"origin,omitempty"`
	Note   *Note   `json:"note,omitempty"`
}

// Origin is what a fill keeps of its order.
type Origin struct {
	Key   string       `json:"key,omitempty"`
	Tags  []string     `json:"tags,omitempty"`
	RunID string       `json:"runID,omitempty"`
	Stop  *api.Decimal `json:"stop,omitempty"`
	// Rate is the account's currency per unit of the instrument's, or 0 if it is not known.
	Rate     api.Decimal `json:"rate,omitzero"`
	Closes   bool        `json:"closes,omitempty"`
	AtMarket bool        `json:"atMarket,omitempty"`
}

// Note is something about a position that its fills do not show. Exactly one field is set.
type Note struct {
	Split *broker.Split `json:"split,omitempty"`
	// Stop is the first stop that the position was seen to have.
	Stop *api.Decimal `json:"stop,omitempty"`
	// Ended is set once the broker no longer has the position.
	Ended   bool     `json:"ended,omitempty"`
	Opening *Opening `json:"opening,omitempty"`
}

// Opening is what the account held when its equity history began. Whatever the fills before it do not explain
// was held before the ledger began.
type Opening struct {
	Positions []Held `json:"positions"`
}

// Held is a position's size, which is negative for a short.
type Held struct {
	PositionID string      `json:"positionID"`
	Symbol     string      `json:"symbol"`
	Quantity   api.Decimal `json:"quantity"`
}

const (
	noteType = "note"
	// openingID is the fill_id of an account's one Opening.
	openingID = "opening note"
)

func (o *Order) origin() *Origin {
	return &Origin{
		Key: o.Requester, Tags: o.Tags, RunID: o.RunID, Stop: o.StopLoss, Rate: o.Rate,
		Closes: o.Closes != "", AtMarket: o.Type == api.Market,
	}
}

// AddNote records a note about a position, or for an empty positionID about all those in a symbol.
func (l *Ledger) AddNote(symbol, positionID string, note Note) {
	id := "note " + rand.Text()
	if note.Opening != nil {
		id = openingID
	}
	l.transactions = append(l.transactions, pendingTransaction{id, Record{
		Transaction: Transaction{Type: noteType, Time: l.Now(), Symbol: symbol, PositionID: positionID}, Note: &note,
	}})
}

// HasPendingFills reports whether a fill, a charge or a note awaits Commit.
func (l *Ledger) HasPendingFills() bool {
	return slices.ContainsFunc(l.transactions, func(t pendingTransaction) bool { return t.fillID != "" })
}

// ReadRecords returns up to limit fills, charges and notes that follow a place in the ledger, oldest first.
func ReadRecords(db *store.Store, account string, after int64, limit int) ([]store.Row[Record], error) {
	return store.Query[Record](db, `SELECT seq, body FROM transactions INDEXED BY transactions_by_account
		WHERE account = ? AND seq > ? AND fill_id IS NOT NULL ORDER BY seq LIMIT ?`, account, after, limit)
}

// ReadOpening returns the record of the account's Opening. Its Seq is 0 if there is none.
func ReadOpening(db *store.Store, account string) (opening store.Row[Record], err error) {
	rows, err := store.Query[Record](db, `SELECT seq, body FROM transactions WHERE account = ? AND fill_id = ?`,
		account, openingID)
	if len(rows) > 0 {
		opening = rows[0]
	}
	return opening, err
}

// AccountOf returns the account of the transaction at a place in the ledger, or "".
func AccountOf(db *store.Store, seq int64) (string, error) {
	rows, err := store.Query[string](db, `SELECT seq, json_quote(account) FROM transactions WHERE seq = ?`, seq)
	if len(rows) == 0 {
		return "", err
	}
	return rows[0].Body, nil
}
