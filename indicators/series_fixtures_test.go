package indicators

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

var seriesRounds = flag.Int("series.rounds", 1, "multiplies the number of random cases in the series tests")

// seriesMarket describes a random walk on a grid of ticks.
type seriesMarket struct {
	start, tick float64
	moveTicks   float64 // the standard deviation of a move
	stalls      bool    // whether there are stretches of flat bars and of zero volume
	barSeconds  int64
}

var (
	seriesSixFigures = seriesMarket{start: 250_000, tick: 0.01, moveTicks: 20_000, barSeconds: 3600}
	seriesMarkets    = []seriesMarket{
		seriesSixFigures,
		{start: 1.18, tick: 1e-5, moveTicks: 40, stalls: true, barSeconds: 900},
		{start: 400, tick: 0.25, moveTicks: 0.8, stalls: true, barSeconds: 86400}, // ties everywhere
		{start: 0, tick: 0.5, moveTicks: 2, stalls: true, barSeconds: 4 * 3600},   // zero and negative prices
		{start: 1e-8, tick: 1e-12, moveTicks: 30, barSeconds: 5 * 86400},
		{start: 1e9, tick: 1, moveTicks: 1e6, stalls: true, barSeconds: 60},
	}
)

func seriesRandom(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 1)) }

func (m seriesMarket) bars(random *rand.Rand, count int) Bars {
	bars, level := MakeBars(count), math.Round(m.start/m.tick)
	at := random.Int64N(2e9) / m.barSeconds * m.barSeconds
	move := func() float64 { return math.Round(random.NormFloat64() * m.moveTicks) }
	flat, idle := m.stalls && random.IntN(4) == 0, m.stalls && random.IntN(4) == 0
	for range count {
		if m.stalls {
			flat = random.IntN(100) < []int{2, 92}[oneIf(flat)]
			idle = random.IntN(100) < []int{2, 92}[oneIf(idle)]
		}
		open, high, low := level, level, level
		if !flat {
			open += math.Trunc(move() / 2)
			level = open + move()
			high, low = max(open, level)+math.Abs(move()), min(open, level)-math.Abs(move())
		}
		volume := oracleIf(idle, 0, float64(1+random.IntN(8000))/8)
		bars.Append(Bar{at, open * m.tick, high * m.tick, low * m.tick, level * m.tick, volume})
		at += m.barSeconds
	}
	return bars
}

// seriesOfCloses makes hourly bars with no range and a volume of 1.
func seriesOfCloses(closes ...float64) Bars {
	bars := MakeBars(len(closes))
	for i, price := range closes {
		bars.Append(Bar{int64(i) * 3600, price, price, price, price, 1})
	}
	return bars
}

// seriesTypes lists the registered types of the given shapes.
func seriesTypes(shapes ...Shape) []string {
	return slices.DeleteFunc(Types(), func(name string) bool { return !slices.Contains(shapes, registry[name].Shape) })
}

func seriesArg(name string, number float64) Arg { return Arg{name, NumberValue(number)} }

func seriesNew(t testing.TB, name string, args ...Arg) Indicator {
	t.Helper()
	in, err := New(name, args...)
	if err != nil {
		t.Fatalf("%s%v: %v", name, args, err)
	}
	return in
}

// seriesWithWindows sets every window to first or, if they must differ, to
// first, first+1 and so on. A lone window that is refused gets first+1.
func seriesWithWindows(t testing.TB, name string, first int) Indicator {
	t.Helper()
	var args []Arg
	for _, param := range registry[name].Params {
		if param.Kind == Window {
			args = append(args, seriesArg(param.Name, float64(first)))
		}
	}
	if in, err := New(name, args...); err == nil {
		return in
	}
	for i := range args {
		args[i].Value.Number += float64(i + oneIf(len(args) == 1))
	}
	return seriesNew(t, name, args...)
}

// seriesWithRandomArgs draws parameters until the type accepts them.
func seriesWithRandomArgs(random *rand.Rand, name string) Indicator {
	for {
		var args []Arg
		for _, param := range registry[name].Params {
			switch {
			case param.Kind == Window:
				args = append(args, seriesArg(param.Name, float64(1+random.IntN([]int{3, 12, 60}[random.IntN(3)]))))
			case param.Kind == Factor:
				args = append(args, seriesArg(param.Name, param.Default.Number*(0.25+1.5*random.Float64())))
			case param.Kind == Duration:
				args = append(args, seriesArg(param.Name, float64(1800*(random.IntN(97)-48))))
			case strings.HasSuffix(param.Name, "aType"):
				args = append(args, seriesArg(param.Name, []float64{0, 1, 2, 3, 4, 5, 6, 8}[random.IntN(8)]))
			case param.Name == "ddof":
				args = append(args, seriesArg(param.Name, float64(random.IntN(2))))
			case param.Name == "anchor":
				args = append(args, Arg{param.Name, TextValue(string("DWMQYdwmqy"[random.IntN(10)]))})
			}
		}
		if in, err := New(name, args...); err == nil {
			return in
		}
	}
}

// seriesCompute returns copies of the columns by field name.
func seriesCompute(in Indicator, bars Bars) oracleFields {
	frame, fields := NewFrame(bars), oracleFields{}
	for i, column := range in.Compute(frame).Columns {
		name := ""
		if in.Shape != Series {
			name = in.Fields[i].Name
		}
		fields[name] = slices.Clone(column)
	}
	releaseSoiled(frame)
	return fields
}

// releaseSoiled leaves rubbish in the recycled columns, so that a later kernel
// which leaves a value unwritten shows.
func releaseSoiled(frame *Frame) {
	for _, column := range frame.lent {
		for i := range frame.Len() {
			(*column)[i] = -12345.678
		}
	}
	frame.Release()
}

func seriesLooksAhead(in Indicator, field string) bool {
	return slices.ContainsFunc(in.Fields, func(f Field) bool { return f.Name == field && f.LooksAhead })
}

func seriesLabel(in Indicator, field string) string {
	return fmt.Sprintf("%s%v %s", in.Type, in.args.values, field)
}

// seriesLargest is the largest magnitude among the values.
func seriesLargest(x []float64) float64 {
	largest := 0.0
	for _, v := range x {
		if math.Abs(v) > largest {
			largest = math.Abs(v)
		}
	}
	return largest
}

// seriesExpect demands nulls in the same places, and values within tolerance.
func seriesExpect(t *testing.T, label string, got, want []float64, tolerance float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s: %d values, want %d", label, len(got), len(want))
	}
	for i := range want {
		if math.IsNaN(got[i]) != math.IsNaN(want[i]) || math.Abs(got[i]-want[i]) > tolerance {
			t.Fatalf("%s: [%d] = %v, want %v ± %g", label, i, got[i], want[i], tolerance)
		}
	}
}
