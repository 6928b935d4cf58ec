package runner_test

import (
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/gateway"
	"github.com/tickside/tickside/gateway/config"
	"github.com/tickside/tickside/internal/platform/telemetry"
)

const (
	header = "time,open,high,low,close,volume,dividend,split\n"
	token  = "a-token-for-the-tests"
	// roomy is an account whose limits are not in the way.
	roomy = `accounts: [{key: main, driver: paper, limits: {maxRiskPct: 100, maxPositionPct: 100,
  maxOpenPositions: 1000, maxDailyLossPct: 100, maxWeeklyLossPct: 100, maxMonthlyLossPct: 100}}]`
)

var firstDay = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)

func must[Value any](value Value, err error) Value {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// walk describes made-up bars.
type walk struct {
	bars int
	step time.Duration
	// The chances, for each bar, that it is missing, and that it has a dividend or a split.
	missing, dividends, splits float64
}

func (w walk) rows(random *rand.Rand) (rows []string) {
	cents := func(price float64) float64 { return math.Round(price*100) / 100 }
	price := 60 + 80*random.Float64()
	for i := range w.bars {
		if i > 0 && i < w.bars-1 && random.Float64() < w.missing {
			continue
		}
		var dividend, split float64
		if random.Float64() < w.dividends && i > 0 {
			dividend = cents(price / 100)
		} else if random.Float64() < w.splits && i > 0 && price > 40 {
			split, price = 2, price/2
		}
		open := cents(price * (1 + random.NormFloat64()*0.008))
		price = cents(open * (1 + random.NormFloat64()*0.015 + (100-open)/20000))
		high, low := cents(max(open, price)*(1+random.Float64()*0.01)),
			cents(min(open, price)*(1-random.Float64()*0.01))
		rows = append(rows, fmt.Sprintf("%s,%.2f,%.2f,%.2f,%.2f,%d,%v,%v\n",
			firstDay.Add(time.Duration(i)*w.step).Format(time.RFC3339), open, high, low, price, 1000+random.IntN(9000),
			dividend, split))
	}
	return rows
}

// writeBars writes a file that has long been left alone, so that the paper broker need not wait for it.
func writeBars(t testing.TB, dir, symbol string, rows []string) {
	t.Helper()
	path, written := filepath.Join(dir, symbol+".csv"), time.Now().Add(-time.Minute)
	check(t, os.WriteFile(path, []byte(header+strings.Join(rows, "")), 0o600))
	check(t, os.Chtimes(path, written, written))
}

func appendBars(t testing.TB, dir, symbol string, rows ...string) {
	t.Helper()
	file := must(os.OpenFile(filepath.Join(dir, symbol+".csv"), os.O_APPEND|os.O_WRONLY, 0))
	must(file.WriteString(strings.Join(rows, "")))
	check(t, file.Close())
}

func newGateway(t testing.TB, settings string, options gateway.Options) *gateway.Server {
	t.Helper()
	parsed, err := config.Parse(settings, os.Getenv)
	check(t, err)
	options.Token, options.Config = token, *parsed
	options.Recorder = telemetry.NewMetrics().Recorder("gateway", slog.LevelDebug)
	if options.Now == nil {
		options.Now = time.Now
	}
	server, err := gateway.New(options)
	check(t, err)
	t.Cleanup(server.Stop)
	return server
}

func pick[Item any](random *rand.Rand, items ...Item) Item { return items[random.IntN(len(items))] }

// randomAccount has costs, a spread, and limits that are sometimes in the way.
func randomAccount(random *rand.Rand) string {
	return fmt.Sprintf(`
accounts:
  - {key: main, driver: paper, commissionPct: %s, commissionPerOrder: %s, slippagePct: %s, limits: %s}
instruments: {AAA: {spread: %s}, BBB: {spread: %s}}`,
		pick(random, "0", "0.05"), pick(random, "0", "1"), pick(random, "0", "0.03"),
		pick(random, "{}", "{maxPositionPct: 100, maxRiskPct: 10}", "{maxPositionPct: 60, maxOpenPositions: 2}",
			"{maxPositionPct: 100, maxRiskPct: 100, maxDailyLossPct: 100, maxWeeklyLossPct: 100, maxMonthlyLossPct: "+
				"100}"),
		pick(random, "0", "0.02"), pick(random, "0", "0.03"))
}

// randomSpec draws on every part of a strategy. Its symbols are among AAA, BBB and CCC, and its hedge is HHH.
func randomSpec(random *rand.Rand, timeframe string) string {
	symbols := pick(random, "[AAA]", "[BBB]", "[AAA, BBB]", "[CCC, AAA, BBB]")
	spec := fmt.Sprintf("data: {symbols: %s, timeframe: %s}\n", symbols, timeframe)
	if random.IntN(6) == 0 {
		every := pick(random, "1W", "1M")
		if timeframe != "1D" {
			every = pick(random, "4h", "1D")
		}
		return fmt.Sprintf("data: {symbols: [AAA, BBB, CCC], timeframe: %s}\nrebalance: {every: %s, %s}\n",
			timeframe, every,
			pick(random, "weights: {AAA: 20, BBB: 15, CCC: -10}", "weights: {AAA: 55, CCC: 45}, driftPct: 1",
				`rank: "close / close[10]", top: 2`, `filter: "close > sma(close, 10)", weight: "1 / atr(5)"`))
	}
	length := 3 + random.IntN(12)
	rules := pick(random,
		[2]string{"crossover(close, ema(close, N))", "crossunder(close, ema(close, N))"},
		[2]string{"rsi(close, 3) < 25", "rsi(close, 3) > 75"},
		[2]string{"close > highest(high, N)[1]", "close < lowest(low, N)[1]"},
		[2]string{"crossover(obv(), sma(obv(), N))", "crossunder(obv(), sma(obv(), N))"})
	side := func(name, entry, exit, sign string) string {
		exit = pick(random, exit, exit, "barsHeld >= 4", exit+" or close < entryPrice * 0.97")
		extra := pick(random, "", "", "", `, add: "close > close[1] * 1.01", maxEntries: 3`,
			`, limitAt: "close - SIGN * 0.3 * atr(5)"`, `, stopAt: "close + SIGN * 0.3 * atr(5)"`)
		text := fmt.Sprintf("%s: {entry: %q, exit: %q%s}\n", name, entry, exit, strings.ReplaceAll(extra, "SIGN", sign))
		return strings.ReplaceAll(text, "N)", fmt.Sprint(length, ")"))
	}
	sides := random.IntN(4)
	if sides != 0 {
		spec += side("long", rules[0], rules[1], "1")
	}
	if sides <= 1 {
		spec += side("short", rules[1], rules[0], "(-1)")
	}
	if stop := pick(random, "", "percent: 3", "atr: 2, atrLength: 5", "percent: 4, trailing: true",
		"percent: 2, breakEvenAtR: 1"); stop != "" {
		spec += "stop: {" + stop + "}\n" + pick(random, "", "target: {r: 2}\n", "target: {percent: 4}\n",
			"targets: [{r: 0.5, percent: 50}, {r: 2}]\n")
		spec += pick(random, "size: {riskPct: 0.4}\n", "size: {percentEquity: 15}\n", "size: {percentEquity: 45}\n")
	} else {
		spec += pick(random, "", "target: {percent: 3}\n") +
			pick(random, "size: {units: 100}\n", "size: {percentEquity: 20}\n")
	}
	spec += pick(random, "", `positions: {max: 2, priority: "-rsi(close, 3)"}`+"\n", "positions: {max: 1}\n")
	if random.IntN(7) == 0 && (sides != 1 || len(symbols) == len("[AAA]")) {
		spec += "hedge: {symbol: HHH, ratio: 0.8}\n"
	}
	return spec
}
