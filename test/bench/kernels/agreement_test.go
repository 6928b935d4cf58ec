//go:build talib

package kernels

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tickside/tickside/indicators"
)

// tolerance is 1e-11 of the price, or of an oscillator's 100 points. It is wider where TA-Lib subtracts from running
// sums, which drift, and where an angle or a ratio comes from small differences of prices.
func tolerance(in indicators.Indicator, price float64) float64 {
	switch in.Type {
	case "wma", "bbands", "ma", "apo", "macdext", "trima", "ht_phasor", "mama":
		return 1e-8 * price
	case "stddev":
		return 1e-6 * price
	case "var":
		return 1e-12 * price * price
	case "ad", "adosc":
		return 1e-4
	case "ppo", "stochf", "stochrsi", "beta", "linearreg_angle", "ht_dcperiod", "ht_sine":
		return 1e-5
	case "ht_dcphase", "correl":
		return 1e-3
	}
	if strings.HasPrefix(in.Doc.Unit, "price") {
		return 1e-11 * price
	}
	return 1e-11 * 100
}

// The two seed their averages differently, so only settled values are compared.
func TestSettledValuesAgreeWithTALib(t *testing.T) {
	t.Parallel()
	for stream, market := range markets {
		bars, windows := market.bars(stream, 20_000), []int{0, 200}
		// Five bars of the currency can be flat, where the two define kama and cci differently.
		if market != currency {
			windows = append(windows, 5)
		}
		for _, name := range append(compared(), "psar") {
			// Where ties make a divisor 0 or nearly so, TA-Lib's rounding decides these two.
			if market == currency && (name == "beta" || name == "mama") {
				continue
			}
			defaults := withWindows(t, name, 0)
			for _, window := range windows {
				if in := withWindows(t, name, window); window == 0 || !in.Equal(defaults) {
					expectAgreement(t, market.name, in, bars)
				}
			}
		}
	}
}

func withArgs(t *testing.T, name, written string) indicators.Indicator {
	t.Helper()
	var args []indicators.Arg
	for pair := range strings.FieldsSeq(written) {
		name, value, _ := strings.Cut(pair, "=")
		args = append(args, indicators.Arg{Name: name, Value: indicators.TextValue(value)})
	}
	in, err := indicators.New(name, args...)
	if err != nil {
		t.Fatal(err)
	}
	return in
}

func TestOtherParametersAgreeWithTALib(t *testing.T) {
	t.Parallel()
	bars := share.bars(1, 10_000)
	for number, kind := range averageKinds {
		for _, name := range []string{"ma", "apo", "ppo", "stochf"} {
			expectAgreement(t, "share", withArgs(t, name, "maType="+kind), bars)
		}
		written := fmt.Sprintf("fastMaType=%d slowMaType=%d signalMaType=%d", number, (number+1)%9, (number+2)%9)
		expectAgreement(t, "share", withArgs(t, "macdext", written), bars)
	}
	for _, row := range [][2]string{
		{"sarext", "startValue=140 offsetOnReverse=0.001 afInitLong=0.01 afLong=0.03 afMaxLong=0.3"},
		{"sarext", "startValue=-160 afInitShort=0.04 afShort=0.01 afMaxShort=0.1"},
		{"mama", "fastLimit=0.8 slowLimit=0.1"}, {"stddev", "nbDev=2.5"}, {"mavp", "minLength=18 maxLength=45"},
	} {
		expectAgreement(t, "share", withArgs(t, row[0], row[1]), bars)
	}
}

// Which of two equal closes TA-Lib picks depends on the bars before the window, so only their prices must agree.
func TestBarsSinceExtremesAgreeWithTALibsIndexes(t *testing.T) {
	t.Parallel()
	bars, theirs := share.bars(1, 5000), NewOutputs(5000)
	for name, function := range map[string]string{"barsSinceHighest": "MAXINDEX", "barsSinceLowest": "MININDEX"} {
		if err := (Call{Function: function, Series: [][]float64{bars.Close}}).Run(bars, theirs); err != nil {
			t.Fatal(err)
		}
		ours := withWindows(t, name, 0).Compute(indicators.NewFrame(bars)).Columns[0]
		for i := theirs.First; i < bars.Len(); i++ {
			if got, want := i-int(ours[i]), int(theirs.At(0, i)); got < want || bars.Close[got] != bars.Close[want] {
				t.Fatalf("%s at bar %d points to bar %d, and %s to bar %d", name, i, got, function, want)
			}
		}
	}
}

// The types that wickworks has keep its defaults.
func TestDefaultsAreTALibs(t *testing.T) {
	t.Parallel()
	wickworks := strings.Fields("bbands dema ema kama sma stoch stochrsi t3 tema trima wma")
	bars, given, left := share.bars(1, 500), NewOutputs(500), NewOutputs(500)
	for _, name := range slices.DeleteFunc(compared(),
		func(name string) bool { return slices.Contains(wickworks, name) }) {
		call := callFor(withWindows(t, name, 0), bars)
		if err := call.Run(bars, given); err != nil {
			t.Fatal(err)
		}
		call.Options = nil
		if err := call.Run(bars, left); err != nil {
			t.Fatal(err)
		}
		if given.First != left.First || given.At(0, 499) != left.At(0, 499) {
			t.Errorf("%s has other defaults", name)
		}
	}
}

// shapedCandles are whole numbers, with many ties, gaps, dojis and bare ends, and with runs of one direction. Even
// the rarest pattern appears among them.
func shapedCandles(count int) indicators.Bars {
	random, bars := rand.New(rand.NewPCG(seed, 0)), indicators.MakeBars(count)
	pick := func(sizes ...int) float64 { return float64(random.IntN(1 + sizes[random.IntN(len(sizes))])) }
	price, sign := 1e6, 1.0
	for i := range count {
		if random.IntN(5) < 2 {
			sign = -sign
		}
		open := price + pick(0, 3, 12, 25)*float64(2*random.IntN(2)-1)
		price = open + sign*pick(2, 12, 30, 60)
		bars.Append(indicators.Bar{
			Time: int64(i) * 60, Open: open, High: max(open, price) + pick(0, 0, 5, 30),
			Low: min(open, price) - pick(0, 0, 5, 50), Close: price, Volume: 1,
		})
	}
	return bars
}

func TestEveryPatternFiresAndAgreesOnEveryBar(t *testing.T) {
	t.Parallel()
	bars := shapedCandles(400_000)
	patterns := slices.DeleteFunc(compared(), func(name string) bool { return !isPattern(name) })
	if len(patterns) != 61 {
		t.Fatalf("%d patterns, want 61", len(patterns))
	}
	for _, name := range patterns {
		in := withWindows(t, name, 0)
		signals := expectAgreement(t, "shaped", in, bars)
		if len(signals) == 0 || strings.Contains(in.Doc.Description, "mirror") && signals[100]*signals[-100] == 0 {
			t.Errorf("%s does not fire each way: %v", name, signals)
		}
		if len(in.Params) > 0 {
			for _, depth := range []string{"0", "0.8"} {
				expectAgreement(t, "shaped", withArgs(t, name, "penetration="+depth), bars.Slice(0, 100_000))
			}
		}
	}
}

// expectAgreement compares the settled values. For a pattern, it counts each signal.
func expectAgreement(t *testing.T, series string, in indicators.Indicator, bars indicators.Bars) map[float64]int {
	t.Helper()
	frame, theirs, signals := indicators.NewFrame(bars), NewOutputs(bars.Len()), map[float64]int{}
	defer frame.Release()
	if err := callFor(in, bars).Run(bars, theirs); err != nil {
		t.Fatal(err)
	}
	settled, offset := max(theirs.First, in.WarmUp(60), 1), 0.0
	if settled > bars.Len()-300 {
		t.Fatalf("too few bars: %s settles at bar %d", in.Type, settled)
	}
	if in.Type == "obv" {
		offset = bars.Volume[0] // where TA-Lib's total starts
	}
	for k, ours := range counterparts(in, in.Compute(frame).Columns) {
		for i := settled; i < bars.Len(); i++ {
			got, want := ours[i]+offset, theirs.At(k, i)
			if got != want && !(math.Abs(got-want) <= tolerance(in, bars.Close[i])) {
				t.Errorf("%s%v on %s, column %d, bar %d: got %v, TA-Lib has %v", in.Type, in.Values(), series, k, i,
					got, want)
				break
			}
			if want != 0 && isPattern(in.Type) {
				signals[want]++
			}
		}
	}
	return signals
}
