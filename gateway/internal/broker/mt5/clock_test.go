package mt5_test

import (
	"math"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/fake/mt5test"
)

func ticking(f *mt5test.Fake) { f.Ticking = true }

func (w *fixture) quoteAge() time.Duration {
	w.Helper()
	market, err := w.broker.InstrumentQuote(w.Context(), "EURUSD")
	w.Must(err)
	return w.Now().Sub(market.Quote.Timestamp).Round(time.Minute)
}

func TestTheClockIsLearnedFromMovingTicksAndRemembered(t *testing.T) {
	t.Parallel()
	for _, hours := range []int64{0, 8, -5} {
		w := newFixture(t, fixedAt(hours), ticking)
		order, err := w.OpenDesk("fx", "mt5", w.broker).PlaceOrder(w.Context(), entry("one"))
		w.Must(err)
		w.Is("filled", order.Status)

		w.change(func(f *mt5test.Fake) { f.Ticking, f.TickAge = false, 2*time.Hour })
		w.connect(settings)
		w.Is("2h0m0s", w.quoteAge())
	}
}

// London's clocks changed on 29 March and 25 October 2026.
func TestTheLearnedClockFollowsSummerTime(t *testing.T) {
	t.Parallel()
	london, err := time.LoadLocation("Europe/London")
	w := newFixture(t, ticking, func(f *mt5test.Fake) {
		f.Wall = func(at time.Time) int64 {
			_, offset := at.In(london).Zone()
			return at.Unix() + int64(offset)
		}
	})
	w.Must(err)
	for _, now := range []string{"2026-03-11T12:00:00Z", "2026-03-30T12:00:00Z", "2026-10-26T12:00:00Z"} {
		w.setTime(now)
		w.Is("0s", w.quoteAge())
	}
	// A bar's open is the server's hour.
	winter, _ := w.bars("1h", math.MaxInt64, 1)
	summer, _ := w.bars("1h", w.unix("2026-07-01T12:00:00Z"), 1)
	w.Is("[12] [13]", winter.Bars.Open, summer.Bars.Open)
}

func TestAnEntryIsNotCheckedByAWrongClock(t *testing.T) {
	t.Parallel()
	w := newFixture(t, fixedAt(3), func(f *mt5test.Fake) { f.TickAge = 30 * time.Minute })
	w.setTime("2026-01-14T12:00:00Z")
	_, err := w.OpenDesk("fx", "mt5", w.broker).PlaceOrder(w.Context(), entry("one"))
	w.Fails(err, api.BrokerUnavailable, "in the future")
	w.Is("0", w.fake.Count("POST"))
}

func TestDelayedOrRestingPricesTeachNoClock(t *testing.T) {
	t.Parallel()
	w := newFixture(t, ticking, func(f *mt5test.Fake) { f.TickAge = 15 * time.Minute })
	w.Is("15m0s 15m0s", w.quoteAge(), w.quoteAge())
	// The terminal replaces a tick from its disk with the last one before the market closed.
	for _, age := range []time.Duration{30 * time.Hour, 90 * time.Minute} {
		w.change(func(f *mt5test.Fake) { f.Ticking, f.TickAge = false, age })
		w.Is(age, w.quoteAge())
	}
}
