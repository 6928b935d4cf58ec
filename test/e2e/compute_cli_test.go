package e2e

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func (o outcome) printed(t *testing.T) string {
	t.Helper()
	if o.exit != 0 || o.stderr != "" {
		t.Fatalf("%+v", o)
	}
	return o.stdout
}

func TestComputeCommand(t *testing.T) {
	t.Parallel()
	file := writeFile(t, t.TempDir(), "ACME.csv", acmeBars)
	got := run(t, acmeBars, "compute", "-", "sma:length=1", "sma:length=2", "--csv").printed(t)
	if diff := cmp.Diff("time,sma1,sma2\n1710453600,10.25,\n1710457200,10.75,10.5\n1710460800,11.5,11.125\n1710464400,11.25,11.375\n1710468000,11,11.125\n", got); diff != "" {
		t.Error(diff)
	}
	got = run(t, "", "compute", file, "band=donchian:length=2", "--csv", "--last", "1", "--data-timezone",
		"Europe/Athens").printed(t)
	contains(t, got, "time,band.upper,band.", "\n1710460800,11.75,")

	got = run(t, "", "compute", file, "slow_ma=sma:length=4", "--json", "--last", "1").printed(t)
	want := `{"symbol":"ACME","timeframe":"1h","candles":5,"slowMa":[11.125],"meta":{"source":"files","time":[1710468000],"unsettled":[]}}` + "\n"
	if got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	table := strings.Join(strings.Fields(run(t, "", "compute", file, "mom:length=1", "ema:length=3").printed(t)), " ")
	contains(t, table, "meta.unsettled ema", "meta.time mom ema", "2024-03-15T01:00:00Z -0.25 11.04166667")
}

func TestComputeCommandAgreesWithTheServer(t *testing.T) {
	t.Parallel()
	s, bars := start(t, "serve"), randomWalk(1, 300, 3600, 1.1)
	types := s.indicatorTypes(t)
	specs := atDefaults(types...)
	specs["a"], specs["b"] = object{"type": "bbands", "std": 1.5, "ddof": 1},
		object{"type": "vwap", "sessionOffset": -18000}
	specs["c"] = object{"type": "sessions", "session": "New York"}
	args := append([]string{
		"compute", "-", "a=bbands:std=1.5,ddof=1", "b=vwap:sessionOffset=-5h", "c=sessions:session=New York",
	}, types...)
	got := decode(t, run(t, barsAsCSV(bars), append(args, "--json")...).printed(t)).(object)
	delete(got, "meta")
	if diff := cmp.Diff(s.post(t, "/", object{"timeframe": "1h", "bars": bars, "indicators": specs}).ok().at(""),
		got); diff != "" {
		t.Error(diff)
	}
	contains(t, run(t, barsAsCSV(bars), args...).printed(t), "orderBlocks:", "macd.hist", "levels.ema21")
}

func TestCommandsExplainFailures(t *testing.T) {
	t.Parallel()
	for args, words := range map[string]string{
		"compute - RSI": "unknown indicator type 'RSI'", "compute - rsi": "needs 15", "compute - sma:2": "name=value",
		"compute - sma:length=x": "positive integer", "compute - =ad": "not an indicator",
		"compute - ad ad":                "already used",
		"MIN_BARS=1 compute - fvg --csv": "does not fit in CSV", "compute - ad --csv --json": "--json",
		"compute - ad --last=-1": "--last",
		"compute nowhere.csv ad": "nowhere.csv", "compute - ad --data-timezone Mars": "--data-timezone",
		"call nope": "get_quote", "call get_quote {": "not valid JSON",
		`call get_quote {"symbols":"AAPL"}`: "unknown_symbol",
	} {
		if got := run(t, acmeBars, strings.Fields(args)...); got.exit == 0 || got.stdout != "" ||
			!strings.Contains(got.stderr, words) {
			t.Errorf("%s: %+v", args, got)
		}
	}
}

func TestCallCommand(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	writeFile(t, dir, "ACME.csv", acmeBars)
	const asked = `{"symbol":"ACME","frequency":"1h","end":"2024-03-14"}`
	start(t, "serve", "--data", dir).tool(t, "get_history",
		asked).isJSON(run(t, asked, "call", "get_history", "-", "--json", "--data", dir).printed(t))
	contains(t, run(t, "", "TICKSIDE_DATA="+dir, "call", "get_history", asked).printed(t), "bars:\n",
		"2024-03-14T23:00:00Z  10.25  11")
	contains(t, run(t, "", "call", "get_history", asked, "--data", dir, "--format", "markdown").printed(t),
		"| 2024-03-14T23:00:00Z | 10.25 | 11 |")
	contains(t, run(t, "", "call", "compute",
		`{"symbol":"DEMO-FX","timeframe":"1h","indicators":{"rsi":true,"orderBlocks":true}}`).printed(
		t), "meta.time", "orderBlocks")
	if got := run(t, "", "call", "get_history", asked, "--json"); got.exit != 1 ||
		dig(decode(t, got.stdout), "code") != "unknown_symbol" {
		t.Errorf("%+v", got)
	}
}

func TestOtherFormatsThroughTheBinary(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	file := writeFile(t, dir, "prices.JSON", `{"bars":{
		"AAA":[{"t":"2024-03-15","o":"3","h":"3","l":"1","c":"2"},{"t":"2024-03-14","o":"1","h":"3","l":"1","c":"3"}],
		"BBB":[{"t":"2024-03-15","o":"5","h":"7","l":"5","c":"6"}]}}`)
	writeFile(t, dir, "old.xls", "")
	got := run(t, "", "compute", file, "sma:length=2", "--symbol", "aaa", "--csv").printed(t)
	if want := "time,sma\n1710374400,\n1710460800,2.5\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	contains(t, run(t, "", "compute", file, "sma").stderr, `"AAA" "BBB"`, "--symbol")
	got = run(t, "", "call", "enum_symbols", "--data", dir, "--state-dir", t.TempDir(), "--json").printed(t)
	contains(t, got, `"symbols":["AAA","BBB",`, `"problems":[{"symbol":"old.xls"`)
}
