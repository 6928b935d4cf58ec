package runner_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
)

// The times are the New York Stock Exchange's for 2024, in UTC.
func TestOnAnExchangeItDecidesAtTheCloseAndTradesAtTheNextOpen(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ name, timeframe, before, bar, closes, opens string }{
		{"a night", "1D", "06-03 00:00:00", "06-04 00:00:00", "06-04 20:00:00", "06-05 13:30:00"},
		{"Good Friday", "1D", "03-27 00:00:00", "03-28 00:00:00", "03-28 20:00:00", "04-01 13:30:00"},
		{"a half day", "1D", "07-02 00:00:00", "07-03 00:00:00", "07-03 17:00:00", "07-05 13:30:00"},
		{"clocks go forward", "1D", "03-07 00:00:00", "03-08 00:00:00", "03-08 21:00:00", "03-11 13:30:00"},
		{"clocks go back", "1D", "10-31 00:00:00", "11-01 00:00:00", "11-01 20:00:00", "11-04 14:30:00"},
		{"a weekend, in minutes", "1m", "06-07 19:58:00", "06-07 19:59:00", "06-07 20:00:00", "06-10 13:30:00"},
		{"a half day, in hours", "1h", "11-29 16:30:00", "11-29 17:30:00", "11-29 18:00:00", "12-02 14:30:00"},
		{"a short week", "1W", "03-18 00:00:00", "03-25 00:00:00", "03-28 20:00:00", "04-01 13:30:00"},
	} {
		t.Run(test.name, func(t *testing.T) {
			e, closes, opens := newExchange(t, 20), utc(test.closes), utc(test.opens)
			e.addBars(test.before, hold)
			e.addBars(test.bar, buy)
			e.startAt(closes.Add(-10*time.Second), api.RunRequest{RunID: "r"},
				fmt.Sprintf("{data: {symbol: AAA, timeframe: %s}, %s}", test.timeframe, byVolume))
			e.expect(closes.Add(-time.Second))
			e.expect(closes.Add(time.Minute), "enter AAA waiting")
			e.expect(opens.Add(-time.Second), "enter AAA waiting")
			e.expect(opens, "enter AAA filled")
			e.wantEvents("")
		})
	}
}

func TestDownOverAnExchangesOpenItExitsAndLetsEntriesLapse(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ name, back, exit, entry, events string }{
		{"back within 30 minutes", "06-05 13:59:00", "filled", "filled", ""},
		{"back later", "06-05 14:00:00", "filled", "lapsed", "lapsed"},
		{"back after the close", "06-05 22:00:00", "waiting", "lapsed", "lapsed"},
	} {
		t.Run(test.name, func(t *testing.T) {
			e := newExchange(t, 20)
			e.startDaily("AAA, BBB", byVolume, buy, hold)
			e.expect(utc("06-04 13:30:00"), "enter AAA filled")
			e.addBars("06-04 00:00:00", sell, buy)
			e.addBars("06-05 00:00:00", hold, hold)
			e.expect(utc(test.back), "enter AAA filled", "exit AAA "+test.exit, "enter BBB "+test.entry)
			e.expect(utc("06-06 13:30:00"), "enter AAA filled", "exit AAA filled", "enter BBB "+test.entry)
			e.wantEvents(test.events)
		})
	}
}

func TestAtALateOpenEntriesStillWaitForTheExits(t *testing.T) {
	e := newExchange(t, 20)
	e.startDaily("AAA, BBB", byVolume+", positions: {max: 1}", buy, hold)
	e.expect(utc("06-04 13:30:00"), "enter AAA filled")
	e.addBars("06-04 00:00:00", sell, buy)
	e.broker.refusal.Store(new("the market is halted"))
	e.expect(utc("06-05 13:35:00"), "enter AAA filled", "exit AAA waiting", "enter BBB waiting")
	e.broker.refusal.Store(nil)
	e.expect(utc("06-05 13:35:10"), "enter AAA filled", "exit AAA filled", "enter BBB filled")
}

func TestAMismatchWithTheBrokerBlocksEntriesInItsSymbol(t *testing.T) {
	e := newExchange(t, 20)
	e.startDaily("AAA, BBB", `long: {entry: "volume == 2", add: "volume == 2", maxEntries: 2}, size: {units: 10}`,
		buy, hold)
	e.expect(utc("06-04 13:30:00"), "enter AAA filled")
	e.addBars("06-04 00:00:00", buy, buy)
	e.broker.doublesPositions.Store(true)
	r := e.expect(utc("06-05 13:30:00"), "enter AAA filled", "add AAA waiting", "enter BBB filled")
	if len(r.Problems) != 1 || !strings.Contains(fmt.Sprint(r.Problems[0]), "holds 20 and the run 10") {
		t.Errorf("the problems are %+v", r.Problems)
	}
	e.broker.doublesPositions.Store(false)
	e.expect(utc("06-05 13:31:00"), "enter AAA filled", "add AAA filled", "enter BBB filled")
}

// The desk gives up on a close in a halted market, so the run itself tries again.
func TestARefusedExitBacksOffAndIsAnnouncedOnce(t *testing.T) {
	e := newExchange(t, 20)
	e.startDaily("AAA", byVolume, buy)
	e.expect(utc("06-04 13:30:00"), "enter AAA filled")
	e.addBars("06-04 00:00:00", sell)
	e.broker.refusal.Store(new("the market is halted"))
	opens := utc("06-05 13:30:00")
	// The waits are 0, 1, 2, 4 and 8 seconds, so the turns at 2, 4 and 14 send nothing.
	for _, second := range []time.Duration{0, 0, 1, 2, 3, 4, 7, 14} {
		e.expect(opens.Add(second*time.Second), "enter AAA filled", "exit AAA waiting")
	}
	e.broker.refusal.Store(nil)
	e.expect(opens.Add(14*time.Second), "enter AAA filled", "exit AAA waiting")
	e.expect(opens.Add(15*time.Second), "enter AAA filled", "exit AAA filled")
	e.wantEvents("exitFailing")
}

func TestAnExitThatTheDeskKeepsTryingIsEscalatedOnce(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for the outcome of a close")
	}
	e := newExchange(t, 20)
	e.startDaily("AAA", byVolume, buy)
	e.expect(utc("06-04 13:30:00"), "enter AAA filled")
	e.addBars("06-04 00:00:00", sell)
	e.broker.refusal.Store(new("try again later"))
	for _, at := range []string{"06-05 13:30:00", "06-05 13:31:00", "06-05 14:30:00"} {
		e.expect(utc(at), "enter AAA filled", "exit AAA waiting")
	}
	e.broker.refusal.Store(nil)
	e.expect(utc("06-05 15:00:00"), "enter AAA filled", "exit AAA filled")
	if got := e.reasonsOf(api.ProtectionEvent); len(got) != 1 {
		t.Errorf("the protection events are %q, want one", got)
	}
}

func TestASymbolWhoseBarsEndOrAreZeroPausesAloneAndIsNotSold(t *testing.T) {
	t.Parallel()
	for name, signal := range map[string]float64{"its bars end": 0, "its bars are zero": sell} {
		t.Run(name, func(t *testing.T) {
			e := newExchange(t, 20)
			e.startDaily("AAA, BBB", byVolume+", stop: {percent: 5}", buy, buy)
			e.expect(utc("06-04 13:30:00"), "enter AAA filled", "enter BBB filled")
			e.feed.worthless.Store("AAA", true)
			e.addBars("06-04 00:00:00", signal, sell)
			r := e.expect(utc("06-05 13:30:00"), "enter AAA filled", "enter BBB filled", "exit BBB filled")
			if len(r.Positions) != 1 || len(r.Problems) != 1 || r.Problems[0].Symbol != "AAA" ||
				r.Equity.InexactFloat64() != 100_000 {
				t.Errorf("the positions are %+v, the problems %+v, and the equity %s",
					r.Positions, r.Problems, r.Equity)
			}
			e.wantEvents("stale")
		})
	}
}

func TestAnExitIsNotFilledAtAPriceOfZero(t *testing.T) {
	e := newExchange(t, 20)
	e.startDaily("AAA", byVolume, buy)
	e.expect(utc("06-04 13:30:00"), "enter AAA filled")
	e.addBars("06-04 00:00:00", sell)
	e.expect(utc("06-04 20:01:00"), "enter AAA filled", "exit AAA waiting")
	e.feed.worthless.Store("AAA", true)
	e.expect(utc("06-05 13:30:00"), "enter AAA filled", "exit AAA waiting")
	e.expect(utc("06-05 13:31:00"), "enter AAA filled", "exit AAA waiting")
	e.feed.worthless.Clear()
	if r := e.expect(utc("06-05 13:32:00"), "enter AAA filled", "exit AAA filled"); len(r.Positions) != 0 {
		t.Errorf("the positions are %+v", r.Positions)
	}
}

func TestAStartWarnsIfItsBacktestTradesInExtendedHours(t *testing.T) {
	t.Parallel()
	for last, warns := range map[string]bool{"06-04 13:30:00": false, "06-03 20:00:00": true} {
		t.Run(last, func(t *testing.T) {
			e := newExchange(t, 20)
			e.addBars("06-03 19:50:00", hold)
			e.addBars("06-03 19:55:00", buy)
			e.addBars(last, hold)
			started := e.startAt(utc("06-04 14:00:00"), api.RunRequest{RunID: "r"},
				"{data: {symbol: AAA, timeframe: 5m}, "+byVolume+"}")
			if strings.Contains(fmt.Sprint(started.Warnings), "outside the market's sessions") != warns {
				t.Errorf("the warnings are %q", started.Warnings)
			}
		})
	}
}

func TestEntriesWaitTheirTurnUnderMaxOrdersPerMinute(t *testing.T) {
	e := newExchange(t, 1)
	e.startDaily("AAA, BBB, CCC", byVolume, buy, buy, buy)
	e.expect(utc("06-04 13:30:00"), "enter AAA filled", "enter BBB waiting", "enter CCC waiting")
	e.expect(utc("06-04 13:30:59"), "enter AAA filled", "enter BBB waiting", "enter CCC waiting")
	e.feed.slow.Store("BBB", true) // after a restart, the first symbol to be read must not take another's turn
	e.expect(utc("06-04 13:31:01"), "enter AAA filled", "enter BBB filled", "enter CCC waiting")
	e.expect(utc("06-04 13:32:02"), "enter AAA filled", "enter BBB filled", "enter CCC filled")
	e.wantEvents("")
}

func TestAPairWaitsForRoomForBothHalves(t *testing.T) {
	e := newExchange(t, 3)
	e.startDaily("AAA, BBB", byVolume+", hedge: {symbol: CCC, ratio: 1}", buy, buy, hold)
	e.expect(utc("06-04 13:30:00"), "enter AAA filled", "enter BBB waiting", "enter CCC filled")
	e.expect(utc("06-04 13:31:01"), "enter AAA filled", "enter BBB filled", "enter CCC filled", "enter CCC filled")
}

func TestAStartWarnsIfTheRunsHaveMoreCapitalThanTheAccount(t *testing.T) {
	e := newExchange(t, 20)
	e.addBars("06-03 00:00:00", hold, hold, hold)
	for _, test := range []struct {
		symbol  string
		capital int64
		warns   bool
	}{{"AAA", 60_000, false}, {"BBB", 40_000, false}, {"CCC", 5000, true}} {
		request := api.RunRequest{RunID: test.symbol, Capital: new(decimal.NewFromInt(test.capital))}
		started := e.startAt(utc("06-04 12:00:00"), request,
			fmt.Sprintf("{data: {symbol: %s, timeframe: 1D}, %s}", test.symbol, byVolume))
		if strings.Contains(fmt.Sprint(started.Warnings), "other runs already size their orders") != test.warns {
			t.Errorf("the warnings of %s are %q", test.symbol, started.Warnings)
		}
	}
}
