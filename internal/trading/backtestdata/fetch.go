package backtestdata

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/backtest"
	"github.com/tickside/tickside/internal/trading/instrument"
	"github.com/tickside/tickside/internal/trading/rules"
)

const (
	// fewBars need only a small memory reservation.
	fewBars = 5000
	// dailyBars are enough for most symbols' whole daily history.
	dailyBars = 1 << 14
	// batchBars bounds what one call asks for, of many symbols.
	batchBars = 1 << 20
)

// errTooFew says that a symbol has more bars in the range than were asked for.
var errTooFew = errors.New("the range holds more bars")

// fetcher reads the input of one backtest.
type fetcher struct {
	Loader
	spec  *api.BacktestSpec
	needs *backtest.Needs
	// most is how many bars of each symbol the memory reservation covers.
	most int

	Data
}

// fetch returns the whole range of every symbol, and a memory reservation that covers the run.
// The range's length is unknown until it is fetched, so it tries larger and larger reservations.
func (l Loader) fetch(
	ctx context.Context, spec *api.BacktestSpec, symbols []string, needs *backtest.Needs, account *backtest.Account,
) (_ *fetcher, release func(), _ error) {
	const otherSymbols = 2 // such as a hedge, a benchmark or a rate
	for _, most := range sizesToTry(&spec.Data, len(symbols), needs.WarmUp) {
		held := min((len(symbols)+otherSymbols)*most, api.MaxPortfolioBars)
		inTransit := min(len(symbols)*min(most, pageBars), batchBars) * api.BarCopies
		release, err := l.Budget.Reserve(ctx, int64(held+inTransit)*api.PackedBarBytes+needs.Bytes(len(symbols), most))
		if err != nil {
			return nil, nil, err
		}
		f := &fetcher{Loader: l, spec: spec, needs: needs, most: most}
		f.Account = account
		if err = f.fetchAll(ctx, symbols); err == nil {
			return f, release, nil
		}
		release()
		if !errors.Is(err, errTooFew) {
			return nil, nil, err
		}
	}
	return nil, nil, api.Errorf(api.TooLarge,
		"the range holds more %s bars of %s than the limit of %d, warm-up included; "+
			"narrow it with data.start and data.end, or use a longer timeframe",
		spec.Data.Timeframe, api.Excerpt(strings.Join(symbols, " or ")), api.MaxBacktestBars).At("data.start")
}

func sizesToTry(data *api.BacktestData, symbols, warmUp int) []int {
	first := fewBars
	if symbols > 1 { // asking again costs more
		first = dailyBars
	}
	if data.From.IsZero() {
		return []int{first, pageBars, api.MaxBacktestBars}
	}
	span := max(0, min(data.To.Passed(), time.Now().Unix())-data.From.First())
	const oddBars = 3 // at the ends, and where the clocks change
	span += api.Day   // a market's dates start up to a day from UTC's
	most := int(min(span/data.Timeframe.Nominal()+int64(warmUp)+oddBars, api.MaxBacktestBars))
	return slices.Compact([]int{min(most, pageBars), most, api.MaxBacktestBars})
}

func (f *fetcher) note(source string, warnings []string) {
	if source != "" && !slices.Contains(f.Sources, source) {
		f.Sources = append(f.Sources, source)
	}
	f.Warnings = api.MergeWarnings(f.Warnings, warnings)
}

func (f *fetcher) fetchAll(ctx context.Context, symbols []string) (err error) {
	if err := f.fetchTraded(ctx, symbols); err != nil {
		return err
	}
	if hedge := f.spec.Hedge; hedge != nil {
		if f.Hedge, err = f.fetchBeside(ctx, "hedge.symbol", hedge.Symbol); err != nil {
			return err
		}
	}
	if f.spec.Benchmark != "" {
		if f.Benchmark, err = f.fetchBeside(ctx, "benchmark", f.spec.Benchmark); err != nil {
			return err
		}
	}
	f.useAccountInstruments()
	if err := f.fetchRates(ctx); err != nil {
		return err
	}
	return f.assemble(ctx)
}

func (f *fetcher) fetchTraded(ctx context.Context, symbols []string) error {
	if len(symbols) == 1 {
		market, err := f.fetchOne(ctx, symbols[0])
		f.Markets = []backtest.Market{market}
		return err
	}
	var longest, total int
	seen := map[string]bool{}
	for batch := range slices.Chunk(symbols, max(1, min(api.MaxSymbols, batchBars/f.most))) {
		markets, err := f.fetchMany(ctx, "data.symbols", batch, f.spec.Data, f.needs.WarmUp)
		if err != nil {
			return err
		}
		for _, market := range markets {
			if seen[market.Symbol] {
				return api.Errorf(api.InvalidArgument, "%s is listed twice", market.Symbol).At("data.symbols")
			}
			seen[market.Symbol] = true
			longest, total = max(longest, market.Bars.Len()), total+market.Bars.Len()
		}
		if err := f.needs.CheckSize(longest, total); err != nil {
			return err
		}
		f.Markets = append(f.Markets, markets...)
	}
	if total == 0 {
		return api.Errorf(api.InsufficientBars, "none of the symbols has closed %s bars in that range; check "+
			"data.start, data.end and data.timeframe", f.spec.Data.Timeframe).At("data")
	}
	return nil
}

// fetchMany reads each symbol's range, and exactly its warm-up. One with no bars in the range is left with none.
func (f *fetcher) fetchMany(
	ctx context.Context, field string, symbols []string, data api.BacktestData, warmUp int,
) ([]backtest.Market, error) {
	fetched, err := f.Source.ManyClosedBars(ctx, &api.ManyClosedBarsRequest{
		Symbols: symbols, Timeframe: data.Timeframe, End: data.To, Limit: f.most, AdjustAsOf: sharesAsOf(&data),
		Terms: true, SessionsOnly: true,
	})
	if err != nil {
		return nil, err
	}
	if len(fetched.Series) != len(symbols) {
		return nil, api.Errorf(api.BadData, "the gateway was asked for the bars of %d symbols, and gave %d",
			len(symbols), len(fetched.Series))
	}
	markets := make([]backtest.Market, len(symbols))
	for i := range fetched.Series {
		series := &fetched.Series[i]
		if series.Problem != "" || series.Instrument == nil {
			return nil, api.Errorf(api.InvalidArgument, "the bars of %s cannot be read: %s", api.Excerpt(symbols[i]),
				cmp.Or(series.Problem, "the gateway did not give its terms")).At(field)
		}
		market, err := rules.MarketOf(series, data.Timeframe)
		if err != nil {
			return nil, err
		}
		line := market.Calendar.Timeline(market.Bars.Time, data.Timeframe)
		before, count := line.Search(data.From), market.Bars.Len()
		if series.More && before < max(1, warmUp) {
			return nil, errTooFew
		}
		first := min(before, warmUp)
		if before == count {
			first = 0
		} else {
			f.note(series.Source, series.Warnings)
		}
		markets[i] = backtest.Market{
			Market: market.Slice(before-first, count), Instrument: *series.Instrument, Actions: series.Actions,
			First: first,
		}
	}
	return markets, nil
}

// fetchBeside reads a symbol that no rule is judged on.
func (f *fetcher) fetchBeside(ctx context.Context, field, symbol string) (*backtest.Market, error) {
	markets, err := f.fetchMany(ctx, field, []string{symbol}, f.tested(f.spec.Data.Timeframe), 0)
	if err != nil {
		return nil, err
	}
	if markets[0].Bars.Len() == 0 {
		return nil, api.Errorf(api.InsufficientBars, "%s has no closed %s bars in the range tested", markets[0].Symbol,
			f.spec.Data.Timeframe).At(field)
	}
	return &markets[0], nil
}

// tested is the range of the symbols traded, with a margin before it that covers a holiday.
func (f *fetcher) tested(timeframe api.Timeframe) api.BacktestData {
	first := int64(api.TimeLimit)
	for _, market := range f.Markets {
		if market.First < market.Bars.Len() {
			first = min(first, market.Bars.Time[market.First])
		}
	}
	from := time.Unix(first-4*api.Day-timeframe.Nominal(), 0)
	return api.BacktestData{Timeframe: timeframe, From: api.MomentAt(from), To: f.spec.Data.To}
}

// fetchRates reads the first pair that a feed has for each currency. The backtest reports one that has none.
func (f *fetcher) fetchRates(ctx context.Context) error {
	f.Rates = map[string]backtest.Rate{}
	for _, needed := range f.ForeignCurrencies(f.spec) {
		for _, pair := range instrument.RatePairs(needed.From, needed.To, api.IsDemo(needed.Symbol)) {
			_, err := f.Source.Instrument(ctx, &api.InstrumentRequest{Symbol: pair.Symbol})
			if api.HasCode(err, api.UnknownSymbol) {
				continue
			}
			if err != nil {
				return err
			}
			market, err := f.fetchRate(ctx, pair.Symbol)
			if err != nil {
				return err
			}
			f.Rates[needed.From] = backtest.Rate{Market: market, Inverse: pair.Inverse}
			break
		}
	}
	return nil
}

// fetchRate reads a pair's daily bars, or for an intraday strategy those of its timeframe, if the pair has them.
func (f *fetcher) fetchRate(ctx context.Context, symbol string) (*rules.Market, error) {
	read := func(timeframe api.Timeframe) (*rules.Market, error) {
		markets, err := f.fetchMany(ctx, "currency", []string{symbol}, f.tested(timeframe), 0)
		if err != nil {
			return nil, err
		}
		return markets[0].Market, nil
	}
	if timeframe := f.spec.Data.Timeframe; timeframe.Intraday() {
		if market, err := read(timeframe); !api.HasCode(err, api.InvalidArgument) {
			return market, err
		}
	}
	return read(api.Timeframe{Seconds: api.Day})
}

// assemble adds the other symbols and timeframes that the rules read.
func (f *fetcher) assemble(ctx context.Context) error {
	markets := make([]*rules.Market, len(f.Markets))
	for i := range f.Markets {
		markets[i] = f.Markets[i].Market
	}
	source := rules.Source{
		Fetch: f.Source.ManyClosedBars, MaxBars: api.MaxBacktestBars,
		Request: api.ManyClosedBarsRequest{
			End: f.spec.Data.To, AdjustAsOf: sharesAsOf(&f.spec.Data), SessionsOnly: true,
		},
	}
	if err := f.needs.Assemble(ctx, source, markets...); err != nil {
		return err
	}
	for _, market := range markets {
		f.note("", market.Warnings)
	}
	return nil
}

// useAccountInstruments replaces the feed's terms with the account's.
func (f *fetcher) useAccountInstruments() {
	if f.Account == nil {
		return
	}
	for i := range f.Markets {
		f.Markets[i].Instrument = f.Account.Instrument(f.Markets[i].Instrument)
	}
	if f.Hedge != nil {
		f.Hedge.Instrument = f.Account.Instrument(f.Hedge.Instrument)
	}
	f.note("", f.Account.Warnings)
}
