package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/fake/alpacatest"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

func TestAStrategyHasTheSameBarsInABacktestAReplayAndARun(t *testing.T) {
	t.Parallel()
	newYork, err := time.LoadLocation("America/New_York")
	require.NoError(t, err)
	// It is in or out at every open, so its fills show which bars it had.
	const strategy = `{"data": {"symbol": "AAPL", "timeframe": "1h"%s}, "size": {"units": 1},
		"long": {"entry": "close > 0", "exit": "close > 0"}}`
	spec, open := fmt.Sprintf(strategy, `, "start": "2024-10-30", "end": "2024-11-05"`), fmt.Sprintf(strategy, "")
	// The fake has bars for two months back, on holidays too. These months have none.
	evening := func() time.Time { return time.Date(2024, 11, 12, 21, 0, 0, 0, newYork) }
	for name, test := range map[string]struct {
		config string
		opens  []string
	}{
		"by default": {"", []string{"09:30", "10:30", "11:30", "12:30", "13:30", "14:30", "15:30"}},
		"with a session that starts early": {
			`instruments: {AAPL: {calendar: XNYS, session: "08:00-11:00"}}`, []string{"08:00", "09:00", "10:00"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			service := upstreamtest.NewServer(t, alpacatest.New(evening))
			flags := []string{"--state-dir", t.TempDir(), "--config", writeConfig(t, fmt.Sprintf(
				"accounts: [{key: us, driver: alpaca, url: %q, keyID: %s, secretKey: %s}]\n%s",
				service.URL, alpacatest.KeyID, alpacatest.SecretKey, test.config))}
			file := writeFile(t, t.TempDir(), "hourly.yaml", spec)
			fillTimes := func(args ...string) (times []time.Time, output string) {
				got := run(t, "", append(args, flags...)...)
				require.Zero(t, got.exit, got.stderr)
				var listed struct{ Trades []api.BacktestTrade }
				require.NoError(t, json.Unmarshal([]byte(got.stdout), &listed))
				for _, trade := range listed.Trades {
					times = append(times, trade.EntryTime, trade.ExitTime)
				}
				slices.SortFunc(times, time.Time.Compare)
				return times, got.stdout
			}
			tested, report := fillTimes("call", "run_backtest", `{"spec": `+spec+`, "maxTrades": 500}`, "--json")
			opens := map[string]bool{}
			for _, at := range tested {
				opens[at.In(newYork).Format("15:04")] = true
			}
			require.Equal(t, test.opens, slices.Sorted(maps.Keys(opens)))
			if test.config == "" {
				contains(t, report, "extended hours")
			}
			replayed, _ := fillTimes("replay", file, "--json")
			require.Subset(t, tested, replayed)
			require.GreaterOrEqual(t, len(replayed), len(tested)-2, "only the last trade may be left open")

			s := start(t, append([]string{"gateway", "--gateway-token", contractToken}, flags...)...)
			call := func(tool, arguments string) reply {
				return s.post(t, "/v1/"+tool, arguments, "Authorization", "Bearer "+contractToken).ok()
			}
			started := call("start_strategy", `{"runID": "hourly", "capital": 10000, "spec": `+open+`}`)
			require.NotContains(t, started.body, "outside the market's sessions")
			var listed api.Runs
			eventually(t, "the run has decided on a bar", func() bool {
				require.NoError(t, json.Unmarshal([]byte(call("get_strategies", "{}").body), &listed))
				return !listed.Runs[0].LastBar.IsZero()
			})
			require.Equal(t, test.opens[len(test.opens)-1], listed.Runs[0].LastBar.In(newYork).Format("15:04"))
		})
	}
}

func TestOnlyStocksAreMarkedAsHavingExtendedHours(t *testing.T) {
	t.Parallel()
	s := newPublicFeeds(t).serve(t)
	for symbol, want := range map[string]any{"OCDO.L": true, "BTCUSDT": nil, "DEMO-FX": nil} {
		require.Equal(t, want, s.tool(t, "get_instrument", object{"symbol": symbol}).ok().at("extendedHours"), symbol)
	}
}
