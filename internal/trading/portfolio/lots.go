package portfolio

import (
	"cmp"
	"math"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/internal/trading/calendar"
)

// penceRatio is how many times the market's price a price paid must be, to be read as hundredths.
const penceRatio = 30

// Action is a split or a dividend.
type Action struct {
	ExDate calendar.Date
	// Split is new shares for each old one, or 0. Dividend is for one of today's shares.
	Split, Dividend float64
}

// History is a symbol's past, in today's shares.
type History struct {
	Closes Series
	// TotalReturn is the worth of a holding whose dividends are reinvested.
	TotalReturn Series
	// Actions are oldest first.
	Actions []Action
}

// Lot is a row of a stored portfolio, in today's shares. Money is in the unit of the instrument's prices.
type Lot struct {
	Quantity api.Decimal
	// Paid is for the whole lot, below 0 for a short, and nil if it is not known.
	Paid       *api.Decimal
	Commission api.Decimal
	// Dividends is nil unless the history reaches back to the date of purchase.
	Dividends *api.Decimal
	// Restated is set if the row was in the shares of before a split, and Unsure if it may be.
	Restated, Unsure bool
	// InHundredths is set if the row's price was in pence or the like.
	InHundredths bool
}

// LotOf reads a row that has a quantity. People record a lot either as they bought it or as their broker shows it
// now, so the price paid, beside the close on the date of purchase, decides which splits it has been through.
// In the same way it decides whether a price is in hundredths, where mayBeHundredths is set. price is today's.
func LotOf(row api.PortfolioItem, past History, price api.Decimal, mayBeHundredths bool) Lot {
	lot := Lot{Quantity: *row.Qty, Commission: *cmp.Or(row.Comm, &decimal.Zero)}
	then, since, dated := past.AtPurchase(row.PurchaseDate)
	if !dated {
		then = price.InexactFloat64()
	}
	splits := []float64{1} // what a share becomes through the last split, the last two, and so on
	for _, action := range slices.Backward(since) {
		if action.Split != 0 {
			splits = append(splits, splits[len(splits)-1]*action.Split)
		}
	}
	lot.Unsure = row.Paid == nil && len(splits) > 1
	if row.Paid != nil {
		paid := *row.Paid
		if mayBeHundredths && paid.InexactFloat64() > penceRatio*then*slices.Max(splits) {
			paid, lot.InHundredths = paid.Shift(-2), true
		}
		lot.Paid = new(paid.Mul(lot.Quantity))
		misfit := func(split float64) float64 {
			return math.Abs(math.Log(paid.Abs().InexactFloat64() / (then * split)))
		}
		split := slices.MinFunc(splits, func(a, b float64) int { return cmp.Compare(misfit(a), misfit(b)) })
		if split != 1 {
			lot.Quantity, lot.Restated = lot.Quantity.Mul(decimal.NewFromFloat(split)).Round(8), true
		}
	}
	if dated {
		var perShare api.Decimal
		for _, action := range since {
			perShare = perShare.Add(decimal.NewFromFloat(action.Dividend))
		}
		lot.Dividends = new(perShare.Mul(lot.Quantity))
	}
	return lot
}

// AtPurchase returns the last close by a date of purchase, and the actions after it.
// ok is false if there is no date, or the history starts later.
func (h History) AtPurchase(purchase *api.Moment) (price float64, since []Action, ok bool) {
	if purchase == nil {
		return 0, nil, false
	}
	date := calendar.UTCDate(purchase.First())
	after, _ := slices.BinarySearch(h.Closes.Dates, date+1)
	if len(h.Closes.Dates) == 0 || h.Closes.Dates[0] > date+slackDays {
		return 0, nil, false
	}
	since = slices.DeleteFunc(slices.Clone(h.Actions), func(action Action) bool { return action.ExDate <= date })
	return h.Closes.Values[max(0, after-1)], since, true
}
