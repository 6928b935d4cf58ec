package paper_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/gateway/internal/marketdata/remote"
	"github.com/tickside/tickside/gateway/internal/marketdata/yahoo"
	"github.com/tickside/tickside/gateway/internal/upstream"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
	"github.com/tickside/tickside/internal/fake/yahootest"
)

// download writes ABC's file with some more columns. Each row is a price, and then their values.
func (w *fixture) download(columns string, rows ...string) {
	text := "time,open,high,low,close," + columns + "\n"
	for i, row := range rows {
		price, rest, _ := strings.Cut(row, " ")
		text += fileStart.AddDate(0, 0, i).Add(w.stamp).Format(time.RFC3339) + strings.Repeat(","+price, 4) + "," +
			strings.ReplaceAll(rest, " ", ",") + "\n"
	}
	path := filepath.Join(w.dir, "ABC.csv")
	w.Must(os.WriteFile(path, []byte(text), 0o600))
	w.writes++
	w.Must(os.Chtimes(path, time.Time{}, fileStart.Add(time.Duration(w.writes)*time.Second)))
}

// wantOpen compares with "40 at 25 stop 24 target 30; buy 8 at 20", reading twice to show that nothing repeats.
func (w *fixture) wantOpen(want, equity string) {
	w.Helper()
	for range 2 {
		var got []string
		account := w.account()
		for _, p := range account.Positions {
			got = append(got, fmt.Sprintf("%s at %s stop %v target %v%s", p.Quantity, p.AveragePrice, p.StopLoss,
				p.TakeProfit, p.PriceProblem))
		}
		for _, o := range account.Working {
			got = append(got, fmt.Sprintf("%s %s at %s", o.Side, o.Quantity, o.LimitPrice))
		}
		w.Is(want, strings.Join(got, "; "))
		w.Is(equity, account.Equity.Round(4))
	}
}

func (w *fixture) dividends() (costs []string) {
	for _, f := range w.fills() {
		if f.Reason == "dividend" {
			costs = append(costs, f.Commission.String())
		}
	}
	return costs
}

func TestASplitScalesAPositionAndItsOrders(t *testing.T) {
	raw := []string{"96 1", "98 1", "100 1"}
	for name, c := range map[string]struct {
		columns       string
		before, after []string
	}{
		"raw prices":      {"split", raw, []string{"96 1", "98 1", "100 1", "25 4"}},
		"adjusted prices": {"split", raw, []string{"24 1", "24.5 1", "25 1", "25 4"}},
		"an adjusted close": {
			"adj close", []string{"96 96", "98 98", "100 100"}, []string{"96 24", "98 24.5", "100 25", "25 25"},
		},
		"no evidence": {"volume", raw, []string{"24 1", "24.5 1", "25 1", "25 1"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := limitedWorld(t)
			w.download(c.columns, c.before...)
			w.place("buy 200 ABC sl=96 tp=120")
			w.place("buy 2 ABC limit=80")
			w.download(c.columns, c.after...)
			w.wantOpen("800 at 25 stop 24 target 30; buy 8 at 20", "100000")
			w.wantLosses("[0 0 0] []")
		})
	}
}

func TestASplitIsNotAppliedAgainWhenTheHistoryIsAdjustedLater(t *testing.T) {
	w := newFixture(t)
	w.download("split", "96 1", "98 1", "100 1")
	w.place("buy 10 ABC sl=96 tp=120")
	w.download("split", "96 1", "98 1", "100 1", "25 4")
	w.account()
	w.download("split", "24 1", "24.5 1", "25 1", "25 4", "26 1")
	w.wantOpen("40 at 25 stop 24 target 30", "100040")
	w.download("split", "24 1", "24.5 1", "25 1", "25 4", "26 1", "23 1")
	w.wantOpen("", "99920")
}

func TestAPositionBoughtAtAdjustedPricesIsNotScaled(t *testing.T) {
	w := newFixture(t)
	w.download("split", "24 1", "24.5 1", "25 1")
	w.place("buy 10 ABC sl=24 tp=30")
	w.download("split", "24 1", "24.5 1", "25 1", "25 4")
	w.wantOpen("10 at 25 stop 24 target 30", "100000")
}

func TestAFractionOfAShareIsPaidInCash(t *testing.T) {
	w := newFixture(t)
	w.download("split", "10 1", "10 1", "10 1")
	w.place("buy 100 ABC sl=9 tp=12")
	w.place("buy 2 ABC limit=5")
	w.options.CommissionPct = number("1")
	w.download("split", "10 1", "10 1", "10 1", "30 0.3333")
	w.wantOpen("33 at 30 stop 27 target 36", "100000")
	w.Is("99010", w.account().Cash.Round(4))
}

func TestADividendIsPaidOnceAndIsNoLoss(t *testing.T) {
	for order, cost := range map[string]string{"buy 900 ABC": "[-4500]", "sellShort 900 ABC": "[4500]"} {
		for _, after := range [][]string{
			{"98 0", "99 0", "100 0", "95 5"},
			{"93.1 0", "94.05 0", "95 0", "95 5"}, // downloaded again, and adjusted for it
		} {
			w := limitedWorld(t)
			w.download("dividends", "98 0", "99 0", "100 0")
			w.place(order)
			w.download("dividends", after...)
			w.wantLosses("[0 0 0] []")
			w.download("dividends", append(after, "95 0")...)
			w.Is(cost+" 100000", w.dividends(), w.account().Equity)
		}
	}
}

func TestADividendThatIsReportedLateGoesOnlyToEarlierHolders(t *testing.T) {
	for rows, want := range map[int]string{3: "[-10]", 4: "[]"} {
		w := newFixture(t)
		all := []string{"100 0", "100 0", "100 0", "99 0"}
		w.download("dividends", all[:rows]...)
		w.place("buy 10 ABC")
		w.download("dividends", all...)
		w.account()
		w.download("dividends", "100 0", "100 0", "100 0", "99 1")
		w.Is(want, w.dividends())
	}
}

func TestActionsOnALiveFeed(t *testing.T) {
	for name, c := range map[string]struct {
		away     time.Duration
		reported bool
	}{
		"overnight":                    {24 * time.Hour, true},
		"before the split is reported": {24 * time.Hour, false},
		"after the minutes are gone":   {40 * 24 * time.Hour, true},
	} {
		t.Run(name, func(t *testing.T) {
			w := limitedWorld(t)
			listing := &yahootest.Listing{
				Type: "EQUITY", Currency: "USD", Zone: time.UTC, Close: 24 * time.Hour, Weekends: true,
				Price: func(int64) float64 { return 100 },
			}
			server := upstreamtest.NewServer(t,
				&yahootest.Fake{Now: w.Now, Listings: map[string]*yahootest.Listing{"XYZ": listing}})
			source, err := yahoo.New(yahoo.Settings{URL: server.URL}, upstream.Env{Now: w.Now})
			w.Must(err)
			restart := func() { w.market.Feeds = feed.NewChain(remote.NewFeed("yahoo", source, w.Now)) }
			restart()
			w.place("buy 200 XYZ sl=88 tp=120")

			exDate := w.Now().Truncate(24*time.Hour).AddDate(0, 0, 1).Unix()
			server.Do(func() {
				listing.Price = func(at int64) float64 { return map[bool]float64{false: 25, true: 24}[at >= exDate] }
				listing.Dividends = map[int64]float64{exDate: 1}
				if c.reported {
					listing.Splits = map[int64][2]float64{exDate: {4, 1}}
				}
			})
			w.Advance(c.away)
			restart()
			w.wantOpen("800 at 25 stop 22 target 30", "100000")
			server.Do(func() { listing.Splits = map[int64][2]float64{exDate: {4, 1}} })
			w.Advance(time.Hour)
			restart()
			w.wantOpen("800 at 25 stop 22 target 30", "100000")
			w.Is("[-800]", w.dividends())
		})
	}
}
