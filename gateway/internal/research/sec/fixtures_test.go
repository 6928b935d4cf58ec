package sec_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/research/sec"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

const (
	agent    = "Example Ltd ops@example.com"
	listings = `{"0":{"cik_str":42,"ticker":"ACME"},"1":{"cik_str":42,"ticker":"ACME-B"},` +
		`"2":{"cik_str":7,"ticker":"FUND"}}`
)

type object = map[string]any

var aliases = strings.NewReplacer(
	"Contracts", "RevenueFromContractWithCustomerExcludingAssessedTax", "CashFlow!",
	"NetCashProvidedByUsedInOperatingActivities",
	"Capex", "PaymentsToAcquirePropertyPlantAndEquipment", "TotalEquity",
	"StockholdersEquityIncludingPortionAttributableToNoncontrollingInterest",
)

// facts builds a reply from lines of "[taxonomy:]Tag unit start end value form filed"; a balance starts at "-".
// Every row claims to be of fiscal 2030, and none has a frame.
func facts(t *testing.T, table string) string {
	t.Helper()
	all := map[string]map[string]map[string]map[string][]object{}
	for line := range strings.Lines(strings.TrimSpace(aliases.Replace(table))) {
		cell := strings.Fields(line)
		taxonomy, tag, named := strings.Cut(cell[0], ":")
		if !named {
			taxonomy, tag = "us-gaap", taxonomy
		}
		row := object{"end": cell[3], "val": json.RawMessage(cell[4]), "form": strings.ReplaceAll(cell[5], "_",
			" "), "filed": cell[6], "fy": 2030, "fp": "FY"}
		if cell[2] != "-" {
			row["start"] = cell[2]
		}
		if all[taxonomy] == nil {
			all[taxonomy] = map[string]map[string]map[string][]object{}
		}
		if all[taxonomy][tag] == nil {
			all[taxonomy][tag] = map[string]map[string][]object{"units": {}}
		}
		all[taxonomy][tag]["units"][cell[1]] = append(all[taxonomy][tag]["units"][cell[1]], row)
	}
	encoded, err := json.Marshal(object{"cik": "0000000042", "entityName": "<b>Acme</b> Inc.", "facts": all})
	if err != nil {
		t.Fatal(err)
	}
	return string(encoded)
}

type edgar struct {
	*upstreamtest.Server
	t       *testing.T
	filings *sec.Filings
}

func serve(t *testing.T, tickers string, factsByCIK map[string]string) edgar {
	t.Helper()
	mux := http.NewServeMux()
	mux.HandleFunc("/files/company_tickers.json", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, tickers)
	})
	for cik, body := range factsByCIK {
		mux.HandleFunc("/api/xbrl/companyfacts/CIK"+cik+".json", func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, body)
		})
	}
	server := upstreamtest.NewServer(t, mux)
	filings, err := sec.New(&sec.Settings{UserAgent: agent, URL: server.URL, TickersURL: server.URL}, func() time.Time {
		return time.Date(2026, 3, 20, 12, 0, 0, 0, time.UTC)
	})
	if err != nil {
		t.Fatal(err)
	}
	return edgar{server, t, filings}
}

func acme(t *testing.T, table string) edgar {
	t.Helper()
	return serve(t, listings, map[string]string{"0000000042": facts(t, table)})
}

func (e edgar) ask(symbol, date string) (*api.Fundamentals, error) {
	moment, err := api.ParseMoment(date)
	if err != nil {
		return nil, err
	}
	return e.filings.Gather(e.t.Context(), &api.StudyRequest{Symbol: symbol, Date: moment})
}

func (e edgar) get(symbol, date string) *api.Fundamentals {
	e.t.Helper()
	reply, err := e.ask(symbol, date)
	if err != nil {
		e.t.Fatal(err)
	}
	if encoded, _ := json.Marshal(reply); len(encoded) >= 3000 {
		e.t.Errorf("the reply has %d bytes", len(encoded))
	}
	return reply
}

func (e edgar) fails(symbol, date string, code api.Code, words string) {
	e.t.Helper()
	if _, err := e.ask(symbol, date); !api.HasCode(err, code) || !strings.Contains(err.Error(), words) {
		e.t.Errorf("want %s with %q, got %v", code, words, err)
	}
}

// has compares periods with lines of "end revenue netIncome eps operatingCashFlow freeCashFlow".
func has(t *testing.T, periods []api.FinancialPeriod, want ...string) {
	t.Helper()
	var got []string
	for _, p := range periods {
		figures, _ := json.Marshal([]*float64{p.Revenue, p.NetIncome, p.EPS, p.OperatingCashFlow, p.FreeCashFlow})
		got = append(got, p.End+" "+strings.ReplaceAll(strings.Trim(string(figures), "[]"), ",", " "))
	}
	same(t, got, want)
}

func same(t *testing.T, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func noted(t *testing.T, reply *api.Fundamentals, words string) {
	t.Helper()
	if !strings.Contains(strings.Join(reply.Notes, " "), words) {
		t.Errorf("want a note with %q, got %q", words, reply.Notes)
	}
}
