package ledger

import (
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/store"
)

// Request is who is asking for what.
type Request struct {
	Action    string // empty if nothing is to be changed
	Arguments any
	Caller    api.Caller
	// Audited is set once the request has an entry.
	Audited bool
}

// NewAuditEntry describes something that the desk did by itself.
func NewAuditEntry(at time.Time, account api.AccountHeader, action, decision string) AuditEntry {
	return AuditEntry{
		Time: at.Truncate(time.Millisecond), AccountKey: account.AccountKey, Mode: account.Mode,
		Surface: api.Desk, Action: action, Decision: decision,
	}
}

// Save appends the entry to the audit log.
func (e AuditEntry) Save(tx *store.Tx) error {
	return tx.Exec(`INSERT INTO audit (account, body) VALUES (?, ?)`, e.AccountKey, store.Document(e))
}

// Audit records a decision on the caller's request.
func (l *Ledger) Audit(orderID, decision string) {
	request := &l.Request
	entry := NewAuditEntry(l.Now(), l.Header(), request.Action, decision)
	entry.OrderID = orderID
	entry.Key, entry.Surface, entry.RequestID = request.Caller.Key, request.Caller.Surface, request.Caller.RequestID
	if !request.Audited {
		entry.Arguments = []byte(store.Document(request.Arguments))
	}
	request.Audited = true
	l.audit = append(l.audit, entry)
}

// AuditOrder records an order's status as the decision on the caller's request.
func (l *Ledger) AuditOrder(o *Order) {
	decision := string(o.Status)
	if o.Reason != "" {
		decision += ": " + o.Reason
	}
	l.Audit(o.OrderID, decision)
}

// AuditOwn records something that the desk did by itself.
func (l *Ledger) AuditOwn(action, orderID, decision string) {
	entry := NewAuditEntry(l.Now(), l.Header(), action, decision)
	entry.OrderID = orderID
	l.audit = append(l.audit, entry)
}
