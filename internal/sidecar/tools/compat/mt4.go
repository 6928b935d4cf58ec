package compat

import "github.com/tickside/tickside/api"

// The MT4 connector's arguments.

type mt4Exits struct {
	StopLoss   *api.Decimal `json:"stopLoss"`
	TakeProfit *api.Decimal `json:"takeProfit"`
}

type mt4TradeArguments struct {
	Action string `json:"action"`
	mt4Exits
}

func mt4Trade(in *mt4TradeArguments, t *translation) error {
	t.set("side", in.Action)
	t.setUnlessZero("stopLoss", in.StopLoss)
	t.setUnlessZero("takeProfit", in.TakeProfit)
	return nil
}

type mt4Ticket struct {
	Ticket string `json:"ticket"`
}

func mt4Close(in *mt4Ticket, t *translation) error {
	t.set("positionID", in.Ticket)
	return nil
}

type mt4ModifyArguments struct {
	mt4Ticket
	mt4Exits
}

// mt4Modify refuses 0, which removes a level in the terminal and keeps it in some of its bridges.
func mt4Modify(in *mt4ModifyArguments, t *translation) error {
	const either = "a %s of 0 could mean keep or remove; leave it out to keep it, or give %s: true"
	switch {
	case in.StopLoss != nil && in.StopLoss.IsZero():
		return refuse("stopLoss", either, "stopLoss", "removeStop")
	case in.TakeProfit != nil && in.TakeProfit.IsZero():
		return refuse("takeProfit", either, "takeProfit", "removeTarget")
	}
	t.set("positionID", in.Ticket)
	t.set("stopLoss", in.StopLoss)
	t.set("takeProfit", in.TakeProfit)
	return nil
}
