package mt5

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/metatrader"
	"github.com/tickside/tickside/gateway/internal/httpclient"
)

// deviation is the slippage, in points, that a market order accepts where the server would requote.
const deviation = 20

// The trade server's return codes (ENUM_TRADE_RETURN_CODES) that are no refusal.
const (
	retPlaced, retDone, retPartlyDone                = 10008, 10009, 10010
	retError, retTimeout, retLocked, retNoConnection = 10011, 10012, 10028, 10031
	// A code outside this range is one that we do not know.
	firstRetcode, lastRetcode = 10004, 10046
)

// Place sends one order. A close is an opposite order that names its position:
// the bridge's own route for it has a fixed filling mode, takes no magic number,
// and closes everything if it cannot read the volume.
func (b *Broker) Place(ctx context.Context, request broker.Request) (broker.Order, error) {
	ctx, end := b.queue.startAccountCall(ctx)
	defer end()
	body, err := b.prepare(ctx, request)
	if err != nil {
		return broker.Order{}, broker.BeforeWrite(err)
	}
	ref := broker.Ref{ClientID: request.ClientID, Symbol: body.Symbol, SentAt: b.now()}
	b.noteClose(ref.ClientID, body.closes, longestCall+afterOtherRetcode)
	reply, err := b.write(ctx, httpclient.Request{Method: http.MethodPost, Path: "/orders", JSON: body})
	if err != nil {
		return broker.Order{}, err
	}
	if err := reply.failure(); err != nil {
		if !broker.NothingChanged(err) && reply.Order == 0 && reply.Deal == 0 {
			b.noteClose(ref.ClientID, body.closes, reply.remainingFlight())
		}
		return broker.Order{}, err
	}
	ref.ID = reply.Order.String()
	if found, err := b.search(ctx, ref, ref.SentAt.Unix()); err == nil && found.Quantity.IsPositive() {
		found.ClientID = request.ClientID
		return found.Order, nil
	}
	// The lists lag, so the reply must do for now.
	placed := broker.Order{
		ID: ref.ID, ClientID: request.ClientID, OrderParams: request.OrderParams, Status: api.Accepted,
	}
	if request.Type == api.Market && reply.Retcode == retDone && reply.Deal != 0 && reply.Price.IsPositive() &&
		reply.Volume.Equal(body.Volume) {
		placed.Status, placed.FilledQuantity, placed.AveragePrice = api.Filled, request.Quantity, &reply.Price.Decimal
		if b.Capabilities("").Hedging {
			placed.PositionID = cmp.Or(request.Closes, ref.ID)
		}
	}
	return placed, nil
}

// failure goes by the return code, as the bridge answers 200 to a refusal.
func (r *result) failure() error {
	code := api.BrokerRejected
	switch r.Retcode {
	case retPlaced, retDone, retPartlyDone:
		return nil
	case retError, retTimeout, retLocked, retNoConnection:
		code = api.OutcomeUnknown
	}
	if r.Retcode < firstRetcode || r.Retcode > lastRetcode || r.Deal != 0 {
		code = api.OutcomeUnknown
	}
	return api.Errorf(code, "MetaTrader 5 answered with retcode %d: %s", r.Retcode, httpclient.Redact(r.Comment))
}

func checkFeatures(request broker.Request) error {
	switch {
	case len(request.Legs) > 0 || request.GTT:
		return broker.Unsupported("MetaTrader 5: it has no multi-leg or good-till-triggered orders")
	case request.Type != api.Market && request.Type != api.Limit && request.Type != api.Stop:
		return broker.Unsupported("MetaTrader 5: the bridge cannot send a %s order", request.Type)
	case request.Type != api.Market && request.TIF != api.GTC && request.TIF != api.ForDay:
		return broker.Unsupported("MetaTrader 5: a pending order's tif must be gtc or day")
	}
	return nil
}

func (b *Broker) prepare(ctx context.Context, request broker.Request) (body newOrder, err error) {
	if err := checkFeatures(request); err != nil {
		return body, err
	}
	// On a hedging account it would open a position. On a netting one it would outlive the position, and then do the
	// same.
	if request.Closes != "" && request.Type != api.Market {
		return body,
			broker.Unsupported("MetaTrader 5: a pending order cannot be tied to a position, so it could open one " +
				"the other way; use the position's stop and target, or place_gtt_order")
	}
	checkedAs := b.Mode()
	k, err := b.readStateForWrite(ctx)
	if err != nil {
		return body, err
	}
	if checkedAs == api.Practice && b.Mode() == api.Live {
		return body,
			broker.Rejected("MetaTrader 5: the terminal has just been switched from a demo account to a real one")
	}
	if !k.terminal.TradeAllowed {
		return body, broker.Rejected("MetaTrader 5: algo trading is switched off in the terminal; switch it on")
	}
	s, err := b.specFor(ctx, &k, request)
	if err != nil {
		return body, err
	}
	body = newOrder{
		Symbol: s.Name, Type: "BUY", Filling: s.filling(), Deviation: deviation,
		Magic: metatrader.Magic(request.ClientID), Comment: request.ClientID,
	}
	if request.Side.Direction() == api.Short {
		body.Type = "SELL"
	}
	if request.Type != api.Market {
		body.Type, body.Filling = body.Type+"_"+strings.ToUpper(string(request.Type)), "RETURN"
	}
	body.amendment, err = k.levels(&s, request)
	if err != nil {
		return body, err
	}
	if request.Closes == "" {
		body.Volume, err = s.contract().Lots(request.Quantity)
	} else {
		err = k.sizeExit(&body, &s, request)
	}
	return body, err
}

// specFor gives the terms of an order's symbol. A close makes do with the last known ones.
func (b *Broker) specFor(ctx context.Context, k *accountState, request broker.Request) (spec, error) {
	held := k.position(func(p position) bool {
		return p.Identifier.String() == request.Closes && strings.EqualFold(p.Symbol, request.Symbol)
	})
	if held != nil {
		return b.heldSpec(ctx, held.Symbol)
	}
	return b.specOf(ctx, request.Symbol)
}

// levels gives an order's price, life and exits.
func (k *accountState) levels(s *spec, request broker.Request) (levels amendment, err error) {
	stop, target := request.StopLoss, request.TakeProfit
	if request.Type != api.Market {
		if request.TIF == api.GTC && s.GTCMode != 0 {
			return levels,
				broker.Unsupported("MetaTrader 5: the server deletes pending orders in %s each day; set tif to day, "+
					"or use place_gtt_order", s.Name)
		}
		levels.Price, levels.TypeTime =
			cmp.Or(request.LimitPrice, request.StopPrice), strings.ToUpper(string(request.TIF))
	}
	// An order that adds to a netted position replaces its exits, and deletes one that it lacks. So it carries them
	// along, but for one that the price must pass, ending the position, before the order can fill.
	direction := request.Side.Direction()
	held := k.position(func(p position) bool { return p.Symbol == s.Name && p.Type.side().Direction() == direction })
	if held != nil && !k.account.hedges() {
		if levels.Price == nil || direction.Gain(held.SL.Decimal, *levels.Price).IsPositive() {
			stop = cmp.Or(stop, metatrader.Level(held.SL.Decimal))
		}
		if levels.Price == nil || direction.Gain(*levels.Price, held.TP.Decimal).IsPositive() {
			target = cmp.Or(target, metatrader.Level(held.TP.Decimal))
		}
	}
	levels.exits = exits{metatrader.LevelOrZero(stop), metatrader.LevelOrZero(target)}
	return levels, nil
}

// sizeExit sizes an exit, which may neither cross flat nor, if it is partial, take everything.
func (k *accountState) sizeExit(body *newOrder, s *spec, request broker.Request) (err error) {
	side := api.Long
	if request.Side.Direction() == api.Long {
		side = api.Short
	}
	held, err := k.held(request.Closes, side)
	if err != nil {
		return err
	}
	body.Position, body.closes = held.Ticket, held
	contract := s.contract()
	whole := contract.Units(held.Volume.Decimal)
	switch left := whole.Sub(request.Quantity); {
	case left.IsZero():
		body.Volume = held.Volume.Decimal
	case left.IsNegative():
		err = broker.Rejected("MetaTrader 5: position %s holds only %s units", request.Closes, whole)
	case left.LessThan(contract.Units(s.VolumeMin.Decimal)):
		err = broker.Rejected("MetaTrader 5: that would leave %s units, less than the smallest position of %s; "+
			"close less, or all", left, contract.Units(s.VolumeMin.Decimal))
	default:
		body.Volume, err = contract.Lots(request.Quantity)
	}
	return err
}
