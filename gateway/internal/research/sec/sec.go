// Package sec reads a company's figures from the SEC's XBRL company facts.
package sec

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/cache"
	"github.com/tickside/tickside/gateway/internal/httpclient"
	"github.com/tickside/tickside/gateway/internal/research"
)

const (
	// The SEC allows 10 requests a second over all its hosts.
	tickersPerSecond, factsPerSecond = 2, 8
	throttledFor                     = 10 * time.Minute
	factsBytes                       = 64 << 20
	factsTimeout                     = 8 * time.Second
	exampleAgent                     = "Your Firm you@example.com"
)

var topic = research.Topic{Name: "sec", Noun: "company filings", Example: `{userAgent: "` + exampleAgent + `"}`}

// Settings turn the source on.
type Settings struct {
	// UserAgent names the operator and gives an email address, as the SEC demands.
	UserAgent  string `config:"userAgent"`
	URL        string `config:"url"`
	TickersURL string `config:"tickersUrl"`
}

// Filings serves gather_fundamentals_data.
type Filings struct {
	now func() time.Time
	// The clients are nil while the source is off.
	tickersHost, factsHost *httpclient.Client
	tickers                cache.Cache[struct{}, map[string]int64]
	companies              cache.Cache[int64, *company]
}

var agentForm = regexp.MustCompile(`^[!-~][ -~]* [!-~]+@[!-~]+\.[ -~]+$`)

// New checks the settings, which are nil if the source is off. It makes no connection.
func New(settings *Settings, now func() time.Time) (f *Filings, err error) {
	f = &Filings{now: now}
	if settings == nil {
		return f, nil
	}
	if !agentForm.MatchString(settings.UserAgent) {
		return nil, errors.New("needs a userAgent of your name and then your email address, in ASCII, such as " +
			exampleAgent)
	}
	f.tickers.TTL = 24 * time.Hour
	f.companies.TTL, f.companies.Size = time.Hour, 64
	f.tickersHost, err = settings.client(cmp.Or(settings.TickersURL, "https://www.sec.gov"), tickersPerSecond)
	if err != nil {
		return nil, fmt.Errorf("tickersUrl: %w", err)
	}
	f.factsHost, err = settings.client(cmp.Or(settings.URL, "https://data.sec.gov"), factsPerSecond)
	if err != nil {
		return nil, err
	}
	return f, nil
}

func (s *Settings) client(baseURL string, perSecond int) (*httpclient.Client, error) {
	return httpclient.New(httpclient.Service{
		Name: "The SEC", URL: baseURL, Header: map[string]string{"User-Agent": s.UserAgent},
		Renew:  "set research.sec.userAgent to your real name and email address",
		Limits: map[httpclient.Class]httpclient.Limit{"": {Count: perSecond, Per: time.Second}}, CoolDown: throttledFor,
		Explain: explain,
	})
}

// explain tells the SEC's two uses of 403 apart.
func explain(reply httpclient.Reply) *httpclient.Fault {
	switch {
	case reply.Status != http.StatusForbidden:
		return research.ExplainStatus(reply)
	case bytes.Contains(reply.Body, []byte("Undeclared Automated Tool")):
		return &httpclient.Fault{Code: api.Unauthorized, Reason: "undeclared automated tool"}
	}
	return &httpclient.Fault{Code: api.RateLimited}
}

// Gather returns the figures that had been filed by the request's date.
func (f *Filings) Gather(ctx context.Context, request *api.StudyRequest) (*api.Fundamentals, error) {
	ticker, err := topic.CheckSymbol(request.Symbol, f.factsHost != nil)
	if err != nil {
		return nil, err
	}
	filer, err := f.company(ctx, ticker)
	if err != nil {
		return nil, research.AsFeedError(err)
	}
	// A filing has a day and no time, so a past study sees it only once that day is over.
	filedBefore := day(1 << 30)
	if request.Date.Last() < f.now().Unix() {
		filedBefore = dayOf(request.Date.Last() + 1)
	}
	return filer.report(ticker, filedBefore)
}

func (f *Filings) company(ctx context.Context, ticker string) (*company, error) {
	ciks, err := f.tickers.Get(ctx, struct{}{}, f.fetchTickers)
	if err != nil {
		return nil, err
	}
	cik, listed := ciks[strings.ReplaceAll(ticker, ".", "-")]
	if !listed {
		return nil, api.Errorf(api.UnknownSymbol,
			"the SEC lists no company with the ticker %s; it covers those that file in the US today",
			ticker).At("symbol")
	}
	return f.companies.Get(ctx, cik, func(ctx context.Context) (*company, error) {
		var facts companyFacts
		path := fmt.Sprintf("/api/xbrl/companyfacts/CIK%010d.json", cik)
		_, err := f.factsHost.Read(ctx, httpclient.Request{Path: path, MaxBytes: factsBytes, Timeout: factsTimeout},
			&facts)
		if api.HasCode(err, api.NotFound) {
			return nil, api.Errorf(api.NotFound, "the SEC has no company facts for %s; funds, for example, do not "+
				"file them",
				ticker)
		} else if err != nil {
			return nil, err
		}
		return facts.company(cik)
	})
}

func (f *Filings) fetchTickers(ctx context.Context) (map[string]int64, error) {
	type listing struct {
		CIK    int64  `json:"cik_str"`
		Ticker string `json:"ticker"`
	}
	listings, err := httpclient.Get[map[string]listing](ctx, f.tickersHost, "/files/company_tickers.json", nil)
	if api.HasCode(err, api.NotFound) || err == nil && len(listings) == 0 {
		return nil, api.Errorf(api.FeedUnavailable, "the SEC gave no list of tickers; check research.sec.tickersUrl")
	} else if err != nil {
		return nil, err
	}
	ciks := make(map[string]int64, len(listings))
	for _, listed := range listings {
		ciks[listed.Ticker] = listed.CIK
	}
	return ciks, nil
}

// Probes has one that tries both hosts, if the source is on.
func (f *Filings) Probes() []research.Probe {
	if f.factsHost == nil {
		return nil
	}
	return []research.Probe{{Subject: "filings sec", Run: func(ctx context.Context) (string, error) {
		figures, err := f.Gather(ctx, &api.StudyRequest{Symbol: research.ProbeTicker})
		if err != nil {
			return "", err
		}
		return fmt.Sprintf("%d years and %d quarters for %s", len(figures.Years), len(figures.Quarters),
			research.ProbeTicker), nil
	}}}
}
