package compat

import (
	"strings"
	"time"

	"github.com/tickside/tickside/api"
)

// SkopaqTrader's arguments, in which a price of 0 is an absent one. Its defaults
// of one share and of buying are not taken over.

type skopaqHistoryArguments struct {
	Days       int           `json:"days" default:"5" validate:"min=1,max=20000"`
	Resolution api.Timeframe `json:"resolution" default:"1"`
}

func skopaqHistory(in *skopaqHistoryArguments, t *translation) error {
	t.set("timeframe", in.Resolution)
	t.set("start", api.MomentAt(time.Now().AddDate(0, 0, -in.Days)))
	if !t.has("limit") {
		t.set("limit", 20) // as it returns
	}
	return nil
}

type skopaqExits struct {
	StopLossPrice *api.Decimal `json:"stop_loss_price"`
	TargetPrice   *api.Decimal `json:"target_price"`
}

func (in *skopaqExits) setExits(t *translation) {
	t.setUnlessZero("stopLoss", in.StopLossPrice)
	t.setUnlessZero("takeProfit", in.TargetPrice)
}

type skopaqOrderArguments struct {
	Price        api.Decimal  `json:"price"`
	OrderType    string       `json:"order_type"`
	TriggerPrice *api.Decimal `json:"trigger_price"`
	skopaqExits
}

func skopaqOrder(in *skopaqOrderArguments, t *translation) error {
	if !in.Price.IsZero() && strings.EqualFold(in.OrderType, string(api.Market)) {
		return refuse("price", "a MARKET order would ignore its price; give price 0, or order_type LIMIT")
	}
	t.set("type", in.OrderType)
	if !in.Price.IsZero() && !t.has("type") {
		t.set("type", api.Limit)
	}
	t.setUnlessZero("limitPrice", &in.Price)
	t.setUnlessZero("stopPrice", in.TriggerPrice)
	in.setExits(t)
	return nil
}

type skopaqGTTArguments struct {
	Action       string       `json:"action"`
	TriggerPrice *api.Decimal `json:"trigger_price"`
	skopaqExits
}

func skopaqGTT(in *skopaqGTTArguments, t *translation) error {
	t.set("side", in.Action)
	t.setUnlessZero("triggerPrice", in.TriggerPrice)
	in.setExits(t)
	return nil
}

type skopaqSwingArguments struct {
	EntryPrice *api.Decimal `json:"entry_price"`
	skopaqExits
}

// skopaqSwing only buys, so a stop and a target that were swapped must not open a short.
func skopaqSwing(in *skopaqSwingArguments, t *translation) error {
	if in.EntryPrice != nil && in.EntryPrice.IsPositive() && in.StopLossPrice != nil &&
		in.StopLossPrice.GreaterThan(*in.EntryPrice) {
		return refuse(
			"stop_loss_price",
			"this swing trade buys, so stop_loss_price must be below entry_price; "+
				"for a short, give entryPrice, stopLoss and takeProfit",
		)
	}
	t.setUnlessZero("entryPrice", in.EntryPrice)
	in.setExits(t)
	return nil
}

type skopaqReflectionArguments struct {
	EntryPrice  *api.Decimal `json:"entry_price"`
	ExitPrice   *api.Decimal `json:"exit_price"`
	PnlPct      *api.Decimal `json:"pnl_pct"`
	EntryReason string       `json:"entry_reason"`
	ExitReason  string       `json:"exit_reason"`
}

// skopaqReflection takes a call with no lesson, which SkopaqTrader has a model write. None is made up here.
func skopaqReflection(in *skopaqReflectionArguments, t *translation) error {
	t.setUnlessZero("entryPrice", in.EntryPrice)
	t.setUnlessZero("exitPrice", in.ExitPrice)
	t.set("pnlPct", in.PnlPct)
	t.set("entryReason", in.EntryReason)
	t.set("exitReason", in.ExitReason)
	if *in != (skopaqReflectionArguments{}) && !t.has("lesson") {
		t.set("lesson", "None was written; see the trade's figures and reasons.")
	}
	return nil
}
