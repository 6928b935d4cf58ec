// Package researchtest serves made-up news, filings and posts on loopback, in the shapes of the real services.
package researchtest

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

// UserAgent is the operator's, in Config. The fake SEC refuses any other.
const UserAgent = "Example Ltd ops@example.com"

// Config is a research: section that points every preset at a server.
func Config(server *upstreamtest.Server) string {
	return strings.ReplaceAll(`research:
  news: [{name: yahoo, url: "BASE"}, {name: google, url: "BASE"}]
  social: [{name: stocktwits, url: "BASE"}, {name: reddit, url: "BASE"}]
  sec: {userAgent: "`+UserAgent+`", url: "BASE", tickersUrl: "BASE"}
`, "BASE", server.URL)
}

// Days is how many items each stream has: item n, from 0, is an hour and n days older than now.
const Days = 10

// Serve answers for any ticker, except that its SEC lists only AAPL and SNOW.
func Serve(t testing.TB, now time.Time) *upstreamtest.Server {
	mux := http.NewServeMux()
	// An item's format takes its number and its time.
	stream := func(pattern, opening, item, separator, closing, layout string) {
		mux.HandleFunc("GET "+pattern, func(w http.ResponseWriter, _ *http.Request) {
			items := make([]string, Days)
			for n := range items {
				items[n] = fmt.Sprintf(item, n, now.UTC().Add(-time.Hour).AddDate(0, 0, -n).Format(layout))
			}
			fmt.Fprint(w, opening, strings.Join(items, separator), closing)
		})
	}
	const rss, endRSS = `<?xml version="1.0"?><rss version="2.0"><channel>`, `</channel></rss>`
	stream("/rss/2.0/headline", rss, `<item><title>Yahoo story %[1]d</title><link>https://example.com/y/%[1]d</link>`+
		`<description>Sales &lt;b&gt;rose&lt;/b&gt;.</description><pubDate>%[2]s</pubDate></item>`, "", endRSS,
		time.RFC1123Z)
	stream("/rss/search", rss,
		`<item><title>Google story %[1]d - The Paper</title><link>https://example.com/g/%[1]d</link>`+
			`<description>&lt;a `+
			`href="https://example.com"&gt;more&lt;/a&gt;</description><pubDate>%[2]s</pubDate></item>`,
		"", endRSS, http.TimeFormat)
	stream("/r/stocks/search.rss", `<feed xmlns="http://www.w3.org/2005/Atom">`,
		`<entry><title>Thread %[1]d</title><author><name>/u/reader</name></author>`+
			`<content type="html">&lt;p&gt;Thoughts?&lt;/p&gt;</content><published>%[2]s</published></entry>`, "",
		`</feed>`, time.RFC3339)
	stream("/api/2/streams/symbol/{file}", `{"messages":[`,
		`{"body":"Post `+
			`%[1]d","created_at":"%[2]s","user":{"username":"trader"},"entities":{"sentiment":{"basic":"Bullish"}}}`,
		",", `]}`,
		time.RFC3339)

	filing := func(pattern, body string) {
		mux.HandleFunc("GET "+pattern, func(w http.ResponseWriter, r *http.Request) {
			if r.UserAgent() != UserAgent {
				http.Error(w, "<html>Your Request Originates from an Undeclared Automated Tool</html>",
					http.StatusForbidden)
				return
			}
			fmt.Fprint(w, body)
		})
	}
	filing("/files/company_tickers.json",
		`{"0":{"cik_str":1,"ticker":"AAPL","title":"Made Up `+
			`Inc."},"1":{"cik_str":1,"ticker":"SNOW","title":"Made Up Inc."}}`)
	filing("/api/xbrl/companyfacts/CIK0000000001.json", facts)
	return upstreamtest.NewServer(t, mux)
}

// facts has a year's revenue of 1000, of which 700 came in the first nine months.
const facts = `{"cik":1,"entityName":"Made Up Inc.","facts":{
"dei":{"EntityCommonStockSharesOutstanding":{"units":{"shares":[
		{"end":"2025-02-01","val":50,"form":"10-K","filed":"2025-02-14"}]}}},
"us-gaap":{
"Assets":{"units":{"USD":[{"end":"2024-12-31","val":5000,"form":"10-K","filed":"2025-02-14"}]}},
"Revenues":{"units":{"USD":[
{"start":"2024-01-01","end":"2024-09-30","val":700,"form":"10-Q","filed":"2024-11-01"},
{"start":"2024-07-01","end":"2024-09-30","val":250,"form":"10-Q","filed":"2024-11-01"},
{"start":"2024-01-01","end":"2024-12-31","val":1000,"form":"10-K","filed":"2025-02-14"}]}}}}}`
