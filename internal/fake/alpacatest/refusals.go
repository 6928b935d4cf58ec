package alpacatest

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
)

// This file has the rules by which Alpaca refuses an order.

func (f *Fake) check(body request) *refusal {
	if refused := f.checkID(body.ClientID); refused != nil {
		return refused
	}
	if body.Class == "mleg" {
		return f.checkLegs(body)
	}
	asset := f.Assets[body.Symbol]
	if asset == nil {
		return invalid("asset not found")
	}
	if body.Class == "oco" && body.TakeProfit != nil {
		body.Limit = body.TakeProfit.Limit
	}
	if refused := cmp.Or(checkTerms(body.Terms, asset.Class), f.checkExits(body, asset)); refused != nil {
		return refused
	}
	if refused := cmp.Or(f.checkAllowed(body.Terms), f.checkOption(body.Terms, asset)); refused != nil {
		return refused
	}
	if body.Class == "" {
		if refused := f.checkWash(body.Terms); refused != nil {
			return refused
		}
	}
	return f.checkFunds(body.Terms, nil)
}

func (f *Fake) checkID(id string) *refusal {
	if len(id) > 128 || len(f.where(func(o *Order) bool { return o.ClientID == id })) > 0 {
		return &refusal{40010001, "client_order_id must be unique", "", http.StatusUnprocessableEntity}
	}
	return nil
}

var allowed = map[string][]string{
	equity: {"market", "limit", "stop", "stop_limit", "day", "gtc", "ioc"},
	option: {"market", "limit", "stop", "stop_limit", "day", "gtc"},
	crypto: {"market", "limit", "stop_limit", "gtc", "ioc"},
}

func checkTerms(t Terms, class string) *refusal {
	switch {
	case !slices.Contains(allowed[class], t.Type) || !slices.Contains(allowed[class], t.TIF):
		return invalid("invalid order type or time_in_force")
	case t.Class != "mleg" && t.Side != "buy" && t.Side != "sell":
		return invalid("invalid side")
	case (t.Limit != nil) != strings.HasSuffix(t.Type, "limit") || (t.Stop != nil) != strings.HasPrefix(t.Type, "stop"):
		return invalid("the prices do not suit the order type")
	case !t.Quantity.IsPositive() || !t.Quantity.Shift(9).IsInteger():
		return invalid("qty must be > 0")
	case !t.Quantity.IsInteger() && class != crypto &&
		(class == option || t.Type != "market" || t.TIF != "day" || t.Class != ""):
		return invalid("fractional orders must be DAY market orders")
	}
	return checkPrices(t.Limit, t.Stop)
}

func checkPrices(prices ...*number) *refusal {
	for _, price := range prices {
		if price != nil && (!price.Shift(4).IsInteger() ||
			price.GreaterThanOrEqual(decimal.New(1, 0)) && !price.Shift(2).IsInteger()) {
			return invalid("sub-penny increment does not fulfil minimum pricing criteria")
		}
	}
	return nil
}

func (f *Fake) checkExits(body request, asset *Asset) *refusal {
	exits, held := 0, body.sign()
	for _, exit := range []*Terms{body.TakeProfit, body.StopLoss} {
		if exit != nil {
			if refused := checkPrices(exit.Limit, exit.Stop); refused != nil {
				return refused
			}
			exits++
		}
	}
	switch {
	case exits != map[string]int{"bracket": 2, "oco": 2, "oto": 1}[body.Class]:
		return invalid("take_profit and stop_loss do not suit the order_class")
	case exits == 0:
		return nil
	case asset.Class != equity || body.TIF == "ioc":
		return invalid("advanced orders are for stocks, with time_in_force day or gtc")
	case body.Class == "oco" && (body.Type != "limit" || f.held(body.Symbol).Sign() != -held):
		return invalid("oco orders must be exit orders of type limit")
	case body.Class == "oco":
		held = -held
	case f.held(body.Symbol).Sign() == -held, f.BracketsOnlyFromFlat && !f.held(body.Symbol).IsZero():
		return invalid("bracket orders must be entry orders")
	}
	if body.StopLoss != nil && asset.Bid.Cmp(body.StopLoss.Stop.Decimal) != held {
		return invalid("stop_loss.stop_price must be at least 0.01 from base_price")
	}
	return nil
}

// checkWash lets a simple order stand against an opposite one only if both have limits that cannot meet.
func (f *Fake) checkWash(t Terms) *refusal {
	for _, other := range f.where(func(o *Order) bool {
		exempt := f.BracketsExemptFromWash && o.Class != ""
		return o.active() && o.Symbol == t.Symbol && o.Side != t.Side && !exempt
	}) {
		if t.Limit == nil || other.Limit == nil || other.Limit.Cmp(t.Limit.Decimal) != t.sign() {
			return &refusal{
				40310000, "potential wash trade detected. use complex orders", "opposite side market/stop order exists",
				http.StatusForbidden,
			}
		}
	}
	return nil
}

// available is the size of a position less what its open closing orders reserve. A group reserves once.
func (f *Fake) available(symbol string, except *Order) api.Decimal {
	free, counted := f.held(symbol).Abs(), map[string]bool{}
	for _, o := range f.Orders {
		reserves := o.active() || o.Status == cancelled && o.releasesIn > 0
		if reserves && o.Symbol == symbol && o.sign() == -f.held(symbol).Sign() && !counted[o.group] &&
			(except == nil || o.group != except.group) {
			free, counted[o.group] = free.Sub(o.left()), true
		}
	}
	return free
}

func (f *Fake) checkFunds(t Terms, replacing *Order) *refusal {
	asset, closing := f.Assets[t.Symbol], f.held(t.Symbol).Sign() == -t.sign()
	switch inferred := t.Side + map[bool]string{true: "_to_close", false: "_to_open"}[closing]; {
	case t.Intent != "" && t.Intent != inferred:
		return invalid("position intent mismatch, inferred: " + inferred + ", specified: " + t.Intent)
	case closing && t.Quantity.GreaterThan(f.available(t.Symbol, replacing)), !closing && t.Side == "sell" &&
		asset.Class == crypto:
		return forbidden("insufficient qty available for order")
	case !closing && t.Quantity.Mul(asset.ask()).Mul(asset.Multiplier).GreaterThan(f.Cash):
		return forbidden("insufficient buying power")
	case t.Type == "stop" && t.Stop.Cmp(asset.Bid) != t.sign():
		return invalid("stop price must be beyond the current price")
	}
	return nil
}

func (f *Fake) checkLegs(body request) *refusal {
	if body.Symbol != "" || body.Side != "" || len(body.Legs) < 2 || len(body.Legs) > 4 {
		return invalid("mleg orders have 2 to 4 legs, and no symbol or side")
	}
	var divisor int64
	for _, leg := range body.Legs {
		if asset := f.Assets[leg.Symbol]; asset == nil || asset.Class != option || leg.Ratio == nil ||
			!leg.Ratio.IsInteger() {
			return invalid("invalid leg")
		}
		leg.Quantity = number{body.Quantity.Mul(leg.Ratio.Decimal)}
		if refused := f.checkFunds(leg, nil); refused != nil {
			return refused
		}
		for ratio := leg.Ratio.IntPart(); ratio != 0; {
			divisor, ratio = ratio, divisor%ratio
		}
	}
	if divisor != 1 {
		return invalid("leg ratio quantities should be relatively prime")
	}
	return cmp.Or(checkDayOnly(body.Terms), checkTerms(body.Terms, option))
}
