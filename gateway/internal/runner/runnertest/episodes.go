package runnertest

import (
	"fmt"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker/brokertest"
	"github.com/tickside/tickside/indicators"
)

// Each episode starts flat, and gives its entry signal at the first price.

func slippedEntry(s *scenario) {
	s.bar(enter, 0)
	s.move(5) // after the open, and before the order
	s.bar(hold, 10)
	s.costs("an entry that slips", lots, api.Drift{Slippage: -s.gain(lots, 0, 5)})
	s.bar(exit, 10)
	s.bar(hold, 0)
	s.costs("its exit", 0, api.Drift{})
}

// partialEntry fills two lots at each move of the price, if not only once, so that some are left when its bar closes.
func partialEntry(s *scenario) {
	if s.LimitFills == nil {
		return
	}
	s.bar(enter, 0)
	s.LimitFills(s.lots(2))
	s.bar(hold, 0)
	s.work()
	s.LimitFills(api.Decimal{})
	held := s.Positions()[0].Quantity.DivRound(s.lot, 0).IntPart()
	s.Is("true", held < lots)
	s.bar(hold, 10)
	s.costs("an entry that fills in part", held, api.Drift{Refusals: -s.gain(lots-held, 0, 10)})
	s.bar(exit, 10)
	s.bar(hold, 0)
	s.costs("its exit", 0, api.Drift{})
}

func refusedEntry(s *scenario) {
	s.bar(enter, 0)
	s.RefuseEntry()
	s.work()
	if s.TakeEntries != nil {
		s.TakeEntries()
	}
	s.bar(exit, 10)
	s.bar(hold, 0)
	s.costs("an entry that is refused", 0, api.Drift{Refusals: -s.gain(lots, 0, 10)})
}

func refusedExit(s *scenario) {
	s.bar(enter, 0)
	s.bar(exit, 10)
	s.RefuseCloses(true)
	s.bar(hold, 0)
	want := api.Drift{Refusals: s.gain(lots, 10, 0)}
	if s.ClosesWithLimit { // the desk gets round the refusal at once
		want = api.Drift{}
	}
	s.work()
	s.RefuseCloses(false)
	s.bar(hold, 0)
	s.bar(hold, 0)
	s.costs("an exit that is refused", 0, want)
}

func outageAtEntry(s *scenario) {
	s.bar(enter, 0)
	s.duringOutage(5)
	s.bar(exit, 10)
	s.bar(hold, 0)
	s.costs("an outage at an entry", 0, api.Drift{Downtime: -s.gain(lots, 0, 10)})
}

func outageAtExit(s *scenario) {
	s.bar(enter, 0)
	s.bar(exit, 10)
	s.duringOutage(5, 0)
	s.bar(hold, 0)
	s.costs("an outage at an exit", 0, api.Drift{Downtime: s.gain(lots, 10, 0)})
}

// gatewayDown misses an exit, and then a whole trade.
func gatewayDown(s *scenario) {
	s.bar(enter, 0)
	s.bar(exit, 10)
	s.isDown = true
	s.bar(enter, 0)
	s.bar(exit, 8)
	s.bar(hold, 0)
	s.isDown = false
	s.bar(hold, 0)
	s.costs("no gateway", 0, api.Drift{Downtime: s.gain(lots, 10, 0) - s.gain(lots, 0, 8)})
}

func manualClose(s *scenario) {
	s.bar(enter, 0)
	s.bar(hold, 0)
	s.work()
	brokertest.Call(s.Kit, s.Desk.ClosePosition, fmt.Sprintf(`{"symbol":%q}`, s.Symbols[0]))
	s.bar(exit, 10)
	s.bar(hold, 0)
	s.costs("a close by hand", 0, api.Drift{ManualAction: -s.gain(lots, 0, 10)})
}

// stoppedOut has the price pass the stop, which is at -20, by a little.
func stoppedOut(s *scenario) {
	s.bar(enter, 0)
	s.bar(hold, 0)
	s.work()
	s.move(-21)
	s.bar(hold, -21)
	s.bar(hold, 0)
	fill := s.lastFill()
	s.Is(api.RunStopLoss, fill.Action)
	stop := s.bid(0).InexactFloat64() * 0.98
	s.costs("a stop", 0, api.Drift{Slippage: (fill.FillPrice.InexactFloat64() - stop) * s.lots(lots).InexactFloat64()})
}

func (s *scenario) lastFill() (last api.RunOrder) {
	for _, decided := range brokertest.Call(s.Kit, s.service.Get, `{"runID":"tested"}`).Runs[0].Decisions {
		for _, order := range decided.Orders {
			last = order
		}
	}
	return last
}

// revisedSignal trades on a signal that the feed later takes back.
func revisedSignal(s *scenario) {
	s.bar(enter, 0)
	s.bar(exit, 10)
	s.bar(hold, 0)
	s.feed.change(func(bars *[]indicators.Bar) { (*bars)[len(*bars)-3].Volume = hold })
	s.costs("a revised bar", 0, api.Drift{RevisedBars: s.gain(lots, 0, 10)})
}

func stoppedWithFlatten(s *scenario) {
	s.bar(enter, 0)
	s.bar(hold, 0)
	s.work()
	s.move(10)
	brokertest.Call(s.Kit, s.service.Stop, `{"runID":"tested","flatten":true}`)
	s.costs("a stop with flatten", 0, api.Drift{ManualAction: s.gain(lots, 0, 10)})
}
