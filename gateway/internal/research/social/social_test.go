package social_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/research"
	"github.com/tickside/tickside/gateway/internal/research/social"
	"github.com/tickside/tickside/internal/fake/researchtest"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

var now = time.Date(2026, 3, 20, 12, 0, 0, 0, time.UTC)

func open(t *testing.T, name string) (*upstreamtest.Server, func(symbol string) (*api.Social, error)) {
	t.Helper()
	server := researchtest.Serve(t, now)
	posts, err := social.New([]research.Settings{{Name: name, URL: server.URL}}, func() time.Time { return now })
	if err != nil {
		t.Fatal(err)
	}
	return server, func(symbol string) (*api.Social, error) {
		return posts.Gather(t.Context(), &api.StudyRequest{Symbol: symbol})
	}
}

func TestStockTwitsGetsItsOwnSpelling(t *testing.T) {
	for symbol, want := range map[string]string{
		"aapl": "AAPL", "BTC-USD": "BTC.X", "ETH/USD": "ETH.X", "SOLUSDT": "SOL.X", "MNTUSDT": "MNT.X",
		"BTC.X": "BTC.X", "BRK-B": "BRK.B",
		"EUR/USD": "EURUSD", "XAU_USD": "XAUUSD", "EURUSD=X": "EURUSD", "EURUSD": "EURUSD",
	} {
		server, gather := open(t, "stocktwits")
		if _, err := gather(symbol); err != nil ||
			server.Requests("")[0].Path != "/api/2/streams/symbol/"+want+".json" {
			t.Errorf("%s: want %s, got %v and %v", symbol, want, server.Requests(""), err)
		}
	}
}

func TestSentimentCountsEveryDistinctPost(t *testing.T) {
	var messages []string
	for i := range 30 { // the last 3 repeat the first 3
		messages = append(messages,
			fmt.Sprintf(
				`{"id":%d,"body":"It&#39;s <b>up</b>\u0007 `+
					`%s","created_at":"2026-03-20T11:%02d:00Z",`+
					`"user":{"username":"user%d"},"entities":{"sentiment":%s}}`,
				i, strings.Repeat("x", 900), 59-i, i%27,
				[]string{`{"basic":"Bullish"}`, `{"basic":"Bearish"}`, `null`, `{"basic":"Bullish"}`}[i%4]))
	}
	server, gather := open(t, "stocktwits")
	server.Always("", upstreamtest.Answer(http.StatusOK,
		`{"cursor":{"more":true},"messages":[`+strings.Join(messages, ",")+`]}`))
	reply, err := gather("AAPL")
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]any{
		&api.Sentiment{Bullish: 13, Bearish: 7, Unmarked: 7},
		api.Item{
			Published: now.Add(-time.Minute), Source: "stocktwits", Author: "user0", Sentiment: "bullish",
			Text: "It's up " + strings.Repeat("x", 184) + "…[cut]",
		},
		[]api.SourceProblem{{Source: "stocktwits", Reason: "reaches back only to 2026-03-20T11:30:00Z"}},
	}, []any{reply.Sentiment, reply.Posts[0], reply.Problems}); diff != "" {
		t.Error(diff)
	}
	if encoded, _ := json.Marshal(reply); len(encoded) > 2000 || !strings.Contains(reply.Truncated, "of 27") {
		t.Errorf("%d bytes: %s", len(encoded), encoded)
	}
}

func TestStockTwitsFailures(t *testing.T) {
	for name, c := range map[string]struct {
		fault upstreamtest.Fault
		code  api.Code
	}{
		"an unknown symbol": {upstreamtest.Answer(404,
			`{"response":{"status":404},"errors":[{"message":"Symbol not found"}]}`), api.UnknownSymbol},
		"a wrong url": {upstreamtest.HTMLPage(404), api.FeedUnavailable},
		"a challenge": {upstreamtest.HTMLPage(403), api.FeedUnavailable},
		"a page":      {upstreamtest.HTMLPage(200), api.FeedUnavailable},
		"no stream":   {upstreamtest.Answer(200, `{}`), api.FeedUnavailable},
	} {
		server, gather := open(t, "stocktwits")
		server.Always("", c.fault)
		if _, err := gather("AAPL"); !api.HasCode(err, c.code) {
			t.Errorf("%s: want %s, got %v", name, c.code, err)
		}
	}
}

func TestRedditIsAtomWithNoSentimentAndIsAskedTwiceAMinute(t *testing.T) {
	server, gather := open(t, "reddit")
	reply, err := gather("AAPL")
	want := api.Item{
		Published: now.Add(-time.Hour), Source: "reddit", Author: "/u/reader", Title: "Thread 0", Text: "Thoughts?",
	}
	if err != nil || reply.Sentiment != nil || reply.Found != 7 || reply.Posts[0] != want {
		t.Fatalf("%+v, %v", reply, err)
	}
	sent := server.Requests("")[0]
	if sent.Query.Encode() != "limit=25&q=AAPL&restrict_sr=on&sort=new&t=week" ||
		!strings.Contains(sent.Header.Get("User-Agent"), "market research") {
		t.Errorf("%+v", sent)
	}
	// Reddit would answer a second fetch within 30 seconds with a 429.
	_, err = gather("MSFT")
	if !api.HasCode(err, api.FeedUnavailable) || !strings.Contains(err.Error(), "rate limit") || server.Count("") != 1 {
		t.Errorf("%v, after %d requests", err, server.Count(""))
	}
}

func TestAPauseThatASourceAsksForIsKept(t *testing.T) {
	server, gather := open(t, "stocktwits")
	server.Once("", upstreamtest.TooManyRequests("600"))
	for _, symbol := range []string{"MSFT", "NVDA"} {
		if _, err := gather(symbol); !api.HasCode(err, api.FeedUnavailable) || server.Count("") != 1 {
			t.Errorf("%s: %v, after %d requests", symbol, err, server.Count(""))
		}
	}
}
