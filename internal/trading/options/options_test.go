package options

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
)

// The figures are those printed in Hull's "Options, Futures, and Other Derivatives".
func TestPublishedValues(t *testing.T) {
	call := Model{Call: true, Spot: 42, Strike: 40, Years: 0.5, Rate: 0.1, Volatility: 0.2}
	put := call
	put.Call = false
	hedged := Model{Call: true, Spot: 49, Strike: 50, Years: 0.3846, Rate: 0.05, Volatility: 0.2}
	greeks := hedged.Greeks()
	implied, _ := Model{Call: true, Spot: 21, Strike: 20, Years: 0.25, Rate: 0.1}.Implied(1.875)
	for name, c := range map[string]struct{ got, want, within float64 }{
		"call": {call.Price(), 4.76, .005}, "put": {put.Price(), 0.81, .005},
		"N(d2)": {call.ChanceAbove(40), 0.7349, .0001},
		"price": {hedged.Price(), 2.40, .005}, "delta": {greeks.Delta, 0.522, .0005},
		"gamma": {greeks.Gamma, 0.066, .0005},
		"theta": {greeks.Theta * 365, -4.31, .005}, "vega": {greeks.Vega * 100, 12.1, .05},
		"rho":                {greeks.Rho * 100, 8.91, .005},
		"implied volatility": {implied.Volatility, 0.235, .001},
	} {
		if !(math.Abs(c.got-c.want) <= c.within) {
			t.Errorf("%s = %v, want %v", name, c.got, c.want)
		}
	}
	if _, ok := call.Implied(1); ok {
		t.Error("a price below the intrinsic value implies a volatility")
	}
}

func TestGreeksAreThePricesSlopes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 500 {
		m := Model{
			random.IntN(2) == 0, 100, 80 + 40*random.Float64(), 0.1 + random.Float64(), 0.1 * random.Float64(), 0.15 +
				random.Float64()/2,
		}
		slope := func(input *float64) float64 {
			const step = 1e-5
			was := *input
			*input = was + step
			up := m.Price()
			*input = was - step
			down := m.Price()
			*input = was
			return (up - down) / (2 * step)
		}
		g := m.Greeks()
		implied, _ := m.Implied(m.Price())
		for i, gap := range []float64{
			g.Delta - slope(&m.Spot), g.Theta + slope(&m.Years)/365, g.Vega - slope(&m.Volatility)/100,
			g.Rho - slope(&m.Rate)/100, implied.Volatility - m.Volatility,
		} {
			if !(math.Abs(gap) < 1e-5) {
				t.Fatalf("%+v: figure %d is off by %v", m, i, gap)
			}
		}
	}
}

// book reads holdings such as "-100 put 95 @2", "100 call 100 @3 later" and "100 stock".
func book(written string) (b Book) {
	for item := range strings.SplitSeq(written, ",") {
		words := strings.Fields(item)
		h := Holding{Quantity: decimal.RequireFromString(words[0])}
		if words[1] != "stock" {
			expiry := time.Date(2027, time.Month(len(words)), 1, 0, 0, 0, 0, time.UTC)
			h.Terms = &api.OptionTerms{
				Type: api.OptionType(words[1]), Strike: decimal.RequireFromString(words[2]),
				Expiration: expiry.Format(time.DateOnly), ExpiresAt: expiry,
			}
			h.Price = decimal.RequireFromString(words[3][1:])
		}
		b = append(b, h)
	}
	return b
}

func TestCoverAndMargin(t *testing.T) {
	for written, want := range map[string]string{ // naked calls, naked puts, tied
		"100 call 100 @3":                                                      "0 0 300",
		"-100 put 95 @2":                                                       "0 100 1900",
		"-100 put 95 @2, 100 put 90 @0.5":                                      "0 0 350",
		"100 put 95 @2, -100 put 90 @0.5":                                      "0 0 150",
		"-200 put 95 @2, 100 put 90 @0.5":                                      "0 100 2250",
		"-100 put 95 @2, 100 call 105 @1":                                      "0 100 2000",
		"-100 call 105 @1, 100 stock":                                          "0 0 0",
		"-100 put 95 @2, 100 stock":                                            "0 100 1900",
		"-100 put 95 @2, -100 stock":                                           "0 0 0",
		"-100 call 100 @3, 100 call 100 @5 later":                              "0 0 200",
		"100 call 100 @3, -100 call 100 @5 later":                              "100 0 2300",
		"-100 put 95 @2, 100 put 95 @2":                                        "0 0 0",
		"100 put 90 @0.5, -100 put 95 @2, -100 call 105 @2, 100 call 115 @0.5": "0 0 700",
	} {
		calls, puts := book(written).Naked()
		if got := calls.String() + " " + puts.String() + " " + book(written).Margin().String(); got != want {
			t.Errorf("%s: %s, want %s", written, got, want)
		}
	}
}

func TestOutcomesAtExpiration(t *testing.T) {
	for written, want := range map[string]string{ // best profit, worst loss, break-evens
		"-100 put 95 @2":                                                       `200 9300 [93]`,
		"-100 put 95 @2, 100 put 90 @0.5":                                      `150 350 [93.5]`,
		"-100 call 105 @1, 100 call 110 @0.25":                                 `75 425 [105.75]`,
		"-100 call 105 @1":                                                     `100 "unlimited" [106]`,
		"100 call 100 @3, 100 put 100 @2":                                      `"unlimited" 500 [95 105]`,
		"100 call 100 @3, -200 call 105 @1":                                    `400 "unlimited" [101 109]`,
		"100 call 100 @2, -200 call 105 @1":                                    `500 "unlimited" [100 110]`,
		"100 call 100 @6, -100 call 105 @0":                                    `-100 600 []`,
		"100 call 95 @7, -200 call 100 @4, 100 call 105 @2":                    `400 100 [96 104]`,
		"100 put 90 @0.5, -100 put 95 @2, -100 call 105 @2, 100 call 115 @0.5": `300 700 [92 108]`,
	} {
		if got := describe(book(written).Outcome(decimal.NewFromInt(1))); got != want {
			t.Errorf("%s: %s, want %s", written, got, want)
		}
	}
}

func describe(outcome api.Outcome) string {
	best, _ := outcome.MaxProfit.MarshalJSON()
	worst, _ := outcome.MaxLoss.MarshalJSON()
	return fmt.Sprintf("%s %s %s", best, worst, outcome.BreakEvens)
}

// With 4% interest and 20% volatility, a call at the money is worth 9.925% of the stock a year out, and 6.627% half a
// year out (Black-Scholes). So at the strike the calendar gains 662.7 less its debit of 329.8.
func TestThePayoffOfACalendarSpread(t *testing.T) {
	now := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	b := book("-100 call 100 @6.627, 100 call 100 @9.925 later")
	b[0].Terms.ExpiresAt, b[1].Terms.ExpiresAt = now.Add(365*12*time.Hour), now.Add(365*24*time.Hour)
	payoff, ok := b.Payoff(api.Quote{Last: decimal.NewFromInt(100), Timestamp: now}, decimal.NewFromInt(1))
	if !ok || math.Abs(payoff.MaxProfit.Number-332.9) > 0.1 || payoff.MaxLoss.Number != 329.8 ||
		len(payoff.BreakEvens) != 2 || math.Abs(payoff.BreakEvens[0].InexactFloat64()-93.1) > 0.2 {
		t.Errorf("got %s", describe(payoff.Outcome))
	}
	if _, ok := b.Payoff(api.Quote{}, decimal.NewFromInt(1)); ok {
		t.Error("a later leg was valued with no price for the underlying")
	}
}

func TestCombinationsAreNamed(t *testing.T) {
	for written, want := range map[string]string{
		"100 call 100 @3":                                                   "",
		"-300 put 95 @2, 100 put 90 @1":                                     "BULL_PUT_SPREAD 100",
		"100 put 95 @2, -100 put 90 @1":                                     "BEAR_PUT_SPREAD 100",
		"100 call 95 @2, -100 call 99 @1, 100 stock":                        "BULL_CALL_SPREAD 100",
		"-200 call 95 @2, 100 call 99 @1, 150 stock":                        "BEAR_CALL_SPREAD 100 COVERED_CALL 100",
		"-100 call 95 @2, 100 call 95 @3 later":                             "CALENDAR_SPREAD 100",
		"-100 call 95 @2, 100 call 90 @3 later":                             "DIAGONAL_SPREAD 100",
		"100 call 95 @2, -100 call 95 @3 later":                             "",
		"100 call 95 @2, 200 put 95 @3":                                     "LONG_STRADDLE 100",
		"-100 call 105 @2, -100 put 95 @3":                                  "SHORT_STRANGLE 100",
		"100 call 95 @7, -200 call 100 @4, 100 call 105 @2":                 "BUTTERFLY 100",
		"100 put 95 @2, -200 put 100 @4, 100 put 105 @7":                    "BUTTERFLY 100",
		"100 put 90 @1, -100 put 95 @2, -100 call 105 @2, 100 call 110 @1":  "IRON_CONDOR 100",
		"100 put 90 @1, -100 put 100 @2, -100 call 100 @2, 100 call 110 @1": "IRON_BUTTERFLY 100",
	} {
		var names []string
		for _, c := range book(written).Combinations() {
			names = append(names, fmt.Sprint(c.Strategy, " ", c.Units))
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%s: %q, want %q", written, got, want)
		}
	}
}

func TestWhatIsTiedCoversAnyLossWhenNothingIsNaked(t *testing.T) {
	random, covered := rand.New(rand.NewPCG(2, 2)), 0
	for range 3000 {
		var items []string
		for _, strike := range random.Perm(8)[:1+random.IntN(5)] {
			items = append(items, strconv.Itoa(100*(random.IntN(6)-2))+[]string{" call ",
				" put "}[random.IntN(2)]+strconv.Itoa(80+5*strike)+" @"+strconv.Itoa(random.IntN(9)))
		}
		b := book(strings.Join(items, ","))
		if calls, puts := b.Naked(); calls.IsPositive() || puts.IsPositive() {
			continue
		}
		covered++
		for spot := range int64(200) {
			if loss := b.ProfitAt(decimal.NewFromInt(spot)).Neg(); spot%5 == 0 && loss.GreaterThan(b.Margin()) {
				t.Fatalf("%v loses %s at %d, and ties up %s", items, loss, spot, b.Margin())
			}
		}
	}
	if covered < 500 {
		t.Errorf("only %d books were covered", covered)
	}
}
