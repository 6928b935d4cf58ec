package rules

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/calendar"
)

// Feed names other bars than those that a rule is judged on. A part that is left empty is the same as theirs.
type Feed struct {
	Symbol    string
	Timeframe api.Timeframe
}

// Market is one symbol's bars, with the other bars that rules on it read. Once it has been assembled it does not
// change, and any number of Evaluators may read it at once.
type Market struct {
	Symbol    string
	Bars      indicators.Bars
	Timeframe api.Timeframe
	Calendar  *calendar.Calendar
	// More is set if the source has earlier bars.
	More bool
	// AfterHours is set if daily or longer bars hold prices from after the session, and so close with their day.
	AfterHours bool
	// Others has a market for each of Needs.Others, which Needs.Assemble fetches. Markets may share one.
	// What is computed on one that is absent has no value.
	Others map[Feed]*Market
	// Totals, if set, carry running totals over from earlier bars, and evaluating moves them on. Only one Evaluator
	// may then read the market.
	Totals Totals
	// Warnings are about its bars. Assemble adds those about the Others.
	Warnings []string

	// These are as a gateway gave them. No rule depends on them.
	ListedAs, Source string // the symbol as its feed spells it, and that feed
	Forming          bool   // the last bar has not closed
	Problem          string // why there are no bars

	findCloses sync.Once
	closeTimes []int64
}

// NewMarket returns a market whose indicators and clock follow a calendar. If that is nil, the days are those of UTC.
func NewMarket(symbol string, bars indicators.Bars, timeframe api.Timeframe, hours *calendar.Calendar) *Market {
	if hours != nil {
		hours.Attach(&bars, timeframe)
	}
	return &Market{Symbol: symbol, Bars: bars, Timeframe: timeframe, Calendar: cmp.Or(hours, calendar.UTC)}
}

// MarketOf is NewMarket for bars that a gateway gave.
func MarketOf(fetched *api.SymbolBars, timeframe api.Timeframe) (*Market, error) {
	bars := fetched.Bars
	line, err := calendar.Attach(&bars, fetched.Hours, timeframe)
	if err != nil {
		return nil, err
	}
	return &Market{
		Symbol: fetched.Symbol, Bars: bars, Timeframe: timeframe, Calendar: line.Calendar, More: fetched.More,
		AfterHours: fetched.AfterHours, ListedAs: fetched.Symbol, Source: fetched.Source, Forming: fetched.Forming,
	}, nil
}

// Slice returns the market of the bars from..to-1, with the same Others.
func (m *Market) Slice(from, to int) *Market {
	return &Market{
		Symbol: m.Symbol, Bars: m.Bars.Slice(from, to), Timeframe: m.Timeframe, Calendar: m.Calendar,
		More: m.More || from > 0, AfterHours: m.AfterHours, Others: m.Others, Warnings: m.Warnings,
	}
}

func (m *Market) reads(other *Market) bool {
	for _, its := range m.Others {
		if its == other {
			return true
		}
	}
	return false
}

func (m *Market) timeline() calendar.Timeline {
	return cmp.Or(m.Calendar, calendar.UTC).Timeline(m.Bars.Time, m.Timeframe)
}

// closeOf is when a bar is complete, in Unix seconds. A week or a month ends with its last session.
func (m *Market) closeOf(line *calendar.Timeline, bar int) int64 {
	switch {
	case m.AfterHours:
		return line.DayEnd(line.DateOf(line.LastClose(line.Date(bar), line.LastDate(bar)) - 1))
	case line.Timeframe.Nominal() > api.Day && line.HasHours():
		return line.LastClose(line.Date(bar), line.LastDate(bar))
	}
	return line.Close(bar)
}

func (m *Market) lastClose() int64 { return m.closeOf(new(m.timeline()), m.Bars.Len()-1) }

func (m *Market) closes() []int64 {
	m.findCloses.Do(func() {
		line := m.timeline()
		m.closeTimes = make([]int64, m.Bars.Len())
		for bar := range m.closeTimes {
			m.closeTimes[bar] = m.closeOf(&line, bar)
		}
	})
	return m.closeTimes
}

// align gives, for each bar, the newest of another market's bars to have closed by its close, or -1.
func (m *Market) align(other *Market) []int32 {
	places := make([]int32, m.Bars.Len())
	if first, same := m.findIn(other); same { // the usual case, which spares working out the closes
		for bar := range places {
			places[bar] = int32(first + bar)
		}
		return places
	}
	theirs, closed := other.closes(), 0
	for bar, closes := range m.closes() {
		for closed < len(theirs) && theirs[closed] <= closes {
			closed++
		}
		places[bar] = int32(closed - 1)
	}
	return places
}

// findIn reports whether another market has bars for just the same periods, from its bar first on.
func (m *Market) findIn(other *Market) (first int, same bool) {
	ours := m.Bars.Time
	if len(ours) == 0 || m.Timeframe != other.Timeframe || !m.Calendar.Equal(other.Calendar) ||
		m.AfterHours != other.AfterHours {
		return 0, false
	}
	first, _ = slices.BinarySearch(other.Bars.Time, ours[0])
	return first, slices.Equal(ours, other.Bars.Time[first:min(first+len(ours), other.Bars.Len())])
}

// feed returns the evaluator of a feed's bars, and the place in them of each of this market's. It is nil without bars.
func (e *Evaluator) feed(feed Feed) (other *Evaluator, places []int32) {
	bars := e.market.Others[feed]
	if bars == nil || e.length() == 0 {
		return nil, nil
	}
	if e.others[bars] == nil {
		e.others[bars] = newEvaluator(e.spare)
		e.others[bars].Reset(bars)
	}
	if e.alignments[bars] == nil {
		e.alignments[bars] = e.market.align(bars)
	}
	return e.others[bars], e.alignments[bars]
}

// asOfLastBar returns an evaluator of those of a feed's bars that had closed by this market's last close.
func (e *Evaluator) asOfLastBar(feed Feed) *Evaluator {
	other, places := e.feed(feed)
	if other != nil && int(places[len(places)-1]) == other.length()-1 {
		return other
	}
	known := NewEvaluator()
	known.Reset(&Market{})
	if other != nil {
		known.Reset(other.market.Slice(0, int(places[len(places)-1])+1))
	}
	return known
}

// ofFeed evaluates a node's operand on other bars.
func (e *Evaluator) ofFeed(n *node) column {
	if n.readsSnapshot {
		return e.atLastBar(n.operands[0].selector.read(e.asOfLastBar(n.feed).snapshot(n.operands[0])))
	}
	other, places := e.feed(n.feed)
	if other == nil {
		return column{Series: Series{from: e.length()}}
	}
	theirs, out := other.number(n.operands[0]), e.newColumn(0)
	for bar, place := range places {
		out.values[bar] = math.NaN()
		if place >= 0 {
			out.values[bar] = theirs.At(int(place))
		}
	}
	other.free(theirs)
	other.releaseResults()
	return out
}
