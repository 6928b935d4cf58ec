package backtest_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/backtest"
)

func accountWith(t *testing.T, limits string, symbols ...api.SymbolTerms) *backtest.Account {
	t.Helper()
	terms := api.AccountTerms{Costs: &api.Costs{}, Limits: json.RawMessage("{" + limits + "}"), Symbols: symbols}
	account, err := backtest.NewAccount(terms)
	if err != nil {
		t.Fatal(err)
	}
	return account
}

// The cash is 100,000, and the limits are the defaults unless a case names others.
func TestAnAccountsLimitsRefuseEntries(t *testing.T) {
	const enter = `"long": {"entry": "volume == 1", "exit": "volume == 3"}, `
	for name, test := range map[string]struct {
		limits, spec  string
		bars          []string
		want, refusal string
	}{
		"a quarter of the equity passes": {
			"", `"size": {"units": 250}`, []string{"100 1, 100 0", "101 1, 101 0"},
			"A long 250 1@100 open 0", "maxPositionPct: 1",
		},
		"200 shares with a stop 11 away risk over 2%": {
			"", `"size": {"units": 200}, "stop": {"percent": 10}`, []string{"100 1, 100 0", "110 1, 110 0"},
			"A long 200 1@100 open 0", "maxRiskPct: 1",
		},
		"the count of positions": {
			`"maxOpenPositions": 1`, `"size": {"units": 1}`, []string{"10 1, 10 0", "20 1, 20 0"},
			"A long 1 1@10 open 0", "maxOpenPositions: 1",
		},
		"an open beyond the stop": {
			"", `"size": {"units": 1}, "stop": {"percent": 5}`, []string{"100 1, 90 0", "10 0, 10 0"}, "", "stopSide: 1",
		},
		"a gap that loses 4% blocks that day only": {
			"", `"size": {"units": 200}`, []string{"100 1, 100 0, 80 0, 80 0", "10 0, 10 1, 10 1, 10 0"},
			"A long 200 1@100 open -4000; B long 200 3@10 open 0", "maxDailyLossPct: 1",
		},
		"a loss of 8% at a close blocks the week, though the price comes back": {
			"", `"size": {"units": 200}`, []string{"100 1, 100 100 60 60 0, 100 0, 100 0", "10 0, 10 0, 10 1, 10 0"},
			"A long 200 1@100 open 0", "maxWeeklyLossPct: 1",
		},
		"the cooldown": {
			`"cooldownMinutes": 2000`, `"size": {"units": 1}`, []string{"100 1, 100 3, 99 1, 99 1, 99 0", "1 0, 1 0"},
			"A long 1 1@100 2@99 signal -1; A long 1 4@99 open 0", "cooldownMinutes: 1",
		},
	} {
		t.Run(name, func(t *testing.T) {
			input := several(test.bars...)
			input.Account = accountWith(t, test.limits)
			result := run(t, enter+test.spec, input)
			if got := tale(result); got != test.want {
				t.Errorf("got %s, want %s", got, test.want)
			}
			wantNote(t, result, "would refuse because of "+test.refusal)
		})
	}
}

// The ask is 100.02, and with 0.015% of slippage 100.035, which rounds up. The stop of 96.667 rounds to 96.67, and a
// sale there slips to 96.6555, which rounds down.
func TestAnAccountPutsPricesOnItsTickAndQuotesItsSpread(t *testing.T) {
	input := several("100 1, 100 0, 99 99 90 90 0")
	input.Account = accountWith(t, "",
		api.SymbolTerms{Symbol: "A", Instrument: input.Markets[0].Instrument, BelowLast: 0.01, AboveLast: 0.02})
	result := run(t, ten+`"long": {"entry": "volume == 1"}, "stop": {"percent": 3.333}, "costs": {"slippagePct": 0.015}`,
		input)
	if got, want := tale(result), "A long 10 1@100.04 2@96.65 stopLoss -33.9"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestANoteSaysWhenTheDefaultLimitsWouldRefuseTheSizes(t *testing.T) {
	for size, refused := range map[string]bool{"25": false, "26": true} {
		result := run(t, `"long": {"entry": "true"}, "size": {"percentEquity": `+size+`}`, several("100 1, 100 0"))
		if notes := strings.Join(result.Notes, " "); strings.Contains(notes, "these entries (maxPositionPct)") != refused {
			t.Errorf("at %s%%, the notes are: %s", size, notes)
		}
	}
}
