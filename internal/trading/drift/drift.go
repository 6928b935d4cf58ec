// Package drift explains why a run's profit differs from that of its backtest. It does no I/O.
//
// It books the fills of both, side by side, and gives each change in the difference to one cause:
//
//   - Where both made the same fill in the same bar, the difference in price is slippage, and that in commission costs.
//   - Where the quantities differ, a gap opens between the two positions. The gap keeps the cause that opened it, and
//     that cause takes all that the gap gains or loses until it closes.
//   - A gap that has no record of its own may follow from an earlier difference: another equity gives another size, and
//     a missed entry leaves a slot free. It then takes the causes of that difference.
//
// No part is a remainder. What fits none of these is Unexplained.
package drift

// Cause is a reason for a difference.
type Cause int

// The causes. Unexplained is also the lack of one.
const (
	Unexplained Cause = iota
	Slippage
	Costs
	Refusals
	Downtime
	RevisedBars
	ManualAction
	causes
)

// Parts has an amount, or a share, for each cause.
type Parts [causes]float64

// Kind is what a fill is for. Within a bar, fills are booked in this order.
type Kind int

// The kinds.
const (
	Exit Kind = iota
	Entry
	Target
	Stop
	Manual
)

// Key says which fill of the backtest a fill of the run stands for. Symbol and Bar are as in a backtest.Journal.
type Key struct {
	Symbol, Bar int
	Kind        Kind
}

// Fill is a fill of the run, adjusted for later splits. Money is in the account's currency.
type Fill struct {
	Key
	// Units are negative for a sale. Ordered is the size that was asked for, or 0 if that is not known.
	Units, Ordered    float64
	Price, Commission float64
	// Realised is the profit that the broker booked for it, before commission.
	Realised float64
	// Cause, if set, is why it was made when it was. It takes the difference in price, and any gap that the fill opens.
	Cause Cause
}

// Run is the record of a run.
type Run struct {
	Fills []Fill
	// Missed says why the run made no fill at a place, or less of one.
	Missed map[Key]Cause
	// Skipped are the entries that the run passed over for lack of funds or of a slot.
	Skipped map[Key]bool
	// Unattended are the bars at whose open the run was not moving its stops.
	Unattended map[Key]bool
	// Charges are its financing and fees, less the dividends that it was paid.
	Charges float64
	// Booked is the profit in its cash: what it has realised, less commission and charges.
	Booked float64
}

// Result is a run's profit, and how it differs from the backtest's.
type Result struct {
	RunPnl float64
	// Parts add up to RunPnl less the backtest's profit.
	Parts Parts
}

func only(cause Cause) (shares Parts) {
	shares[cause] = 1
	return shares
}

// add shares out an amount.
func (p *Parts) add(shares Parts, amount float64) {
	for cause, share := range shares {
		p[cause] += share * amount
	}
}

// Sum adds up the parts.
func (p Parts) Sum() (sum float64) {
	for _, part := range p {
		sum += part
	}
	return sum
}

// size is the sum of the parts, whatever their signs.
func (p Parts) size() (size float64) {
	for _, part := range p {
		size += max(part, -part)
	}
	return size
}

// shares are the parts' sizes as fractions of the whole. With no parts, all is unexplained.
func (p Parts) shares() (shares Parts) {
	size := p.size()
	if size == 0 {
		return only(Unexplained)
	}
	for cause, part := range p {
		shares[cause] = max(part, -part) / size
	}
	return shares
}

// MissBar records that the run could not act at the open of a bar.
func (r *Run) MissBar(symbol, bar int, cause Cause) {
	r.Missed[Key{symbol, bar, Entry}], r.Missed[Key{symbol, bar, Exit}] = cause, cause
}
