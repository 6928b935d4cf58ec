package mt4test

import (
	"math"
	"slices"
	"time"
)

// planned is what the controls have arranged. They lock the Advisor themselves, so call them outside Do.
type planned struct {
	// hidden is left out of the orders until the second ping, which ends or follows the session that missed it.
	hidden      *Ticket
	hiddenPings int

	closeRefusal string
	// outage is set until the next close, and says whether that reaches the server.
	outage         *bool
	disconnectedAt time.Time
	onReconnect    func()
}

// HidePositionOnce leaves the first position in a symbol out of the next read, as the EA does
// with an order that it cannot select. Its margin stays in use.
func (a *Advisor) HidePositionOnce(symbol string) {
	a.Do(func() {
		i := slices.IndexFunc(a.Open, func(t *Ticket) bool { return t.Symbol == symbol && t.traded() })
		a.hidden, a.hiddenPings = a.Open[i], 0
	})
}

func (a *Advisor) countDownHiding(command string) {
	if command == "PING" {
		a.hiddenPings++
	}
	if a.hiddenPings > 1 {
		a.hidden = nil
	}
}

// ForgetEndedOrders drops cancelled and expired orders from the history, as servers do after some weeks.
func (a *Advisor) ForgetEndedOrders() {
	a.Do(func() { a.Closed = slices.DeleteFunc(a.Closed, func(t *Ticket) bool { return !t.traded() }) })
}

// RefuseCloses answers every close with a cause, such as "requote". With "" they are accepted again.
func (a *Advisor) RefuseCloses(cause string) { a.Do(func() { a.closeRefusal = cause }) }

// DisconnectDuringClose cuts the terminal off during the next close, which it answers with "no connection".
// executed says whether the server had carried it out, which the terminal learns only on Reconnect.
func (a *Advisor) DisconnectDuringClose(executed bool) { a.Do(func() { a.outage = &executed }) }

func (a *Advisor) startOutage(t *Ticket, lots float64) {
	if *a.outage {
		a.onReconnect = func() { a.Close(t, lots) }
	}
	a.outage, a.disconnectedAt = nil, a.now()
}

func (a *Advisor) disconnected() bool { return !a.disconnectedAt.IsZero() }

// Reconnect ends an outage.
func (a *Advisor) Reconnect() {
	a.Do(func() {
		if a.onReconnect != nil {
			a.onReconnect()
		}
		a.onReconnect, a.disconnectedAt = nil, time.Time{}
	})
}

// Book changes the balance by an entry that is no trade.
func (a *Advisor) Book(amount float64, comment string) {
	a.Do(func() {
		a.lastTicket++
		a.Balance += amount
		a.Closed = append(a.Closed, &Ticket{
			Number: a.lastTicket, Type: "unknown", Lots: 0.01, Pnl: amount, Comment: comment, OpenedAt: a.now(),
			ClosedAt: a.now(),
		})
	})
}

// Split gives ratio shares for each one. MetaTrader 4 has no splits, so a broker deletes the symbol's pending
// orders, closes each position at the last price, and opens a new ticket with no magic number, stop or target.
func (a *Advisor) Split(symbol string, ratio float64) {
	a.Do(func() {
		s := a.Symbols[symbol]
		adjusted := func(price float64) float64 { return math.Round(price/ratio/s.tick()) * s.tick() }
		for _, t := range slices.Clone(a.Open) {
			if t.Symbol != symbol {
				continue
			}
			a.Close(t, t.Lots)
			if t.traded() {
				a.Add(Ticket{
					Symbol: symbol, Type: t.Type, Lots: math.Round(t.Lots*ratio*100) / 100,
					Price: adjusted(t.ExitPrice), Comment: "split",
				})
			}
		}
		s.Bid = adjusted(s.Bid)
	})
}
