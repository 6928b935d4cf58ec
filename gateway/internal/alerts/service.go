package alerts

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/barclose"
	"github.com/tickside/tickside/gateway/internal/marketdata"
	"github.com/tickside/tickside/gateway/internal/priority"
	"github.com/tickside/tickside/gateway/internal/store"
	"github.com/tickside/tickside/gateway/internal/userdata/portfolio"
	"github.com/tickside/tickside/internal/platform/jsonbind"
)

const (
	// envelopeBytes is the room that a reply keeps for its warnings.
	envelopeBytes = 1500
	// pageSize is more alerts than fit in a reply.
	pageSize = 60
	// symbolsListed is how many of an alert's symbols a reply shows, unless it was asked for by name.
	symbolsListed = 5
)

// Options configure a Service.
type Options struct {
	Store     *store.Store
	Market    *marketdata.Market
	Scheduler *barclose.Scheduler
	// DataDir is the market's folder of bar files, if it has one.
	DataDir string
	// Ephemeral is set when the process ends with its caller.
	Ephemeral bool
}

// Service serves the alerts in a store.
type Service struct {
	Options
	portfolios *portfolio.Service
	// sources names the market's feeds, with the folder's path for that of bar files.
	sources []string
	// tick is how often the watcher looks for new alerts, and reportAfter how long a failure lasts before its event.
	tick, reportAfter time.Duration
}

// New returns a service, without touching the store. Its writes wait behind those of orders.
func New(options Options) *Service {
	options.Store = options.Store.At(priority.Read)
	svc := &Service{
		Options: options, portfolios: &portfolio.Service{Store: options.Store},
		tick: 250 * time.Millisecond, reportAfter: 10 * time.Second,
	}
	for name := range options.Market.Feeds.States() {
		svc.sources = append(svc.sources, svc.sourceName(name))
	}
	return svc
}

// sourceName is a feed's name in a form that means the same in every process.
func (svc *Service) sourceName(feed string) string {
	if feed != filesSource {
		return feed
	}
	path, _ := filepath.Abs(svc.DataDir) // it fails only if the working directory has gone
	return cmp.Or(path, feed)
}

func missing(name string) error {
	return api.Errorf(api.NotFound, "there is no alert %q; get_alerts lists them", name).At("name")
}

// Delete answers delete_alert.
func (svc *Service) Delete(_ context.Context, request *api.AlertName) (*api.DeletedAlert, error) {
	name := strings.TrimSpace(request.Name)
	return &api.DeletedAlert{Name: name, Deleted: true}, svc.Store.Write(func(tx *store.Tx) error {
		found, err := remove(tx, name)
		if err == nil && !found {
			return missing(name)
		}
		return err
	})
}

// Get answers get_alerts.
func (svc *Service) Get(_ context.Context, query *api.AlertsQuery) (*api.Alerts, error) {
	name, result := strings.TrimSpace(query.Name), &api.Alerts{Alerts: []api.Alert{}}
	var rows []store.Row[definition]
	err := svc.Store.Read(func(tx *store.Tx) (err error) {
		rows, err = store.Select[definition](tx,
			`SELECT id, body FROM alerts WHERE id > ?1 AND (?2 = '' OR name = ?2) ORDER BY id LIMIT ?3`,
			int64(query.Cursor), name, pageSize)
		if err != nil {
			return err
		}
		for _, row := range rows {
			states, err := store.Select[state](tx, `SELECT alert, body FROM alert_states WHERE alert = ?`, row.Seq)
			if err != nil {
				return err
			}
			result.Alerts = append(result.Alerts, row.Body.describe(store.Bodies(states), svc.Market.Now(), name != ""))
		}
		return nil
	})
	switch {
	case err != nil:
		return nil, err
	case len(rows) == 0 && name != "":
		return nil, missing(name)
	case len(rows) == 0:
		return result, nil
	}
	if count := jsonbind.CountFitting(result.Alerts, envelopeBytes); count < len(rows) || count == pageSize {
		result.Alerts, result.NextCursor = result.Alerts[:count], api.Cursor(rows[count-1].Seq)
	}
	result.Notice = api.StoredTextNotice
	if !slices.ContainsFunc(result.Alerts, func(alert api.Alert) bool { return alert.Status == api.AlertActive }) {
		return result, nil
	}
	sources, err := readSources(svc.Store)
	result.Warnings = svc.unwatchedWarning(sources)
	return result, err
}

// describe sums up an alert's states. With inFull, it lists as many symbols as fit in a reply.
func (d *definition) describe(states []state, now time.Time, inFull bool) api.Alert {
	alert := api.Alert{
		Name: d.Name, Status: api.AlertActive, PortID: d.PortID, AlertCondition: d.AlertCondition, Repeat: d.Repeat,
		Note: d.Note, Expires: d.Expires, SetAt: d.SetAt, Symbols: []api.AlertSymbol{},
	}
	var checkedAt, firedAt int64
	allFired := !d.Repeat && d.PortID == "" // a portfolio may gain a symbol
	for i := range states {
		s := &states[i]
		if s.Symbol == "" {
			alert.Problem = s.Problem
			continue
		}
		alert.Symbols = append(alert.Symbols, d.describeSymbol(s))
		alert.FiredCount += s.FiredCount
		checkedAt, firedAt = max(checkedAt, s.CheckedAt), max(firedAt, s.FiredAt)
		allFired = allFired && s.FiredCount > 0
	}
	alert.SymbolCount, alert.LastChecked, alert.LastFired = len(alert.Symbols), timeOf(checkedAt), timeOf(firedAt)
	alert.Problem = cmp.Or(alert.Problem, summarizeProblems(states))
	switch {
	case allFired:
		alert.Status = api.AlertFired
	case d.hasExpired(now):
		alert.Status = api.AlertExpired
	}
	slices.SortStableFunc(alert.Symbols, func(a, b api.AlertSymbol) int {
		return cmp.Or(cmp.Compare(min(len(b.Problem), 1), min(len(a.Problem), 1)), b.FiredCount-a.FiredCount)
	})
	symbols := alert.Symbols
	if !inFull {
		symbols = symbols[:min(len(symbols), symbolsListed)]
	}
	alert.Symbols = nil
	alert.Symbols = symbols[:jsonbind.CountFitting(symbols, envelopeBytes+len(store.Document(alert)))]
	return alert
}

func (d *definition) describeSymbol(s *state) api.AlertSymbol {
	symbol := api.AlertSymbol{
		Symbol: s.Symbol, Holds: s.Holds, Price: rounded(s.Price), Time: timeOf(cmp.Or(s.Prices.SeenAt, s.Bar)),
		Source: s.Source, FiredCount: s.FiredCount, Problem: s.Problem,
	}
	if s.Prices.Shares != 0 && s.Prices.Shares != 1 {
		symbol.Level = d.scaledLevel(s)
	}
	if shares := s.allScales()[scaleKey(s.Symbol, d.Timeframe)].Shares; shares != 1 {
		symbol.PriceFactor = shares
	}
	return symbol
}

// summarizeProblems names the symbols that cannot be checked, and gives the first one's reason.
func summarizeProblems(states []state) string {
	var symbols []string
	var first *state
	for i := range states {
		if s := &states[i]; s.Symbol != "" && s.Problem != "" {
			symbols, first = append(symbols, s.Symbol), cmp.Or(first, s)
		}
	}
	switch len(symbols) {
	case 0:
		return ""
	case 1:
		return fmt.Sprintf("%s cannot be checked: %s", first.Symbol, first.Problem)
	}
	return fmt.Sprintf("%s cannot be checked. %s: %s", listSome(symbols), first.Symbol, first.Problem)
}
