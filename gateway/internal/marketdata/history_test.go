package marketdata_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/marketdata"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/gateway/internal/marketdata/files"
	"github.com/tickside/tickside/internal/trading/barfile"
)

// Each file has the weekdays of 4 to 29 March 2024, and a bar closes at its day of the month.
func TestADailyBarHasItsTradingDay(t *testing.T) {
	for name, stamp := range map[string]func(day int) time.Duration{
		"forex": func(day int) time.Duration { // 17:00 in New York, whose clocks changed on the 10th
			if day < 10 {
				return -2 * time.Hour
			}
			return -3 * time.Hour
		},
		"India":               func(int) time.Duration { return -330 * time.Minute },
		"midnight":            func(int) time.Duration { return 0 },
		"New York's midnight": func(int) time.Duration { return 5 * time.Hour },
		"New York's open":     func(int) time.Duration { return 870 * time.Minute },
	} {
		t.Run(name, func(t *testing.T) {
			dir, text := t.TempDir(), "time,open,high,low,close\n"
			var days []int
			for day := 4; day <= 29; day++ {
				if date := time.Date(2024, 3, day, 0, 0, 0, 0, time.UTC); date.Weekday() != time.Saturday &&
					date.Weekday() != time.Sunday {
					text, days = text+fmt.Sprintf("%s,%d,%[2]d,%[2]d,%[2]d\n",
						date.Add(stamp(day)).Format(time.RFC3339), day), append(days, day)
				}
			}
			if err := os.WriteFile(filepath.Join(dir, "X.csv"), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
			folder, err := files.New(dir, barfile.Options{}, time.Now)
			if err != nil {
				t.Fatal(err)
			}
			m := &marketdata.Market{Feeds: feed.NewChain(folder), Now: time.Now}
			for first := 1; first <= 31; first++ {
				for last := first; last <= 31; last++ {
					want := slices.DeleteFunc(slices.Clone(days), func(day int) bool {
						return day < first || day > last
					})
					for _, limit := range []int{1, 3, 100} {
						var got []int
						for _, bar := range everyPage(t, m, api.Day, first, last, limit) {
							got = append(got, int(bar.Close))
							if bar.Date != march(int(bar.Close)) {
								t.Fatalf("the bar of the %vth is dated %s", bar.Close, bar.Date)
							}
						}
						if !slices.Equal(got, want) {
							t.Fatalf("%d to %d in pages of %d: got %v, want %v", first, last, limit, got, want)
						}
					}
				}
			}
			if weeks := everyPage(t, m, api.Week, 11, 17, 1); len(weeks) != 1 || weeks[0].Date != march(11) ||
				weeks[0].Open != 11 || weeks[0].Close != 15 {
				t.Errorf("want the week of the 11th to the 15th, got %+v", weeks)
			}
		})
	}
}

func march(day int) string { return fmt.Sprintf("2024-03-%02d", day) }

func everyPage(t *testing.T, m *marketdata.Market, seconds int64, first, last, limit int) (bars []api.HistoryBar) {
	t.Helper()
	request := &api.HistoryRequest{Symbol: "X", Frequency: api.Timeframe{Seconds: seconds}, Limit: &limit}
	request.Start, _ = api.ParseMoment(march(first))
	request.End, _ = api.ParseMoment(march(last))
	for {
		page, err := m.History(t.Context(), request)
		if err != nil {
			t.Fatal(err)
		}
		if len(page.Bars) > limit || len(page.Bars) == 0 && request.Cursor != "" {
			t.Fatalf("a page has %d bars, with a limit of %d", len(page.Bars), limit)
		}
		bars, request.Cursor = append(page.Bars, bars...), page.NextCursor
		if page.NextCursor == "" {
			return bars
		}
	}
}
