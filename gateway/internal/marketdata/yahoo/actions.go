package yahoo

import (
	"context"
	"maps"
	"net/url"
	"slices"
	"strconv"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/marketdata/remote"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/actions"
)

var _ remote.ActionSource = (*Feed)(nil)

// events are a chart's corporate actions, by Unix time. Amounts are adjusted for splits, as prices are.
type events struct {
	Dividends, CapitalGains map[string]struct {
		Date   int64
		Amount float64
	}
	Splits map[string]struct {
		Date                   int64
		Numerator, Denominator float64
	}
}

// Actions come from a daily chart, whose closes also give the yields.
func (f *Feed) Actions(ctx context.Context, symbol string, from int64) (actions.List, error) {
	now := f.now().Unix()
	c, err := f.chart(ctx, symbol, url.Values{
		"period1":  {strconv.FormatInt(max(from-api.Week, 0), 10)},
		"period2":  {strconv.FormatInt(now, 10)},
		"interval": {"1d"}, "events": {"div,splits,capitalGains"},
	})
	if api.HasCode(err, api.NotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return c.actions(), nil
}

func (c *chart) actions() actions.List {
	byDate := map[int64]*actions.Action{}
	on := func(at int64) *actions.Action {
		date := c.date(at)
		if byDate[date] == nil {
			byDate[date] = &actions.Action{Time: date, SplitInPrices: true}
		}
		return byDate[date]
	}
	// A fund's dividend includes the capital gain that it pays on the same day.
	for _, paid := range c.Events.CapitalGains {
		on(paid.Date).Dividend = c.price(max(paid.Amount, 0))
	}
	for _, paid := range c.Events.Dividends {
		action := on(paid.Date)
		action.Dividend = max(action.Dividend, c.price(paid.Amount))
	}
	for _, split := range c.Events.Splits {
		if split.Numerator > 0 && split.Denominator > 0 {
			on(split.Date).Split = split.Numerator / split.Denominator
		}
	}
	var list actions.List
	for _, date := range slices.Sorted(maps.Keys(byDate)) {
		list = append(list, *byDate[date])
	}
	var bars indicators.Bars
	for _, day := range c.days() {
		bars.Append(day)
	}
	list = list.Match(bars)
	for i := range list {
		list[i].Time = c.Meta.ExchangeTimezoneName.Unix(list[i].Time)
	}
	return list
}
