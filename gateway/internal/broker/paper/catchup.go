package paper

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/indicators"
)

// accountTx is the account during one call.
type accountTx struct {
	*Broker
	*accountState
	now   time.Time
	rates rates

	tickers  []*ticker
	problems map[string]error // by key: why a symbol has no ticker
	// nearInsolvency and nearLimit say when equity has to be counted again.
	nearInsolvency, nearLimit estimate
	policy                    *lossPolicy // nil for no limits

	// changes counts what has happened to cash, orders and positions.
	changes int
	// moved is set if any mark has. That can wait to be saved, unless mustSave is set too.
	moved, mustSave bool
	ended           []*broker.Order
	fills           []broker.Fill
}

// ticker is a symbol that can be priced.
type ticker struct {
	priced
	*mark
	next int // the first of Bars not yet matched
	// then is the file to go on with after Bars, while those come from another of the symbol's files.
	then *feed.File
	// revision is the largest fraction by which the file's past prices have changed since it was last read.
	revision float64
	// actionsUntil is the time up to which corporate actions have been applied, if that is later than Seen's.
	actionsUntil int64
	// behind is set while Bid and Ask are older than Seen.
	behind bool
	// toBid and toAsk lead from a last price to each side; scale makes their sums whole.
	toBid, toAsk, scale float64
	// levels is what can fill, as of levelsAt changes.
	levels   []level
	levelsAt int
}

func (b *Broker) newSession(accountState *accountState) *accountTx {
	return &accountTx{
		Broker: b, accountState: accountState, now: b.options.Now().UTC(), problems: map[string]error{},
		nearInsolvency: estimate{at: -1}, nearLimit: estimate{at: -1}, policy: b.lossPolicy.Load(),
		rates: rates{
			prices: b.options.Prices, accountState: accountState, now: b.options.Now(),
			known: map[string]conversion{}, read: map[string]*feed.PriceHistory{},
			paceOf: b.paceOf, paces: map[string]*Pace{},
		},
	}
}

func (s *accountTx) tickerOf(symbol string) *ticker {
	m := s.Marks[key(symbol)]
	return find(s.tickers, func(t *ticker) bool { return t.mark == m })
}

// follow opens a symbol's price history at its mark, or at the present if it has none.
func (s *accountTx) follow(ctx context.Context, symbol string) (*ticker, error) {
	m, from := s.Marks[key(symbol)], int64(feed.Latest)
	if m != nil {
		from = max(m.Seen.Time, m.Resume)
	}
	prices, err := s.rates.open(ctx, symbol, from)
	if err == nil && m != nil && !m.OnFile && !prices.BarClock {
		err = m.checkLiveSplit(&prices)
	}
	var revision float64
	if rescaled, ok := errors.AsType[rescaledError](err); ok && m != nil &&
		rescaled.symbol == key(prices.Instrument.Symbol) {
		s.followRescaling(&prices, m, rescaled)
		// The source has also rounded its new prices to the tick.
		revision = math.Abs(rescaled.factor*rescaled.split-1) + prices.Instrument.Tick.InexactFloat64()/m.Seen.Close
		prices, err = s.rates.open(ctx, symbol, from)
	}
	if err != nil {
		return nil, err
	}
	if m != nil && m.OnFile != prices.BarClock {
		return nil, api.Errorf(api.FeedUnavailable, "%s now comes from %s, which is not where its position or "+
			"orders were priced; use the --data and --feeds that they were placed with", symbol, prices.Quote.Source)
	}
	quote := &prices.Quote
	t := &ticker{
		priced: prices, mark: m, levelsAt: -1, revision: revision,
		toBid: quote.Bid.Sub(quote.Last).InexactFloat64(), toAsk: quote.Ask.Sub(quote.Last).InexactFloat64(),
		scale: math.Pow10(int(max(moneyPlaces, -quote.Bid.Exponent(), -quote.Ask.Exponent()))),
	}
	if m == nil {
		t.mark = &mark{OnFile: prices.BarClock}
		s.Marks[key(symbol)] = t.mark
		t.observe(t.Bars.At(t.Bars.Len() - 1))
		t.markAt(quote.Bid, quote.Ask, quote.Last)
		s.resumeHoldings(t)
	} else if err := s.resumeFile(t); err != nil {
		return nil, err
	}
	if p := s.position(symbol); p != nil && p.Option == nil && s.Holdings[key(symbol)] == nil {
		// Format 7 kept no holdings, and paid no dividends.
		s.noteHolding(p, t.Seen.Time)
	}
	s.applyLateSplits(t)
	s.applySplitInSeenBar(t)
	t.RateFile = prices.rateFile
	s.tickers = append(s.tickers, t)
	return t, nil
}

// tradable is the ticker that a write needs.
func (s *accountTx) tradable(ctx context.Context, symbol string) (*ticker, error) {
	t, err := s.tickerOf(symbol), s.problems[key(symbol)]
	if t == nil && err == nil {
		t, err = s.follow(ctx, symbol)
	}
	if err != nil {
		return nil, api.Errorf(api.BrokerUnavailable, "the paper broker has no price: %s",
			api.AsError(err).Message).Because(err)
	}
	return t, nil
}

// catchUp matches every new bar, oldest first across symbols, and then the quotes.
func (s *accountTx) catchUp(ctx context.Context) error {
	s.startClock()
	for _, symbol := range slices.Sorted(maps.Keys(s.Marks)) {
		if _, err := s.follow(ctx, symbol); err != nil {
			s.problems[symbol] = err
		}
	}
	for {
		if err := ctx.Err(); err != nil {
			s.interrupt()
			return api.Errorf(api.BrokerUnavailable,
				"the paper broker was stopped before it had caught up with prices; try again").Because(err)
		}
		start := s.nextStart(ctx)
		if start == feed.Latest {
			break
		}
		for _, t := range s.tickers {
			if t.next < t.Bars.Len() && t.Bars.Time[t.next] == start {
				s.advance(t)
			}
		}
		if s.moved {
			s.checkSolvency()
			s.checkLosses()
		}
	}
	s.finishClock(ctx)
	s.payFormerHolders(ctx)
	for _, t := range s.tickers {
		if !s.rewound(t) {
			s.applyActions(t, t.clock())
			t.markAt(t.Quote.Bid, t.Quote.Ask, t.Quote.Last)
		}
	}
	for _, t := range s.tickers {
		s.match(t, t.quoteStep())
		if !isForming(&t.PriceHistory, t.Seen.Time, s.now.Unix()) {
			s.closeBar(t)
		}
		s.expireAfterClose(t)
	}
	s.nearLimit.at = -1 // the quotes are newer than the bars
	s.checkLosses()
	for _, o := range slices.Clone(s.Working) {
		if o.Legs != nil {
			s.matchLegs(o)
		}
	}
	s.expireOptions(ctx)
	s.nearInsolvency.at, s.nearLimit.at = -1, -1 // rates may have moved too
	s.checkSolvency()
	s.checkLosses()
	return nil
}

// interrupt keeps the progress of a catch-up, so that the next gets further.
func (s *accountTx) interrupt() {
	s.mustSave = s.moved
	for _, t := range s.tickers {
		if 0 < t.next && t.next < t.Bars.Len() {
			t.Resume = t.Bars.Time[t.next]
		}
	}
}

// nextStart is the start of the oldest bar not yet matched, or feed.Latest.
func (s *accountTx) nextStart(ctx context.Context) int64 {
	start := int64(feed.Latest)
	for i := 0; i < len(s.tickers); i++ {
		t := s.tickers[i]
		if t.next == t.Bars.Len() && t.then != nil {
			t.read(t.then)
			t.then = nil
		}
		if t.next == t.Bars.Len() && t.More {
			priceHistory, err := s.rates.priceHistory(ctx, t.Instrument.Symbol, t.Bars.Time[t.next-1])
			if err != nil {
				s.markToMarket()
				s.problems[key(t.Instrument.Symbol)] = err
				s.tickers = slices.Delete(s.tickers, i, i+1)
				i--
				continue
			}
			t.Bars, t.More, t.Quote, t.next = priceHistory.Bars, priceHistory.More, priceHistory.Quote, 0
		}
		if t.next < t.Bars.Len() {
			start = min(start, t.Bars.Time[t.next])
		}
	}
	return start
}

// advance matches as much of the ticker's next bar as is new.
func (s *accountTx) advance(t *ticker) {
	bar, seen, timeframe := t.Bars.At(t.next), t.Seen, t.Timeframe
	first, finer := t.next == 0, timeframe.Nominal() > 0 && timeframe.Nominal() < t.SeenLength
	t.next++
	// Another, finer file may tell the bar that was seen all over again.
	retold := finer && t.Origin != t.SeenOrigin && bar.Time >= seen.Time && bar.Time < seen.Time+t.SeenLength
	if bar == seen && !retold {
		t.observe(bar) // its file may have been renamed
		return
	}
	if retold && t.next < t.Bars.Len() || !traded(bar) && t.Instrument.Option == nil {
		return
	}
	// A past high or low that was only revised is not a new one.
	seen.High, seen.Low = seen.High*(1+2*t.revision), seen.Low*(1-2*t.revision)
	s.moved, s.mustSave = true, s.mustSave || t.BarClock
	// A download may stamp the bar in progress with its last trade.
	forming := bar.Time == seen.Time || first && sameBar(timeframe, bar.Time, seen.Time)
	if bar.Time > seen.Time && !forming {
		s.closeBar(t)
		s.passTime(t, seen.Time, bar.Time)
	}
	if forming && timeframe.Nominal() == api.Day { // a later stamp does not make the day's split a new one
		t.actionsUntil = max(t.actionsUntil, bar.Time)
	}
	s.applyActions(t, bar.Time)
	if bar.Time > seen.Time && !forming && !retold {
		t.noteGap(bar)
		s.carryDayOrders(t, bar.Time)
	}
	t.observe(bar)
	t.behind = !s.rewound(t)
	switch {
	case retold: // the finer file's later bars will be new
	case bar.Time < seen.Time: // a live feed has fallen behind
	case forming:
		s.match(t, step{Bar: newRange(seen, bar), continues: true})
	default:
		s.match(t, step{Bar: bar})
	}
}

// newRange is what a bar is known to have done since it was seen forming.
func newRange(seen, bar indicators.Bar) indicators.Bar {
	open := min(max(seen.Close, bar.Low), bar.High)
	rest := indicators.Bar{
		Time: bar.Time, Open: open, High: max(open, bar.Close), Low: min(open, bar.Close), Close: bar.Close,
	}
	if bar.High > seen.High {
		rest.High = bar.High
	}
	if bar.Low < seen.Low {
		rest.Low = bar.Low
	}
	return rest
}

func (t *ticker) observe(bar indicators.Bar) {
	t.Seen, t.SeenLength, t.SeenOrigin, t.Resume = bar, t.Timeframe.Nominal(), t.Origin, 0
}

func (t *ticker) quoteStep() step {
	last := t.Quote.Last.InexactFloat64()
	bar := indicators.Bar{Time: t.clock(), Open: last, High: last, Low: last, Close: last}
	return step{Bar: bar, continues: true, isQuote: true}
}

// clock is the market's time, once the ticker has caught up.
func (t *ticker) clock() int64 { return max(t.Seen.Time, t.Quote.Timestamp.Unix()) }

// tradeTime is the market's time of a fill that is made now, to compare with an ex-date.
func (t *ticker) tradeTime() int64 { return max(t.Seen.Time, t.actionsUntil) }

func (t *ticker) markAt(bid, ask, last api.Decimal) {
	t.Bid, t.Ask, t.Rate, t.behind = bid, ask, t.rateAt(last), false
}

// markToMarket brings each mark to the close of the last bar matched. It is put off
// until money is counted, since most bars of a long gap fill nothing.
func (s *accountTx) markToMarket() {
	for _, t := range s.tickers {
		if t.behind {
			t.markNear(t.Seen.Close)
		}
	}
}

func (t *ticker) markNear(last float64) {
	t.markAt(decimal.NewFromFloat(t.side(false, last)), decimal.NewFromFloat(t.side(true, last)),
		decimal.NewFromFloat(last))
}

// rewound reports whether prices now end before the symbol's position was last protected or opened.
func (s *accountTx) rewound(t *ticker) bool {
	p := s.position(t.Instrument.Symbol)
	return p != nil && t.clock() < p.Watch.Since
}

// priceProblem says why a position is valued at an old price, or in the wrong shares.
func (s *accountTx) priceProblem(p *position) string {
	if err := s.problems[key(p.Symbol)]; err != nil {
		if m := s.Marks[key(p.Symbol)]; m.OnFile {
			return api.AsError(err).Message + ". " + m.recoveryAdvice()
		}
		return api.AsError(err).Message
	}
	if t := s.tickerOf(p.Symbol); s.rewound(t) {
		return fmt.Sprintf("the prices of %s now end at %s, before the position's own time, %s; "+
			"wait for its feed to catch up", p.Symbol,
			t.Quote.Timestamp.Format(time.RFC3339), time.Unix(p.Watch.Since, 0).UTC().Format(time.RFC3339))
	}
	return p.SplitProblem
}
