package alpaca

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/httpclient"
)

const (
	// actionHour is when Alpaca applies an action on its ex-date, in New York.
	actionHour = "04:00"
	// processingDays allows for Alpaca listing actions by the date of their processing, which is not the ex-date.
	processingDays = 45
	// gtcDays is how long Alpaca keeps a gtc order.
	gtcDays = 90
	// splitCheckTimeout is short, as a close may be waiting.
	splitCheckTimeout = time.Second
)

// announcement is a corporate action of any kind.
type announcement struct {
	ID           string      `json:"id"`
	Symbol       string      `json:"symbol"`
	SourceSymbol string      `json:"source_symbol"`
	ExDate       string      `json:"ex_date"`
	New          api.Decimal `json:"new_rate"`
	Old          api.Decimal `json:"old_rate"`
}

// announced is an action that changes a symbol's price.
type announced struct {
	symbol string
	broker.CorporateAction
}

// readActions returns those that took effect after a time, or soon will, oldest first.
func (d *Driver) readActions(ctx context.Context, symbols []string, since time.Time) ([]announced, error) {
	query := url.Values{
		"symbols": {strings.Join(symbols, ",")}, "types": {"forward_split,reverse_split,stock_dividend,spin_off"},
		"start": {since.AddDate(0, 0, -processingDays).Format(time.DateOnly)},
		"end":   {d.now().AddDate(0, 0, processingDays).Format(time.DateOnly)},
	}
	all, err := httpclient.Pages(ctx, maxDataPages,
		func(ctx context.Context, token string) ([]announced, string, error) {
			page, err := httpclient.Get[struct {
				Kinds map[string][]announcement `json:"corporate_actions"`
				Next  string                    `json:"next_page_token"`
			}](ctx, d.data, "/v1/corporate-actions", with(query, "page_token", token))
			if err == nil && page.Kinds == nil {
				err = malformedReply("the corporate actions")
			}
			if err != nil {
				return nil, "", err
			}
			rows, err := d.describeActions(page.Kinds)
			return rows, page.Next, err
		})
	slices.SortFunc(all, func(a, b announced) int { return a.Time.Compare(b.Time) })
	return slices.DeleteFunc(all, func(a announced) bool { return !a.Time.After(since) }), err
}

func (d *Driver) describeActions(kinds map[string][]announcement) (all []announced, err error) {
	for kind, rows := range kinds {
		for _, row := range rows {
			at, err := d.newYork.Parse(time.DateOnly+" 15:04", row.ExDate+" "+actionHour)
			if err != nil || row.ID == "" {
				return nil, malformedReply("the id or date of a corporate action")
			}
			a := announced{row.Symbol, broker.CorporateAction{ID: row.ID, Time: at.UTC()}}
			name := "stock dividend"
			switch {
			case kind == "spin_offs":
				a.symbol, name = row.SourceSymbol, "spin-off"
			case !strings.HasSuffix(kind, "_splits"):
			case row.New.IsPositive() && row.Old.IsPositive():
				a.Split = &broker.Split{New: row.New, Old: row.Old, Tick: cent, Step: one}
				name = a.Split.String() + " split"
			default:
				name = "split"
			}
			a.Description = fmt.Sprintf("Alpaca reports a %s with the ex-date %s", name, row.ExDate)
			all = append(all, a)
		}
	}
	return all, nil
}

// CorporateActions lists a stock's splits, stock dividends and spin-offs. Only a split has a ratio.
func (d *Driver) CorporateActions(
	ctx context.Context, held broker.Position, since time.Time,
) (actions []broker.CorporateAction, err error) {
	if classOf(held.Symbol) != api.Stock {
		return nil, nil
	}
	all, err := d.readActions(ctx, []string{held.Symbol}, since)
	for _, a := range all {
		if a.symbol != held.Symbol || a.Time.After(d.now()) {
			continue
		}
		if a.Split != nil {
			a.Split.Tick = d.instrument(asset{Symbol: held.Symbol}, held.CurrentPrice).Tick
		}
		actions = append(actions, a.CorporateAction)
	}
	return actions, err
}

// markSplits finds the orders of brackets and pairs that are older than a split. Alpaca's documents say that it
// neither adjusts nor cancels those, so their prices would set them off at the open. The announcements are read once
// a minute. If that fails nothing is marked, as the account must stay readable.
func (d *Driver) markSplits(ctx context.Context, b *accountState) {
	now := d.now()
	lastRun, _ := d.newYork.Parse(time.DateOnly+" 15:04", d.newYork.Format(time.DateOnly, now)+" "+actionHour)
	if lastRun.After(now) {
		lastRun = lastRun.AddDate(0, 0, -1)
	}
	var older []*order
	var symbols []string
	for _, list := range [][]order{b.exits, b.working} {
		for i, o := range list {
			if o.advanced() && !o.CreatedAt.IsZero() && o.CreatedAt.Before(lastRun) {
				older, symbols = append(older, &list[i]), append(symbols, o.Symbol)
			}
		}
	}
	if len(older) == 0 {
		return
	}
	slices.Sort(symbols)
	symbols = slices.Compact(symbols)
	key := fmt.Sprint(now.Truncate(time.Minute).Unix(), symbols)
	actions, _ := d.recentActions.Get(ctx, key, func(ctx context.Context) ([]announced, error) {
		ctx, cancel := context.WithTimeout(ctx, splitCheckTimeout)
		defer cancel()
		actions, _ := d.readActions(ctx, symbols, now.AddDate(0, 0, -gtcDays))
		return actions, nil
	})
	for _, o := range older {
		o.beforeSplit = slices.ContainsFunc(actions, func(a announced) bool {
			return a.symbol == o.Symbol && a.Split != nil && a.Time.After(o.CreatedAt) && !a.Time.After(now)
		})
	}
}
