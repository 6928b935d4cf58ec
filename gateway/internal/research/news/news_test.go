package news_test

import (
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/research"
	"github.com/tickside/tickside/gateway/internal/research/news"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

var now = time.Date(2026, 3, 20, 12, 0, 0, 0, time.UTC)

func serve(t *testing.T, body string) *upstreamtest.Server {
	return upstreamtest.NewServer(t,
		http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) }))
}

// rss has no XML declaration, as many feeds have none.
func rss(items ...string) string {
	return `<rss version="2.0"><channel>` + strings.Join(items, "") + `</channel></rss>`
}

func item(title, published string) string {
	return "<item><title>" + title + "</title><pubDate>" + published + "</pubDate></item>"
}

func open(t *testing.T, sources ...research.Settings) *news.News {
	t.Helper()
	opened, err := news.New(sources, func() time.Time { return now })
	if err != nil {
		t.Fatal(err)
	}
	return opened
}

func yahoo(server *upstreamtest.Server) research.Settings {
	return research.Settings{Name: "yahoo", URL: server.URL}
}

func ask(t *testing.T, from *news.News, symbol, date string) (*api.News, error) {
	t.Helper()
	moment, err := api.ParseMoment(date)
	if err != nil {
		t.Fatal(err)
	}
	return from.Gather(t.Context(), &api.StudyRequest{Symbol: symbol, Date: moment})
}

func gather(t *testing.T, from *news.News, date string) *api.News {
	t.Helper()
	reply, err := ask(t, from, "AAPL", date)
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

func titles(reply *api.News) (all []string) {
	for _, item := range reply.Items {
		all = append(all, item.Title)
	}
	return all
}

func same(t *testing.T, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func fails(t *testing.T, err error, code api.Code, words string) {
	t.Helper()
	if !api.HasCode(err, code) || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("want %s with %q, got %v", code, words, err)
	}
}

func TestTheWindowCountsBackFromTheDate(t *testing.T) {
	server := serve(t, rss(
		item("first second", "Wed, 04 Mar 2026 00:00:00 GMT"), item("too early", "Tue, 03 Mar 2026 23:59:59 GMT"),
		item("undated", "soon"),
		item("next day in UTC", "Tue, 10 Mar 2026 20:00:00 -0500"),
		item("last second", "Tue, 10 Mar 2026 23:59:59 GMT"),
		item("today", "Fri, 20 Mar 2026 11:00:00 GMT"), item("tomorrow", "Sat, 21 Mar 2026 11:00:00 GMT"),
		"<item></item>",
	))
	feed := open(t, yahoo(server))
	dated := gather(t, feed, "2026-03-10")
	same(t, titles(dated), []string{"last second", "first second"})
	same(t, dated.Problems, []api.SourceProblem{
		{Source: "yahoo", Reason: "1 left out as undated, or revised after the date"},
	})
	same(t, titles(gather(t, feed, "2026-03-10T12:00:00Z")), []string{"first second", "too early"})
	same(t, titles(gather(t, feed, "")), []string{"today", "undated"})
	same(t, titles(gather(t, feed, "2027-01-01")), []string{"today"})
	same(t, server.Count(""), 1)
}

func TestAnEntryRevisedAfterTheDateIsLeftOut(t *testing.T) {
	feed := open(t, yahoo(serve(t, `<feed xmlns="http://www.w3.org/2005/Atom">
		<entry><title>revised</title>
		<published>2026-03-15T00:00:00Z</published><updated>2026-03-18T00:00:00Z</updated></entry>
		<entry><title>only updated</title><updated>2026-03-14T00:00:00Z</updated></entry></feed>`)))
	same(t, titles(gather(t, feed, "2026-03-17")), []string{"only updated"})
	same(t, titles(gather(t, feed, "2026-03-18")), []string{"revised", "only updated"})
}

func TestAFeedSaysHowFarBackItReaches(t *testing.T) {
	recent, empty := serve(t, rss(item("a", "Wed, 18 Mar 2026 09:00:00 GMT"))), serve(t, rss())
	same(t, gather(t, open(t, yahoo(recent)), "2026-03-19").Problems,
		[]api.SourceProblem{{Source: "yahoo", Reason: "reaches back only to 2026-03-18T09:00:00Z"}})
	for _, server := range []*upstreamtest.Server{recent, empty} {
		_, err := ask(t, open(t, yahoo(server)), "AAPL", "2026-03-17")
		fails(t, err, api.Unsupported, "cannot reach back")
	}
	same(t, gather(t, open(t, yahoo(empty)), "").Items, []api.Item{})

	archive := gather(t, open(t,
		research.Settings{Name: "wire", URL: empty.URL + "/archive?q={symbol}&a={from}&b={to}"}), "2020-01-10")
	same(t, archive.Problems, []api.SourceProblem(nil))
	same(t, empty.Requests("/archive")[0].Query.Encode(), "a=2020-01-04&b=2020-01-10&q=AAPL")
}

func TestFeedsMergeAndGoogleLinksAreNotFollowed(t *testing.T) {
	target := serve(t, "")
	google := serve(t, rss(item("Same story - Wire", "Thu, 19 Mar 2026 08:00:00 GMT"),
		`<item><title>Up - or down? - The Paper</title><link>`+target.URL+
			`/opaque</link><description>&lt;a href="x"&gt;Up&lt;/a&gt;</description><pubDate>Fri, `+
			`20 Mar 2026 08:00:00 GMT</pubDate></item>`))
	other := serve(t, rss(`<item><title>SAME story</title><link>javascript:go()</link><description><![CDATA[<p>`+
		strings.Repeat("x", 300)+
		`</p>]]></description><pubDate>Thu, 19 Mar 2026 09:00:00 +0000</pubDate></item>`))
	reply := gather(t, open(t, yahoo(other), research.Settings{Name: "google", URL: google.URL}), "")
	same(t, reply.Items, []api.Item{
		{
			Published: now.Add(-4 * time.Hour), Source: "google", Author: "The Paper", Title: "Up - or down?",
			Link: target.URL + "/opaque",
		},
		{Published: now.Add(-27 * time.Hour), Source: "yahoo", Title: "SAME story", Text: strings.Repeat("x", 192) +
			"…[cut]"},
	})
	same(t, reply.Notice, api.OutsideTextNotice)
	same(t, target.Count(""), 0)
	same(t, google.Requests("/rss/search")[0].Query.Get("q"), "AAPL stock when:7d")
	same(t, other.Requests("/rss/2.0/headline")[0].Query.Encode(), "lang=en-US&region=US&s=AAPL")
}

func TestASymbolStaysInItsPlace(t *testing.T) {
	server := serve(t, rss())
	feed := open(t, research.Settings{Name: "wire", URL: server.URL + "/tag/{symbol}/feed/?key=mine&q={symbol}"})
	for symbol, sent := range map[string]string{
		"m&key=theirs": "M&KEY=THEIRS", "^GSPC": "^GSPC", "BTC/USD": "BTC-USD",
	} {
		if _, err := ask(t, feed, symbol, ""); err != nil {
			t.Fatal(err)
		}
		got := server.Requests("")[server.Count("")-1]
		same(t, got.Path, "/tag/"+sent+"/feed/")
		same(t, map[string][]string(got.Query), map[string][]string{"key": {"mine"}, "q": {sent}})
	}
}

func TestBadTemplatesAreRefusedUnquoted(t *testing.T) {
	for _, address := range []string{
		"https://{symbol}.hunter2.example/", "https://hunter2.example{symbol}", "https://hunter2.example:{symbol}/",
		"https://{symbol}@hunter2.example/",
		"{symbol}://hunter2.example/", "file:///hunter2/{symbol}", "https://hunter2.example/#{symbol}",
		"https://hunter2.example/{symbol}/{date}",
		"https://hunter2.example/?a=1;q={symbol}", "https://hunter2.example/?q=AAPL",
	} {
		if _, err := news.New([]research.Settings{{Name: "yahoo", URL: address}}, time.Now); err == nil ||
			strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", address, err)
		}
	}
}

func TestAFailedFeedIsNeverAQuietWeek(t *testing.T) {
	good := serve(t, rss(item("a", "Fri, 13 Mar 2026 13:00:00 GMT")))
	for _, c := range []struct {
		fault upstreamtest.Fault
		words string
	}{
		{upstreamtest.HTMLPage(200), "other than RSS or Atom"},
		{upstreamtest.Answer(200, `{"error":"hunter2"}`), "other than RSS or Atom"},
		{upstreamtest.Answer(200, `<rss version="2.0"><channel><item><title>cut sh`), "other than RSS or Atom"},
		{upstreamtest.Answer(200, strings.Repeat(" ", research.StreamBytes+1)), "too large"},
		{upstreamtest.Answer(403, "bad key hunter2"), "403"},
		{upstreamtest.Answer(404, ""), "its url is wrong"},
		{upstreamtest.Answer(302, "", "Location", good.URL+"/moved"), "302"},
		{upstreamtest.TooManyRequests("3600"), "rate limit"},
	} {
		server := serve(t, "")
		server.Always("", c.fault)
		bad := research.Settings{Name: "wire", URL: server.URL + "/?key=hunter2&q={symbol}"}
		_, err := ask(t, open(t, bad), "AAPL", "")
		fails(t, err, api.FeedUnavailable, c.words)
		partial := gather(t, open(t, bad, yahoo(good)), "")
		if len(partial.Items) != 1 || len(partial.Problems) != 1 ||
			!strings.Contains(partial.Problems[0].Reason, c.words) {
			t.Errorf("%s: %+v", c.words, partial)
		}
	}
	same(t, good.Count("/moved"), 0)
}

func TestABusyWeekIsCutAndCanBeReadInFull(t *testing.T) {
	var items []string
	for i := range 40 {
		long := html.EscapeString(strings.Repeat(`"é\`, 200))
		items = append(items,
			fmt.Sprintf(
				"<item><title>%d "+
					"%s</title><description>%[2]s</description>"+
					"<link>https://example.com/%s</link><pubDate>%s</pubDate></item>",
				i, long, strings.Repeat("a", 370), now.Add(-time.Duration(i)*time.Hour).Format(time.RFC1123Z)))
	}
	feed, read := open(t, yahoo(serve(t, rss(items...)))), 0
	for date, more := "", true; more; {
		reply := gather(t, feed, date)
		if encoded, _ := json.Marshal(reply); len(encoded) >= 3000 || len(reply.Items) == 0 || reply.Found != 40-read {
			t.Fatalf("after %d items, %d bytes: %s", read, len(encoded), encoded)
		}
		read += len(reply.Items)
		_, date, more = strings.Cut(strings.TrimSuffix(reply.Truncated, "."), "give end ")
	}
	same(t, read, 40)
}
