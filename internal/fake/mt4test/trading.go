package mt4test

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	lotSize, leverage, mostLots = 100_000, 30, 500
	commissionPerLot            = 7
)

// Ticket is an order or a position. Times are UTC.
type Ticket struct {
	Number, Magic                  int64
	Symbol, Type, Comment          string
	Lots, Price, SL, TP, ExitPrice float64
	Pnl, Swap                      float64
	OpenedAt, ClosedAt             time.Time
}

func (t *Ticket) traded() bool { return t.Type == "buy" || t.Type == "sell" }

// sign is 1 for a buy and -1 for a sell.
func (t *Ticket) sign() float64 {
	if strings.HasPrefix(t.Type, "buy") {
		return 1
	}
	return -1
}

func (t *Ticket) commission() float64 {
	if !t.traded() {
		return 0
	}
	return -commissionPerLot * t.Lots
}

// number fails the test on what the EA would round, or read as 0.
func (a *Advisor) number(text string, places int) float64 {
	value, err := strconv.ParseFloat(text, 64)
	if _, fraction, _ := strings.Cut(text, "."); err != nil || len(fraction) > places ||
		strings.ContainsAny(text, "eE") {
		a.t.Errorf("the EA was sent %q for a number of %d decimal places", text, places)
	}
	return value
}

func (a *Advisor) lots(text string) float64 {
	scale := math.Pow10(a.LotSizeDigits)
	return math.Round(a.number(text, 2)*scale) / scale
}

// prices are those at which a ticket would open and close now.
func (a *Advisor) prices(t *Ticket) (opening, closing float64) {
	s := a.Symbols[t.Symbol]
	if t.sign() > 0 {
		return s.ask(), s.Bid
	}
	return s.Bid, s.ask()
}

func (a *Advisor) profit(t *Ticket) float64 {
	if !t.traded() {
		return 0
	}
	s := a.Symbols[t.Symbol]
	_, closing := a.prices(t)
	return (closing - t.Price) * t.sign() * t.Lots * lotSize * s.Rate(s.Bid)
}

func (a *Advisor) margin(t *Ticket) float64 {
	if !t.traded() {
		return 0
	}
	s := a.Symbols[t.Symbol]
	return t.Lots * lotSize * t.Price * s.Rate(t.Price) / leverage
}

func (a *Advisor) funds() (equity, free float64) {
	equity = a.Balance
	for _, t := range a.Open {
		equity, free = equity+a.profit(t)+t.commission()+t.Swap, free-a.margin(t)
	}
	return equity, equity + free
}

// triggered reports whether the market is at or through a pending order's price.
func (a *Advisor) triggered(t *Ticket) bool {
	opening, _ := a.prices(t)
	beyond := (opening - t.Price) * t.sign()
	return strings.HasSuffix(t.Type, "limit") && beyond <= 0 || strings.HasSuffix(t.Type, "stop") && beyond >= 0
}

// reached is the mark of the exit that a price has reached, if any.
func (t *Ticket) reached(price float64) string {
	switch {
	case t.SL != 0 && (price-t.SL)*t.sign() <= 0:
		return "[sl]"
	case t.TP != 0 && (price-t.TP)*t.sign() >= 0:
		return "[tp]"
	}
	return ""
}

func (a *Advisor) invalidStops(t *Ticket) bool {
	if _, closing := a.prices(t); t.traded() {
		return t.reached(closing) != ""
	}
	return a.triggered(t) || t.reached(t.Price) != ""
}

// Add opens a ticket as a person at the terminal would.
func (a *Advisor) Add(t Ticket) *Ticket {
	a.lastTicket++
	t.Number, t.Comment, t.OpenedAt = a.lastTicket, cmp.Or(a.Comment, t.Comment), cmp.Or(t.OpenedAt, a.now())
	a.Open = append(a.Open, &t)
	return &t
}

func (a *Advisor) openOrder(arguments []string) {
	s := a.Symbols[arguments[0]]
	if s == nil {
		a.Fail("OPEN_ORDER_LOTSIZE_OUT_OF_RANGE", "Lot size out of range (min: 0.000000, max: 0.000000)")
		return
	}
	t := Ticket{
		Symbol: arguments[0], Type: arguments[1], Lots: a.lots(arguments[2]), Price: a.number(arguments[3], s.Digits),
		SL: a.number(arguments[4], s.Digits), TP: a.number(arguments[5], s.Digits),
		Magic: int64(int32(a.number(arguments[6], 0))), Comment: arguments[7],
	}
	if a.RaisesLots {
		t.Lots = max(t.Lots, 0.01)
	}
	if t.traded() && t.Price == 0 {
		t.Price, _ = a.prices(&t)
	}
	switch _, free := a.funds(); {
	case len(a.Open) >= a.MaximumOrders:
		a.Fail("OPEN_ORDER_MAXIMUM_NUMBER",
			fmt.Sprintf("Number of orders (%d) larger than or equal to MaximumOrders (%d).", len(a.Open),
				a.MaximumOrders))
	case !slices.Contains([]string{"buy", "sell", "buylimit", "selllimit", "buystop", "sellstop"}, t.Type):
		a.Fail("OPEN_ORDER_TYPE", "Order type could not be parsed")
	case t.Lots < 0.01 || t.Lots > mostLots:
		a.Fail("OPEN_ORDER_LOTSIZE_OUT_OF_RANGE",
			fmt.Sprintf("Lot size out of range (min: 0.010000, max: 500.000000): %f", t.Lots))
	case t.Price == 0:
		a.Fail("OPEN_ORDER_PRICE_ZERO", "Price is zero: "+strings.Join(arguments, ","))
	case a.invalidStops(&t):
		a.Fail("OPEN_ORDER", "Could not open order: invalid stops")
	case a.margin(&t) > free:
		a.Fail("OPEN_ORDER", "Could not open order: not enough money")
	default:
		opened := a.Add(t)
		if t.traded() {
			opened.Price += a.Slippage
		}
		a.info("Successfully sent order %d: %s, %s, %.2f, %.*f", opened.Number, t.Symbol, t.Type, t.Lots, s.Digits,
			t.Price)
	}
}

// selected finds a ticket, open or closed, or else says that it cannot.
func (a *Advisor) selected(command, number string) *Ticket {
	for _, t := range slices.Concat(a.Open, a.Closed) {
		if t.Number == int64(a.number(number, 0)) {
			return t
		}
	}
	a.Fail(command+"_SELECT_TICKET", "Could not select order with ticket: "+number)
	return nil
}

func (a *Advisor) modifyOrder(arguments []string) {
	t := a.selected("MODIFY_ORDER", arguments[0])
	if t == nil {
		return
	}
	changed, digits := *t, a.Symbols[t.Symbol].Digits
	changed.SL, changed.TP = a.number(arguments[2], digits), a.number(arguments[3], digits)
	if price := a.number(arguments[1], digits); price != 0 && !t.traded() {
		changed.Price = price
	}
	fail := func(cause string) {
		a.Fail("MODIFY_ORDER", fmt.Sprintf("Error in modifying order %d: %s", t.Number, cause))
	}
	switch {
	case !t.ClosedAt.IsZero():
		fail("invalid ticket")
	case changed == *t:
		fail("no error")
	case a.invalidStops(&changed):
		fail("invalid stops")
	default:
		*t = changed
		a.info("Successfully modified order %d: %s, %s, %.5f, %.5f, %.5f", t.Number, t.Symbol, t.Type, t.Price, t.SL,
			t.TP)
	}
}

func (a *Advisor) closeOrder(arguments []string) {
	t, lots := a.selected("CLOSE_ORDER", arguments[0]), a.lots(arguments[1])
	if t == nil {
		return
	}
	lots = cmp.Or(lots, t.Lots)
	if a.outage != nil && t.traded() {
		a.startOutage(t, lots)
	}
	switch {
	case a.disconnected():
		a.Fail("CLOSE_ORDER_TICKET", "Could not close position "+arguments[0]+": no connection with trade server")
	case a.closeRefusal != "" && t.traded():
		a.Fail("CLOSE_ORDER_TICKET", "Could not close position "+arguments[0]+": "+a.closeRefusal)
	case !t.ClosedAt.IsZero():
		a.Fail("CLOSE_ORDER_TICKET", "Could not close position "+arguments[0]+": invalid ticket")
	case t.traded() && (lots < 0 || lots > t.Lots):
		a.Fail("CLOSE_ORDER_TICKET", "Could not close position "+arguments[0]+": invalid trade volume")
	default:
		a.Close(t, lots)
		a.info("Successfully closed order: %d, %s, %.2f", t.Number, t.Symbol, lots)
	}
}

// Close deletes a pending order or closes lots of a position. The rest gets a new ticket.
func (a *Advisor) Close(t *Ticket, lots float64) {
	if !t.traded() {
		t.Comment = "cancelled"
	} else if lots < t.Lots {
		rest := *t
		rest.Lots, rest.Swap, rest.Comment = math.Round((t.Lots-lots)*100)/100, 0, fmt.Sprintf("from #%d", t.Number)
		t.Lots, t.Comment = lots, cmp.Or(a.Comment, fmt.Sprintf("to #%d", a.Add(rest).Number))
	}
	_, t.ExitPrice = a.prices(t)
	t.Pnl, t.ClosedAt = a.profit(t), a.now()
	a.Balance += t.Pnl + t.commission() + t.Swap
	a.Open, a.Closed = slices.DeleteFunc(a.Open, func(open *Ticket) bool { return open == t }), append(a.Closed, t)
}

// Move sets a bid, and has the server act on it.
func (a *Advisor) Move(symbol string, bid float64) {
	a.Symbols[symbol].Bid = bid
	for _, t := range slices.Clone(a.Open) {
		opening, closing := a.prices(t)
		if a.triggered(t) {
			t.Type, t.Price, t.OpenedAt =
				strings.TrimSuffix(strings.TrimSuffix(t.Type, "limit"), "stop"), opening, a.now()
		}
		if mark := t.reached(closing); t.traded() && mark != "" {
			t.Comment += mark
			a.Close(t, t.Lots)
		}
	}
}

func (a *Advisor) ordersText() string {
	var rows []string
	for _, t := range slices.Backward(a.Open) {
		if !a.Loading && t != a.hidden {
			rows = append(rows, t.text(a.profit(t), ""))
		}
	}
	equity, free := a.funds()
	if a.Loading {
		equity, free = a.Balance, a.Balance
	}
	return fmt.Sprintf(`{"account_info": {"name": "%s", "number": %d, "currency": "USD", "leverage": %d, "free_margin": %f, "balance": %f, "equity": %f}, "orders": %s}`,
		a.Name, a.Number, leverage, free, a.Balance, equity, object(rows))
}

func (t *Ticket) text(pnl float64, closing string) string {
	return fmt.Sprintf(`"%d": {"magic": %d, "symbol": "%s", "lots": %.2f, "type": "%s", "open_price": %.5f, "open_time": "%s", %s"SL": %.5f, "TP": %.5f, "pnl": %.2f, "commission": %.2f, "swap": %.2f, "comment": "%s"}`,
		t.Number, t.Magic, t.Symbol, t.Lots, t.Type, t.Price, wall(t.OpenedAt).Format(secondLayout), closing, t.SL,
		t.TP, pnl, t.commission(), t.Swap, t.Comment)
}

// historicTrades goes by the time of opening, and includes the first deposit.
func (a *Advisor) historicTrades(arguments []string) {
	days := a.number(arguments[0], 0)
	if days <= 0 || days*86400 >= 1<<31 {
		a.Fail("HISTORIC_TRADES", "Lookback days smaller or equal to zero: "+arguments[0])
		return
	}
	var rows []string
	deposit := &Ticket{
		Number: 1, Type: "unknown", Lots: 0.01, Pnl: 100_000, Comment: "Deposit", OpenedAt: a.now(), ClosedAt: a.now(),
	}
	for _, t := range slices.Backward(append([]*Ticket{deposit}, a.Closed...)) {
		if !a.Loading && a.now().Sub(t.OpenedAt).Hours() <= 24*days {
			rows = append(rows, t.text(t.Pnl, fmt.Sprintf(`"close_time": "%s", "close_price": %.5f, `,
				wall(t.ClosedAt).Format(secondLayout), t.ExitPrice)))
		}
	}
	a.Write("Historic_Trades", object(rows))
	a.info("Successfully read historic trades.")
}
