package paper_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestALateSplitIsAppliedOnce(t *testing.T) {
	for name, c := range map[string]struct{ columns, rows string }{
		"a split column":     {"split", "19 1,21 1,20 1,200 0.1"},
		"an adjusted file":   {"split", "190 1,210 1,200 1,200 0.1"},
		"one with no column": {"volume", "190 1,210 1,200 1,200 1"},
	} {
		for _, rowsSince := range []int{0, 2, 12} {
			t.Run(name, func(t *testing.T) {
				w, since := limitedWorld(t), slices.Repeat([]string{"200 1"}, rowsSince)
				w.download("volume", "19 1", "21 1", "20 1")
				w.place("buy 200 ABC sl=18")
				w.place("buy 50 ABC limit=15")
				w.download("volume", append([]string{"19 1", "21 1", "20 1", "200 1"}, since...)...)
				w.place("buy 3 ABC limit=140")
				const want = "20 at 200 stop 180 target <nil>; buy 5 at 150; buy 3 at 140"
				w.download(c.columns, append(strings.Split(c.rows, ","), since...)...)
				w.wantOpen(want, "100000")
				w.wantLosses("[0 0 0] []")
				w.download("split", append([]string{"19 1", "21 1", "20 1", "200 0.1", "200 1"}, since...)...)
				w.wantOpen(want, "100000")
			})
		}
	}
}

func TestASplitIsAppliedOnceWhenADownloadStampsItsDaysAtAnotherHour(t *testing.T) {
	for _, splitRow := range []string{"25 1", "25 4"} {
		for _, rows := range []string{"96 1,98 1,100 1,25 4,25 1", "24 1,24.5 1,25 1,25 4,25 1"} {
			w := newFixture(t)
			w.download("split", "96 1", "98 1", "100 1")
			w.place("buy 10 ABC tp=120")
			w.download("split", "96 1", "98 1", "100 1", splitRow)
			w.account()
			w.stamp = 5 * time.Hour
			w.download("split", strings.Split(rows, ",")...)
			w.wantOpen("40 at 25 stop <nil> target 30", "100000")
		}
	}
}

func TestALateSplitLeavesWhatWasSetAtTheNewPrices(t *testing.T) {
	w := newFixture(t)
	w.download("split", "96 1", "98 1", "100 1")
	w.place("buy 10 ABC tp=120")
	w.download("split", "96 1", "98 1", "100 1", "25 1")
	w.Must(w.protect(price("22"), price("120")))
	w.place("sell 10 ABC limit=29")
	w.download("split", "96 1", "98 1", "100 1", "25 4")
	w.wantOpen("40 at 25 stop 22 target 30; sell 40 at 29", "100000")

	w = newFixture(t)
	w.download("split", "96 1", "98 1", "100 1")
	w.place("buy 2 ABC limit=20")
	w.download("split", "96 1", "98 1", "100 1", "25 1")
	w.place("buy 10 ABC sl=22 tp=30")
	w.download("split", "96 1", "98 1", "100 1", "25 4")
	w.wantOpen("10 at 25 stop 22 target 30; buy 8 at 5", "100000")
}

func TestALateSplitOfAPositionTradedSinceIsAProblemUntilItIsClosed(t *testing.T) {
	w := newFixture(t)
	w.download("split", "96 1", "98 1", "100 1")
	w.place("buy 10 ABC")
	w.download("split", "96 1", "98 1", "100 1", "25 1")
	w.place("buy 5 ABC")
	w.download("split", "96 1", "98 1", "100 1", "25 4")
	for range 2 {
		p := w.account().Positions[0]
		w.Is("15 true", p.Quantity, strings.Contains(p.PriceProblem, "close the position"))
	}
	w.place("sell 15 ABC")
	w.place("buy 4 ABC sl=22 tp=30")
	w.wantOpen("4 at 25 stop 22 target 30", "99250")
}

func TestACorrectedRowIsNoLateSplit(t *testing.T) {
	w := newFixture(t)
	w.download("volume", "96 1", "98 1", "100 1")
	w.place("buy 10 ABC")
	w.download("volume", "96 1", "98 1", "100 1", "1000 1", "100 1")
	w.account()
	w.download("volume", "96 1", "98 1", "100 1", "100 1", "100 1")
	w.wantOpen("10 at 100 stop <nil> target <nil>", "100000")
}

func TestALateDividendIsPaidOnWhatWasHeldAtTheExDate(t *testing.T) {
	for _, orders := range [][]string{
		{"buy 10 ABC"}, {"sell 10 ABC"}, {"sell 25 ABC"}, {"sell 25 ABC", "buy 7 ABC"}, {"sellShort 40 ABC"},
	} {
		w := newFixture(t)
		w.download("dividends", "100 0", "100 0", "100 0")
		w.place("buy 25 ABC")
		w.download("dividends", "100 0", "100 0", "100 0", "97 0")
		for _, order := range orders {
			w.place(order)
		}
		w.download("dividends", "100 0", "100 0", "100 0", "97 3", "97 0")
		w.Is(fmt.Sprint(orders, " [-75] 100000"), orders, w.dividends(), w.account().Equity)
		w.place("buy 1 ABC")
		w.Is("[-75]", w.dividends())
	}
}

func TestALateDividendIsPaidInTheSharesOfItsDay(t *testing.T) {
	w := newFixture(t)
	w.download("dividends,split", "100 0 1", "100 0 1", "100 0 1")
	w.place("buy 25 ABC")
	w.download("dividends,split", "100 0 1", "100 0 1", "100 0 1", "96 0 1", "24 0 4")
	w.account()
	w.download("dividends,split", "100 0 1", "100 0 1", "100 0 1", "96 4 1", "24 0 4")
	w.Is("[-100] 100000", w.dividends(), w.account().Equity)
}

func TestADividendWhoseDateIsCorrectedIsNotPaidAgain(t *testing.T) {
	w := newFixture(t)
	w.download("dividends", "100 0", "100 0", "100 0")
	w.place("buy 25 ABC")
	w.download("dividends", "100 0", "100 0", "100 0", "99 1")
	w.account()
	w.download("dividends", "100 0", "100 0", "100 0", "99 0", "98 1")
	w.Is("[-25]", w.dividends())
}

func TestADayOrderPlacedAfterTheLastBarOfADayIsForTheNext(t *testing.T) {
	for bars, want := range map[int]string{22: "expired", 24: "filled"} {
		w := newFixture(t)
		w.length = time.Hour
		flat := func(count int) []string { return slices.Repeat([]string{"40 40 40 40"}, count) }
		w.bars("ABC", flat(bars)...)
		reached, missed := w.place("buy 2 ABC limit=39 tif=day"), w.place("buy 2 ABC limit=30 tif=day")
		w.bars("ABC", append(flat(47-bars), "38 38 38 38", "29 29 29 29")...)
		w.Is(want+" expired", w.order(reached).Status, w.order(missed).Status)
	}
}

func TestADayOrderPlacedAfterASessionOfUnknownHoursIsForTheNext(t *testing.T) {
	w := newFixture(t)
	w.length = time.Hour
	w.bars("ABC", slices.Repeat([]string{"40 40 40 40"}, 16)...)
	ref := w.place("buy 2 ABC limit=39 tif=day")
	w.rows["ABC"] = append(w.rows["ABC"], make([]string, 17)...) // no rows overnight
	w.bars("ABC", "38 38 38 38")
	w.Is("filled", w.order(ref).Status)
}

func TestASplitThatRewritesTheLastBarSeenScalesThePosition(t *testing.T) {
	w := newFixture(t)
	w.download("split", "96 1", "98 1", "99 1", "100 1")
	w.place("buy 10 ABC sl=80 tp=120")
	w.download("split", "96 1", "98 1", "99 1", "25 4", "25 1")
	w.wantOpen("40 at 25 stop 20 target 30", "100000")
	w.download("split", "96 1", "98 1", "99 1", "25 4", "25 1", "26 1")
	w.wantOpen("40 at 25 stop 20 target 30", "100040")
}
