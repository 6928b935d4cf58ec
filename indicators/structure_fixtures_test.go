package indicators

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"reflect"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

var structureTypes = []string{
	"swingLevels", "orderBlocks", "fvg", "fvgs", "bosChoch", "srLevels", "recentRange", "liquidity",
	"previousHighLow", "sessions", "retracements", "price", "levels", "momentum", "volume", "position", "slope",
}

// structureMarket describes a random walk on a grid of ticks, coarse enough for
// ties, with flat stretches, spikes, and gaps in both price and time.
type structureMarket struct {
	seed       uint64
	bars       int
	barSeconds int64
	tick       float64
	start      int // in ticks, as are the next two
	stride     int
	drift      int
}

func (m structureMarket) generate() Bars {
	random := rand.New(rand.NewPCG(m.seed, 1))
	step := func() int { return random.IntN(2*m.stride+1) - m.stride }
	wick := func() int { return random.IntN(m.stride+1) * naivePick(random.IntN(40) == 0, 12, 1) }
	price := func(ticks int) float64 { return float64(ticks) * m.tick }
	bars, ticks, flatUntil := MakeBars(m.bars), m.start, 0
	unix := random.Int64N(2e9) / m.barSeconds * m.barSeconds
	for i := range m.bars {
		if random.IntN(150) == 0 {
			flatUntil = i + random.IntN(45)
		}
		open, high, low := ticks, ticks, ticks
		if i >= flatUntil {
			open += naivePick(random.IntN(10) == 0, 3*step(), 0)
			ticks = open + step() + m.drift*random.IntN(2)
			high, low = max(open, ticks)+wick(), min(open, ticks)-wick()
		}
		bars.Append(Bar{
			unix, price(open), price(high), price(low), price(ticks), float64(random.IntN(4) * random.IntN(500)),
		})
		unix += m.barSeconds * naivePick(random.IntN(25) == 0, 1+random.Int64N(60), 1)
	}
	return bars
}

// drawStructureBars draws bars whose last close is not 0.
func drawStructureBars(t *rapid.T, mostBars int) Bars {
	seed := rapid.Uint64().Draw(t, "seed")
	random := rand.New(rand.NewPCG(seed, 2))
	bars := structureMarket{
		seed:       seed,
		bars:       1 + random.IntN(mostBars),
		barSeconds: []int64{7, 60, 300, 900, 3600, 14400, 86400, 604800}[random.IntN(8)],
		tick:       []float64{1, 0.25, 0.01, 1e-5, 1e-11, 1e6}[random.IntN(6)],
		start:      []int{0, 300, 1000, 100000, -1000}[random.IntN(5)],
		stride:     []int{1, 2, 5, 40}[random.IntN(4)],
		drift:      []int{0, 0, 0, 0, 1, -1}[random.IntN(6)],
	}.generate()
	if bars.Close[bars.Len()-1] == 0 {
		t.Skip("no percentages of a zero close")
	}
	return bars
}

// structureBarsOf makes hourly bars that open and close midway between a low and a high.
func structureBarsOf(count int, lowAndHigh func(i int) (low, high float64)) Bars {
	bars := MakeBars(count)
	for i := range count {
		low, high := lowAndHigh(i)
		bars.Append(Bar{int64(i) * 3600, low/2 + high/2, high, low, low/2 + high/2, 1})
	}
	return bars
}

func structureArgs(namesAndValues ...any) []Arg {
	var args []Arg
	for i := 0; i < len(namesAndValues); i += 2 {
		arg := Arg{Name: namesAndValues[i].(string)}
		switch value := namesAndValues[i+1].(type) {
		case int:
			arg.Value = NumberValue(float64(value))
		case float64:
			arg.Value = NumberValue(value)
		case string:
			arg.Value = TextValue(value)
		}
		args = append(args, arg)
	}
	return args
}

func structureIndicator(t rapid.TB, typeName string, namesAndValues ...any) Indicator {
	t.Helper()
	indicator, err := New(typeName, structureArgs(namesAndValues...)...)
	if err != nil {
		t.Fatalf("%s: %v", typeName, err)
	}
	return indicator
}

// structureOutput computes a snapshot, or rows as a slice of items.
func structureOutput(t rapid.TB, bars Bars, typeName string, namesAndValues ...any) any {
	t.Helper()
	indicator, frame := structureIndicator(t, typeName, namesAndValues...), NewFrame(bars)
	defer releaseSoiled(frame)
	result := indicator.Compute(frame)
	if indicator.Shape != Rows {
		return result.Snapshot
	}
	rows := []naiveItem{}
	for i, first := range result.Columns[0] {
		if !math.IsNaN(first) {
			row := naiveItem{"idx": i}
			for k, field := range indicator.Fields {
				row[field.Name] = result.Columns[k][i]
			}
			rows = append(rows, row)
		}
	}
	return rows
}

func structureAsJSON(t rapid.TB, value any) (decoded any) {
	t.Helper()
	encoded, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(encoded, &decoded)
	}
	if err != nil {
		t.Fatalf("%T: %v", value, err)
	}
	return decoded
}

func expectStructure(t rapid.TB, want any, bars Bars, typeName string, namesAndValues ...any) {
	t.Helper()
	want, got := structureAsJSON(t, want), structureAsJSON(t, structureOutput(t, bars, typeName, namesAndValues...))
	if !reflect.DeepEqual(want, got) {
		t.Fatalf("%s %v (-want +got):\n%s", typeName, namesAndValues, cmp.Diff(want, got))
	}
}

// structureSeries computes one column of a series indicator; field is "" if it has only one.
func structureSeries(t rapid.TB, bars Bars, typeName, field string, namesAndValues ...any) []float64 {
	t.Helper()
	indicator := structureIndicator(t, typeName, namesAndValues...)
	columns := indicator.Compute(NewFrame(bars)).Columns
	for k, candidate := range indicator.Fields {
		if candidate.Name == field {
			return columns[k]
		}
	}
	return columns[0]
}
