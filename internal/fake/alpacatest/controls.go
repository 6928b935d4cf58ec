package alpacatest

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tickside/tickside/api/decimal"
)

// DocumentedRateLimit is the requests a minute that Alpaca allows for trading, and apart from those for free data.
const DocumentedRateLimit = 200

// Faults are ways in which the service fails or lags. None forgets an ended order, as Alpaca keeps them all.
type Faults struct {
	// OmitPositions is how many of the next reads list no positions.
	OmitPositions int
	// RefuseCloses is how many of the next closing orders, other than stops and targets, are refused.
	RefuseCloses int
	// RefuseMarketCloses refuses every closing order that has no limit.
	RefuseMarketCloses bool
	// Outage answers every request with 503.
	Outage bool
	// RateLimit, if above 0, is the requests allowed in each minute of Now. RateLimited counts those refused.
	RateLimit, RateLimited int
	// SlowRelease keeps a cancelled order's shares reserved for this many requests.
	SlowRelease int
	// SlowFills, if above 0, fills what Depth has left of a market order at that many reads of the positions.
	SlowFills int
}

// Variants choose the other behaviour where Alpaca's documents and its users' reports differ, or both are silent.
type Variants struct {
	// FixedOTOLegs refuses to reprice the exit of an entry that had only one, as the documents say.
	FixedOTOLegs bool
	// BracketsOnlyFromFlat refuses a bracket or an OTO that adds to a position.
	BracketsOnlyFromFlat bool
	// BracketsExemptFromWash lets a simple order stand against a bracket, an OTO or a pair.
	BracketsExemptFromWash bool
	// StopStaysUnderOldTarget lists a pair's stop under its first target, after that has been replaced.
	StopStaysUnderOldTarget bool
	// SpreadFillsNameParent gives a spread's fills its own order id, in place of its legs'.
	SpreadFillsNameParent bool
	// CancelsWaitForOpen leaves a cancellation pending while the market is closed.
	CancelsWaitForOpen bool
	// DayOptionsOnly takes only market and limit orders for the day in options, as the OpenAPI file says.
	DayOptionsOnly bool
	// WideOptionTicks demands multiples of 0.05 below 3 and of 0.10 from there, as outside the penny programme.
	WideOptionTicks bool
	// PremiumInShareCost adds an exercised option's premium to the cost of the shares.
	PremiumInShareCost bool
	// SplitKeepsLegs leaves the orders of brackets and pairs as they were at a split, as the documents say.
	SplitKeepsLegs bool
}

// rateWindow is one minute of one of the two APIs.
type rateWindow struct {
	minute int64
	data   bool
}

// overLimit counts a request, and sets the documented headers.
func (f *Fake) overLimit(w http.ResponseWriter, r *http.Request) bool {
	if f.RateLimit == 0 {
		return false
	}
	window := rateWindow{
		minute: f.Now().Truncate(time.Minute).Unix(),
		data:   strings.HasPrefix(r.URL.Path, "/v1") || strings.HasPrefix(r.URL.Path, "/v2/stocks"),
	}
	f.requests[window]++
	left := f.RateLimit - f.requests[window]
	w.Header().Set("X-RateLimit-Limit", strconv.Itoa(f.RateLimit))
	w.Header().Set("X-RateLimit-Remaining", strconv.Itoa(max(left, 0)))
	w.Header().Set("X-RateLimit-Reset", strconv.FormatInt(window.minute+60, 10))
	if left < 0 {
		f.RateLimited++
	}
	return left < 0
}

func (f *Fake) continueFills() {
	if f.SlowFills == 0 {
		return
	}
	waiting := f.where(func(o *Order) bool { return o.Type == "market" && o.Status == "partially_filled" })
	if len(waiting) == 0 {
		return
	}
	f.SlowFills--
	if f.SlowFills > 0 {
		return
	}
	f.Depth = decimal.Zero
	for _, o := range waiting {
		f.match(o)
	}
}

func (f *Fake) checkAllowed(t Terms) *refusal {
	closing := f.held(t.Symbol).Sign() == -t.sign()
	resting := t.Class != "" || t.Stop != nil || t.Limit != nil && t.Limit.Cmp(f.Assets[t.Symbol].Bid) == -t.sign() &&
		t.Limit.Cmp(f.Assets[t.Symbol].ask()) != 0
	switch {
	case f.Restrictions != Restrictions{}:
		return forbidden("account is not authorized to trade")
	case closing && !resting && f.RefuseCloses > 0:
		f.RefuseCloses--
		return forbidden("trade denied")
	case t.Type == "market" && (f.Assets[t.Symbol].NoQuote || closing && f.RefuseMarketCloses):
		return forbidden("order has been rejected due to no available quote for symbol. please reenter with a limit")
	}
	return nil
}

func (f *Fake) checkOption(t Terms, asset *Asset) *refusal {
	if asset.Class != option {
		return nil
	}
	if f.WideOptionTicks && t.Limit != nil {
		steps := t.Limit.Mul(decimal.New(10, 0))
		if t.Limit.LessThan(decimal.New(3, 0)) {
			steps = steps.Add(steps)
		}
		if !steps.IsInteger() {
			return invalid("invalid limit_price: not a multiple of the minimum price increment")
		}
	}
	if f.DayOptionsOnly {
		return checkDayOnly(t)
	}
	return nil
}

func checkDayOnly(t Terms) *refusal {
	switch {
	case t.TIF != "day":
		return invalid("order_time_in_force provided not supported for options trading")
	case !slices.Contains([]string{"market", "limit"}, t.Type):
		return invalid("invalid order type for options trading")
	}
	return nil
}
