package backtest_test

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/platform/jsonbind"
	"github.com/tickside/tickside/internal/trading/backtest"
	"github.com/tickside/tickside/internal/trading/backtest/backtesttest"
)

const firstDay = backtesttest.FirstDay

func barAt(start time.Time) int64 { return (start.Unix() - firstDay) / api.Day }

var stock, walk = backtesttest.Stock, backtesttest.Walk

// withoutTicks spares a test that ignores the notes the costliest one, which puts orders to the default limits.
// Nothing else reads the tick unless there is an account.
func withoutTicks(input backtest.Input) backtest.Input {
	for i := range input.Markets {
		input.Markets[i].Instrument.Tick = api.Decimal{}
	}
	return input
}

// daily reads bars written as "open high low close volume", or as "price volume" for a flat one.
func daily(rows ...string) backtest.Input {
	var bars indicators.Bars
	for i, row := range rows {
		var v []float64
		for field := range strings.FieldsSeq(row) {
			number, _ := strconv.ParseFloat(field, 64)
			v = append(v, number)
		}
		if len(v) == 2 {
			v = []float64{v[0], v[0], v[0], v[0], v[1]}
		}
		bars.Append(indicators.Bar{
			Time: firstDay + int64(i)*api.Day, Open: v[0], High: v[1], Low: v[2], Close: v[3], Volume: v[4],
		})
	}
	return stock(bars)
}

// byVolume lets a bar's volume give the signal: 1 buys, 2 sells short and 3 closes.
const byVolume = `"long": {"entry": "volume == 1", "exit": "volume == 3"}, "short": {"entry": "volume == 2", ` +
	`"exit": "volume == 3"}, `

const averages = `"indicators": {"fast": {"type": "sma", "length": 10}, "slow": {"type": "sma", "length": 20}}, `

const (
	longCross  = `"long": {"entry": "crossover(fast, slow)", "exit": "crossunder(fast, slow)"}, `
	shortCross = `"short": {"entry": "crossunder(fast, slow)", "exit": "crossover(fast, slow)"}, `
)

// decode takes the members of a spec, but for its data.
func decode(members string) (*api.BacktestSpec, error) {
	return jsonbind.Decode[api.BacktestSpec]([]byte(`{"data": {"symbol": "ABC", "timeframe": "1D"}, `+
		strings.TrimSuffix(members, ", ")+`}`), nil)
}

type failer interface {
	Helper()
	Fatalf(string, ...any)
}

func try(members string, input backtest.Input) (*backtest.Result, error) {
	spec, err := decode(members)
	if err != nil {
		return nil, err
	}
	return backtest.Run(context.Background(), spec, input, nil)
}

func run(t failer, members string, input backtest.Input) *backtest.Result {
	t.Helper()
	result, err := try(members, input)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return result
}

// story tells the trades as "long 10 1@100 3@105 signal 50", with bars by number.
func story(result *backtest.Result) string {
	entry := func(p api.OpenTrade) string {
		return fmt.Sprintf("%s %v %d@%v", p.Side, p.Quantity, barAt(p.EntryTime), p.EntryPrice)
	}
	var told []string
	for _, trade := range result.Trades {
		told = append(told, fmt.Sprintf("%s %d@%v %s %v", entry(trade.OpenTrade), barAt(trade.ExitTime),
			trade.ExitPrice, trade.ExitReason, trade.Pnl))
	}
	if open := result.OpenPosition; open != nil {
		told = append(told, fmt.Sprintf("%s open %v", entry(*open), open.Pnl))
	}
	return strings.Join(told, "; ")
}

func near(t *testing.T, what string, got, want, share float64) {
	t.Helper()
	if !(math.Abs(got-want) <= share*math.Abs(want)) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}
