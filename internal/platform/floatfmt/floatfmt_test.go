package floatfmt

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestWorkedExamples(t *testing.T) {
	for want, x := range map[string]float64{
		"0": 0, "1": 1, "-1": -1, "100": 100, "0.1": 0.1, "1.10012": 1.10012, "0.00001234": 0.00001234,
		"0.333333333333333": 1.0 / 3, "-66.6666666666667": -200.0 / 3, "123456789.125": 123456789.125,
		"12345678.5": 12345678.5, "99999999999999": 99999999999999, "1e-09": 1e-9, "null": math.NaN(),
	} {
		if got := string((&Column{Values: []float64{x}}).Append([]byte("["), 0)); got != "["+want {
			t.Errorf("Append(%v) = %s, want [%s", x, got, want)
		}
	}
	if got := string((&Column{Values: []float64{math.Inf(-1)}, Exact: true}).Append(nil, 0)); got != "null" {
		t.Errorf("-Inf = %s", got)
	}
}

func TestAgreesWithStrconv(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	values := make([]float64, 400_000)
	for i := range values {
		x := (random.Float64() - 0.5) * math.Pow(10, float64(random.IntN(28)-10))
		switch i % 4 {
		case 1:
			x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'f', random.IntN(9), 64), 64)
		case 2:
			x = math.Float64frombits(
				math.Float64bits(math.Pow(10, float64(random.IntN(28)-10))) + uint64(random.IntN(21)-10),
			)
		case 3:
			x = math.Float64frombits(random.Uint64() &^ (1 << 52))
		}
		values[i] = x
	}
	const longest = 24
	short, whole := Column{Values: values}, Column{Values: values, Exact: true}
	for step := range values {
		i := step
		if step%100 == 0 { // out of order, now and then
			i = random.IntN(len(values))
		}
		x, rounded, exact := values[i], short.Append(nil, i), whole.Append(nil, i)
		if !json.Valid(rounded) || !json.Valid(exact) || len(rounded) > longest || len(exact) > longest {
			t.Fatalf("%v printed as %s and %s", x, rounded, exact)
		}
		want, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'e', 14, 64), 64)
		if got, _ := strconv.ParseFloat(string(rounded), 64); got != want && got != x {
			t.Fatalf("%v rounded is %s, want %v", x, rounded, want)
		}
		if got, _ := strconv.ParseFloat(string(exact), 64); got != x {
			t.Fatalf("%v exactly is %s", x, exact)
		}
	}
}

// A value's text must not depend on its neighbours, whose point it may borrow.
func TestARangeIsItsValuesOneByOne(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 3000 {
		values, decade := make([]float64, random.IntN(200)), math.Pow(10, float64(random.IntN(24)-8))
		var want []byte
		for i := range values {
			edge := math.Float64frombits(math.Float64bits(decade) + uint64(random.IntN(101)-50))
			values[i] = []float64{edge, -edge, edge * 10, decade * random.NormFloat64(),
				math.Round(decade * random.Float64()), math.NaN(), math.Inf(1)}[random.IntN(7)]
			want = append((&Column{Values: values[i : i+1]}).Append(want, 0), ',')
		}
		if got := (&Column{Values: values}).AppendRange(nil, 0, len(values)); string(got) != string(want) {
			t.Fatalf("got %s\nwant %s", got, want)
		}
	}
}

func BenchmarkAppend(b *testing.B) {
	values := make([]float64, 4096)
	for i := range values {
		values[i] = rand.NormFloat64() * 50
	}
	column, dst := Column{Values: values}, make([]byte, 0, 1<<20)
	b.Run("floatfmt", func(b *testing.B) {
		for b.Loop() {
			column.AppendRange(dst, 0, len(values))
		}
	})
	b.Run("strconv", func(b *testing.B) {
		for b.Loop() {
			for _, x := range values {
				appendShortest(dst, x)
			}
		}
	})
}
