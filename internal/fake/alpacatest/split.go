package alpacatest

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tickside/tickside/api/decimal"
)

// split is a row of the corporate actions, with the fields of both a forward and a reverse one.
type split struct {
	ID          string `json:"id"`
	Symbol      string `json:"symbol"`
	CUSIP       string `json:"cusip"`
	OldCUSIP    string `json:"old_cusip"`
	NewCUSIP    string `json:"new_cusip"`
	New         int64  `json:"new_rate"`
	Old         int64  `json:"old_rate"`
	ExDate      string `json:"ex_date"`
	ProcessDate string `json:"process_date"`
}

// Split gives newShares for every oldShares, with today in New York as the ex-date. The position and the price are
// scaled, and the stock's orders are rejected, but see SplitKeepsLegs. Alpaca does this at 04:00, so a test should
// first move the clock to a later day than that of its orders. Nothing fills until the next Move or Open.
func (f *Fake) Split(symbol string, newShares, oldShares int64) {
	const cusip = "037833100"
	date := f.Now().In(newYork).Format(time.DateOnly)
	f.actions = append(f.actions, split{f.newID(), symbol, cusip, cusip, cusip, newShares, oldShares, date, date})
	more, fewer := decimal.NewFromInt(newShares), decimal.NewFromInt(oldShares)
	f.Assets[symbol].Bid = f.Assets[symbol].Bid.Mul(fewer).DivRound(more, 2)
	if p := f.Positions[symbol]; p != nil {
		p.Quantity, p.Price = p.Quantity.Mul(more).DivRound(fewer, 9), p.Price.Mul(fewer).DivRound(more, 9)
	}
	for _, o := range f.where(func(o *Order) bool { return o.Symbol == symbol && o.Live() }) {
		if o.Class == "" || !f.SplitKeepsLegs {
			f.end(o, "rejected")
		}
	}
}

func (f *Fake) listActions(r *http.Request) any {
	var reply struct {
		Actions struct {
			Forward []split `json:"forward_splits,omitempty"`
			Reverse []split `json:"reverse_splits,omitempty"`
		} `json:"corporate_actions"`
		Next *string `json:"next_page_token"`
	}
	start := formatTime(r, "start", f.Now()).Format(time.DateOnly)
	end := formatTime(r, "end", f.Now()).Format(time.DateOnly)
	rows := slices.DeleteFunc(slices.Clone(f.actions), func(row split) bool {
		return row.ProcessDate < start || row.ProcessDate > end ||
			!slices.Contains(strings.Split(r.URL.Query().Get("symbols"), ","), row.Symbol)
	})
	rows, reply.Next = paginate(f, r, rows, 100)
	for _, row := range rows {
		if row.New > row.Old {
			reply.Actions.Forward = append(reply.Actions.Forward, row)
		} else {
			reply.Actions.Reverse = append(reply.Actions.Reverse, row)
		}
	}
	return reply
}
