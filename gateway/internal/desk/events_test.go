package desk

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/store"
)

// events gives those of the types, oldest first, each as its type and what it says has changed.
func (w *world) events(types ...api.EventType) string {
	rows, err := store.Query[api.Event](w.store, `SELECT 0, body FROM events ORDER BY id`)
	w.must(err)
	var shown []string
	for _, e := range store.Bodies(rows) {
		detail := string(e.Status) + string(e.State)
		switch {
		case e.Protected != nil:
			detail = fmt.Sprint(*e.Protected)
		case e.Type == api.FillEvent || e.Type == api.ProtectionEvent || e.Type == api.HaltEvent:
			detail = e.Reason
		}
		if slices.Contains(types, e.Type) {
			shown = append(shown, strings.TrimSpace(string(e.Type)+" "+detail))
		}
	}
	return strings.Join(shown, ", ")
}

func TestAStopOutIsAnEventWhoeverHeldTheStop(t *testing.T) {
	t.Parallel()
	for _, w := range []*world{onPaper(t), onFake(t, basic)} {
		w.place("buy 10 ABC stopLoss=95").ok()
		w.move("ABC", "94")
		w.place("buy 10 XYZ").ok()
		w.place("sell 10 XYZ stop=95").ok()
		w.move("XYZ", "94")
		const oneTrade = "fill, fill stopLoss, protection stopLoss"
		w.same(oneTrade+", "+oneTrade, w.events(api.FillEvent, api.ProtectionEvent))
	}
}

func TestEachChangeOfStatusIsOneEvent(t *testing.T) {
	everywhere(t, func(w *world) {
		waiting := w.place("buy 10 ABC limit=99").ok()
		w.approve(waiting.OrderID).ok()
		w.move("ABC", "99")
		w.look()
		w.same("approval pendingApproval, order pendingApproval, approval accepted, order accepted, order filled",
			w.events(api.OrderEvent, api.ApprovalEvent))
	}, approvalAbove("0"))
}

func TestLostProtectionAndALostBrokerAreEvents(t *testing.T) {
	t.Parallel()
	w := onFake(t, basic)
	w.place("buy 10 ABC stopLoss=95").ok()
	for _, method := range []string{"InstrumentQuote", "Account"} {
		w.broker.always[method] = down
		w.wait(time.Second)
		w.wait(time.Second)
		w.broker.heal()
		w.wait(time.Second)
	}
	w.same("protection false, protection true, connection down, connection up",
		w.events(api.ProtectionEvent, api.ConnectionEvent))
}

func TestHaltsAndLossLimitsAreEvents(t *testing.T) {
	everywhere(t, func(w *world) {
		w.halt()
		w.resume()
		w.place("buy 200 ABC").ok()
		w.move("ABC", "80")
		w.wait(24 * time.Hour)
		w.same("halt testing, resume, halt maxDailyLossPct, resume", w.events(api.HaltEvent, api.ResumeEvent))
	})
}
