// Package risk sizes orders and checks them against an account's limits. It does no I/O and reads no clock,
// so the same rules serve a real account and a simulated one.
//
// Fill in an Account, turn a request into an Order with Plan, and pass that to Check.
package risk

import (
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
)

// LossRules names the loss limits, in the order of LossLimits and LossPeriods.
var LossRules = [...]string{"maxDailyLossPct", "maxWeeklyLossPct", "maxMonthlyLossPct"}

// lossTimeframes are the UTC day, the week from Monday, and the month.
var lossTimeframes = [len(LossRules)]api.Timeframe{{Seconds: api.Day}, {Seconds: api.Week}, {Months: 1}}

var hundred = decimal.NewFromInt(100)

// LossLimits are percentages of equity.
type LossLimits [len(LossRules)]api.Decimal

// Standing is an account's money at one moment.
type Standing struct {
	Equity api.Decimal
	// Profit is open and realised profit less costs, summed from any fixed time.
	// It moves as equity does, except that deposits and withdrawals leave it alone.
	Profit api.Decimal
}

// LossPeriod is the current day, week or month of one loss limit. Its JSON is a stored format.
type LossPeriod struct {
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
	// StartProfit is Standing.Profit as it was when the period began.
	StartProfit api.Decimal `json:"startProfit"`
	// Reached stays set until the period ends, so that a bounce does not reopen trading.
	Reached bool `json:"reached,omitempty"`
}

// LossPct is the fall in equity since the period began, net of deposits and withdrawals, as a
// percentage of the equity there would be without it: 100 × loss ÷ (equity + loss). A gain is 0.
func (p *LossPeriod) LossPct(now Standing) api.Decimal {
	loss := p.StartProfit.Sub(now.Profit)
	before := now.Equity.Add(loss)
	switch {
	case !loss.IsPositive():
		return decimal.Zero
	case !before.IsPositive():
		return hundred
	}
	return loss.Shift(2).Div(before)
}

// LossPeriods measures an account's losses. The zero value begins its periods at the first Advance.
type LossPeriods [len(LossRules)]LossPeriod

// Started reports whether the periods have begun.
func (p *LossPeriods) Started() bool { return !p[0].End.IsZero() }

// Due reports whether a period has ended by that time.
func (p *LossPeriods) Due(now time.Time) bool { return !now.Before(p[0].End) } // the others end when a day does

// Advance replaces each period that has ended with the one that holds now. profitAt gives the profit at its start.
func (p *LossPeriods) Advance(now time.Time, profitAt func(start time.Time) api.Decimal) {
	for i := range p {
		if !now.Before(p[i].End) {
			start, end := bounds(i, now)
			p[i] = LossPeriod{Start: start, End: end, StartProfit: profitAt(start)}
		}
	}
}

// Reanchor moves the periods to another clock, whose time is now. No time passes, so each keeps its loss.
func (p *LossPeriods) Reanchor(now time.Time) {
	for i := range p {
		p[i].Start, p[i].End = bounds(i, now)
	}
}

func bounds(i int, now time.Time) (start, end time.Time) {
	first := lossTimeframes[i].Start(now.Unix())
	return time.Unix(first, 0).UTC(), time.Unix(lossTimeframes[i].Add(first, 1), 0).UTC()
}

// Exclude keeps a change in profit out of each period that began after it happened.
func (p *LossPeriods) Exclude(change api.Decimal, happened time.Time) {
	for i := range p {
		if happened.Before(p[i].Start) {
			p[i].StartProfit = p[i].StartProfit.Add(change)
		}
	}
}

// Check sets Reached on each period whose loss has reached its limit.
// It returns the rule of the first that is new, or "".
func (p *LossPeriods) Check(limits LossLimits, now Standing) (rule string) {
	for i := range p {
		if loss := p[i].LossPct(now); p[i].Reached || !loss.IsPositive() || loss.LessThan(limits[i]) {
			continue
		}
		p[i].Reached = true
		if rule == "" {
			rule = LossRules[i]
		}
	}
	return rule
}

// Headroom is how much more can be lost before another limit is reached. With none left to reach, ok is false.
func (p *LossPeriods) Headroom(limits LossLimits, now Standing) (least api.Decimal, ok bool) {
	for i := range p {
		loss := p[i].StartProfit.Sub(now.Profit)
		room := now.Equity.Add(loss).Mul(limits[i]).Shift(-2).Sub(loss)
		if !p[i].Reached && (!ok || room.LessThan(least)) {
			least, ok = room, true
		}
	}
	return least, ok
}

// Breaches gives, by rule, when each period whose limit was reached ends. It is nil if there is none.
func (p *LossPeriods) Breaches() (ends map[string]time.Time) {
	for i := range p {
		if !p[i].Reached {
			continue
		}
		if ends == nil {
			ends = map[string]time.Time{}
		}
		ends[LossRules[i]] = p[i].End
	}
	return ends
}

// SetBreaches makes Reached true of just those periods for which Breaches would give a time after now.
// Their losses stay as they are.
func (p *LossPeriods) SetBreaches(ends map[string]time.Time, now time.Time) {
	for i := range p {
		p[i].Reached = now.Before(ends[LossRules[i]])
	}
}
