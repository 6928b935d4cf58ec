package oandatest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"

	"github.com/tickside/tickside/api/decimal"
)

// order finds one by id. Only a pending one is found by @clientID: the documents promise no more.
func (f *Fake) order(specifier string) *entity {
	if i := slices.IndexFunc(f.orders, func(o *entity) bool {
		return o.ID == specifier || o.State == pending && o.clientID() != "" && "@"+o.clientID() == specifier
	}); i >= 0 {
		return f.orders[i]
	}
	return nil
}

func noOrder() (int, reply) {
	return http.StatusNotFound,
		reply{ErrorCode: "ORDER_DOESNT_EXIST", ErrorMessage: "The Order specified does not exist"}
}

func malformed() (int, reply) { return problem(http.StatusBadRequest, "Invalid JSON") }

func (f *Fake) getOrder(r *http.Request) (int, reply) {
	if o := f.order(r.PathValue("order")); o != nil && (o.State == pending || f.KeepsEndedOrders) {
		return http.StatusOK, reply{Order: o}
	}
	return http.StatusNotFound, reply{ErrorCode: "NO_SUCH_ORDER", ErrorMessage: "The order ID specified does not exist"}
}

// fits reports whether text is a number of at most so many decimals, trailing zeros included.
func fits(text string, places int32) bool {
	n, err := decimal.NewFromString(text)
	return err == nil && -n.Exponent() <= places
}

func (d *details) fits(i instrument) bool {
	return d == nil || fits(cmp.Or(d.Price, d.Distance), i.DisplayPrecision)
}

// rejection returns the reason not to make an order, if there is one.
func (f *Fake) rejection(o entity, replaces *entity) string {
	i, known := find(o.Instrument)
	// The spec lists IOC and FOK for every type, but nothing shows that a limit or stop order takes them.
	timesInForce := map[string][]string{
		"MARKET": {"FOK", "IOC"}, "LIMIT": {"GTC", "GTD", "GFD"}, "STOP": {"GTC", "GTD", "GFD"},
	}
	f.checkLabel(o.ClientExtensions)
	switch holder := f.order("@" + o.clientID()); {
	case !known:
		return "INSTRUMENT_UNKNOWN"
	case !fits(o.Units, i.TradeUnitsPrecision):
		return "UNITS_PRECISION_EXCEEDED"
	case number(o.Units).Abs().LessThan(number(i.MinimumTradeSize)):
		return "UNITS_MIMIMUM_NOT_MET" // so it is spelled in the spec
	case !slices.Contains(timesInForce[o.Type], o.TimeInForce):
		return "TIME_IN_FORCE_INVALID"
	case o.TimeInForce == "GTD" && o.GTDTime == "":
		return "TIME_IN_FORCE_GTD_TIMESTAMP_MISSING"
	case (o.Type == "MARKET") != (o.Price == ""):
		return "PRICE_INVALID"
	case o.Price != "" && !fits(o.Price, i.DisplayPrecision):
		return "PRICE_PRECISION_EXCEEDED"
	case !o.StopLossOnFill.fits(i):
		return "STOP_LOSS_ON_FILL_PRICE_PRECISION_EXCEEDED"
	case f.GuaranteedStops == "REQUIRED" && o.PositionFill != "REDUCE_ONLY" && o.GuaranteedStopLossOnFill == nil:
		return "GUARANTEED_STOP_LOSS_ON_FILL_REQUIRED"
	case f.GuaranteedStops == "DISABLED" && o.GuaranteedStopLossOnFill != nil:
		return "GUARANTEED_STOP_LOSS_ON_FILL_NOT_ALLOWED"
	case !o.TakeProfitOnFill.fits(i):
		return "TAKE_PROFIT_ON_FILL_PRICE_PRECISION_EXCEEDED"
	case holder != nil && holder != replaces:
		return "CLIENT_ORDER_ID_ALREADY_EXISTS"
	case replaces != nil && replaces.Type != o.Type:
		return "REPLACING_ORDER_INVALID"
	}
	return ""
}

func (f *Fake) checkLabel(label *extensions) {
	if f.LinkedToMT4 && label != nil {
		f.t.Errorf("client extensions were sent to an account that is linked to MT4: %+v", label)
	}
}

func (f *Fake) reject(o entity, asked, reason string) (int, reply) {
	o.Type, o.Reason, o.RejectReason = o.Type+"_ORDER_REJECT", asked, reason
	return http.StatusBadRequest, reply{ErrorMessage: "The request was rejected", OrderRejectTransaction: f.record(o)}
}

func (f *Fake) createOrder(r *http.Request) (status int, body reply) {
	var request struct{ Order entity }
	if !f.decode(r, &request) {
		return malformed()
	}
	if reason := f.rejection(request.Order, nil); reason != "" {
		return f.reject(request.Order, "CLIENT_ORDER", reason)
	}
	request.Order.PositionFill = cmp.Or(request.Order.PositionFill, "DEFAULT")
	body.OrderCreateTransaction, body.OrderFillTransaction, body.OrderCancelTransaction =
		f.open(request.Order, "CLIENT_ORDER")
	return http.StatusCreated, body
}

func (f *Fake) replaceOrder(r *http.Request) (status int, body reply) {
	var request struct{ Order entity }
	if !f.decode(r, &request) {
		return malformed()
	}
	old := f.order(r.PathValue("order"))
	if old == nil || old.State != pending {
		return noOrder()
	}
	if reason := f.rejection(request.Order, old); reason != "" {
		return f.reject(request.Order, "REPLACEMENT", reason)
	}
	old.ReplacedByOrderID, request.Order.ReplacesOrderID = strconv.Itoa(len(f.log)+2), old.ID
	body.OrderCancelTransaction = f.cancel(old, "CLIENT_REQUEST_REPLACED")
	body.OrderCreateTransaction, body.OrderFillTransaction, body.ReplacingOrderCancelTransaction =
		f.open(request.Order, "REPLACEMENT")
	return http.StatusCreated, body
}

func (f *Fake) cancelOrder(r *http.Request) (int, reply) {
	if o := f.order(r.PathValue("order")); o != nil && o.State == pending {
		return http.StatusOK, reply{OrderCancelTransaction: f.cancel(o, "CLIENT_REQUEST")}
	}
	return noOrder()
}

// closing is the market order for some of the units held, or for all if none are named. It is not ok for more, or for a
// negative amount.
func closing(name string, held decimal.Decimal, asked string) (o entity, ok bool) {
	units := held.Abs()
	if i, _ := find(name); asked != "" && asked != "ALL" {
		if !fits(asked, i.TradeUnitsPrecision) {
			return entity{Type: "MARKET"}, false
		}
		units = number(asked)
	}
	o = entity{
		Type: "MARKET", Instrument: name, Units: units.Mul(decimal.NewFromInt(int64(-held.Sign()))).String(),
		TimeInForce: "FOK", PositionFill: "REDUCE_ONLY",
	}
	return o, units.IsPositive() && !units.GreaterThan(held.Abs())
}

func (f *Fake) closeTrade(r *http.Request) (status int, body reply) {
	var request struct{ Units string }
	if !f.decode(r, &request) {
		return malformed()
	}
	t := f.trade(r.PathValue("trade"))
	if t == nil {
		return problem(http.StatusNotFound, "The Trade specified does not exist")
	}
	o, ok := closing(t.instrument, t.units, request.Units)
	o.TradeClose = (&tradePart{TradeID: t.id, Units: request.Units})
	if !ok {
		return f.reject(o, "TRADE_CLOSE", "CLOSE_TRADE_UNITS_EXCEED_TRADE_SIZE")
	}
	body.OrderCreateTransaction, body.OrderFillTransaction, body.OrderCancelTransaction = f.open(o, "TRADE_CLOSE")
	return http.StatusOK, body
}

// closePosition refuses the whole request if a side that is not NONE is empty.
func (f *Fake) closePosition(r *http.Request) (status int, body reply) {
	var request struct {
		LongUnits, ShortUnits                       string
		LongClientExtensions, ShortClientExtensions *extensions
	}
	if !f.decode(r, &request) {
		return malformed()
	}
	f.checkLabel(cmp.Or(request.LongClientExtensions, request.ShortClientExtensions))
	name := r.PathValue("name")
	long, longOK := closing(name, total(f.side(name, 1)), request.LongUnits)
	short, shortOK := closing(name, total(f.side(name, -1)), request.ShortUnits)
	if !longOK && request.LongUnits != "NONE" || !shortOK && request.ShortUnits != "NONE" {
		reason := "CLOSEOUT_POSITION_UNITS_EXCEED_POSITION_SIZE"
		if long.Units == "0" || short.Units == "0" {
			reason = "CLOSEOUT_POSITION_DOESNT_EXIST"
		}
		return http.StatusBadRequest, reply{ErrorCode: reason, ErrorMessage: "The Position cannot be closed out"}
	}
	if f.EchoesCloseID {
		long.ClientExtensions, short.ClientExtensions = request.LongClientExtensions, request.ShortClientExtensions
	}
	if longOK {
		body.LongOrderCreateTransaction, body.LongOrderFillTransaction, body.LongOrderCancelTransaction =
			f.open(long, "POSITION_CLOSEOUT")
	}
	if shortOK {
		body.ShortOrderCreateTransaction, body.ShortOrderFillTransaction, body.ShortOrderCancelTransaction =
			f.open(short, "POSITION_CLOSEOUT")
	}
	return http.StatusOK, body
}

// setDependents keeps an exit that is left out, and removes one that is null.
func (f *Fake) setDependents(r *http.Request) (int, reply) {
	var request struct{ StopLoss, GuaranteedStopLoss, TakeProfit, TrailingStopLoss json.RawMessage }
	if !f.decode(r, &request) {
		return malformed()
	}
	t := f.trade(r.PathValue("trade"))
	if t == nil {
		return problem(http.StatusNotFound, "The Trade specified does not exist")
	}
	i, _ := find(t.instrument)
	asked := map[string]*details{}
	for kind, text := range map[string]json.RawMessage{
		stopLoss: request.StopLoss, takeProfit: request.TakeProfit, trailingStop: request.TrailingStopLoss,
		guaranteedStop: request.GuaranteedStopLoss,
	} {
		var exit *details
		if text == nil {
			continue
		}
		if json.Unmarshal(text, &exit) != nil || !exit.fits(i) {
			return http.StatusBadRequest,
				reply{ErrorCode: "PRICE_PRECISION_EXCEEDED", ErrorMessage: "The price has too many decimals"}
		}
		asked[kind] = exit
	}
	if f.GuaranteedStops == "REQUIRED" && asked[stopLoss] != nil {
		return http.StatusBadRequest,
			reply{ErrorCode: "STOP_LOSS_ORDER_GUARANTEED_REQUIRED", ErrorMessage: "The stop must be guaranteed"}
	}
	for _, kind := range []string{takeProfit, stopLoss, guaranteedStop, trailingStop} {
		if exit, named := asked[kind]; named {
			if old := f.dependent(t, kind); old != nil {
				f.cancel(old, "CLIENT_REQUEST")
			}
			f.attach(t, kind, exit)
		}
	}
	return http.StatusOK, reply{}
}
