package e2e

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

type postedBar struct {
	Time   int64   `json:"time"`
	Open   float64 `json:"open"`
	High   float64 `json:"high"`
	Low    float64 `json:"low"`
	Close  float64 `json:"close"`
	Volume float64 `json:"volume"`
}

// walkStart is Monday 2010-01-04.
const walkStart = 1_262_563_200

// randomWalk makes bars that start near price and have six significant digits.
func randomWalk(seed uint64, count int, barSeconds int64, price float64) []postedBar {
	random := rand.New(rand.NewPCG(seed, 1))
	ticksPerUnit := math.Pow(10, 5-math.Floor(math.Log10(price)))
	onTick := func(x float64) float64 { return math.Round(x*ticksPerUnit) / ticksPerUnit }
	bars := make([]postedBar, count)
	for i := range bars {
		open := price * (1 + 0.0003*random.NormFloat64())
		price = open * (1 + 0.001*random.NormFloat64())
		bars[i] = postedBar{
			Time: walkStart + int64(i)*barSeconds, Open: onTick(open), Close: onTick(price),
			Volume: float64(100 + random.IntN(5000)),
			High:   onTick(max(open, price) * (1 + 0.0007*random.Float64())),
			Low:    onTick(min(open, price) * (1 - 0.0007*random.Float64())),
		}
	}
	return bars
}

func barsAsCSV(bars []postedBar) string {
	var text strings.Builder
	text.WriteString("time,open,high,low,close,volume\n")
	for _, b := range bars {
		fmt.Fprintf(&text, "%d,%v,%v,%v,%v,%v\n", b.Time, b.Open, b.High, b.Low, b.Close, b.Volume)
	}
	return text.String()
}

// atDefaults asks for each type under its own name.
func atDefaults(types ...string) object {
	specs := object{}
	for _, name := range types {
		specs[name] = true
	}
	return specs
}

func (s *server) indicatorTypes(t testing.TB) []string {
	t.Helper()
	var types []string
	for _, name := range s.tool(t, "list_indicators", "").ok().at("indicators").([]any) {
		types = append(types, name.(string))
	}
	if len(types) < 67 {
		t.Fatalf("%d types, want wickworks' 67 and more", len(types))
	}
	return types
}

// typesWithFewPatterns lets three candle patterns stand for the 61, which share their code.
func (s *server) typesWithFewPatterns(t testing.TB) []string {
	t.Helper()
	isPattern := func(name string) bool { return strings.HasPrefix(name, "cdl") }
	return append(slices.DeleteFunc(s.indicatorTypes(t), isPattern), "cdlhammer", "cdlhikkakemod", "cdlmathold")
}

// The outputs of the benchmark's larger workloads.
var (
	tenSeries        = strings.Fields("rsi ema sma macd bbands atr stoch adx obv vwap")
	structureOutputs = strings.Fields("orderBlocks fvg bosChoch swingLevels srLevels recentRange liquidity")
)
