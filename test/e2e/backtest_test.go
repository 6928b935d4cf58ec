package e2e

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
)

var builtInConfigs = []string{
	"bollinger-fade", "donchian-adds", "donchian-breakout", "ema-cross-adx", "ema-cross", "momentum-rotation",
	"opening-range", "pair", "rsi-reversion", "rsi2-time-exit", "sixty-forty", "weekly-filter",
}

// workedFolder holds the worked example's bars and its config.
func workedFolder(t *testing.T) (dir string) {
	dir = t.TempDir()
	writeFile(t, dir, "WORKED.csv", workedBars)
	writeFile(t, dir, "worked.yaml", workedConfig)
	return dir
}

func TestAConfigRunsUnderEachSpelling(t *testing.T) {
	t.Parallel()
	dir := workedFolder(t)
	s := start(t, "serve", "--data", dir, "--configs", dir)
	first := s.tool(t, "run_backtest", object{"config": "worked"}).ok()
	checkWorkedBacktest(t, first.at(""))
	spec := decodeYAML[object](t, "name: worked\n"+workedConfig)
	for _, arguments := range []object{{"config": "worked.yaml"}, {"config_paths": []string{"worked.yaml"}},
		{"spec": spec}, {"spec": asJSON(t, spec)}} {
		if got := s.tool(t, "run_backtest", arguments).ok(); got.body != first.body {
			t.Errorf("%v gave %s, not %s", arguments, got.body, first.body)
		}
	}
	writeFile(t, dir, "worked.yaml", strings.Replace(workedConfig, "units: 10", "units: 20", 1))
	if edited := s.tool(t, "run_backtest", object{"config": "worked"}).ok(); edited.at("id") == first.at("id") ||
		edited.at("summary.netPnl") != 54.4 {
		t.Errorf("after an edit: %s", edited.body)
	}
}

func TestBuiltInConfigsTradeAndRerunIdentically(t *testing.T) {
	t.Parallel()
	one, other := start(t, "serve"), start(t, "TZ=Asia/Tokyo", "GOMAXPROCS=1", "serve")
	for _, name := range builtInConfigs {
		got := one.tool(t, "run_backtest", object{"config": name}).ok()
		trades := int(got.at("summary.trades").(float64))
		notes, _ := got.at("notes").([]any)
		// Some examples hold more of one symbol than the default limits allow, and say so.
		notes = slices.DeleteFunc(notes, func(note any) bool {
			return strings.Contains(note.(string), "default limits")
		})
		holds := name == "sixty-forty" // it is never flat, so it closes no trade
		if (trades <= 20) != holds || trades > 300 || got.at("summary.skippedEntries") != 0.0 ||
			len(notes) > 0 || len(got.body) >= api.ModelReplyBytes {
			t.Errorf("%s, in %d bytes: %v %v", name, len(got.body), got.at("summary"), got.at("notes"))
		}
		if !holds {
			listed := len(got.at("trades").([]any))
			contains(t, got.at("truncated").(string), fmt.Sprintf("first %d of %d", listed, trades),
				fmt.Sprintf("maxTrades %d", trades), got.at("resource").(string))
		}
		if again := other.tool(t, "run_backtest", object{"config": name}); again.body != got.body {
			t.Errorf("%s differs on another server: %s", name, again.body)
		}
		if all := one.tool(t, "run_backtest", object{"config": name,
			"maxTrades": trades}).ok(); len(all.at("trades").([]any)) != trades || all.at("truncated") != nil ||
			all.at("id") != got.at("id") {
			t.Errorf("%s with every trade: %.500s", name, all.body)
		}
	}
}

func TestMistakesInABacktestAreNamed(t *testing.T) {
	t.Parallel()
	dir := workedFolder(t)
	s := start(t, "serve", "--data", dir, "--configs", dir)
	for _, c := range []struct{ old, new, words string }{
		{"units", "unit", `bad.yaml, line 5: unknown argument "size.unit"`},
		{"close == 15", "clsoe == 15", "line 4: long.exit, at position 1"},
		{"cash: 1000", "indicators: {rsi: 14}", "line 6: indicators: indicator 'rsi' must be"},
		{"cash: 1000", "cash: lots", "line 6: cash must be a number"},
		{"cash: 1000", "cash: a: b", "line 6: the file is not valid YAML"},
		{"  entry: close == 12\n", "", "line 2: long.entry is required"},
	} {
		writeFile(t, dir, "bad.yaml", strings.Replace(workedConfig, c.old, c.new, 1))
		s.tool(t, "run_backtest", object{"config": "bad"}).fails(400, "invalid_argument", c.words)
	}
	s.tool(t, "run_backtest", "{}").fails(400, "invalid_argument", "worked", "ema-cross", "*")
	s.tool(t, "run_backtest", object{"config": "worked", "spec": smaCross("WORKED", "1D", nil)}).fails(400,
		"invalid_argument", "not both")
	s.tool(t, "run_backtest", object{"config": "worked", "maxTrades": -1}).fails(400, "invalid_argument", "maxTrades")
	s.tool(t, "run_backtest", object{"spec": smaCross("NOPE", "1D", nil)}).fails(404, "unknown_symbol", "NOPE")
	late := object{"data": object{"symbol": "WORKED", "timeframe": "1D", "from": "2011-01-01"}}
	s.tool(t, "run_backtest", object{"spec": smaCross("", "", late)}).fails(400, "insufficient_bars",
		"no closed 1D bars")
	misspelt := smaCross("WORKED", "1D", object{"long": object{"entry": "fsat > slow"}})
	if got := s.tool(t, "run_backtest", object{"spec": misspelt}).fails(400, "invalid_argument",
		"nearest is fast"); got.at("field") != "spec.long.entry" {
		t.Error(got.body)
	}
}

func TestConfigNamesCannotLeaveTheirFolder(t *testing.T) {
	t.Parallel()
	outside := workedFolder(t)
	dir := filepath.Join(outside, "configs")
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink("../worked.yaml", filepath.Join(dir, "link.yaml")); err != nil {
		t.Fatal(err)
	}
	writeFile(t, dir, "ema-cross.yml", workedConfig)
	s := start(t, "serve", "--data", outside, "--configs", dir)
	assistant := &mcpClient{t: t, revision: newestLegacy, server: s}
	for _, name := range []string{"../worked.yaml", filepath.Join(outside, "worked.yaml"), `..\worked`,
		"builtin/ema-cross.yaml", "nope"} {
		s.tool(t, "run_backtest", object{"config": name}).fails(404, "not_found",
			"the configs are ema-cross, link, bollinger-fade")
		assistant.ask("resources/read", object{
			"uri": "config://configs/" + url.PathEscape(name),
		}).rpcFails(200, -32002, "no config")
	}
	if got := s.tool(t, "run_backtest", object{"config": "link"}).fails(422, "bad_data", "link.yaml",
		"escapes"); strings.Contains(got.body, outside) {
		t.Errorf("the server's folder shows: %s", got.body)
	}
	assistant.ask("resources/read", object{"uri": "config://configs/link"}).rpcFails(200, -32602, "escapes")
	// it hides the built-in one
	checkWorkedBacktest(t, s.tool(t, "run_backtest", object{"config": "ema-cross"}).ok().at(""))
}

// Risking half the equity on a stop 10% away takes nearly four times the equity, however much that is.
func TestASizeThatNeedsLeverageSaysSo(t *testing.T) {
	t.Parallel()
	got := start(t, "serve", "--data", workedFolder(t)).tool(t, "run_backtest", object{"spec": object{
		"data": object{"symbol": "WORKED", "timeframe": "1D"}, "long": object{"entry": "close == 12"},
		"stop": object{"percent": 10}, "size": object{"riskPct": 50},
	}}).ok()
	contains(t, asJSON(t, got.at("notes")), "could not pay for them: 1.", "leverage of WORKED, now 1,")
}

// The mean of three closes has a value on the 8th only with the two bars before it.
// The 7th would have given a signal too.
func TestBarsBeforeFromOnlyWarmUp(t *testing.T) {
	t.Parallel()
	got := start(t, "serve", "--data", workedFolder(t)).tool(t, "run_backtest", object{"spec": smaCross("", "", object{
		"data":       object{"symbol": "WORKED", "timeframe": "1D", "from": "2010-01-08", "to": "2010-01-09"},
		"indicators": object{"mean": object{"type": "sma", "length": 3}},
		"long":       object{"entry": "close > 0 and mean > 10"},
	})}).ok()
	hasValues(t, got.at(""), object{
		"summary.bars": 2.0, "summary.from": "2010-01-08T00:00:00Z", "summary.to": "2010-01-09T00:00:00Z",
		"openPosition.entryTime": "2010-01-09T00:00:00Z", "openPosition.entryPrice": 15.5, "summary.netPnl": 5.0,
	})
	if strings.Contains(got.body, "bars tested") {
		t.Errorf("the warm-up was too short: %v", got.at("notes"))
	}
}

func TestALongHistoryIsWholeOrRefused(t *testing.T) {
	t.Parallel()
	s := start(t, "REQUEST_TIMEOUT=120000", "serve")
	hold := func(data object) reply {
		return s.tool(t, "run_backtest", object{
			"spec": object{"data": data, "long": object{"entry": "close > 0"}, "size": object{"units": 1}},
		})
	}
	// The demo market begins in 2015, and never closes.
	got := hold(object{"symbol": "DEMO-STOCK", "timeframe": "1m", "to": "2015-07-19"}).ok()
	hasValues(t, got.at(""), object{
		"summary.bars": 200 * 1440.0, "summary.from": "2015-01-01T00:00:00Z", "summary.to": "2015-07-19T23:59:00Z",
	})
	got = hold(object{"symbol": "DEMO-STOCK", "timeframe": "1m", "from": "2016-01-01", "to": "2016-04-09"}).ok()
	hasValues(t, got.at(""), object{"summary.bars": 100 * 1440.0, "openPosition.entryTime": "2016-01-01T00:01:00Z"})
	if !raceEnabled() { // which would take a minute
		hold(object{"symbol": "DEMO-STOCK", "timeframe": "1m"}).fails(413, "too_large", "2500000", "data.start")
	}
}

func TestAResultOutlivesAFailureToKeepIt(t *testing.T) {
	t.Parallel()
	dir := workedFolder(t)
	s := start(t, "serve", "--data", dir, "--configs", dir, "--state-dir", filepath.Join(dir, "WORKED.csv", "state"))
	got := s.tool(t, "run_backtest", object{"config": "worked"}).ok()
	checkWorkedBacktest(t, got.at(""))
	if contains(t, asJSON(t, got.at("notes")), "not have been saved", "--state-dir"); got.at("resource") != nil {
		t.Errorf("it names the resource %v", got.at("resource"))
	}
}

func TestASweepStopsWhenItsCallerLeaves(t *testing.T) {
	t.Parallel()
	ctx, leave := context.WithCancel(t.Context())
	defer leave()
	gateway := start(t, "gateway", "--gateway-token", contractToken)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: gateway.address()})
	var saved atomic.Bool
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		proxy.ServeHTTP(w, r)
		switch strings.TrimPrefix(r.URL.Path, api.GatewayPrefix) {
		case api.GetInstrument.Name: // the last call before seconds of work
			time.AfterFunc(50*time.Millisecond, leave)
		case api.SaveReport.Name:
			saved.Store(true)
		}
	}))
	t.Cleanup(front.Close)
	s := start(t, "serve", "--gateway", front.URL, "--gateway-token", contractToken)
	spec := smaCross("", "", object{
		"data":  object{"symbol": "DEMO-STOCK", "timeframe": "1m", "from": "2020-01-01", "to": "2020-06-30"},
		"sweep": object{"fast.length": object{"from": 2, "to": 100}, "slow.length": object{"from": 101, "to": 200}},
	})
	call, _ := http.NewRequestWithContext(ctx, http.MethodPost, s.url+"/tools/run_backtest",
		strings.NewReader(asJSON(t, object{"spec": spec})))
	if response, err := client.Do(call); err == nil {
		response.Body.Close()
		t.Fatal("it answered", response.Status)
	}
	eventually(t, "the call is logged as cancelled", func() bool { return strings.Contains(s.logs(), `"cancelled"`) })
	if saved.Load() {
		t.Error("it ran to its end")
	}
	s.tool(t, "run_backtest", object{"config": "ema-cross"}).ok()
}

func TestLongListsAreCutToSuitAModel(t *testing.T) {
	t.Parallel()
	dir := workedFolder(t)
	for i := range 60 {
		writeFile(t, dir, fmt.Sprintf("copy-%d.yaml", i), workedConfig)
	}
	s := start(t, "serve", "--data", dir, "--configs", dir)
	sweep := smaCross("DEMO-STOCK", "1D", object{
		"leaders": 50, "sweep": object{"slow.length": object{"from": 20, "to": 79}},
	})
	for list, c := range map[string]struct {
		arguments object
		entries   int
	}{"ranking": {object{"spec": sweep}, 50}, "comparison": {object{"config": "*"}, 61 + len(builtInConfigs)}} {
		small := s.tool(t, "run_backtest", c.arguments).ok()
		if contains(t, small.at("truncated").(string), list+" has the first",
			"maxTrades"); len(small.body) >= api.ModelReplyBytes {
			t.Errorf("the reply with a %s has %d bytes", list, len(small.body))
		}
		c.arguments["maxTrades"] = 0
		if whole := s.tool(t, "run_backtest", c.arguments).ok().at(list).([]any); len(whole) != c.entries {
			t.Errorf("the whole %s has %d entries", list, len(whole))
		}
	}
}
