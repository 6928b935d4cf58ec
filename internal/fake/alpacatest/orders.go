package alpacatest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
)

const (
	cancelled = "canceled"
	// gtcDays is how long Alpaca keeps a gtc order.
	gtcDays = 90
)

// Terms are what a request and an order have in common.
type Terms struct {
	ClientID string  `json:"client_order_id"`
	Symbol   string  `json:"symbol,omitempty"`
	Side     string  `json:"side,omitempty"`
	Intent   string  `json:"position_intent,omitempty"`
	Type     string  `json:"type"`
	TIF      string  `json:"time_in_force"`
	Class    string  `json:"order_class"`
	Quantity number  `json:"qty"`
	Ratio    *number `json:"ratio_qty,omitempty"`
	Limit    *number `json:"limit_price"`
	Stop     *number `json:"stop_price"`
}

// Order is one order, or one leg.
type Order struct {
	Terms
	ID         string  `json:"id"`
	AssetClass string  `json:"asset_class,omitempty"`
	Status     string  `json:"status"`
	Notional   *number `json:"notional"`
	Filled     number  `json:"filled_qty"`
	Average    *number `json:"filled_avg_price"`
	Replaces   *string `json:"replaces"`
	ReplacedBy *string `json:"replaced_by"`
	Legs       []Order `json:"legs"`

	CreatedAt   time.Time  `json:"created_at"`
	CancelledAt *time.Time `json:"canceled_at"`
	ExpiresAt   *time.Time `json:"expires_at,omitempty"`

	// group is shared by the orders of a bracket, a pair or a spread; leg marks those under its first.
	group     string
	leg       bool
	triggered bool
	// cancelsIn and releasesIn count the requests until it is cancelled, and then until its shares are free.
	cancelsIn, releasesIn int
}

type request struct {
	Terms
	TakeProfit *Terms  `json:"take_profit"`
	StopLoss   *Terms  `json:"stop_loss"`
	Legs       []Terms `json:"legs"`
}

// Live reports whether the order has not ended.
func (o *Order) Live() bool {
	return !slices.Contains([]string{"filled", cancelled, "expired", "rejected", "replaced"}, o.Status)
}

func (o *Order) active() bool      { return o.Live() && o.Status != "held" }
func (o *Order) left() api.Decimal { return o.Quantity.Sub(o.Filled.Decimal) }

func (t Terms) sign() int {
	if t.Side == "buy" {
		return 1
	}
	return -1
}

func (f *Fake) where(matches func(*Order) bool) []*Order {
	return slices.DeleteFunc(slices.Clone(f.Orders), func(o *Order) bool { return !matches(o) })
}

func (f *Fake) nest(o *Order) Order {
	nested := *o
	if f.StopStaysUnderOldTarget && o.Class == "oco" && o.Replaces != nil {
		return nested
	}
	for _, leg := range f.where(func(leg *Order) bool { return !o.leg && leg.leg && leg.group == o.group }) {
		nested.Legs = append(nested.Legs, *leg)
	}
	return nested
}

// listOrders leaves held legs out of the open orders, unless they come nested under an open parent.
func (f *Fake) listOrders(r *http.Request) any {
	query, limit := r.URL.Query(), whole(r, "limit", 50)
	if limit > 500 {
		return invalid("limit must be at most 500")
	}
	status, symbols, nested := cmp.Or(query.Get("status"), "open"), query.Get("symbols"), query.Get("nested") == "true"
	listed := func(o *Order) bool {
		return (status == "all" || status == "open" && o.active() || status == "closed" && !o.Live()) &&
			(symbols == "" || slices.Contains(strings.Split(symbols, ","), o.Symbol))
	}
	rows, begun := []Order{}, !query.Has("before_order_id")
	for _, o := range slices.Backward(f.Orders) {
		switch {
		case !begun:
			begun = o.ID == query.Get("before_order_id")
		case !listed(o) || len(rows) == limit:
		case !nested:
			rows = append(rows, *o)
		case !o.leg || len(f.where(func(parent *Order) bool {
			return !parent.leg && parent.group == o.group && listed(parent)
		})) == 0:
			rows = append(rows, f.nest(o))
		}
	}
	return rows
}

func (f *Fake) named(r *http.Request) *Order {
	id, clientID := r.PathValue("id"), r.URL.Query().Get("client_order_id")
	return cmp.Or(f.where(func(o *Order) bool { return o.ID == id || o.ClientID == clientID })...)
}

func (f *Fake) getOrder(r *http.Request) any {
	switch o := f.named(r); {
	case o == nil:
		return missing("order")
	case r.URL.Query().Get("nested") == "true" || o.Class == "mleg":
		return f.nest(o)
	default:
		return *o
	}
}

func decode(r *http.Request, into any) *refusal {
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return invalid(err.Error())
	}
	return nil
}

// Add enters an order with no checks, as if it had been placed elsewhere.
func (f *Fake) Add(symbol, side string, quantity, limit api.Decimal) *Order {
	return f.add(Terms{
		Symbol: symbol, Side: side, Type: "limit", TIF: "gtc", Quantity: number{quantity}, Limit: &number{limit},
	}, nil)
}

func (f *Fake) add(terms Terms, parent *Order) *Order {
	o := &Order{Terms: terms, ID: f.newID(), Status: "new", CreatedAt: f.Now().UTC()}
	o.group, o.ClientID = o.ID, cmp.Or(o.ClientID, f.newID())
	if asset := f.Assets[o.Symbol]; asset != nil {
		o.AssetClass = asset.Class
	}
	if f.Closed && o.AssetClass != crypto {
		o.Status = "accepted"
	}
	if parent != nil {
		o.group, o.leg, o.Class, o.TIF, o.Status = parent.group, true, parent.Class, parent.TIF, "held"
	}
	if o.TIF == "gtc" {
		o.ExpiresAt = new(o.CreatedAt.AddDate(0, 0, gtcDays))
	}
	f.Orders = append(f.Orders, o)
	f.Streams.orderChanged("new", o)
	return o
}

func (f *Fake) postOrder(r *http.Request) any {
	var body request
	if refused := decode(r, &body); refused != nil {
		return refused
	}
	if refused := f.check(body); refused != nil {
		return refused
	}
	exit := Terms{
		Symbol: body.Symbol, Side: map[string]string{"buy": "sell", "sell": "buy"}[body.Side], Quantity: body.Quantity,
	}
	if body.Class == "oco" {
		body.Limit, body.TakeProfit, exit.Side = body.TakeProfit.Limit, nil, body.Side
	}
	o := f.add(body.Terms, nil)
	if f.RejectNext {
		o.Status, f.RejectNext = "rejected", false
		return *o
	}
	if target := exit; body.TakeProfit != nil {
		target.Type, target.Limit = "limit", body.TakeProfit.Limit
		f.add(target, o)
	}
	if stop := exit; body.StopLoss != nil {
		stop.Type, stop.Stop = "stop", body.StopLoss.Stop
		f.add(stop, o)
	}
	for _, leg := range body.Legs {
		leg.Type, leg.Quantity = body.Type, number{body.Quantity.Mul(leg.Ratio.Decimal)}
		f.add(leg, o)
	}
	reply := f.nest(o) // from before it is routed
	f.match(o)
	if o.TIF == "ioc" && o.Live() {
		f.end(o, cancelled)
	}
	return reply
}

func (f *Fake) patchOrder(r *http.Request) any {
	old := f.named(r)
	if old == nil {
		return missing("order")
	}
	var change Terms
	if refused := decode(r, &change); refused != nil {
		return refused
	}
	terms := old.Terms
	terms.Limit, terms.Stop, terms.TIF =
		cmp.Or(change.Limit, terms.Limit), cmp.Or(change.Stop, terms.Stop), cmp.Or(change.TIF, terms.TIF)
	if change.Quantity.IsPositive() {
		terms.Quantity = change.Quantity
	}
	was, _ := json.Marshal(old.Terms)
	is, _ := json.Marshal(terms)
	switch {
	case !slices.Contains([]string{"new", "held", "partially_filled"}, old.Status):
		return invalid("cannot replace order in " + old.Status + " status")
	case old.Replaces != nil && len(f.where(func(o *Order) bool { return o.ID == *old.Replaces && o.Live() })) > 0:
		return invalid("order chain not fully replaced")
	case string(was) == string(is):
		return invalid("order parameters are not changed")
	case f.FixedOTOLegs && old.Class == "oto" && old.leg:
		return invalid("oto legs cannot be replaced")
	case old.Class != "" && old.Class != "mleg" && (change.Quantity.IsPositive() || change.TIF != ""):
		return invalid("qty and time_in_force cannot be changed for advanced orders")
	}
	refused := cmp.Or(f.checkID(change.ClientID), checkTerms(terms, cmp.Or(old.AssetClass, option)))
	if refused == nil && old.Class != "mleg" {
		refused = f.checkFunds(terms, old)
	}
	if refused != nil {
		return refused
	}
	terms.ClientID = change.ClientID
	o := f.add(terms, nil)
	o.group, o.leg, o.Status, o.Replaces = old.group, old.leg, old.Status, &old.ID
	old.Status, old.ReplacedBy = "replaced", &o.ID
	if f.Closed && o.AssetClass != crypto && o.Status != "held" {
		old.Status = "pending_replace"
	}
	reply := f.nest(o)
	f.match(o)
	return reply
}

// end gives an order a final status other than filled.
func (f *Fake) end(o *Order, status string) {
	o.Status = status
	if status == cancelled {
		o.CancelledAt = new(f.Now().UTC())
	}
	f.Streams.orderChanged(status, o)
}

// deleteOrder cancels the order's whole group.
func (f *Fake) deleteOrder(r *http.Request) any {
	o := f.named(r)
	if o == nil {
		return missing("order")
	}
	if !o.Live() || o.Status == "pending_cancel" {
		return invalid("order is not cancelable")
	}
	for _, member := range f.where(func(member *Order) bool { return member.group == o.group && member.Live() }) {
		waitsForOpen := f.Closed && f.CancelsWaitForOpen && member.Status != "accepted"
		if member.active() {
			member.releasesIn = f.SlowRelease
		}
		if (f.SlowCancels > 0 || waitsForOpen) && member.active() {
			member.Status, member.cancelsIn = "pending_cancel", f.SlowCancels
		} else {
			f.end(member, cancelled)
		}
	}
	return nil
}
