package oandatest

import (
	"net/http"
	"time"

	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

// HidePositionOnce leaves the trades and their exits out of the next read of the account.
func (f *Fake) HidePositionOnce() { f.Do(func() { f.hidePositions = true }) }

// RefuseCloses cancels each market order that would reduce a position, or with false stops doing so.
func (f *Fake) RefuseCloses(refuse bool) { f.Do(func() { f.refuseCloses = refuse }) }

// Outage answers every request as a proxy does when OANDA is down, until Mend.
func (f *Fake) Outage() { f.Always("", upstreamtest.HTMLPage(http.StatusServiceUnavailable)) }

// EnforceRateLimit answers 429 to what exceeds OANDA's documented 120 requests a second.
func (f *Fake) EnforceRateLimit() {
	f.Do(func() { f.rateLimit = &upstreamtest.RateLimit{Count: 120, Per: time.Second} })
}

// RateLimited is how many requests EnforceRateLimit has refused.
func (f *Fake) RateLimited() (count int) {
	f.Do(func() {
		if f.rateLimit != nil {
			count = f.rateLimit.Refused
		}
	})
	return count
}
