package mt4

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/metatrader"
)

// keepNotes is how long the note of an order that is no longer open is kept.
const keepNotes = 7 * 24 * time.Hour

// journal holds what MetaTrader forgets. A close carries no magic number, and
// a partial one gives the rest of its position a new ticket and comment.
//
// It is a file in the EA's folder, not rows of package notes. Processes with different state directories can share
// one EA, whose replies name no command, so each must see the order that another left awaiting its reply.
type journal []*note

// note is an order that was, or was about to be, sent. Its JSON is a stored format.
type note struct {
	ClientID string      `json:"clientID"`
	Symbol   string      `json:"symbol"`
	Lots     api.Decimal `json:"lots"`
	SentAt   time.Time   `json:"sentAt"`
	// Closes is the ticket that an exit was sent for, and OpenedAt the Unix time of its opening.
	Closes   int64 `json:"closes,omitempty"`
	OpenedAt int64 `json:"openedAt,omitempty"`
	// Ticket is an entry's first, once that is known.
	Ticket int64 `json:"ticket,omitempty"`

	// Awaiting is set until the reply has been looked for, among the messages not in Seen.
	Awaiting bool    `json:"awaiting,omitempty"`
	Seen     []int64 `json:"seen,omitempty"`
	// Done is set by a reply of success, and Refusal by one that says nothing changed.
	Done    bool   `json:"done,omitempty"`
	Refusal string `json:"refusal,omitempty"`
	// Void is set on an order that the EA never took, or that has been proved lost.
	Void bool `json:"void,omitempty"`
}

func (n *note) magic() int64 { return metatrader.Magic(n.ClientID) }

// doubtful reports whether the order may or may not have been carried out.
func (n *note) doubtful() bool { return !n.Done && !n.Void && n.Refusal == "" }

func (n *note) command() command {
	if n.Closes != 0 {
		return closeOrder
	}
	return openOrder
}

// opened reports whether a ticket comes from this entry. Brokers rewrite comments, but keep magic numbers.
func (n *note) opened(t ticket) bool {
	return n.Closes == 0 && n.Symbol == t.Symbol && n.magic() == t.Magic
}

// recordReply takes the EA's reply, or nil if it has finished without one.
func (n *note) recordReply(reply *message) {
	n.Awaiting, n.Seen = false, nil
	if reply == nil {
		return
	}
	n.Void = false // it was read just as it was taken back
	switch err := reply.asError(); {
	case err == nil:
		n.Done, n.Ticket = true, reply.opened()
	case broker.NothingChanged(err):
		n.Refusal = api.AsError(err).Message
	}
}

// last returns the newest note that matches, or nil.
func (j journal) last(matches func(*note) bool) *note {
	for _, n := range slices.Backward(j) {
		if matches(n) {
			return n
		}
	}
	return nil
}

func (t *session) journalPath() string { return t.path(ownFolder, "orders-"+t.settings.Login+".json") }

// openJournal also collects a reply that came too late for its sender, before another command can be confused with it.
func (t *session) openJournal() error {
	text, err := os.ReadFile(t.journalPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil {
		err = json.Unmarshal(text, &t.journal)
	}
	if err != nil {
		return broker.Unavailable(service+" has an unreadable record of orders in the folder %s: %v", ownFolder, err)
	}
	late := t.journal.last(func(n *note) bool { return n.Awaiting })
	if late == nil {
		return nil
	}
	// An EA that had read the command but not yet deleted it deletes the first ping in its place.
	if err := t.awaitIdle(t.ctx); err != nil {
		return err
	}
	reply, err := t.replyTo(late.command(), late.Seen)
	if err != nil {
		return err
	}
	late.recordReply(reply)
	return t.saveJournal()
}

func (t *session) saveJournal() error {
	text, err := json.Marshal(t.journal)
	if err == nil {
		err = t.writeAtomically(t.journalPath(), text, true)
	}
	if err != nil {
		return broker.Unavailable(service+" cannot have its orders recorded: %v", err)
	}
	return nil
}

// send runs an order's command once, with its note on disk first.
func (t *session) send(n *note, arguments ...any) (err error) {
	if t.journal.last(func(old *note) bool { return old.magic() == n.magic() }) != nil ||
		slices.ContainsFunc(t.open, func(open ticket) bool { return open.Magic == n.magic() }) {
		return broker.Rejected("another order already has this one's magic number")
	}
	n.Seen, err = t.messageKeys()
	if err != nil {
		return err
	}
	n.SentAt, n.Awaiting = t.now().UTC(), true
	t.journal = append(slices.DeleteFunc(t.journal, func(old *note) bool {
		return n.SentAt.Sub(old.SentAt) > keepNotes && !slices.ContainsFunc(t.open, old.opened)
	}), n)
	if err := t.saveJournal(); err != nil {
		return err
	}
	reply, err := t.exchange(n.Seen, n.command(), arguments...)
	if err != nil {
		// Taking it back proves nothing yet: the EA may have just read it. The next session will see.
		n.Void, err = t.withdrawn, broker.AfterWrite(err)
	} else {
		n.recordReply(&reply)
		err = reply.asError()
	}
	_ = t.saveJournal() // if it fails the note is still awaiting, and the next session reads the reply again
	return err
}
