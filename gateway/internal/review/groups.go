package review

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/calendar"
	"github.com/tickside/tickside/internal/trading/performance"
)

// groupTotal adds up one group. Groups are listed by rank, and then the most profitable first.
type groupTotal struct {
	performance.Tally
	name string
	rank int
	pnl  float64
}

// groupKey identifies a group: by its rank if it has one, and otherwise by its name.
type groupKey struct {
	name string
	rank int
}

// group adds up the closed trades by what the query asks. A trade counts under each of its tags.
func (v *review) group() {
	if v.query.GroupBy == "" {
		return
	}
	totals := map[groupKey]*groupTotal{}
	for _, t := range v.closed {
		pnl := money(t.pnl())
		r := v.rOf(t, pnl)
		v.eachGroup(t, func(key groupKey, name func() string) {
			if totals[key] == nil {
				totals[key] = &groupTotal{name: name(), rank: key.rank}
			}
			totals[key].Add(pnl, r)
			totals[key].pnl += pnl
		})
	}
	var sorted []*groupTotal
	for _, total := range totals {
		sorted = append(sorted, total)
	}
	slices.SortFunc(sorted, func(a, b *groupTotal) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(b.pnl, a.pnl), cmp.Compare(a.name, b.name))
	})
	v.result.Groups = []api.TradeGroup{}
	for _, total := range sorted {
		f := performance.Figures(&total.Tally, new(performance.CurveOf([]float64{1})), 0, 0)
		performance.RounderFor(v.result.Summary.FinalEquity).Summary(&f)
		v.result.Groups = append(v.result.Groups, api.TradeGroup{
			Group: total.name, Trades: f.Trades, NetPnl: money(total.pnl), WinRatePct: f.WinRatePct,
			ProfitFactor: f.ProfitFactor, Expectancy: f.Expectancy, AverageR: f.AverageR,
		})
	}
}

func (v *review) eachGroup(t *trade, add func(key groupKey, name func() string)) {
	named := func(key, name string) { add(groupKey{name: key}, func() string { return name }) }
	switch v.query.GroupBy {
	case api.GroupBySymbol:
		named(symbolKey(t.Symbol), t.Symbol)
	case api.GroupByKey:
		named(t.Key, t.Key)
	case api.GroupByTag:
		for _, tag := range t.Tags {
			named(strings.ToLower(tag), tag)
		}
		if len(t.Tags) == 0 {
			named("", "")
		}
	case api.GroupByWeekday:
		const daysInWeek = 7
		if t.EntryUnknown {
			add(groupKey{rank: daysInWeek}, func() string { return "" })
			return
		}
		weekday := v.markets.dateOf(t.Symbol, t.Entered).Weekday()
		add(groupKey{rank: (int(weekday) + daysInWeek - 1) % daysInWeek}, weekday.String) // Monday is first
	case api.GroupByMonth:
		first, _ := calendar.Dates(performance.Month, v.markets.dateOf(t.Symbol, t.Exited))
		add(groupKey{rank: int(first)}, func() string { return timeOf(first.Unix()).Format("2006-01") })
	}
}
