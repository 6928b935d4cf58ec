//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
)

const killedSpec = `{"data": {"symbols": ["AAA", "BBB"], "timeframe": "1D"}, "size": {"percentEquity": 15},
	"long": {"entry": "crossover(close, sma(close, 4))", "exit": "crossunder(close, sma(close, 4))"},
	"stop": {"percent": 3, "trailing": true}, "targets": [{"r": 0.5, "percent": 50}, {"r": 2}]}`

func randomDays(random *rand.Rand, first time.Time, count int) (rows []string) {
	price := 100.0
	for i := range count {
		open := price * (1 + random.NormFloat64()*0.005)
		price = open * (1 + random.NormFloat64()*0.015)
		rows = append(rows, fmt.Sprintf("%s,%.2f,%.2f,%.2f,%.2f,1000\n", first.AddDate(0, 0, i).Format(time.DateOnly),
			open, max(open, price)*1.004, min(open, price)*0.996, price))
	}
	return rows
}

// tradeLines gives each trade to the cent, in an order that does not depend on how one bar's exits are listed.
func tradeLines(t *testing.T, result []byte) (lines []string) {
	var listed struct{ Trades []api.BacktestTrade }
	if err := json.Unmarshal(result, &listed); err != nil {
		t.Fatalf("%v in %s", err, result)
	}
	for _, trade := range listed.Trades {
		lines = append(lines, fmt.Sprintln(trade.EntryTime.Unix(), trade.Symbol, trade.Quantity, trade.EntryPrice,
			trade.ExitTime.Unix(), trade.ExitReason, math.Round(trade.Pnl*100)))
	}
	slices.Sort(lines)
	return lines
}

func TestARunInTwoProcessesThatAreKilledTradesAsItsBacktestAndItsReplay(t *testing.T) {
	t.Parallel()
	const warmUp, perAppend = 4, 8
	bars := warmUp + 8*perAppend
	if testing.Short() {
		bars = warmUp + 3*perAppend
	}
	random, first := rand.New(rand.NewPCG(19, 1)), time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	data, state, rows := t.TempDir(), t.TempDir(), map[string][]string{}
	for _, symbol := range []string{"AAA", "BBB"} {
		rows[symbol] = randomDays(random, first, bars)
		writeFile(t, data, symbol+".csv", "date,open,high,low,close,volume\n"+strings.Join(rows[symbol][:warmUp], ""))
	}
	flags := []string{"--data", data, "--state-dir", state, "--config",
		writeConfig(t, "accounts: [{key: main, driver: paper, commissionPerOrder: 1, slippagePct: 0.02}]")}
	open := func() *server {
		return start(t, append([]string{"gateway", "--gateway-token", contractToken}, flags...)...)
	}
	servers := []*server{open(), open()}
	call := func(tool, arguments string) []byte {
		return []byte(servers[0].post(t, "/v1/"+tool, arguments, "Authorization", "Bearer "+contractToken).ok().body)
	}
	call("start_strategy", `{"runID": "killed", "spec": `+killedSpec+`}`)
	progress := func() time.Time {
		var listed api.Runs
		_ = json.Unmarshal(call("get_strategies", `{}`), &listed) // a reply that is not a list fails below
		return listed.Runs[0].LastBar
	}
	for done := warmUp; done < bars; done += perAppend {
		before := progress()
		for symbol, all := range rows {
			file, err := os.OpenFile(filepath.Join(data, symbol+".csv"), os.O_APPEND|os.O_WRONLY, 0)
			if err == nil {
				_, err = file.WriteString(strings.Join(all[done:done+perAppend], ""))
				file.Close()
			}
			if err != nil {
				t.Fatal(err)
			}
		}
		// The kills come while the run is trading. The older process goes first, as it is the likelier owner.
		eventually(t, "the run has gone on", func() bool { return progress().After(before) })
		time.Sleep(time.Duration(random.IntN(10_000)) * time.Microsecond)
		servers[0].kill()
		servers = []*server{servers[1], open()}
	}
	for last := first.AddDate(0, 0, bars-1); !progress().Equal(last); {
		before := progress()
		eventually(t, "the run has gone on", func() bool { return progress().After(before) || before.Equal(last) })
	}
	spec := writeFile(t, t.TempDir(), "killed.yaml", killedSpec)
	command := func(args ...string) []string {
		return tradeLines(t, []byte(run(t, "", append(args, flags...)...).stdout))
	}
	want := command("backtest", spec, "--json", "--no-report", "--account", "main")
	if got := tradeLines(t, call("get_performance", `{"runID": "killed", "maxTrades": 1000}`)); !slices.Equal(got,
		want) {
		t.Errorf("the run's trades are\n%v, and the backtest's\n%v", got, want)
	}
	if got := command("replay", spec, "--json"); !slices.Equal(got, want) || len(want) < 3 {
		t.Errorf("the replay's trades are\n%v, and the backtest's\n%v", got, want)
	}
}
