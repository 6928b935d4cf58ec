package alerts

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/actions"
	"github.com/tickside/tickside/internal/trading/calendar"
)

// firingsPerMinute bounds a repeating alert's firings while the price hovers at its level.
const firingsPerMinute = 3

// priceState is the part of a state that only a price alert has.
type priceState struct {
	// SeenAt is the time of the newest price that was judged, and HeldAt that of the newest beyond the level.
	SeenAt int64 `json:"seenAt"`
	HeldAt int64 `json:"heldAt,omitempty"`
	// Open and Extreme are the open of the state's Bar, and its high or low so far.
	Open    float64 `json:"open"`
	Extreme float64 `json:"extreme"`
	// Shares is what one share has become since the alert was set, through the splits up to SplitAt.
	Shares  float64 `json:"shares"`
	SplitAt int64   `json:"splitAt"`
	// Firings counts those in the minute that starts at Minute.
	Minute  int64 `json:"minute,omitempty"`
	Firings int   `json:"firings,omitempty"`
}

// priceCheck moves one state of a price alert through one read of its symbol's prices.
type priceCheck struct {
	*definition
	state   *state
	history *feed.PriceHistory
	now     time.Time
	// file is the bar file that the prices are from. It is empty for any other feed.
	file   feed.File
	splits actions.List // those that the level has yet to follow
	events []api.Event
}

// checkPrices judges the prices that a state has not seen. It returns the events, and why it could not, if so.
func (d *definition) checkPrices(s *state, history *feed.PriceHistory, now time.Time) ([]api.Event, string) {
	c := &priceCheck{definition: d, state: s, history: history, now: now}
	known := history.Actions
	if i := slices.IndexFunc(history.Files, func(f feed.File) bool { return f.Name == history.Origin }); i >= 0 {
		c.file = history.Files[i]
		known = c.file.Actions
	}
	last, quotedAt := history.Quote.Last.InexactFloat64(), history.Quote.Timestamp.Unix()
	if last == 0 {
		return nil, "its last price is 0"
	}
	s.noteSource(history.Quote.Source, history.Quote.Symbol)
	if s.CheckedAt == 0 {
		c.start(last, quotedAt)
		return nil, c.staleness()
	}
	c.splits = slices.DeleteFunc(slices.Clone(known.Between(s.Prices.SplitAt, now.Unix())),
		func(action actions.Action) bool { return action.Split == 0 })
	switch {
	case len(c.splits.After(quotedAt)) > 0: // until it trades again, its prices could be in either kind of share
		return nil, ""
	case history.ActionsUnknown && actions.IsSplitSized(s.Price, last):
		return nil, "its price move looks like a split, and its split history is unavailable"
	}
	c.followAdjustments()
	for i := range history.Bars.Len() {
		c.judgeBar(history.Bars.At(i))
	}
	if quotedAt >= s.Prices.SeenAt && !history.More {
		c.judge(last, quotedAt)
	}
	return c.events, c.staleness()
}

func (c *priceCheck) start(last float64, quotedAt int64) {
	s, bar := c.state, c.history.Bars.At(c.history.Bars.Len()-1)
	seenAt := max(quotedAt, bar.Time)
	s.Prices = priceState{SeenAt: seenAt, Open: bar.Open, Extreme: c.extreme(bar), Shares: 1, SplitAt: seenAt}
	s.CheckedAt, s.Bar, s.Price, s.Holds = c.now.Unix(), bar.Time, last, c.isBeyond(last, c.level())
	if s.Holds {
		s.Prices.HeldAt = seenAt
	}
}

func (c *priceCheck) extreme(bar indicators.Bar) float64 {
	if c.Above != nil {
		return bar.High
	}
	return bar.Low
}

func (c *priceCheck) isBeyond(price, level float64) bool {
	if c.Above != nil {
		return price > level
	}
	return price < level
}

// scaledLevel is the level in the shares that a state has reached.
func (d *definition) scaledLevel(s *state) float64 {
	if s.Prices.Shares == 1 {
		return d.level()
	}
	return rounded(d.level() / s.Prices.Shares)
}

// followAdjustments applies the splits for which the source has adjusted all its prices, earlier ones too.
// One that the source does not report shows in the open of a bar that was seen before.
func (c *priceCheck) followAdjustments() {
	s, bars := c.state, c.history.Bars
	seen, found := slices.BinarySearch(bars.Time, s.Bar)
	if len(c.splits) == 0 && found && actions.IsSplitSized(s.Prices.Open, bars.Open[seen]) {
		c.split(s.Prices.Open/bars.Open[seen], c.history.Quote.Timestamp.Unix())
	}
	for _, action := range c.splits {
		if action.SplitInPrices {
			c.split(action.Split, action.Time)
		}
	}
}

func (c *priceCheck) split(shares float64, at int64) {
	prices := &c.state.Prices
	prices.Shares *= shares
	prices.SplitAt = max(prices.SplitAt, at)
	prices.Open /= shares
	prices.Extreme /= shares
	c.state.Price /= shares
}

func (c *priceCheck) judgeBar(bar indicators.Bar) {
	s, extreme := c.state, c.extreme(bar)
	if bar.Time < s.Bar || slices.Contains([]float64{bar.Open, bar.High, bar.Low, bar.Close}, 0) {
		return
	}
	switch {
	case bar.Time > s.Prices.SeenAt:
		for _, price := range []float64{bar.Open, extreme, bar.Close} {
			c.judge(price, bar.Time)
		}
	case s.Prices.HeldAt >= bar.Time: // what it did beyond the level has been seen
	case bar.Time > s.Bar || c.isBeyond(extreme, s.Prices.Extreme):
		// Part of this bar has been seen, so only a new high or low is news.
		if c.isBeyond(extreme, c.scaledLevel(s)) {
			c.judge(extreme, bar.Time)
		}
	}
	s.Bar, s.Prices.Open, s.Prices.Extreme = bar.Time, bar.Open, extreme
}

// judge takes the next price.
func (c *priceCheck) judge(price float64, at int64) {
	s := c.state
	for len(c.splits) > 0 && c.splits[0].Time <= at {
		if !c.splits[0].SplitInPrices {
			c.split(c.splits[0].Split, c.splits[0].Time)
		}
		c.splits = c.splits[1:]
	}
	holds := c.isBeyond(price, c.scaledLevel(s))
	if holds && !s.Holds {
		c.fireAt(price, at)
	}
	if at > s.Prices.SeenAt || price != s.Price {
		s.CheckedAt = c.now.Unix()
	}
	s.Holds, s.Price, s.Prices.SeenAt = holds, price, max(s.Prices.SeenAt, at)
	if holds {
		s.Prices.HeldAt = s.Prices.SeenAt
	}
}

func (c *priceCheck) fireAt(price float64, at int64) {
	s := c.state
	if minute := at - at%api.Minute; minute != s.Prices.Minute {
		s.Prices.Minute, s.Prices.Firings = minute, 0
	}
	s.Prices.Firings++
	if s.Prices.Firings > firingsPerMinute {
		return
	}
	direction := "fell below"
	if c.Above != nil {
		direction = "rose above"
	}
	what := fmt.Sprintf("%s %s, to %s, at %s.", direction, decimalOf(c.scaledLevel(s)), decimalOf(price), timeText(at))
	if s.Prices.Shares != 1 {
		what += fmt.Sprintf(" The level was %s before a split.", decimalOf(c.level()))
	}
	isGap := at > s.Prices.SeenAt && actions.IsSplitSized(s.Price, price)
	if isGap && c.history.Instrument.AssetClass == api.Stock {
		what += " This may be a split that its source does not report."
	}
	knownAt := cmp.Or(c.file.Modified, time.Unix(at, 0))
	c.events = append(c.events, c.fire(s, firing{price, at, knownAt, what}, c.now)...)
}

// staleness says so if a service's price has stood still for too long in an open market.
func (c *priceCheck) staleness() string {
	hours, quotedAt := calendar.Described(c.history.Instrument.MarketHours), c.history.Quote.Timestamp.Unix()
	since := c.now.Add(-lateAfter).Unix()
	if c.history.BarClock || quotedAt >= since || !hours.HasHours() ||
		!hours.IsOpen(since) || !hours.IsOpen(c.now.Unix()) {
		return ""
	}
	return "the market is open, but its last price is from " + timeText(quotedAt)
}
