package kitetest

import (
	"encoding/json"
	"math"
	"net/http"
	"regexp"
	"slices"
	"strconv"
)

type key struct {
	Exchange string `json:"exchange"`
	Name     string `json:"tradingsymbol"`
	Product  string `json:"product,omitempty"`
}

func (k key) symbol() string { return k.Exchange + ":" + k.Name }

type order struct {
	key
	ID       string   `json:"order_id,omitempty"`
	Status   string   `json:"status,omitempty"`
	Message  *string  `json:"status_message"`
	Variety  string   `json:"variety,omitempty"`
	Side     string   `json:"transaction_type"`
	Type     string   `json:"order_type"`
	Validity string   `json:"validity,omitempty"`
	Quantity float64  `json:"quantity"`
	Filled   float64  `json:"filled_quantity"`
	Pending  float64  `json:"pending_quantity"`
	Price    float64  `json:"price"`
	Trigger  float64  `json:"trigger_price"`
	Average  float64  `json:"average_price"`
	Tags     []string `json:"tags"`
	Result   object   `json:"result"`
}

func (o *order) sign() float64 { return map[string]float64{"BUY": 1, "SELL": -1}[o.Side] }

func (o *order) live() bool { return o.Status == "OPEN" || o.Status == "TRIGGER PENDING" }

var tagForm = regexp.MustCompile(`^[A-Za-z0-9]{0,20}$`)

func (f *Fake) check(o *order) refusal {
	l := f.listings[o.symbol()]
	derivative := l != nil && l.kind != "EQ"
	switch {
	case l == nil || l.lot == 0 || o.sign() == 0:
		return "Invalid `tradingsymbol` or `transaction_type`."
	case o.Product != "MIS" && derivative != (o.Product == "NRML"):
		return "Invalid `product` for the exchange."
	case o.Quantity <= 0 || math.Mod(o.Quantity, l.lot) != 0:
		return "Quantity should be a multiple of the lot size."
	case !slices.Contains([]string{"MARKET", "LIMIT", "SL", "SL-M"}, o.Type):
		return "Invalid `order_type`."
	case (o.Type == "LIMIT" || o.Type == "SL") && !onTick(o.Price), (o.Type == "SL" || o.Type == "SL-M") &&
		!onTick(o.Trigger):
		return "The price is not a multiple of the tick size."
	}
	return ""
}

// readTerms reads only a form in the body.
func (f *Fake) readTerms(r *http.Request, o *order) refusal {
	number := func(name string) float64 {
		value, _ := strconv.ParseFloat(r.PostFormValue(name), 64)
		return value
	}
	o.Type, o.Validity, o.Quantity, o.Price, o.Trigger = r.PostFormValue("order_type"), r.PostFormValue("validity"),
		number("quantity"), number("price"), number("trigger_price")
	switch {
	case o.Validity != "DAY" && o.Validity != "IOC":
		return "Invalid `validity`."
	case (o.Type == "MARKET" || o.Type == "SL-M") && number("market_protection") == 0:
		return "Market orders without market protection are not allowed via API."
	case o.Type == "MARKET" && f.refuseMarket: // the wording is made up
		return "Market orders are blocked for this contract as it has not traded today. Place a limit order."
	case o.Type == "SL-M" && o.Exchange == "BSE":
		return "SL-M orders are blocked on BSE. Place an SL order."
	case r.PostFormValue("autoslice") != "":
		return "This fake does not slice."
	}
	return f.check(o)
}

func (f *Fake) place(r *http.Request) any {
	o := &order{
		key:  key{r.PostFormValue("exchange"), r.PostFormValue("tradingsymbol"), r.PostFormValue("product")},
		Side: r.PostFormValue("transaction_type"),
	}
	if problem := f.readTerms(r, o); problem != "" {
		return problem
	}
	o.Tags = []string{r.PostFormValue("tag")}
	if !tagForm.MatchString(o.Tags[0]) {
		return refusal("Invalid `tag`.")
	}
	f.accept(o, f.listings[o.symbol()].last)
	return object{"order_id": o.ID}
}

// accept gives an order an id, whether or not the risk system then rejects it.
// reference is the average price of the last 30 seconds.
func (f *Fake) accept(o *order, reference float64) {
	o.ID, o.Variety, o.Status, o.Pending = "260310"+strconv.Itoa(f.nextID()), "regular", "OPEN", o.Quantity
	f.orders = append(f.orders, o)
	last := f.listings[o.symbol()].last
	switch {
	case o.Quantity*last > futureLeverage*f.equity():
		o.Status, o.Message = "REJECTED", new("Insufficient funds. Check the orderbook for open orders.")
	case o.Product == "CNC" && o.Side == "SELL" && o.Quantity > f.positionIn(o.key).units():
		o.Status, o.Message = "REJECTED", new("Insufficient stock holding.")
	case o.Product == "CNC" && o.Side == "SELL" && !f.maySell(o):
		o.Status, o.Message = "REJECTED", new("The holdings need authorisation at the depository.")
	case o.Exchange == "NFO" && o.Quantity > freezeQuantity:
		o.Status, o.Message = "REJECTED", new("The quantity is above the exchange's freeze limit.")
	case o.symbol() == Future && o.Type == "LIMIT" && (o.Price/reference-1)*o.sign() > f.FutureBand:
		o.Status, o.Message = "REJECTED", new("The price is outside the limit price protection range.")
	case o.Type == "MARKET": // market protection makes it a limit
		o.Type, o.Price, o.Tags = "LIMIT", math.Round(last*(1+o.sign()/100)), append([]string{"mktp"}, o.Tags...)
	case o.Type != "LIMIT":
		o.Status = "TRIGGER PENDING"
	}
	f.match(o)
	if o.live() && o.Validity == "IOC" {
		o.Status = "CANCELLED"
	}
}

// maySell needs no authorisation for shares that were bought today.
func (f *Fake) maySell(o *order) bool {
	s := f.positionIn(o.key)
	return f.DematConsent == "physical" || f.authorisedOn == f.today() || o.Quantity <= s.bought-s.sold
}

func (f *Fake) match(o *order) {
	price := f.listings[o.symbol()].last
	if o.Status == "TRIGGER PENDING" && (price-o.Trigger)*o.sign() >= 0 {
		o.Status = "OPEN"
	}
	if o.Side == "BUY" {
		price += tick
	}
	quantity := o.Pending
	if f.Depth > 0 {
		quantity = min(quantity, f.Depth-o.Filled)
	}
	if o.Status == "OPEN" && !f.Frozen && quantity > 0 && (o.Type == "SL-M" || (o.Price-price)*o.sign() >= -1e-9) {
		f.fill(o, quantity, price)
	}
}

func (f *Fake) fill(o *order, quantity, price float64) {
	o.Average = (o.Average*o.Filled + price*quantity) / (o.Filled + quantity)
	o.Filled, o.Pending = o.Filled+quantity, o.Pending-quantity
	if o.Pending == 0 {
		o.Status = "COMPLETE"
	}
	f.book(o.key, o.sign()*quantity, price)
	f.trades = append(f.trades, object{
		"trade_id": strconv.Itoa(len(f.trades) + 1), "order_id": o.ID, "exchange": o.Exchange, "tradingsymbol": o.Name,
		"product":          o.Product,
		"transaction_type": o.Side, "quantity": quantity, "average_price": price, "fill_timestamp": f.stamp(),
		"order_timestamp": "0000-01-01 09:35:36",
	})
}

// FillPart fills some of the newest order, at its limit.
func (f *Fake) FillPart(quantity float64) {
	f.Do(func() { f.fill(f.orders[len(f.orders)-1], quantity, f.orders[len(f.orders)-1].Price) })
}

// Trade is a market order placed in Kite's own app.
func (f *Fake) Trade(side string, quantity float64, exchange, name, product string) {
	f.Do(func() {
		f.accept(&order{
			key: key{exchange, name, product}, Side: side, Type: "MARKET", Validity: "DAY", Quantity: quantity,
		}, f.listings[exchange+":"+name].last)
	})
}

func (f *Fake) liveOrder(r *http.Request) *order {
	if i := slices.IndexFunc(f.orders, func(o *order) bool { return o.ID == r.PathValue("id") && o.live() }); i >= 0 {
		return f.orders[i]
	}
	return nil
}

func (f *Fake) modify(r *http.Request) any {
	o := f.liveOrder(r)
	if o == nil {
		return refusal("Order cannot be modified as it is being processed.")
	}
	changed := *o
	if problem := f.readTerms(r, &changed); problem != "" {
		return problem
	}
	*o, o.Pending = changed, changed.Quantity-changed.Filled
	f.match(o)
	return object{"order_id": o.ID}
}

func (f *Fake) cancel(r *http.Request) any {
	o := f.liveOrder(r)
	if o == nil {
		return refusal("Order cannot be cancelled as it is being processed.")
	}
	o.Status = "CANCELLED" // its pending quantity stays
	return object{"order_id": o.ID}
}

type gtt struct {
	ID        int    `json:"id"`
	Type      string `json:"type"`
	Status    string `json:"status"`
	CreatedAt string `json:"created_at"`
	UpdatedAt string `json:"updated_at"`
	Condition struct {
		key
		Triggers []float64 `json:"trigger_values"`
		Last     float64   `json:"last_price"`
	} `json:"condition"`
	Orders []*order `json:"orders"`
	Meta   object   `json:"meta"`
}

func (f *Fake) activeGTT(r *http.Request) int {
	return slices.IndexFunc(f.gtts, func(g *gtt) bool {
		return strconv.Itoa(g.ID) == r.PathValue("id") && g.Status == "active"
	})
}

func (f *Fake) saveGTT(r *http.Request) any {
	g := &gtt{Type: r.PostFormValue("type"), Status: "active", CreatedAt: f.stamp(), UpdatedAt: f.stamp()}
	legs := map[string]int{"single": 1, "two-leg": 2}[g.Type]
	if json.Unmarshal([]byte(r.PostFormValue("condition")), &g.Condition) != nil ||
		json.Unmarshal([]byte(r.PostFormValue("orders")), &g.Orders) != nil ||
		legs == 0 || len(g.Orders) != legs || len(g.Condition.Triggers) != legs || g.Condition.Last <= 0 {
		return refusal("Invalid trigger data.")
	}
	if t := g.Condition.Triggers; legs == 2 && (t[0] >= g.Condition.Last || t[1] <= g.Condition.Last) {
		return refusal("Condition already met.")
	}
	for i, o := range g.Orders {
		if f.check(o) != "" || o.Type != "LIMIT" || o.Product == "MIS" || o.symbol() != g.Condition.symbol() ||
			!onTick(g.Condition.Triggers[i]) {
			return refusal("Invalid order params.")
		}
		if math.Abs(g.Condition.Triggers[i]/f.listings[o.symbol()].last-1) < 0.0025 {
			g.Status = "disabled"
		}
	}
	switch i := f.activeGTT(r); {
	case r.Method == http.MethodPost:
		g.ID, f.gtts = f.nextID(), append(f.gtts, g)
	case i < 0 || f.gtts[i].Type != g.Type:
		return refusal("The trigger cannot be modified.")
	default:
		g.ID, g.CreatedAt, f.gtts[i] = f.gtts[i].ID, f.gtts[i].CreatedAt, g
	}
	return object{"trigger_id": g.ID}
}

func (f *Fake) deleteGTT(r *http.Request) any {
	i := f.activeGTT(r)
	if i < 0 {
		return refusal("Invalid trigger ID.")
	}
	id := f.gtts[i].ID
	f.gtts = slices.Delete(f.gtts, i, i+1)
	return object{"trigger_id": id}
}

// Move sets a symbol's last price, and acts on it.
func (f *Fake) Move(symbol string, price float64) {
	f.Do(func() {
		f.listings[symbol].last = price
		for _, g := range f.gtts {
			for i, trigger := range g.Condition.Triggers {
				if g.Status == "active" && g.Condition.symbol() == symbol &&
					(trigger-g.Condition.Last)*(price-trigger) >= 0 {
					f.fire(g, g.Orders[i], trigger)
				}
			}
		}
		for _, o := range f.orders {
			f.match(o)
		}
	})
}

// Glide is Move in steps of at most 0.1%, so that the price jumps no stop's limit.
func (f *Fake) Glide(symbol string, price float64) {
	var last float64
	f.Do(func() { last = f.listings[symbol].last })
	step := math.Copysign(max(math.Floor(last/1000/tick), 1)*tick, price-last)
	for i := 1.0; i*math.Abs(step) < math.Abs(price-last); i++ {
		f.Move(symbol, last+i*step)
	}
	f.Move(symbol, price)
}

// fire takes the reference price to lag the trigger by 0.1%, as it does while the price is moving through it.
func (f *Fake) fire(g *gtt, leg *order, trigger float64) {
	result := object{"status": "failed", "order_id": "", "rejection_reason": f.RefuseFired}
	if placed := *leg; f.RefuseFired == "" {
		placed.Validity = "DAY"
		f.accept(&placed, trigger*(1+math.Copysign(0.001, g.Condition.Last-trigger)))
		result["status"], result["order_id"] = "success", placed.ID
	}
	g.Status, leg.Result = "triggered", object{"timestamp": f.stamp(), "order_result": result}
}

// Leg is one side of an active GTT.
type Leg struct{ Quantity, Trigger, Limit float64 }

// Legs returns those of every active GTT.
func (f *Fake) Legs() (legs []Leg) {
	f.Do(func() {
		for _, g := range f.gtts {
			for i, o := range g.Orders {
				if g.Status == "active" {
					legs = append(legs, Leg{o.Quantity, g.Condition.Triggers[i], o.Price})
				}
			}
		}
	})
	return legs
}
