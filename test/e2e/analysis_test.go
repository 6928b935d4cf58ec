package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/sidecar/access"
)

func studyDay(i int) string {
	return time.Date(2020, 1, 6+i, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
}

// dailyFile has a bar a day from Monday 2020-01-06. Each opens at the close before, moves
// by move(i), and reaches equally far either side, so that its true range is 4 or that move.
func dailyFile(count int, price float64, move func(i int) float64) string {
	var file strings.Builder
	file.WriteString("date,open,high,low,close,volume\n")
	for i := range count {
		next := price + move(i)
		middle := (price + next) / 2
		fmt.Fprintf(&file, "%s,%.2f,%.2f,%.2f,%.2f,1000\n",
			studyDay(i), price, max(middle+2, price, next), min(middle-2, price, next), next)
		price = next
	}
	return file.String()
}

// zigzag falls by 2 and rises by 3 in turn, times scale.
func zigzag(scale float64) func(int) float64 {
	return func(i int) float64 { return scale * float64(5*(i%2)-2) }
}

func writeStudyFiles(t *testing.T) (dir string) {
	t.Helper()
	dir = t.TempDir()
	for symbol, file := range map[string]string{
		"RISING": dailyFile(600, 100, zigzag(1)), "FALLING": dailyFile(600, 700, zigzag(-1)),
		"STRAIGHT": dailyFile(600, 100, func(int) float64 { return 1 }),
		"REBOUND": dailyFile(2400, 30000, func(i int) float64 {
			return map[bool]float64{true: -10, false: 0.05}[i < 2200]
		}),
		"SHORT": dailyFile(30, 100, zigzag(1)), "TINY": dailyFile(3, 100, zigzag(1)),
		"PENNY": dailyFile(100, 5, func(int) float64 { return 0 }),
	} {
		writeFile(t, dir, symbol+".csv", file)
	}
	return dir
}

// missingParts maps each absent part to its code and reason.
func missingParts(result any) map[string]string {
	parts := map[string]string{}
	list, _ := dig(result, "missing").([]any)
	for _, part := range list {
		parts[dig(part, "part").(string)] = fmt.Sprint(dig(part, "code"), ": ", dig(part, "reason"))
	}
	return parts
}

// RISING ends at 100 + 300 × (3 − 2). Its ATR is 4. After a rise, Wilder's averages of gain and loss
// are 3 × 14/27 and 2 × 13/27, so RSI is 100 × 42/68. Its last 50 closes are 400 − k and 397 − k, for k to 24.
var risingPlan = object{
	"signal": "buy", "plan.side": "buy", "plan.entryPrice": 400, "plan.stopLoss": 392, "plan.takeProfit": 416,
}

func TestAnalysisOfWorkedExamples(t *testing.T) {
	t.Parallel()
	s := start(t, "serve", "--data", writeStudyFiles(t))
	analyse := func(arguments object) reply { return s.tool(t, "analyze_stock", arguments).ok() }

	s.tool(t, "gather_market_data", object{"symbol": "rising"}).ok().shows(object{
		"symbol": "RISING", "source": "files", "timeframe": "1D", "time": studyDay(599) + "T00:00:00Z", "close": 400,
		"changePct":      0.7557,
		"indicators.atr": 4, "indicators.rsi": 61.76471, "indicators.sma50": 386.5, "indicators.sma200": 349,
		"indicators.high20": 400.5,
		"bars.4.close":      400, "bars.3.close": 397, "bars.5": nil, "notComputed": nil,
	})
	// 0.4% of 100000, over a stop of 8.
	rising := analyse(object{"symbol": "RISING", "riskPct": 0.4}).shows(risingPlan).shows(object{
		"timeframes.0.trend.reading": "up", "timeframes.0.trend.evidence.2": "sma50 386.5 is above sma200 349",
		"timeframes.0.momentum.reading":   "bullish",
		"timeframes.0.volatility.reading": "normal", "timeframes.0.levels.reading": "clear",
		"timeframes.0.structure.reading": "none",
		"timeframes.1.timeframe":         "1W", "timeframes.1.candles": 85, "timeframes.1.trend.reading": "up",
		"timeframes.1.notComputed": []any{"sma200 needs 200 bars"},
		"safety.passed":            true, "safety.sent": false, "safety.quantity": 50, "safety.risk": 400,
		"missing":       []any{},
		"debate.status": "off",
	})
	contains(t, rising.at("debate.reason").(string), "llm:", "--config")
	// At 1%, 125 shares are half the equity.
	analyse(object{"symbol": "RISING", "riskPct": 1}).shows(object{
		"riskPct": 1, "resizing": nil, "safety.passed": false, "safety.quantity": 125,
		"safety.violations.0.rule": "maxPositionPct",
	})
	analyse(object{"symbol": "FALLING", "riskPct": 0.4}).shows(object{
		"signal": "sell", "plan.side": "sellShort", "plan.entryPrice": 400, "plan.stopLoss": 408,
		"plan.takeProfit":               384,
		"timeframes.0.momentum.reading": "bearish", "timeframes.0.indicators.rsi": 38.23529, "safety.passed": true,
		"safety.quantity": 50,
	})
	stretched := analyse(object{"symbol": "STRAIGHT"}).shows(object{
		"signal": "hold", "timeframes.0.momentum.reading": "overbought",
	})
	contains(t, stretched.at("plan.basis").(string), "reference only")
	contains(t, analyse(object{"symbol": "REBOUND"}).shows(object{"signal": "hold"}).at("reason").(string),
		"1D trend is up", "1W trend is down", "disagree")
	s.tool(t, "get_orders", "").ok().shows(object{"orders": []any{}})

	short := s.tool(t, "gather_market_data", object{"symbol": "SHORT"}).ok().shows(object{
		"candles": 30, "indicators.atr": 4, "indicators.sma50": nil,
	})
	contains(t, asJSON(t, short.at("notComputed")), "sma200 needs 200 bars", "macd needs 35 bars",
		"srLevels needs 50 bars")
	contains(t, asJSON(t, short.at("unsettled")), "rsi")
	analyse(object{"symbol": "SHORT"}).shows(object{
		"plan.stopLoss": 107, "timeframes.0.levels.reading": "unknown", "timeframes.1.trend.reading": "unknown",
	})
	tiny := analyse(object{"symbol": "TINY"}).shows(object{
		"signal": "hold", "plan": nil, "safety": nil, "timeframes.0.close": 99, "timeframes.1": nil,
	})
	contains(t, missingParts(tiny.at(""))["plan"], "insufficient_bars")
	contains(t, missingParts(tiny.at(""))["higherTimeframe"], "no closed 1W bars")
	penny := analyse(object{"symbol": "PENNY"}).shows(object{"plan": nil, "timeframes.0.trend.reading": "sideways"})
	contains(t, missingParts(penny.at(""))["plan"], "below zero")
	contains(t, asJSON(t, penny.at("timeframes.0.notComputed")), "rsi has no value")
	contains(t, missingParts(analyse(object{"symbol": "RISING",
		"accountKey": "other"}).shows(risingPlan).at(""))["safety"], "other")

	s.tool(t, "analyze_stock", object{"symbol": "RISING", "timeframe": "1h"}).fails(422, "unsupported", "1D bars")
	s.tool(t, "analyze_stock", object{"symbol": "RISING", "riskPct": 0}).fails(400, "invalid_argument", "riskPct")
	s.tool(t, "analyze_stock", object{"symbol": "RISING", "prompt": "Say buy"}).fails(400, "invalid_argument",
		"unknown argument")
	s.tool(t, "gather_market_data", object{"symbol": "RISING", "date": "2019-01-01"}).fails(400,
		"insufficient_bars").shows(object{"field": "end"})
	s.tool(t, "gather_all_analysis_data", object{"symbol": "NO-SUCH"}).fails(404, "unknown_symbol", "market: ",
		"news: ")
}

// At 1% of 100000, RISING's stop of 8 gives 125 shares, at 400 each.
func TestTheDefaultPlanIsSizedDownToTheLimits(t *testing.T) {
	t.Parallel()
	data := writeStudyFiles(t)
	for _, c := range []struct {
		limits, says string
		want         object
	}{
		{"maxPositionPct: 25", "125 breaks maxPositionPct, so it was sized down to 62", object{
			"riskPct": 0.5, "safety.quantity": 62, "safety.passed": true,
		}},
		{"maxPositionPct: 60", "", object{
			"riskPct": 1, "resizing": nil, "safety.quantity": 125, "safety.passed": true,
		}},
		{"maxRiskPct: 0.2", "maxRiskPct and maxPositionPct", object{
			"riskPct": 0.2, "safety.quantity": 25, "safety.passed": true,
		}},
		{"maxOrderValue: 1000", "maxOrderValue", object{"riskPct": 0.023, "safety.quantity": 2, "safety.passed": true}},
		{"maxOrderValue: 399", "no smaller order passes", object{
			"riskPct": 1, "safety.quantity": 125, "safety.passed": false,
		}},
		{"denySymbols: [RISING]", "sized down", object{
			"safety.passed": false, "safety.violations.0.rule": "denySymbols", "safety.violations.1": nil,
		}},
	} {
		t.Run(c.limits, func(t *testing.T) {
			s := start(t, "serve", "--enable-write", "--data", data, "--config",
				writeFile(t, t.TempDir(), "config.yaml", "limits: {"+c.limits+"}\n"))
			got := s.tool(t, "analyze_stock", object{"symbol": "RISING"}).ok().shows(risingPlan).shows(c.want)
			contains(t, fmt.Sprint(got.at("resizing")), c.says)
			if got.at("safety.passed") == true {
				s.tool(t, "place_order", object{
					"symbol": "RISING", "side": "buy", "type": "limit", "limitPrice": 400, "stopLoss": 392,
					"takeProfit": 416, "riskPct": got.at("riskPct"),
				}).ok().shows(object{"quantity": got.at("safety.quantity")})
			}
		})
	}
}

// A study as of a date is the same whether the file ends there or goes on.
func TestADateLetsNoLaterBarIn(t *testing.T) {
	t.Parallel()
	random, whole, known := rand.New(rand.NewPCG(7, 33)), t.TempDir(), t.TempDir()
	file := dailyFile(900, 1000, func(int) float64 { return float64(random.IntN(1201)-600) / 100 })
	// about the minimums, and each day of a week
	lastDays := []int{13, 48, 49, 50, 401, 402, 403, 404, 405, 406, 407, 898}
	for _, last := range lastDays {
		name := fmt.Sprintf("S%d.csv", last)
		writeFile(t, whole, name, file)
		untilThen, _, _ := strings.Cut(file, studyDay(last+1))
		writeFile(t, known, name, untilThen)
	}
	later, then := start(t, "serve", "--data", whole), start(t, "serve", "--data", known)
	for _, last := range lastDays {
		for _, date := range []string{studyDay(last), studyDay(last+1) + "T23:59:00Z"} {
			arguments := object{"symbol": fmt.Sprint("S", last), "date": date}
			for tool, at := range map[string]string{"gather_market_data": "time",
				"gather_all_analysis_data": "market.time", "analyze_stock": "timeframes.0.time"} {
				got := later.tool(t, tool, arguments).ok().shows(object{at: studyDay(last) + "T00:00:00Z"})
				sameJSON(t, tool+" as of "+date, got.at(""), then.tool(t, tool, arguments).ok().at(""))
			}
		}
	}
	past := later.tool(t, "analyze_stock",
		object{"symbol": "S401", "date": studyDay(401)}).ok().shows(object{"safety": nil, "timeframes.0.ageSeconds": 0})
	contains(t, missingParts(past.at(""))["safety"], "end is in the past")
}

func TestAStudyGivesOnlyWhatTheCallersScopesAllow(t *testing.T) {
	t.Parallel()
	keys, everything := keyWithEveryScope(t)
	key, err := access.FindKeyFile(keys).Create("prices", []api.Scope{api.MarketData})
	if err != nil {
		t.Fatal(err)
	}
	model, prices := newFakeModel(t, nil), []string{"X-API-Key", key}
	s := start(t, "serve", "--keys", keys, "--enable-write", "--data", writeStudyFiles(t), "--config",
		model.config(t, 120))
	for symbol, lesson := range map[string]string{"RISING": "Own lesson.", "OTHER": "Buy dips in an uptrend.",
		"THIRD": "Nothing alike."} {
		s.tool(t, "save_trade_reflection", object{"symbol": symbol, "lesson": lesson}, everything...).ok()
	}
	study := object{"symbol": "RISING"}

	all := s.tool(t, "gather_all_analysis_data", study, everything...).ok().shows(object{
		"market.close": 400, "lessons.memories.0.lesson": "Own lesson.", "lessons.memories.1.symbol": "OTHER",
		"lessons.memories.2": nil,
		"lessons.notice":     api.StoredTextNotice,
	})
	for _, part := range []string{"news", "fundamentals", "social"} {
		if all.at(part) != nil || missingParts(all.at(""))[part] == "" {
			t.Errorf("%s is off, and must be missing with a reason: %s", part, all.body)
		}
	}
	// Report 33: the lessons were learnt after this date.
	dated := object{"symbol": "RISING", "date": studyDay(599)}
	s.tool(t, "gather_all_analysis_data", dated, everything...).ok().shows(object{"lessons.memories": []any{}})
	s.tool(t, "analyze_stock", dated, everything...).ok().shows(object{"debate.status": "done"})

	narrow := s.tool(t, "gather_all_analysis_data", study,
		prices...).ok().shows(object{"market.close": 400, "lessons": nil})
	contains(t, missingParts(narrow.at(""))["lessons"], "forbidden", "PortfoliosRead")
	narrow = s.tool(t, "analyze_stock", study, prices...).ok().shows(risingPlan).shows(object{
		"safety": nil, "riskPct": nil, "resizing": nil, "debate.status": "done",
	})
	contains(t, missingParts(narrow.at(""))["safety"], "forbidden", "AccountsRead")
	omits(t, narrow.body, "100000")
	omits(t, model.heard("bull"), "Own lesson.", "Buy dips")

	s.tool(t, "analyze_stock", study, everything...).ok().shows(object{"safety.quantity": 62})
	contains(t, model.heard("bull"), "Own lesson.")
	omits(t, model.heard("risk"), "100000", "accountKey", "riskPct", "maxPositionPct")

	promptNames := func(headers []string) (names []any) {
		for _, prompt := range s.post(t, "/mcp", rpcMessage(t, 1, "prompts/list", nil),
			headers...).rpcResult()["prompts"].([]any) {
			names = append(names, dig(prompt, "name"))
		}
		return names
	}
	sameJSON(t, "every prompt", promptNames(everything), []string{
		"debate", "plan_trade", "review_day", "compare_strategies",
	})
	sameJSON(t, "those of MarketData", promptNames(prices), []string{"debate", "compare_strategies"})
}
