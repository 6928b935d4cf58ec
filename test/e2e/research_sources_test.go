package e2e

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/gateway/config"
	"github.com/tickside/tickside/internal/fake/researchtest"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

// researchConfig returns a config file that turns every source on, at a fake.
func researchConfig(t testing.TB, fake *upstreamtest.Server) string {
	t.Helper()
	return writeFile(t, t.TempDir(), "research.yaml", researchtest.Config(fake))
}

var sourceTools = []string{"gather_news_data", "gather_fundamentals_data", "gather_social_data"}

func TestAModelGathersFromEachSource(t *testing.T) {
	now := time.Now().UTC()
	twoDaysAgo := now.AddDate(0, 0, -2).Format(time.RFC3339)
	overBothTransports(t, func(t *testing.T, client *mcpClient) {
		for _, c := range []struct {
			tool, date string
			want       object
		}{
			{"gather_news_data", "", object{
				"found": 14, "items.0.title": "Yahoo story 0", "items.0.text": "Sales rose.",
				"items.1.author": "The Paper",
			}},
			{"gather_news_data", twoDaysAgo, object{"found": 14, "items.0.title": "Yahoo story 2", "to": twoDaysAgo}},
			{"gather_social_data", twoDaysAgo, object{
				"posts.0.text": "Post 2", "posts.1.title": "Thread 2",
				"sentiment": object{"bullish": 7, "bearish": 0, "unmarked": 7},
			}},
			{"gather_fundamentals_data", "2025-02-14", object{
				"years.0.revenue": 1000, "quarters.0.revenue": 300, "quarters.0.eps": nil,
			}},
			{"gather_fundamentals_data", "2025-02-13", object{
				"years": []any{}, "quarters.0.revenue": 250, "balance": nil,
			}},
		} {
			result := client.call(c.tool, object{"symbol": "snow", "date": c.date}).rpcResult()
			text, _ := dig(result, "content.0.text").(string)
			if result["isError"] == true || len(text) >= 3000 {
				t.Fatalf("%s gave %d bytes: %s", c.tool, len(text), text)
			}
			for path, want := range c.want {
				sameJSON(t, c.tool+" "+path, []any{dig(decode(t, text), path)}, []any{want})
			}
		}
		contains(t, client.call("gather_news_data",
			object{"symbol": "SNOW", "date": "2020-01-01"}).toolFails("unsupported"), "yahoo cannot reach back")
	}, "--config", researchConfig(t, researchtest.Serve(t, now)))
}

// What the error tells the operator to write must itself be a valid config.
func TestASourceThatIsOffSaysHowToTurnItOn(t *testing.T) {
	t.Parallel()
	s := start(t, "serve")
	for _, tool := range sourceTools {
		message, _ := s.tool(t, tool, `{"symbol":"AAPL"}`).fails(422, "unsupported", "--config").at("error").(string)
		quoted := strings.Split(message, "`")
		if len(quoted) != 3 {
			t.Fatalf("%s quotes no config: %s", tool, message)
		}
		parsed, err := config.Parse(quoted[1], nil)
		if err != nil {
			t.Fatalf("%s: %v", quoted[1], err)
		}
		on := parsed.Research
		if !map[string]bool{"gather_news_data": on.News != nil, "gather_fundamentals_data": on.SEC != nil,
			"gather_social_data": on.Social != nil}[tool] {
			t.Errorf("%s does not turn %s on", quoted[1], tool)
		}
	}
}

func TestOnlyTickersGoOutside(t *testing.T) {
	t.Parallel()
	fake := researchtest.Serve(t, time.Now())
	s := start(t, "serve", "--config", researchConfig(t, fake))
	for _, tool := range sourceTools {
		for _, symbol := range []string{"DEMO-STOCK", " demo-fx"} {
			s.tool(t, tool, object{"symbol": symbol}).fails(422, "unsupported", "simulated symbols have no")
		}
		for _, symbol := range []string{" ", "..", "A/../B", "A?b=c", "A#b", "A%2FB", "A B", "A\nB", "a@b", "site:b",
			"{to}", strings.Repeat("A", 33)} {
			s.tool(t, tool, object{"symbol": symbol}).fails(400, "invalid_argument")
		}
		s.tool(t, tool, object{"symbol": "AAPL", "url": fake.URL}).fails(400, "invalid_argument")
	}
	if sent := fake.Requests(""); len(sent) > 0 {
		t.Errorf("these went outside: %v", sent)
	}
}

func TestDoctorChecksEachSource(t *testing.T) {
	t.Parallel()
	fake := researchtest.Serve(t, time.Now())
	file := researchConfig(t, fake)
	healthy := run(t, "", "doctor", "--config", file)
	contains(t, healthy.stdout, "ok    news yahoo: 10 items", "ok    news google",
		"ok    filings sec: 1 years and 2 quarters", "ok    social stocktwits", "ok    social reddit")

	fake.Always("/rss/search", upstreamtest.HTMLPage(http.StatusOK))
	fake.Always("/companyfacts", upstreamtest.Answer(http.StatusForbidden, "<html>Undeclared Automated Tool</html>"))
	ailing := run(t, "", "doctor", "--config", file)
	contains(t, ailing.stdout, "ok    news yahoo", "FAIL  news google", "FAIL  filings sec", "research.sec.userAgent")
	if healthy.exit != 0 || ailing.exit == 0 {
		t.Errorf("doctor exited with %d when healthy and %d when not", healthy.exit, ailing.exit)
	}
}

func TestABadResearchSectionStopsTheStart(t *testing.T) {
	t.Parallel()
	for section, want := range map[string]string{
		`{nws: [yahoo]}`:              "unknown key",
		`{news: yahoo}`:               "must be a list",
		`{news: [yahoo, yahoo]}`:      "earlier source",
		`{news: [a, b, c, d, e, f]}`:  "limit of 5",
		`{news: [{url: hunter2}]}`:    "needs a name",
		`{news: [bing]}`:              "research.news: bing needs a url with {symbol}",
		`{social: [yahoo]}`:           "stocktwits, reddit",
		`{sec: }`:                     "research.sec: needs a userAgent",
		`{sec: {userAgent: hunter2}}`: "email address",
	} {
		got := run(t, "", "call", "health", "--config", writeFile(t, t.TempDir(), "bad.yaml", "research: "+section))
		if got.exit == 0 || !strings.Contains(got.stderr, want) || strings.Contains(got.stderr, "hunter2") {
			t.Errorf("%s: want %q, got exit %d and %s", section, want, got.exit, got.stderr)
		}
	}
}
