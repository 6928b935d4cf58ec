package mt5test

import "slices"

// planned is what the controls have arranged.
type planned struct {
	// hidden is the identifier of a position that the next list leaves out.
	hidden       uint64
	closeRetcode int
	// outage is set until the next close, and says whether that reaches the server.
	outage    *bool
	rebooting bool
}

// HidePositionOnce leaves the first position in a symbol out of the next list of positions.
func (f *Fake) HidePositionOnce(symbol string) {
	f.Do(func() { f.hidden = find(f.Positions, func(p *Position) bool { return p.Symbol == symbol }).Identifier })
}

func (f *Fake) listPositions() []*Position {
	listed := slices.DeleteFunc(append([]*Position{}, f.revalue()...), func(p *Position) bool {
		return p.Identifier == f.hidden
	})
	f.hidden = 0
	return listed
}

// ForgetEndedOrders drops every ended order from the history, as a server that archives them does. Deals stay.
func (f *Fake) ForgetEndedOrders() { f.Do(func() { f.Ended = nil }) }

// RefuseCloses answers every close with a return code, such as 10006 or 10018. With 0 they are accepted again.
func (f *Fake) RefuseCloses(retcode int) { f.Do(func() { f.closeRetcode = retcode }) }

// DisconnectDuringClose cuts the terminal off during the next close, which it answers with "no connection".
// executed says whether the server had carried it out. The outage lasts until Reconnect.
func (f *Fake) DisconnectDuringClose(executed bool) { f.Do(func() { f.outage = &executed }) }

func (f *Fake) startOutage(o *Order, closing *Position) {
	if *f.outage {
		o.Ticket = f.ticket()
		f.execute(o, o.Initial, closing)
	}
	f.outage, f.Disconnected = nil, true
}

// Reboot has nginx answer 502 to everything, until Reconnect.
func (f *Fake) Reboot() { f.Do(func() { f.rebooting = true }) }

// Reconnect ends an outage or a reboot.
func (f *Fake) Reconnect() { f.Do(func() { f.Disconnected, f.rebooting = false, false }) }

// Split gives ratio shares for each one. The server removes the symbol's pending orders, stops and targets, and
// books each position out and in again, at its opening price, by two deals with the reason DEAL_REASON_SPLIT.
func (f *Fake) Split(symbol string, ratio float64) {
	const reasonSplit, cancelled = 9, 2
	f.Do(func() {
		s := f.Symbols[symbol]
		s.Bid = roundTo(s.Bid/ratio, s.point())
		for _, o := range slices.Clone(f.Pending) {
			if o.Symbol == symbol {
				f.end(o, cancelled)
			}
		}
		book := func(p *Position, kind int) {
			f.Deals = append(f.Deals, &Deal{
				stamp: stamp{at: f.Now()}, Ticket: f.ticket(), Position: p.Identifier, Symbol: symbol, Type: kind,
				Volume: p.Volume, Price: p.Open, Reason: reasonSplit, Magic: p.Magic,
			})
		}
		for _, p := range f.Positions {
			if p.Symbol == symbol {
				book(p, 1-p.Type)
				p.Volume, p.Open, p.SL, p.TP = roundTo(p.Volume*ratio, s.Step), roundTo(p.Open/ratio, s.point()), 0, 0
				book(p, p.Type)
			}
		}
	})
}
