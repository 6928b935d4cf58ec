package alpacatest

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
)

type fill struct {
	Type     string    `json:"activity_type"`
	ID       string    `json:"id"`
	OrderID  string    `json:"order_id"`
	Symbol   string    `json:"symbol"`
	Side     string    `json:"side"`
	Quantity number    `json:"qty"`
	Price    number    `json:"price"`
	Time     time.Time `json:"transaction_time"`
	Kind     string    `json:"type"`
}

// posting is an activity that is no trade.
type posting struct {
	Type     string    `json:"activity_type"`
	ID       string    `json:"id"`
	Created  time.Time `json:"created_at"`
	Amount   number    `json:"net_amount"`
	Symbol   string    `json:"symbol,omitempty"`
	Quantity *number   `json:"qty,omitempty"`
	Status   string    `json:"status"`
}

func (f *Fake) activityID() string { return f.Now().Format("20060102150405000") + "::" + f.newID() }

// Post books cash under a type of activity, such as FEE. A charge is negative.
func (f *Fake) Post(kind string, amount api.Decimal) {
	f.Cash = f.Cash.Add(amount)
	f.postings = append(f.postings, posting{kind, f.activityID(), f.Now().UTC(), number{amount}, "", nil, "executed"})
}

// Expire removes a worthless option. Its activity shows once post is called, which Alpaca may leave for days.
func (f *Fake) Expire(symbol string) (post func()) {
	change := f.held(symbol).Neg()
	delete(f.Positions, symbol)
	return func() {
		f.postings = append(f.postings,
			posting{"OPEXP", f.activityID(), f.Now().UTC(), number{}, symbol, &number{change}, "executed"})
	}
}

// Exercise ends that many contracts of an option on AAPL, by exercise if it was bought and by assignment if it was
// written, and trades the shares at the strike. The activities show once post is called: on paper, the next day.
func (f *Fake) Exercise(symbol string, contracts api.Decimal) (post func()) {
	terms, premium := f.contract(symbol), f.Positions[symbol].Price
	kind, change := "OPEXC", contracts.Neg()
	if f.held(symbol).IsNegative() {
		kind, change = "OPASN", contracts
	}
	shares := change.Neg().Mul(terms.Multiplier.Decimal)
	if terms.Type == "put" {
		shares, premium = shares.Neg(), premium.Neg()
	}
	f.book(symbol, change, api.Decimal{})
	if !f.PremiumInShareCost {
		premium = api.Decimal{}
	}
	f.book(terms.Underlying, shares, terms.Strike.Add(premium))
	f.Cash = f.Cash.Add(shares.Mul(premium))
	return func() {
		id, amount := f.activityID(), number{shares.Neg().Mul(terms.Strike.Decimal)} // the guide shows one id for both
		f.postings = append(f.postings,
			posting{kind, id, f.Now().UTC(), number{}, symbol, &number{change}, "executed"},
			posting{"OPTRD", id, f.Now().UTC(), amount, terms.Underlying, &number{shares}, "executed"})
	}
}

func (f *Fake) listFills(r *http.Request) any {
	return activityPage(r, f.fills, func(row fill) (string, time.Time) { return row.ID, row.Time })
}

func (f *Fake) listPostings(r *http.Request) any {
	kinds := strings.Split(r.URL.Query().Get("activity_types"), ",")
	rows := slices.DeleteFunc(slices.Clone(f.postings), func(row posting) bool {
		return !slices.Contains(kinds, row.Type)
	})
	return activityPage(r, rows, func(row posting) (string, time.Time) { return row.ID, row.Created })
}

func activityPage[Row any](r *http.Request, oldestFirst []Row, mark func(Row) (id string, created time.Time)) any {
	query := r.URL.Query()
	size, after := whole(r, "page_size", 100), formatTime(r, "after", time.Time{})
	if size > 100 {
		return invalid("page_size must be at most 100")
	}
	rows := slices.Clone(oldestFirst)
	if query.Get("direction") != "asc" {
		slices.Reverse(rows)
	}
	page, begun := []Row{}, !query.Has("page_token")
	for _, row := range rows {
		if id, created := mark(row); !begun {
			begun = id == query.Get("page_token")
		} else if created.After(after) && len(page) < size {
			page = append(page, row)
		}
	}
	return page
}
