package mt4

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/metatrader"
)

// allHistory is in days. The EA counts them as seconds in 32 bits.
const allHistory = 20 * 365

// readHistory reads the closed tickets that were opened since a Unix time, and
// the open ones, as of one moment. A ticket that closes meanwhile would be in both or neither.
func (t *session) readHistory(since int64) error {
	const attempts = 3
	days := min(max(t.now().Unix()-since, 0)/api.Day+2, allHistory)
	for range attempts {
		before := t.open
		var closed map[int64]ticket
		if _, err := t.fetch(getTrades, tradesFile, &closed, days); err != nil {
			return err
		}
		if err := t.readOrders(); err != nil {
			return err
		}
		steady := slices.EqualFunc(before, t.open, func(a, b ticket) bool { return a.Number == b.Number })
		if steady && !slices.ContainsFunc(t.open, func(open ticket) bool { return closed[open.Number].Type != "" }) {
			t.closed, t.charges = inOrder(closed), t.chargesIn(closed)
			return nil
		}
	}
	return broker.Unavailable(service + " has orders that keep changing as they are read")
}

// A partial close marks the closed part "to #NEW", and the rest "from #OLD".
var splitComment = regexp.MustCompile(`\b(from|to) #(\d+)`)

func (t ticket) link(word string) int64 {
	match := splitComment.FindStringSubmatch(t.Comment)
	if match == nil || match[1] != word {
		return 0
	}
	number, _ := strconv.ParseInt(match[2], 10, 64)
	return number
}

// exitReason is what the server adds to the comment of a ticket that it closes itself.
func (t ticket) exitReason() string {
	switch {
	case strings.Contains(t.Comment, "[sl]"):
		return "stopLoss"
	case strings.Contains(t.Comment, "[tp]"):
		return "takeProfit"
	case strings.HasPrefix(t.Comment, "so:"):
		return "marginCall"
	}
	return ""
}

// ticketIndex is the tickets of a session, open and closed, with how they are related.
type ticketIndex struct {
	*session
	tickets []ticket
	parents map[int64]int64
	// entries and openCount are by magic number.
	entries   map[int64]*note
	openCount map[int64]int
}

func (t *session) ticketIndex() *ticketIndex {
	b := &ticketIndex{
		session: t, tickets: slices.Concat(t.closed, t.open), parents: map[int64]int64{}, entries: map[int64]*note{},
		openCount: map[int64]int{},
	}
	for _, each := range b.tickets {
		if parent := each.link("from"); parent != 0 && parent < each.Number {
			b.parents[each.Number] = parent
		}
		if child := each.link("to"); child > each.Number {
			b.parents[child] = each.Number
		}
		if each.CloseTime == 0 {
			b.openCount[each.Magic]++
		}
	}
	for _, n := range t.journal {
		if n.Closes == 0 {
			b.entries[n.magic()] = n
		}
	}
	return b
}

// entryOf is the note of the order that opened a ticket, or nil.
func (b *ticketIndex) entryOf(t ticket) *note {
	if n := b.entries[t.Magic]; n != nil && n.opened(t) {
		return n
	}
	return nil
}

// noted is a ticket's first number by the journal, or 0. An order that filled
// as several tickets at once is several positions, which one number cannot name.
func (b *ticketIndex) noted(t ticket) int64 {
	if n := b.entryOf(t); n != nil && b.openCount[t.Magic] <= 1 {
		return n.Ticket
	}
	return 0
}

// first is the number that a ticket had before any partial close, and so its position's ID.
func (b *ticketIndex) first(t ticket) int64 {
	number := b.noted(t)
	if number == 0 {
		for number = t.Number; b.parents[number] != 0; {
			number = b.parents[number]
		}
	}
	return number
}

func (b *ticketIndex) clientID(t ticket) string {
	if n := b.entryOf(t); n != nil {
		return n.ClientID
	}
	return metatrader.ClientID(t.Magic, t.Comment)
}

// indexOpenTickets names every open ticket. It reads history only for the rest of a position that the journal does not
// know.
func (t *session) indexOpenTickets() (*ticketIndex, error) {
	b := t.ticketIndex()
	var split []int64
	for _, open := range t.open {
		if open.link("from") != 0 && b.noted(open) == 0 {
			split = append(split, t.utc(open.OpenTime))
		}
	}
	if len(split) == 0 {
		return b, nil
	}
	err := t.readHistory(slices.Min(split))
	return t.ticketIndex(), err
}

// position finds the ticket that a position now has.
func (t *session) position(id string) (ticket, error) {
	b, err := t.indexOpenTickets()
	if err != nil {
		return ticket{}, err
	}
	for _, open := range t.open {
		if open.traded() && idOf(b.first(open)) == id {
			// Its reply was lost; saved with a close, before the ticket changes.
			if n := b.entryOf(open); n != nil && n.Ticket == 0 {
				n.Ticket = b.first(open)
			}
			return open, nil
		}
	}
	return ticket{}, broker.Rejected("position %s is no longer open", api.Excerpt(id))
}
