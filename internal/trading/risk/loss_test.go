package risk_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/internal/trading/risk"
)

var (
	number    = decimal.NewFromInt
	limits    = risk.LossLimits{number(3), number(7), number(12)}
	wednesday = time.Date(2026, 3, 11, 12, 0, 0, 0, time.UTC)
)

func at(profit int64) func(time.Time) api.Decimal {
	return func(time.Time) api.Decimal { return number(profit) }
}

func TestALossIsTheFallSinceThePeriodBegan(t *testing.T) {
	for name, c := range map[string]struct {
		start, profit, equity int64
		want                  string
	}{
		"old profit excuses nothing":     {20_000, 2_000, 102_000, "15"},
		"an old loss is not counted":     {-4_000, -4_000, 96_000, "0"},
		"a withdrawal is not a loss":     {0, 0, 50_000, "0"},
		"a deposit does not hide a loss": {0, -6_000, 194_000, "3"},
		"a gain":                         {0, 500, 100_500, "0"},
		"nothing was there to lose":      {0, -10, -10, "100"},
	} {
		period := risk.LossPeriod{StartProfit: number(c.start)}
		got := period.LossPct(risk.Standing{Equity: number(c.equity), Profit: number(c.profit)})
		if got.String() != c.want {
			t.Errorf("%s: got %s%%, want %s%%", name, got, c.want)
		}
	}
}

func TestABreachOutlastsAnotherClockButNotItsPeriod(t *testing.T) {
	var periods risk.LossPeriods
	periods.Advance(wednesday, at(0))
	periods.Check(limits, risk.Standing{Equity: number(92_000), Profit: number(-8_000)})
	tuesday := time.Date(2020, 2, 18, 0, 0, 0, 0, time.UTC)
	periods.Reanchor(tuesday)
	periods.Advance(tuesday.Add(23*time.Hour), at(-8_000))
	want := "map[maxDailyLossPct:2020-02-19 00:00:00 +0000 UTC maxWeeklyLossPct:2020-02-24 00:00:00 +0000 UTC]"
	if got := fmt.Sprint(periods.Breaches()); got != want {
		t.Fatalf("got %s, want %s", got, want)
	}
	periods.Advance(tuesday.AddDate(0, 0, 1), at(-8_000))
	if got := periods.Breaches(); len(got) != 1 || got["maxWeeklyLossPct"].IsZero() {
		t.Fatalf("a day later the breaches are %v", got)
	}
}

func TestHeadroomIsTheLossThatReachesALimit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var periods risk.LossPeriods
		periods.Advance(wednesday, func(time.Time) api.Decimal { return number(random.Int64N(4000) - 2000) })
		equity := number(90_000 + random.Int64N(20_000))
		room, _ := periods.Headroom(limits, risk.Standing{Equity: equity})
		after := func(loss api.Decimal) string {
			return periods.Check(limits, risk.Standing{Equity: equity.Sub(loss), Profit: loss.Neg()})
		}
		if after(room.Sub(decimal.New(1, -2))) != "" || after(room) == "" {
			t.Fatalf("%s is not the headroom of %+v", room, periods)
		}
	}
}
