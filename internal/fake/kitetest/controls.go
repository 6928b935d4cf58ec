package kitetest

import (
	"net/http"
	"strings"
	"time"

	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

// HidePositionOnce answers the next read of holdings, and the next of positions, with empty lists.
func (f *Fake) HidePositionOnce() {
	f.Once("GET /portfolio/holdings", upstreamtest.Answer(http.StatusOK, `{"status":"success","data":[]}`))
	f.Once("GET /portfolio/positions",
		upstreamtest.Answer(http.StatusOK, `{"status":"success","data":{"net":[],"day":[]}}`))
}

// ForgetEndedOrders drops them from the order book, as Kite does overnight.
func (f *Fake) ForgetEndedOrders() {
	f.Do(func() {
		var live []*order
		for _, o := range f.orders {
			if o.live() {
				live = append(live, o)
			}
		}
		f.orders = live
	})
}

// RefuseCloses refuses market orders and takes limit orders, as Kite does in a contract that has not traded that
// day. With false it stops doing so.
func (f *Fake) RefuseCloses(refuse bool) { f.Do(func() { f.refuseMarket = refuse }) }

// Outage answers every request as a proxy does when Kite is down, until Mend.
func (f *Fake) Outage() { f.Always("", upstreamtest.HTMLPage(http.StatusServiceUnavailable)) }

// Split ends the day, and gives ratio shares for each one. Zerodha disables the symbol's GTTs.
// The caller moves the clock.
func (f *Fake) Split(symbol string, ratio float64) {
	f.goExDate(symbol, ratio, "disabled")
	f.CreditShares(symbol, ratio)
}

// Bonus is Split, except that the GTTs are cancelled and the new shares do not arrive until CreditShares.
func (f *Fake) Bonus(symbol string, ratio float64) { f.goExDate(symbol, ratio, "cancelled") }

func (f *Fake) goExDate(symbol string, ratio float64, gttStatus string) {
	f.EndDay()
	f.Do(func() {
		f.listings[symbol].last /= ratio
		for _, g := range f.gtts {
			if g.Status == "active" && g.Condition.symbol() == symbol {
				g.Status, g.UpdatedAt = gttStatus, f.stamp()
			}
		}
	})
}

// CreditShares multiplies a holding by ratio, at the same total cost.
func (f *Fake) CreditShares(symbol string, ratio float64) {
	f.Do(func() {
		for k, s := range f.dayPositions {
			if k.symbol() == symbol {
				s.carried *= ratio
				s.cost /= ratio
				s.lots = []lot{{s.carried, s.cost}}
			}
		}
	})
}

// AuthoriseSales is the TPIN authorisation of all holdings, which lasts the day.
func (f *Fake) AuthoriseSales() { f.Do(func() { f.authorisedOn = f.today() }) }

func (f *Fake) today() string { return f.now().In(ist).Format(time.DateOnly) }

// EnforceRateLimit answers 429 to what exceeds Kite's documented limits for a second: 1 quote, 3 reads of bars,
// 10 orders, and 10 of anything else.
func (f *Fake) EnforceRateLimit() {
	f.Do(func() {
		f.rateLimits = map[string]*upstreamtest.RateLimit{}
		for class, count := range map[string]int{"quotes": 1, "bars": 3, "orders": 10, "other": 10} {
			f.rateLimits[class] = &upstreamtest.RateLimit{Count: count, Per: time.Second}
		}
	})
}

// RateLimited is how many requests EnforceRateLimit has refused.
func (f *Fake) RateLimited() (count int) {
	f.Do(func() {
		for _, limit := range f.rateLimits {
			count += limit.Refused
		}
	})
	return count
}

func isOrder(r *http.Request) bool {
	return r.Method != http.MethodGet && strings.HasPrefix(r.URL.Path, "/orders")
}

func (f *Fake) withinRateLimit(r *http.Request) bool {
	class := "other"
	switch {
	case strings.HasPrefix(r.URL.Path, "/quote"):
		class = "quotes"
	case strings.HasPrefix(r.URL.Path, "/instruments/historical"):
		class = "bars"
	case isOrder(r):
		class = "orders"
	}
	return f.rateLimits == nil || f.rateLimits[class].Allow()
}
