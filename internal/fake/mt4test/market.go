package mt4test

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"
	_ "time/tzdata" // for hosts that have no zone database
)

const minuteLayout, secondLayout = "2006.01.02 15:04", "2006.01.02 15:04:05"

// Symbol has a spread of 10 ticks, and lots of 100,000.
type Symbol struct {
	Bid    float64
	Digits int
	// Rate is dollars per unit of the price's currency, at a bid.
	Rate func(bid float64) float64
	// Its bars run from FirstBar (by default 60 days ago) to LastTick (by default now).
	FirstBar, LastTick time.Time
	// OnDisk has, for a timeframe such as H1, the history that the terminal gives while it updates.
	OnDisk map[string]*OldHistory
}

// OldHistory ends early, at another bid, for a number of reads.
type OldHistory struct {
	Until time.Time
	Bid   float64
	Reads int
}

func (s *Symbol) tick() float64 { return math.Pow10(-s.Digits) }
func (s *Symbol) ask() float64  { return s.Bid + 10*s.tick() }

var newYork, _ = time.LoadLocation("America/New_York")

// wall is what the server's clock shows, as if it were UTC.
func wall(at time.Time) time.Time {
	_, offset := at.In(newYork).Zone()
	return at.UTC().Add(time.Duration(offset)*time.Second + 7*time.Hour)
}

func (a *Advisor) subscribe(symbols []string) {
	var found, missing []string
	for _, symbol := range symbols {
		if a.Symbols[symbol] == nil {
			missing = append(missing, symbol)
		} else {
			found = append(found, symbol)
		}
	}
	if missing != nil {
		a.Fail("SUBSCRIBE_SYMBOL", "Could not subscribe to symbols: "+strings.Join(missing, ", "))
	}
	if found != nil {
		a.subscribed = found
		a.info("Successfully subscribed to: %s", strings.Join(found, ", "))
	}
}

func (a *Advisor) pricesText() string {
	var rows []string
	for _, name := range a.subscribed {
		s := a.Symbols[name]
		rows = append(rows, fmt.Sprintf(`"%s": {"bid": %.5f, "ask": %.5f, "tick_value": %.5f}`, name, s.Bid, s.ask(),
			s.tick()*lotSize*s.Rate(s.Bid)))
	}
	return object(rows)
}

// historicData makes bars that close at the bid. A bar's volume is 1 plus the minutes from the server's midnight to its
// start.
func (a *Advisor) historicData(arguments []string) {
	name, s := arguments[0]+"_"+arguments[1], a.Symbols[arguments[0]]
	length := 60 * map[string]int64{
		"M1": 1, "M5": 5, "M15": 15, "M30": 30, "H1": 60, "H4": 240, "D1": 1440,
	}[arguments[1]]
	if s == nil || length == 0 {
		a.Fail("HISTORIC_DATA", "Could not get historic data for "+name+": unknown symbol")
		return
	}
	if old := s.OnDisk[arguments[1]]; old != nil && old.Reads > 0 {
		old.Reads--
		s = &Symbol{Bid: old.Bid, Digits: s.Digits, FirstBar: s.FirstBar, LastTick: old.Until}
	}
	if a.disconnected() {
		s = &Symbol{Bid: s.Bid, Digits: s.Digits, FirstBar: s.FirstBar, LastTick: a.disconnectedAt}
	}
	from := max(int64(a.number(arguments[2], 0)), wall(cmp.Or(s.FirstBar, a.now().AddDate(0, 0, -60))).Unix())
	to := min(int64(a.number(arguments[3], 0)), wall(cmp.Or(s.LastTick, a.now())).Unix())
	var rows []string
	for start := (from + length - 1) / length * length; start <= to; start += length {
		rows = append(rows,
			fmt.Sprintf(`"%s": {"open": %.5f, "high": %.5f, "low": %.5f, "close": %.5f, "tick_volume": %d.00000}`,
				time.Unix(start, 0).UTC().Format(minuteLayout), s.Bid-s.tick(), s.ask(), s.Bid-5*s.tick(), s.Bid,
				1+start%86400/60))
	}
	if rows == nil {
		a.Fail("HISTORIC_DATA", "Could not get historic data for "+name+": ErrorCode: 4073")
		return
	}
	a.Write("Historic_Data", fmt.Sprintf(`{"%s": %s}`, name, object(rows)))
	a.info("Successfully read historic data for %s.", name)
}
