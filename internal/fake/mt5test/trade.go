package mt5test

import (
	"cmp"
	"math"
	"net/http"
	"slices"
	"strconv"
)

const leverage, hedging, done = 100, 2, 10009

// Position is open. Type is 0 for long and 1 for short.
type Position struct {
	Ticket     uint64  `json:"ticket"`
	Identifier uint64  `json:"identifier"`
	Symbol     string  `json:"symbol"`
	Type       int     `json:"type"`
	Volume     float64 `json:"volume"`
	Open       float64 `json:"price_open"`
	Current    float64 `json:"price_current"`
	SL         float64 `json:"sl"`
	TP         float64 `json:"tp"`
	Swap       float64 `json:"swap"`
	Profit     float64 `json:"profit"`
	Magic      int64   `json:"magic"`
	Millis     int64   `json:"time_msc"`
}

// Order is pending or has ended.
type Order struct {
	stamp
	Ticket   uint64  `json:"ticket"`
	Symbol   string  `json:"symbol"`
	Type     int     `json:"type"`
	State    int     `json:"state"`
	TypeTime int     `json:"type_time"`
	Initial  float64 `json:"volume_initial"`
	Unfilled float64 `json:"volume_current"`
	Price    float64 `json:"price_open"`
	SL       float64 `json:"sl"`
	TP       float64 `json:"tp"`
	Position uint64  `json:"position_id"`
	Reason   int     `json:"reason"`
	Magic    int64   `json:"magic"`
	Comment  string  `json:"comment"`
}

// Deal is a trade, or from Type 2 up a change of balance.
type Deal struct {
	stamp
	Ticket     uint64  `json:"ticket"`
	Order      uint64  `json:"order"`
	Position   uint64  `json:"position_id"`
	Symbol     string  `json:"symbol"`
	Type       int     `json:"type"`
	Volume     float64 `json:"volume"`
	Price      float64 `json:"price"`
	Profit     float64 `json:"profit"`
	Swap       float64 `json:"swap"`
	Commission float64 `json:"commission"`
	Reason     int     `json:"reason"`
	Magic      int64   `json:"magic"`
	Comment    string  `json:"comment"`
}

var (
	orderTypes = []string{"BUY", "SELL", "BUY_LIMIT", "SELL_LIMIT", "BUY_STOP", "SELL_STOP"}
	lifetimes  = []string{"GTC", "DAY", "SPECIFIED", "SPECIFIED_DAY"}
	comments   = map[int]string{
		done: "Request executed", 10010: "Done partially", 10013: "Invalid request", 10014: "Invalid volume",
		10015: "Invalid price", 10016: "Invalid stops",
		10019: "No money", 10025: "No changes", 10030: "Unsupported filling mode", 10036: "Position doesn't exist",
		10006: "Request rejected", 10012: "Request timeout", 10018: "Market closed", 10031: "No connection",
		10029: "Modification failed due to order or position being close to market",
	}
)

func (f *Fake) ticket() uint64 {
	f.tickets++
	return f.tickets
}

func sign(kind int) float64 { return float64(1 - kind%2*2) }

func roundTo(value, step float64) float64 { return math.Round(value/step) * step }

func multipleOf(value, step float64) bool { return math.Abs(value/step-math.Round(value/step)) < 1e-4 }

func (s *Symbol) profit(p *Position, lots float64) float64 {
	return roundTo(s.dollars(sign(p.Type)*(s.touch(p.Type+1)-p.Open)*lots*s.Contract), 0.01)
}

func (s *Symbol) margin(lots float64) float64 { return s.dollars(lots*s.Contract*s.Bid) / leverage }

func (s *Symbol) validStops(kind int, price, sl, tp float64) bool {
	return multipleOf(sl, s.point()) && multipleOf(tp, s.point()) && (sl == 0 || sign(kind)*(price-sl) > 0) &&
		(tp == 0 || sign(kind)*(tp-price) > 0)
}

// reached reports whether the market is at or through a pending order's price.
func (s *Symbol) reached(o *Order) bool {
	beyond := sign(o.Type) * (s.touch(o.Type) - o.Price)
	return o.Type < 4 && beyond <= 0 || o.Type >= 4 && beyond >= 0
}

func (s *Symbol) checkPending(o *Order) int {
	switch {
	case o.Price <= 0 || !multipleOf(o.Price, s.point()) || s.reached(o):
		return 10015
	case !s.validStops(o.Type, o.Price, o.SL, o.TP):
		return 10016
	}
	return done
}

func (s *Symbol) allows(filling string, pending bool) bool {
	switch filling {
	case "FOK":
		return !pending && (s.Execution < 2 || s.Filling&1 != 0)
	case "IOC":
		return !pending && (s.Execution < 2 || s.Filling&2 != 0)
	}
	return filling == "RETURN" && (pending || s.Execution != 2)
}

func (f *Fake) revalue() []*Position {
	for _, p := range f.Positions {
		s := f.Symbols[p.Symbol]
		p.Current, p.Profit = s.touch(p.Type+1), s.profit(p, p.Volume)
	}
	return f.Positions
}

func (f *Fake) exposure() (profit, margin float64) {
	for _, p := range f.revalue() {
		profit, margin = profit+p.Profit+p.Swap, margin+f.Symbols[p.Symbol].margin(p.Volume)
	}
	return roundTo(profit, 0.01), roundTo(margin, 0.01)
}

func find[Row any](rows []*Row, matches func(*Row) bool) *Row {
	if i := slices.IndexFunc(rows, matches); i >= 0 {
		return rows[i]
	}
	return nil
}

func (f *Fake) place(r *http.Request) (int, any) {
	var body struct {
		Symbol, Type, Comment string
		Volume, Price, SL, TP float64
		Deviation, Magic      int64
		Position              uint64
		Filling               string `json:"type_filling"`
		Time                  string `json:"type_time"`
	}
	ok := decode(r, &body)
	s, kind, life := f.Symbols[body.Symbol], slices.Index(orderTypes, body.Type),
		slices.Index(lifetimes, cmp.Or(body.Time, "GTC"))
	switch {
	case !ok || kind < 0 || life < 0 || body.Volume == 0:
		return failure(http.StatusBadRequest, "Invalid request body")
	case s == nil:
		return failure(http.StatusNotFound, "Symbol "+body.Symbol+" not found")
	case len(body.Comment) > 28 || body.Magic > math.MaxInt32:
		return failure(http.StatusInternalServerError, `order_send failed: (-2, 'Invalid "comment" argument')`)
	}
	o := &Order{
		Symbol: body.Symbol, Type: kind, State: 1, TypeTime: life, Initial: body.Volume, Unfilled: body.Volume,
		Price: body.Price,
		SL:    body.SL, TP: body.TP, Reason: 3, Magic: body.Magic,
		Comment: cmp.Or(f.Comment, body.Comment[:min(16, len(body.Comment))]),
	}
	closing := find(f.Positions, func(p *Position) bool { return p.Ticket == body.Position })
	if closing != nil && f.outage != nil {
		f.startOutage(o, closing)
	}
	profit, margin := f.exposure()
	retcode := done
	switch {
	case f.Disconnected:
		retcode = 10031
	case closing != nil && f.closeRetcode != 0:
		retcode = f.closeRetcode
	case !s.allows(cmp.Or(body.Filling, "IOC"), kind > 1):
		retcode = 10030
	case body.Volume < s.Min || !multipleOf(body.Volume, s.Step):
		retcode = 10014
	case body.Position != 0 && closing == nil && (f.MarginMode == hedging || !f.TradesDeadTickets):
		retcode = 10036
	case closing != nil && (kind != 1-closing.Type || body.Volume > closing.Volume+1e-9):
		retcode = 10013
	case closing == nil && s.margin(body.Volume) > f.balance+profit-margin:
		retcode = 10019
	case kind > 1:
		retcode = s.checkPending(o)
	case !s.validStops(kind, s.touch(kind+1), o.SL, o.TP):
		retcode = 10016
	}
	result := object{"deal": 0, "order": 0, "volume": 0, "price": 0}
	if retcode == done {
		o.Ticket = f.ticket()
		result["order"] = o.Ticket
		if kind > 1 {
			f.Pending = append(f.Pending, o)
		} else {
			deal := f.execute(o, min(o.Initial, cmp.Or(f.Depth, o.Initial)), closing)
			result["deal"], result["volume"], result["price"] = deal.Ticket, deal.Volume, deal.Price
			if o.Unfilled > 0 {
				retcode = 10010
			}
		}
	}
	result["retcode"], result["comment"] = retcode, comments[retcode]
	if retcode == done {
		return http.StatusCreated, result
	}
	return http.StatusOK, result
}

// execute fills an order against a position, or as the account's mode has it.
func (f *Fake) execute(o *Order, lots float64, p *Position) *Deal {
	s, side := f.Symbols[o.Symbol], o.Type%2
	deal := &Deal{
		stamp: stamp{at: f.Now()}, Ticket: f.ticket(), Order: o.Ticket, Symbol: o.Symbol, Type: side, Volume: lots,
		Price:      s.touch(side),
		Commission: -f.Commission * lots, Reason: o.Reason, Magic: o.Magic, Comment: o.Comment,
	}
	if p == nil && f.MarginMode != hedging {
		p = find(f.Positions, func(p *Position) bool { return p.Symbol == o.Symbol })
	}
	if p == nil {
		p = &Position{Ticket: o.Ticket, Identifier: o.Ticket, Symbol: o.Symbol, Type: side, Magic: o.Magic}
		p.Millis = f.reported(f.Now()) * 1000
		f.Positions = append(f.Positions, p)
	}
	adding := lots
	if p.Type != side {
		closed := min(lots, p.Volume)
		deal.Profit, deal.Swap, p.Swap = s.profit(p, closed), p.Swap, 0
		p.Volume, adding = roundTo(p.Volume-closed, 1e-8), roundTo(lots-closed, 1e-8)
		if adding > 0 {
			p.Ticket, p.Type = o.Ticket, side
		}
	}
	if adding > 0 { // the order's exits replace the position's, even with none
		p.Open = (p.Open*p.Volume + deal.Price*adding) / (p.Volume + adding)
		p.Volume, p.SL, p.TP = p.Volume+adding, o.SL, o.TP
	}
	f.Positions = slices.DeleteFunc(f.Positions, func(p *Position) bool { return p.Volume == 0 })
	f.balance += deal.Profit + deal.Swap + deal.Commission
	deal.Position, o.Position, o.Unfilled = p.Identifier, p.Identifier, roundTo(o.Initial-lots, 1e-8)
	f.Deals = append(f.Deals, deal)
	if o.Unfilled > 0 {
		f.end(o, 3)
	} else {
		f.end(o, 4)
	}
	return deal
}

func (f *Fake) end(o *Order, state int) {
	o.State, o.at = state, f.Now()
	f.Pending, f.Ended = slices.DeleteFunc(f.Pending, func(other *Order) bool { return other == o }), append(f.Ended, o)
}

// Move sets a symbol's bid, and triggers stops, targets and pending orders.
func (f *Fake) Move(symbol string, bid float64) {
	f.Do(func() {
		s := f.Symbols[symbol]
		s.Bid = bid
		for _, p := range slices.Clone(f.Positions) {
			price, reason, comment := s.touch(p.Type+1), 4, "[sl]"
			if p.Symbol != symbol || s.validStops(p.Type, price, p.SL, p.TP) {
				continue
			}
			if s.validStops(p.Type, price, p.SL, 0) {
				reason, comment = 5, "[tp]"
			}
			f.execute(&Order{
				Ticket: f.ticket(), Symbol: symbol, Type: 1 - p.Type, Initial: p.Volume, Reason: reason, Magic: p.Magic,
				Comment: comment,
			}, p.Volume, p)
		}
		for _, o := range slices.Clone(f.Pending) {
			if o.Symbol == symbol && s.reached(o) {
				f.execute(o, o.Initial, nil)
			}
		}
	})
}

// Book changes the balance by a deal that is no trade.
func (f *Fake) Book(kind int, profit, commission float64) {
	f.Do(func() {
		f.balance += profit + commission
		f.Deals = append(f.Deals,
			&Deal{stamp: stamp{at: f.Now()}, Ticket: f.ticket(), Type: kind, Profit: profit, Commission: commission})
	})
}

// EndDay expires day orders, and reopens each position under a new ticket.
func (f *Fake) EndDay() {
	f.Do(func() {
		for _, o := range slices.Clone(f.Pending) {
			if o.TypeTime == 1 {
				f.end(o, 6)
			}
		}
		for _, p := range f.Positions {
			p.Ticket = f.ticket()
		}
	})
}

func addressed(r *http.Request, ticket uint64) bool {
	return r.PathValue("ticket") == strconv.FormatUint(ticket, 10)
}

func changed(what string, retcode int) (int, any) {
	if retcode != done {
		return failure(http.StatusInternalServerError, "Failed to "+what+": "+comments[retcode])
	}
	return http.StatusOK, object{"retcode": done, "comment": comments[done]}
}

func (f *Fake) modify(r *http.Request) (int, any) {
	o := find(f.Pending, func(o *Order) bool { return addressed(r, o.Ticket) })
	if o == nil {
		return failure(http.StatusNotFound, "Order not found")
	}
	body := struct {
		Price, SL, TP float64
		Time          string `json:"type_time"`
	}{o.Price, o.SL, o.TP, lifetimes[o.TypeTime]}
	if !decode(r, &body) || !slices.Contains(lifetimes, body.Time) {
		return failure(http.StatusBadRequest, "Invalid request body")
	}
	wanted := *o
	wanted.Price, wanted.SL, wanted.TP, wanted.TypeTime =
		body.Price, body.SL, body.TP, slices.Index(lifetimes, body.Time)
	retcode := f.Symbols[o.Symbol].checkPending(&wanted)
	if wanted == *o {
		retcode = 10025
	} else if retcode == done {
		*o = wanted
	}
	return changed("modify order", retcode)
}

func (f *Fake) cancel(r *http.Request) (int, any) {
	o := find(f.Pending, func(o *Order) bool { return addressed(r, o.Ticket) })
	if o == nil {
		return failure(http.StatusNotFound, "Order not found")
	}
	f.end(o, 2)
	return changed("cancel order", done)
}

func (f *Fake) protect(r *http.Request) (int, any) {
	p := find(f.Positions, func(p *Position) bool { return addressed(r, p.Ticket) })
	if p == nil {
		return failure(http.StatusNotFound, "Position not found")
	}
	body, s, retcode := struct{ SL, TP float64 }{p.SL, p.TP}, f.Symbols[p.Symbol], done
	switch {
	case !decode(r, &body):
		return failure(http.StatusBadRequest, "Invalid request body")
	case body.SL == p.SL && body.TP == p.TP:
		retcode = 10025
	case f.Frozen:
		retcode = 10029
	case !s.validStops(p.Type, s.touch(p.Type+1), body.SL, body.TP):
		retcode = 10016
	default:
		p.SL, p.TP = body.SL, body.TP
	}
	return changed("update position", retcode)
}
