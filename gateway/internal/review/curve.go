package review

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
	"github.com/tickside/tickside/internal/trading/calendar"
)

// day is the result of one UTC day.
type day struct {
	date         calendar.Date
	gain, equity float64
	exposed      bool
	// estimated is set if it comes from closed trades, and not from the recorded equity.
	estimated bool
}

// curve is the equity without deposits and withdrawals. Its first point is the close before its first day.
type curve struct {
	times       []int64
	values      []float64
	finalEquity float64
}

// gains adds up amounts by UTC day.
type gains map[calendar.Date]float64

func (g gains) add(at int64, amount float64) { g[calendar.UTCDate(at)] += amount }

// days lays the gains out from a starting equity.
func (g gains) days(equity float64) (days []day) {
	for _, date := range slices.Sorted(maps.Keys(g)) {
		equity += g[date]
		days = append(days, day{date: date, gain: g[date], equity: equity, estimated: true})
	}
	return days
}

// recordedDays are the stored days on the account's present clock, and what has happened since.
func (v *review) recordedDays(stored []ledger.EquityDay) (days []day) {
	today := v.view.Today
	if v.view.Problem != "" && len(stored) > 0 {
		today.OnBars = stored[0].OnBars
	}
	if v.view.Problem == "" && (!today.Gain.IsZero() || today.Positions > 0) {
		stored = append(stored, today)
	}
	otherClock := false
	for _, d := range stored {
		if d.OnBars != today.OnBars {
			otherClock = true
			continue
		}
		days = append(days, day{
			date: calendar.Date(d.Day), gain: d.Gain.InexactFloat64(), equity: d.Equity.InexactFloat64(),
			exposed: d.Positions > 0,
		})
	}
	if otherClock {
		v.warn("The account has traded both on bar files and on live prices. Return, drawdown and Sharpe cover " +
			"only the kind that it traded last.")
	}
	return days
}

// accountDays is the whole account's history. Before the first record, it works back through the closed trades.
func (v *review) accountDays(all *history, stored []ledger.EquityDay) (days []day) {
	recorded := v.recordedDays(stored)
	equity := v.view.Account.Equity.InexactFloat64()
	if len(recorded) > 0 {
		equity = recorded[0].equity - recorded[0].gain
	}
	earlier := gains{}
	for _, t := range all.closed {
		if t.BeforeHistory {
			earlier.add(t.Exited, t.pnl())
			equity -= t.pnl()
		}
	}
	for _, c := range all.charges {
		if c.BeforeHistory {
			earlier.add(c.Time, -c.Cost)
			equity += c.Cost
		}
	}
	joined := append(earlier.days(equity), recorded...)
	slices.SortStableFunc(joined, func(a, b day) int { return cmp.Compare(a.date, b.date) })
	for _, d := range joined {
		if last := len(days) - 1; last >= 0 && days[last].date == d.date {
			d.gain, d.estimated = d.gain+days[last].gain, d.estimated || days[last].estimated
			days = days[:last]
		}
		days = append(days, d)
	}
	return days
}

// equityBefore is the account's equity at the start of a date.
func (v *review) equityBefore(days []day, date calendar.Date) float64 {
	for _, d := range days {
		if d.date >= date {
			return d.equity - d.gain
		}
	}
	if len(days) > 0 {
		return days[len(days)-1].equity
	}
	return v.view.Account.Equity.InexactFloat64()
}

// selectedDays are those of the trades that a filter selects, on the equity that the account had before the first.
func (v *review) selectedDays(account []day, openPnl float64) []day {
	selected := gains{}
	for _, t := range v.closed {
		selected.add(t.Exited, t.pnl())
	}
	for _, c := range v.charges {
		selected.add(c.Time, -c.Cost)
	}
	if len(v.open) > 0 {
		selected.add(v.view.Today.Day*api.Day, openPnl)
	}
	if len(selected) == 0 {
		return nil
	}
	v.warn("Return, drawdown and Sharpe count these trades on the day that they closed, against the whole " +
		"account's equity, so they leave out swings within a trade.")
	first := slices.Min(slices.Collect(maps.Keys(selected)))
	for _, t := range v.closed {
		if !t.EntryUnknown {
			first = min(first, calendar.UTCDate(t.Entered))
		}
	}
	selected[first] += 0
	return selected.days(v.equityBefore(account, first))
}

func (v *review) curve(all *history, stored []ledger.EquityDay, openPnl float64) curve {
	account := v.accountDays(all, stored)
	first, last := calendar.UTCDate(v.query.Start.First()), calendar.UTCDate(v.query.End.Last())
	days := slices.DeleteFunc(slices.Clone(account), func(d day) bool { return d.date < first || d.date > last })
	if v.filtered() {
		days = v.selectedDays(account, openPnl)
	} else if !v.query.Lots {
		v.warnOfGaps(account, first, last)
	}
	if len(days) > 0 && days[0].equity-days[0].gain > 0 {
		return compound(days)
	}
	if len(days) > 0 {
		v.warn("The equity at the start is unknown or not above 0, so return, drawdown and Sharpe are not meaningful.")
	}
	equity, date := v.equityBefore(account, first), min(last, calendar.Date(v.view.Today.Day))
	return curve{times: []int64{date.Unix()}, values: []float64{max(equity, 1)}, finalEquity: equity}
}

func isWeekend(date calendar.Date) bool {
	return date.Weekday() == time.Saturday || date.Weekday() == time.Sunday
}

// compound chains the days' returns. A day's return is its gain over the capital that made it: a deposit counts
// from the start of its day, and a withdrawal from the end. Days on which nothing was held have no return.
func compound(days []day) curve {
	everyDay := slices.ContainsFunc(days, func(d day) bool { return isWeekend(d.date) })
	value := days[0].equity - days[0].gain
	c := curve{finalEquity: days[len(days)-1].equity}
	add := func(date calendar.Date) { c.times, c.values = append(c.times, date.Unix()), append(c.values, value) }
	before := day{date: days[0].date - 1, equity: value}
	add(before.date)
	for _, d := range days {
		for date := before.date + 1; date < d.date && !before.exposed; date++ {
			if everyDay || !isWeekend(date) {
				add(date)
			}
		}
		capital := d.equity - d.gain
		if before.exposed {
			capital = max(capital, before.equity)
		}
		if capital > 0 {
			value += value / capital * d.gain
		}
		add(d.date)
		before = d
	}
	return c
}

// warnOfGaps tells of weekdays on which positions were open and no equity was recorded.
func (v *review) warnOfGaps(days []day, first, last calendar.Date) {
	missing, estimatedTo := 0, calendar.Date(0)
	for i, d := range days {
		if d.estimated && first <= d.date && d.date <= last {
			estimatedTo = d.date
		}
		if i == 0 || !days[i-1].exposed || d.date < first || days[i-1].date >= last {
			continue
		}
		gap := 0
		for date := days[i-1].date + 1; date < d.date; date++ {
			if !isWeekend(date) {
				gap++
			}
		}
		if gap > 1 || !v.view.Today.OnBars { // one day without a bar is a holiday
			missing += gap
		}
	}
	if estimatedTo != 0 {
		v.warn("No equity was recorded up to %s. For that time, return, drawdown and Sharpe come from closed "+
			"trades alone, and assume no deposits.", estimatedTo)
	}
	if missing > 0 {
		v.warn("The equity history has gaps: on %d weekdays positions were open and no gateway valued them. "+
			"Their gain counts on the next recorded day, so the drawdown may have been deeper.", missing)
	}
}

// exposure is the percentage of a curve's days on which a selected trade was open.
func (v *review) exposure(c curve) float64 {
	days := c.times[1:]
	// changes[i] is how many more trades were open on day i than on the day before.
	changes := make([]int, len(days)+1)
	span := func(from, to int64) {
		first, _ := slices.BinarySearch(days, calendar.UTCDate(from).Unix())
		after, _ := slices.BinarySearch(days, to+1)
		changes[first]++
		changes[max(first, after)]--
	}
	for _, t := range v.closed {
		span(t.Entered, t.Exited)
	}
	for _, t := range v.open {
		span(t.Entered, api.TimeLimit)
	}
	open, exposed := 0, 0
	for i := range days {
		open += changes[i]
		exposed += min(open, 1)
	}
	return 100 * float64(exposed) / float64(max(len(days), 1))
}
