package e2e

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// barAt is a valid bar. Members given later replace its own.
func barAt(time int, members ...string) string {
	return fmt.Sprintf(`{"time":%d,"open":2,"high":4,"low":1,"close":3%s}`, time,
		strings.Join(append([]string{""}, members...), ","))
}

func computeBody(indicators string, bars ...string) string {
	return `{"bars":[` + strings.Join(bars, ",") + `],"indicators":{` + indicators + `}}`
}

// problemsOf spells each entry of a 422 body as "type at loc: msg".
func problemsOf(body any) (problems []string) {
	entries, _ := dig(body, "detail").([]any)
	for _, entry := range entries {
		problems = append(problems,
			fmt.Sprintf("%v at %v: %v", dig(entry, "type"), dig(entry, "loc"), dig(entry, "msg")))
	}
	return problems
}

func (r reply) hasDetail(status int, detail string) {
	r.t.Helper()
	if r.status != status || r.at("detail") != detail {
		r.t.Errorf("want %d %q, got %d %.300s", status, detail, r.status, r.body)
	}
}

func TestComputeSchemaProblems(t *testing.T) {
	t.Parallel()
	s := start(t, "MAX_BARS=2", "serve")
	withMember := func(member string) string { return computeBody(`"ad":true`, barAt(1, member)) }
	labelled := func(member string) string { return "{" + member + "," + withMember(`"x":1`)[1:] }
	const unsorted = "value_error at [body]: Value error, bar times must be strictly increasing and unique"
	for body, want := range map[string]string{
		withMember(`"high":0.5`): "value_error at [body bars 0]: Value error, " +
			"high must be greater than or equal to low",
		withMember(`"open":5,"close":0`): "value_error at [body bars 0]: Value error, " +
			"open must be between low and high",
		withMember(`"close":0`): "value_error at [body bars 0]: Value error, " +
			"close must be between low and high",
		withMember(`"time":100000000000`): "value_error at [body bars 0 time]: Value error, " +
			"time must be unix seconds, not milliseconds",
		withMember(`"time":-1`): "greater_than_equal at [body bars 0 time]: " +
			"Input should be greater than or equal to 0",
		withMember(`"high":1e999`):   "finite_number at [body bars 0 high]: Input should be a finite number",
		withMember(`"volume":"NaN"`): "finite_number at [body bars 0 volume]: Input should be a finite number",
		withMember(`"real_volume":-0.5`): "greater_than_equal at [body bars 0 real_volume]: " +
			"Input should be greater than or equal to 0",
		labelled(`"symbol":null`): "string_type at [body symbol]: Input should be a valid string",
		labelled(`"last":0`): "greater_than_equal at [body last]: " +
			"Input should be greater than or equal to 1",
		computeBody(`"ad":false`): "value_error at [body indicators]: Value error, " +
			"indicator 'ad' must be true or an object",
		computeBody(`"ad":1`,
			barAt(1)): "value_error at [body indicators]: Value error, indicator 'ad' must be true or an object",
		computeBody(`"x":"true"`): "value_error at [body indicators]: Value error, " +
			"indicator 'x' must be true or an object",
		`{"symbol":"DEMO-FX"}`: "missing at [body bars]: Field required",
		`[]`: "model_attributes_type at [body]: " +
			"Input should be a valid dictionary or object to extract fields from",
		`{"bars":x}`:                        "json_invalid at [body 8]: JSON decode error",
		computeBody(``, barAt(1), barAt(1)): unsorted,
		// The schema comes before the count, wherever the fault lies.
		computeBody(`"ad":true`, barAt(1), barAt(3), barAt(2)): unsorted,
		labelled(`"symbol":"` + strings.Repeat("é", 129) +
			`"`): "string_too_long at [body symbol]: String should have at most 128 characters",
		labelled(`"timeframe":"` + strings.Repeat("x", 33) +
			`"`): "string_too_long at [body timeframe]: String should have at most 32 characters",
		computeBody(`"ad":true`, barAt(1), barAt(2),
			barAt(3, `"low":[]`)): "float_type at [body bars 2 low]: Input should be a valid number",
	} {
		got := s.post(t, "/", body)
		if problems := strings.Join(problemsOf(got.at("")), "; "); got.status != 422 || problems != want {
			t.Errorf("%s\ngave %d %s\nwant %s", body, got.status, got.body, want)
		}
	}
	for _, number := range []string{"12-3", "NaN", "03", "3."} {
		contains(t, s.post(t, "/", withMember(`"volume":`+number)).body, "json_invalid")
	}
	if got := s.post(t, "/", withMember(`"low":"abc"`)).at("detail.0.input"); got != "abc" {
		t.Errorf("the input is quoted as %v", got)
	}
}

func TestComputeChecksInOrder(t *testing.T) {
	t.Parallel()
	s := start(t, "MAX_BARS=2", "serve")
	s.post(t, "/", computeBody(``, barAt(1), barAt(2), barAt(3))).hasDetail(413, "too many bars: 3 > MAX_BARS=2")
	s.post(t, "/", computeBody(``)).hasDetail(400, "bars must not be empty")
	s.post(t, "/", computeBody(``, barAt(1))).hasDetail(400, "indicators must not be empty")
	const taken = "output name is reserved or already used"
	for indicators, want := range map[string]string{
		`"rsi":true,"x_y":{"type":"RSI"},"sma":{"length":0}`: "unknown indicator type 'RSI' for output 'x_y'",
		`"rsi":true,"sma":{"length":0},"x":true`:             "indicator 'sma': length must be a positive integer",
		`"sma":{"z":1,"length":0,"a":1}`:                     "indicator 'sma': unknown parameters: a, z",
		`"bbands":{"std":0,"length":14.7}`:                   "indicator 'bbands': length must be a positive integer",
		`"ema":{"length":true}`:                              "indicator 'ema': length must be a positive integer",
		`"bbands":{"std":-1}`: "indicator 'bbands': " +
			"std must be a positive finite number",
		`"vwap":{"anchor":" "}`:                          "indicator 'vwap': anchor must be a non-empty string",
		`"vwap":{"anchor":"X","sessionOffset":"1h 30m"}`: "indicator 'vwap': sessionOffset is not a valid duration",
		`"vwap":{"anchor":"X"}`:                          "indicator 'vwap': anchor must be one of: D, W, M, Q, Y",
		`"macd":{"fast":26}`:                             "indicator 'macd': fast must be less than slow",
		`"uo":{"medium":7}`:                              "indicator 'uo': fast, medium, and slow must increase",
		`"ichimoku":{"kijun":52}`: "indicator 'ichimoku': tenkan, kijun, " +
			"and senkou must increase",
		`"psar":{"step":0.3}`:               "indicator 'psar': step must not exceed max",
		`"liquidity":{"range_percent":1.5}`: "indicator 'liquidity': rangePercent must not exceed 1",
		`"previousHighLow":{"timeFrame":"2D"}`: "indicator 'previousHighLow': " +
			"timeFrame must be one of: 15m, 15min, 30m, 30min, 1H, 1h, 4H, 4h, 1D, 1d, 1W, 1w, 1M, 1ME",
		`"sessions":{"session":"Custom"}`: "indicator 'sessions': " +
			"Custom session requires startTime and endTime",
		`"sessions":{"startTime":"09:00"}`: "indicator 'sessions': " +
			"startTime and endTime are only valid for Custom session",
		`"sessions":{"session":"Custom","endTime":"24:00"}`: "indicator 'sessions': endTime must use UTC HH:MM",
		`"sessions":{"session":"Paris"}`: "indicator 'sessions': session must be one of: " +
			"Asian kill zone, Custom, London, London open kill zone, New York, New York kill zone, Sydney, Tokyo, " +
			"london close kill zone",
		`"candles":{"type":"ad"}`:                            "indicator 'candles': " + taken,
		`"symbol_":{"type":"ad"}`:                            "indicator 'symbol_': " + taken,
		`"slowSma":{"type":"sma"},"slow_sma":{"type":"ema"}`: "indicator 'slow_sma': " + taken,
		`"ad":true,"ad":true`:                                "indicator 'ad': " + taken,
	} {
		s.post(t, "/", computeBody(indicators, barAt(1))).hasDetail(400, want)
	}
}

func TestComputeFailuresOverMCP(t *testing.T) {
	t.Parallel()
	s := start(t, "MAX_BARS=2", "serve")
	const prefix = "Error executing tool compute: "
	for body, want := range map[string]string{
		computeBody(`"ad":false`):               "bars must not be empty",
		computeBody(``, `{}`):                   "indicators must not be empty",
		computeBody(`"ad":true`, `1`, `2`, `3`): "too many bars: 3 > MAX_BARS=2",
		computeBody(`"x":true`, barAt(1)):       "unknown indicator type 'x' for output 'x'",
		computeBody(`"ad":true`,
			barAt(1, `"low":null`)): "invalid request: bars[0].low: Input should be a valid number",
		computeBody(`"rsi":true,"a_b":{"type":"psar"}`, barAt(1)): "insufficient_bars: insufficient bars: have 1, " +
			"but: rsi (type=rsi) needs 15, a_b (type=psar) needs 2 " +
			"(available=1, deficits=[{'outputKey': 'rsi', 'type': 'rsi', 'required': 15, 'available': 1}, " +
			"{'outputKey': 'a_b', 'type': 'psar', 'required': 2, 'available': 1}])",
	} {
		got := s.post(t, "/mcp/", toolCall(t, "compute", body)).ok()
		if got.at("result.isError") != true || got.at("result.content.0.text") != prefix+want {
			t.Errorf("%s gave %s", body, got.body)
		}
	}
	if got := s.post(t, "/mcp",
		toolCall(t, "nope", "{}")).ok(); got.at("result.content.0.text") != "Unknown tool: nope" {
		t.Error(got.body)
	}
	s.tool(t, "compute", computeBody(`"rsi":true`, barAt(1))).fails(400, "insufficient_bars", "needs 15")
}

func TestComputeReplyForm(t *testing.T) {
	t.Parallel()
	s := start(t, "MIN_BARS=1", "serve")
	got := s.post(t, "/", `{"timeframe":"any\"thing","recentBars":1,"other":{},"bars":[`+barAt(0, `"spread":2`)+`,{"time":60.0,"open":"-1","high":0,"low":"-2.5","close":-2}],
		"indicators":{"slow_sma":{"type":"sma","length":2},"mom_1":{"type":"mom","length":"1"},"_a__b_":{"type":"donchian","length":1},"price":{},"meta":{"type":"obv"}}}`).ok()
	const want = `{"symbol":"","timeframe":"any\"thing","candles":2,"slowSma":[null,0.5],"mom1":[null,-5],` +
		`"AB":{"upper":[4,0],"lower":[1,-2.5],"middle":[2.5,-1.25]},"price":-2,"meta":[null,0]}`
	if diff := cmp.Diff(decode(t, want), got.at("")); diff != "" {
		t.Error(diff)
	}
	if !regexp.MustCompile(
		`^{"symbol".*"timeframe".*"candles":2,"slowSma".*"mom1".*"AB".*"price".*"meta"`).MatchString(got.body) {
		t.Errorf("members are out of order: %s", got.body)
	}
}

func TestComputeTakesTheFirstSpellingOfVolume(t *testing.T) {
	t.Parallel()
	s := start(t, "serve")
	members := []string{
		`"real_volume":1.5`, `"realVolume":2.5`, `"tick_volume":3.5`, `"tickVolume":4.5`, `"volume":"5.5"`,
	}
	for count, want := range []float64{0, 1.5, 2.5, 3.5, 4.5, 5.5} {
		bar := barAt(1, append([]string{`"close":4`}, members[:count]...)...) // closing at the high makes ad the volume
		if got := s.post(t, "/", computeBody(`"ad":true`, bar)).ok().at("ad.0"); got != want {
			t.Errorf("%s has volume %v, want %v", bar, got, want)
		}
	}
}

func TestLastKeepsTheNewestEntries(t *testing.T) {
	t.Parallel()
	s := start(t, "serve")
	asked := object{
		"bars": randomWalk(1, 200, 3600, 50), "indicators": atDefaults("rsi", "macd", "sessions", "fvg", "levels"),
	}
	whole := s.post(t, "/", asked).ok()
	for _, last := range []int{1, 3, 200, 201} {
		asked["last"] = last
		want := whole.at("").(object)
		for _, holder := range []object{want, want["macd"].(object)} {
			for name, value := range holder {
				if entries, ok := value.([]any); ok && name != "fvg" {
					holder[name] = entries[max(0, 200-last):]
				}
			}
		}
		if diff := cmp.Diff(want, s.post(t, "/", asked).ok().at("")); diff != "" {
			t.Errorf("last %d: %s", last, diff)
		}
	}
}

func TestWickworksRoutes(t *testing.T) {
	t.Parallel()
	s := start(t, "serve")
	s.get(t, "/nowhere").hasDetail(404, "Not Found")
	s.get(t, "/").hasDetail(405, "Method Not Allowed")
	s.post(t, "/health", "").hasDetail(405, "Method Not Allowed")
	request(t, http.MethodDelete, s.url+"/metadata", "").hasDetail(405, "Method Not Allowed")
	if health := s.get(t, "/health").ok(); health.at("ok") != true || health.at("version") == nil {
		t.Error(health.body)
	}
	metadata := s.get(t, "/metadata").ok()
	entries := metadata.at("entries").(object)
	if metadata.at("version") != 1.0 || metadata.at("count") != float64(len(entries)) {
		t.Errorf("%.100s has %d entries", metadata.body, len(entries))
	}
	for _, path := range append(s.indicatorTypes(t), "macd.hist", "orderBlocks[].top", "sessions[].Active",
		"levels.ema21") {
		for field := range strings.FieldsSeq("label displayName description interpretation unit category") {
			if text, _ := dig(entries[path], field).(string); text == "" {
				t.Errorf("%s has no %s", path, field)
			}
		}
	}
}

func TestWickworksSettings(t *testing.T) {
	t.Parallel()
	s := start(t, "MAX_BARS=", "MIN_BARS=", "LOG_LEVEL=Chatty", "WORKERS=8", "DISABLE_SMC_FAST=1", "serve")
	contains(t, s.post(t, "/", computeBody(`"price":true`, barAt(1))).body, "needs 50")
	s.tool(t, "compute", `{"symbol":"DEMO-FX","timeframe":"1m","last":100001,"indicators":{"ad":true}}`).fails(413,
		"too_large", "MAX_BARS=100000")
	for _, setting := range []string{"MAX_BARS=many", "MAX_BARS=0", "MAX_BARS=1.5", "MIN_BARS=-1", "MIN_BARS=x"} {
		got := run(t, "", setting, "serve", "--listen", "127.0.0.1:0")
		if name, _, _ := strings.Cut(setting, "="); got.exit == 0 || !strings.Contains(got.stderr, name) {
			t.Errorf("%s: %+v", setting, got)
		}
	}
}

func TestComputeLimits(t *testing.T) {
	t.Parallel()
	s := start(t, "serve")
	copies := func(count int, spec object) object {
		specs := object{}
		for i := range count {
			specs[fmt.Sprint("x", i)] = spec
		}
		return specs
	}
	call := func(bars int, specs object) reply {
		return s.tool(t, "compute", object{"bars": randomWalk(1, bars, 60, 50), "indicators": specs, "last": 1})
	}
	call(1, copies(500, object{"type": "ad"})).ok()
	call(1, copies(501, object{"type": "ad"})).fails(413, "too_large", "at most 500")
	call(20, object{"fisher": object{"signal": 100_000}}).ok()
	call(20, object{"fisher": object{"signal": 100_001}}).fails(400, "invalid_argument", "limit of 100000")
	call(8000, copies(500, object{"type": "macd"})).ok()
	call(8001, copies(500, object{"type": "macd"})).fails(413, "too_large", "limit of 12000000")
	call(2000, copies(251, object{"type": "cci", "length": 2000})).fails(413, "too_large", "too much work")
	call(1, object{strings.Repeat("n", 257): object{"type": "ad"}}).fails(400, "invalid_argument", "256 bytes")
	call(1, object{"ad": copies(65, object{})}).fails(400, "invalid_argument", "too many parameters")

	bySymbol := object{"symbol": "DEMO-FX", "timeframe": "1m", "indicators": object{"ema": object{"length": 1e15}}}
	s.tool(t, "compute", bySymbol).fails(400, "invalid_argument", "limit of 100000")
	nested := func(depth int) string { // the request, its bars and a bar are three levels
		return computeBody(`"ad":true`, barAt(1, `"x":`+strings.Repeat("[", depth-3)+strings.Repeat("]", depth-3)))
	}
	s.tool(t, "compute", nested(64)).ok()
	s.tool(t, "compute", nested(65)).fails(400, "invalid_argument", "64 levels")
	if problems := problemsOf(s.post(t, "/",
		computeBody(`"ad":true`, strings.Repeat("{},", 999)+"{}")).at("")); len(problems) != 100 {
		t.Errorf("%d problems are listed", len(problems))
	}
}
