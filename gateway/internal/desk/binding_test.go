package desk

import (
	"context"
	"testing"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
)

// numbered is a broker that gives its account an id.
type numbered struct {
	broker.Broker
	id string
}

func (n numbered) Account(ctx context.Context) (broker.Account, error) {
	account, err := n.Broker.Account(ctx)
	account.ID = n.id
	return account, err
}

// reach starts a process whose key leads to the account with that id and mode.
func (w *world) reach(id string, mode api.Mode) {
	w.fake.mode = mode
	w.restart()
	w.broker.Broker = numbered{w.fake, id}
}

func (w *world) writes() int {
	calls := w.broker.calls
	return calls["Place"] + calls["Modify"] + calls["Cancel"] + calls["Protect"]
}

// withWaitingWork is practice account 1, where the gateway holds a stop at 90 in A and an entry at 95 in B.
func withWaitingWork(t *testing.T) *world {
	w := onFake(t, basic)
	w.reach("1", api.Practice)
	w.place("buy 10 A stopLoss=90").ok()
	w.place("buy 10 C limit=95 id=resting").ok()
	w.gtt("symbol=B side=buy quantity=10 triggerPrice=95 stopLoss=80 clientOrderID=trigger").ok()
	w.policy.Live = true
	return w
}

func TestALedgerIsKeptFromAnotherAccount(t *testing.T) {
	const released = "UPDATE accounts SET body = json_remove(body, '$.binding')"
	for name, repoint := range map[string]func(*world){
		"id":   func(w *world) { w.reach("2", api.Practice) },
		"mode": func(w *world) { w.reach("1", api.Live) },
		"id, with a correction": func(w *world) {
			w.policy.CorrectMode = api.Live
			w.reach("2", api.Live)
		},
		"mode of a released ledger": func(w *world) {
			w.execute(released)
			w.reach("2", api.Live)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := withWaitingWork(t)
			repoint(w)
			writes, fillReads := w.writes(), w.broker.calls["Fills"]
			w.move("B", "94")
			w.move("A", "89")
			w.place("buy 1 D stopLoss=90").fails(api.Conflict, "own key")
			w.cancel("resting").fails(api.Conflict, "own key")
			w.close("symbol=A").fails(api.Conflict, "own key")
			call(w, (*Desk).GetPositions, "").fails(api.Conflict, "own key")
			w.halt()
			w.mentions(w.status().Problem, "own key")
			w.same("0 0 practice", w.writes()-writes, w.broker.calls["Fills"]-fillReads, w.status().Mode)

			w.reach("1", api.Practice)
			w.look()
			w.holds("flat")
		})
	}
}

func TestNothingIsSentToAnAccountThatCannotBeRead(t *testing.T) {
	w := withWaitingWork(t)
	w.reach("2", api.Practice)
	w.broker.always["Account"] = down
	writes := w.writes()
	w.same("true 0", w.cancel("resting").err != nil, w.writes()-writes)
}

func TestACautiousModeIsNoConflict(t *testing.T) {
	w := withWaitingWork(t)
	w.reach("1", api.Live)
	w.broker.before["Account"] = func() { w.fake.mode = api.Practice }
	w.holds("long 10 A 90 -")
}

func TestCorrectingTheModeKeepsStopsAndCancelsEntries(t *testing.T) {
	w := withWaitingWork(t)
	w.policy.CorrectMode = api.Live
	w.reach("1", api.Live)
	w.move("B", "94")
	w.holds("long 10 A 90 -")
	w.same("cancelled cancelled live", w.order("trigger").Status, w.order("resting").Status, w.status().Mode)
	w.mentions(w.status().HaltReason, "from practice to live")
	w.move("A", "89")
	w.holds("flat")
}
