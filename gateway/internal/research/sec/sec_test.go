package sec_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/research/sec"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

const oneRow = "Assets USD - 2024-12-31 1 10-K 2025-02-01"

func TestEachRequestNamesTheOperatorAndIsMadeOnce(t *testing.T) {
	company := acme(t, oneRow)
	var calls sync.WaitGroup
	for _, symbol := range []string{"ACME", "acme", "ACME-B", "ACME.B", "ACME/B"} {
		calls.Go(func() {
			if reply, err := company.ask(symbol, ""); err != nil || reply.CIK != 42 {
				t.Errorf("%s: %+v, %v", symbol, reply, err)
			}
		})
	}
	calls.Wait()
	company.fails("NOPE", "", api.UnknownSymbol, "lists no company")
	same(t, company.Count(""), 2)
	company.fails("FUND", "", api.NotFound, "no company facts")
	for _, sent := range company.Requests("") {
		same(t, sent.Header.Get("User-Agent"), agent)
	}
}

func TestTheUserAgentNeedsANameAndAnAddress(t *testing.T) {
	for _, text := range []string{"", "tickside", "ops@example.com", "Example Ltd", "Example ops@example.com\nX: y"} {
		if _, err := sec.New(&sec.Settings{UserAgent: text}, time.Now); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

// A slow machine only lengthens the span, so this cannot fail by chance.
func TestNoMoreThanTenRequestsGoInASecond(t *testing.T) {
	company, began := acme(t, oneRow), time.Now()
	for range 10 {
		company.fails("FUND", "", api.NotFound, "no company facts")
	}
	if took := time.Since(began); company.Count("") != 11 || took < time.Second {
		t.Errorf("%d requests went in %s", company.Count(""), took)
	}
}

func TestThrottlingPausesForTenMinutes(t *testing.T) {
	for _, status := range []int{http.StatusForbidden, http.StatusTooManyRequests} {
		for _, path := range []string{"company_tickers", "companyfacts"} {
			company := acme(t, oneRow)
			company.Once(path, upstreamtest.Answer(status, "<html>Request Rate Threshold Exceeded</html>"))
			company.fails("ACME", "", api.FeedUnavailable, "try again in")
			sent := company.Count("")
			company.fails("FUND", "", api.FeedUnavailable, "try again in")
			same(t, []int{company.Count(path), company.Count("")}, []int{1, sent})
		}
	}
}

func TestABadReplyIsAnErrorAndIsNotKept(t *testing.T) {
	for _, c := range []struct {
		path, body string
		status     int
		words      string
	}{
		{"company_tickers", "<html>Undeclared Automated Tool</html>", 403, "research.sec.userAgent"},
		{"company_tickers", "", 404, "tickersUrl"},
		{"company_tickers", "{}", 200, "tickersUrl"},
		{"companyfacts", "<html>Down</html>", 200, "web page"},
		{"companyfacts", "{}", 200, "no facts"},
		{"companyfacts", facts(t, "Assets USD - someday 1 10-K 2025-02-01"), 200, "rows of Assets"},
	} {
		company := acme(t, oneRow)
		company.Once(c.path, upstreamtest.Answer(c.status, c.body))
		company.fails("ACME", "", api.FeedUnavailable, c.words)
		same(t, *company.get("ACME", "").Balance.Assets, 1.0)
	}
}

func TestTheLongestReplyIsCutAndSaysSo(t *testing.T) {
	var table strings.Builder
	for i, tag := range []string{"Contracts", "Revenues", "ProfitLoss", "CashFlow!", "Capex", "EarningsPerShareBasic"} {
		unit := map[bool]string{false: "USD", true: "USD/shares"}[strings.HasPrefix(tag, "Earnings")]
		for q := range 12 {
			year := 2022 + q/4
			end := time.Date(year, time.Month(q%4*3+4), 0, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
			fmt.Fprintf(&table, "%s %s %d-01-01 %s -%d0123456789012345 10-K 2025-02-01\n", tag, unit, year, end,
				(i+2)*(q%4+1))
		}
	}
	for _, tag := range []string{"Assets", "LiabilitiesAndStockholdersEquity", "TotalEquity"} {
		fmt.Fprintf(&table, "%s USD - 2024-12-31 123456789012345678 10-K 2025-02-01\n", tag)
	}
	longName := strings.Replace(facts(t, table.String()), "Inc.", strings.Repeat("& ", 99), 1)
	noted(t, serve(t, listings, map[string]string{"0000000042": longName}).get("ACME", ""), "Older quarters were cut")
}
