package paper_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/tickside/tickside/gateway/internal/store"
	"github.com/tickside/tickside/internal/trading/risk"
)

// BenchmarkOrder times the calls that the desk makes for a market order, without the disk's sync.
func BenchmarkOrder(b *testing.B) {
	for _, c := range []struct{ history, positions int }{{100, 0}, {100_000, 0}, {100, 9}} {
		b.Run(fmt.Sprintf("history=%d/others=%d", c.history, c.positions), func(b *testing.B) {
			w := newFixture(b)
			w.options.Cash = number("1e12")
			w.Must(w.options.Store.Read(func(tx *store.Tx) error { return tx.Exec("PRAGMA synchronous = OFF") }))
			for range c.history {
				w.place("buy 1 DEMO-STOCK")
			}
			for i := range c.positions {
				w.place(fmt.Sprintf("buy 1 DEMO-%03d sl=1", i+1))
			}
			account, cursor := w.broker(), fmt.Sprint(c.history+c.positions)
			for b.Loop() {
				w.Advance(time.Millisecond)
				w.account()
				_, err := account.InstrumentQuote(b.Context(), "DEMO-STOCK")
				w.Must(err)
				w.place("buy 1 DEMO-STOCK")
				_, cursor, err = account.Fills(b.Context(), cursor)
				w.Must(err)
			}
		})
	}
}

func BenchmarkYearOfDowntime(b *testing.B) {
	w := newFixture(b)
	w.place("buy 1000 DEMO-FX sl=0.1")
	account := w.broker()
	account.LimitLosses(risk.LossLimits{number("3"), number("7"), number("12")}, nil)
	for b.Loop() {
		w.SetTime(w.Now().AddDate(1, 0, 0))
		_, err := account.Account(b.Context())
		w.Must(err)
	}
}
