package compat

import (
	"strings"

	"github.com/tickside/tickside/api"
)

// Trader's arguments.

type traderOrderArguments struct {
	Instrument string       `json:"instrument"`
	Side       string       `json:"side"`
	StopPips   *api.Decimal `json:"stop_pips"`
	RiskPct    *api.Decimal `json:"risk_pct"`
	Confirm    *bool        `json:"confirm"`
}

var traderSides = map[string]api.Side{"long": api.Buy, "short": api.SellShort}

// traderOrder makes a preview of any order that has one of Trader's arguments and is not confirmed.
func traderOrder(in *traderOrderArguments, t *translation) error {
	if *in == (traderOrderArguments{Side: in.Side}) {
		t.set("side", in.Side)
		return nil
	}
	if side, ok := traderSides[strings.ToLower(in.Side)]; ok {
		in.Side = string(side)
	}
	t.set("symbol", in.Instrument)
	t.set("side", in.Side)
	t.set("stopPips", in.StopPips)
	t.set("riskPct", in.RiskPct)
	if in.Instrument != "" && !t.has("quantity", "lots", "riskPct") {
		t.set("riskPct", 1)
	}
	if in.Confirm == nil || !*in.Confirm {
		t.target = api.CheckSafety.Spec
	}
	return nil
}

type traderCloseArguments struct {
	TradeID string       `json:"trade_id"`
	Units   *api.Decimal `json:"units"`
}

func traderClose(in *traderCloseArguments, t *translation) error {
	t.set("positionID", in.TradeID)
	t.setUnlessZero("quantity", in.Units)
	return nil
}

type traderUpdateArguments struct {
	TradeID   string      `json:"trade_id"`
	StopPrice api.Decimal `json:"stop_price"`
	TakePrice api.Decimal `json:"take_price"`
}

// traderUpdate keeps a level that is 0, and removes one that is negative.
func traderUpdate(in *traderUpdateArguments, t *translation) error {
	move := func(price api.Decimal, level, remove string) {
		if price.IsNegative() {
			t.set(remove, true)
		} else {
			t.setUnlessZero(level, &price)
		}
	}
	t.set("positionID", in.TradeID)
	move(in.StopPrice, "stopLoss", "removeStop")
	move(in.TakePrice, "takeProfit", "removeTarget")
	return nil
}
