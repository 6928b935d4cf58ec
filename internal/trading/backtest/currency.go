package backtest

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/instrument"
	"github.com/tickside/tickside/internal/trading/rules"
)

// Rate is the bars of a currency pair, of any timeframe.
type Rate struct {
	*rules.Market
	// Inverse is set if its price is that of the account's currency in the other.
	Inverse bool
}

// currency is the account's: the spec's, or else that which all the symbols traded share, or else the dollar.
func (in *Input) currency(spec *api.BacktestSpec) string {
	if spec.Currency != "" {
		return strings.ToUpper(spec.Currency)
	}
	var shared string
	for _, m := range in.traded() {
		shared = cmp.Or(shared, m.Instrument.Currency)
		if isForeign(m, shared) {
			return "USD"
		}
	}
	return shared
}

func (in *Input) traded() (markets []*Market) {
	for i := range in.Markets {
		markets = append(markets, &in.Markets[i])
	}
	if in.Hedge != nil {
		markets = append(markets, in.Hedge)
	}
	return slices.DeleteFunc(markets, func(m *Market) bool { return m.First >= m.Bars.Len() })
}

// isForeign reports whether a market's prices need converting. A currency that is not known is the account's.
func isForeign(m *Market, account string) bool {
	own := m.Instrument.Currency
	return own != "" && account != "" && instrument.AsDollars(own) != instrument.AsDollars(account)
}

// Conversion is a currency that needs a Rate.
type Conversion struct {
	From, To string
	// Symbol is one that is priced in From. It is a demo symbol only if they all are.
	Symbol string
}

// ForeignCurrencies lists the currencies that must be converted to the account's.
func (in *Input) ForeignCurrencies(spec *api.BacktestSpec) (needed []Conversion) {
	account, markets := in.currency(spec), in.traded()
	if in.Benchmark != nil {
		markets = append(markets, in.Benchmark)
	}
	for _, m := range markets {
		from := m.Instrument.Currency
		switch i := slices.IndexFunc(needed, func(c Conversion) bool { return c.From == from }); {
		case !isForeign(m, account):
		case i < 0:
			needed = append(needed, Conversion{from, account, m.Symbol})
		case api.IsDemo(needed[i].Symbol) && !api.IsDemo(m.Symbol):
			needed[i].Symbol = m.Symbol
		}
	}
	return needed
}

// placeRates gives each foreign market its rates, and checks that they cover its bars.
func (j *job) placeRates() error {
	j.rates = map[string][]float64{}
	for _, needed := range j.ForeignCurrencies(j.spec) {
		rate, ok := j.Rates[needed.From]
		if !ok {
			return api.Errorf(api.Unsupported, "%s is priced in %s and the account is in %s, but no feed has a rate "+
				"between them; start with --feeds yahoo, or add a bar file named %[2]s%[3]s.csv or %[3]s%[2]s.csv",
				needed.Symbol, needed.From, needed.To).At("currency")
		}
		j.rates[needed.From] = rate.byTick(j.instants)
	}
	for _, t := range append(slices.Clip(j.tracks), j.hedge) {
		if t == nil || t.isEmpty() || !isForeign(t.Market, j.currency) {
			continue
		}
		t.rates = j.rates[t.Instrument.Currency]
		// Nothing is traded or held before the first close of the test.
		if err := j.checkRates(t.Market, max(t.opens(t.first), j.rowEnd(0)), t.closes(t.end-1)); err != nil {
			return err
		}
	}
	if j.Benchmark != nil && isForeign(j.Benchmark, j.currency) {
		return j.checkRates(j.Benchmark, j.rowEnd(0), j.rowEnd(j.rows()-1))
	}
	return nil
}

func (j *job) checkRates(m *Market, from, to tick) error {
	missing := slices.IndexFunc(j.rates[m.Instrument.Currency][min(from, to):to+1], math.IsNaN)
	if missing < 0 {
		return nil
	}
	at := j.instants[(int(min(from, to))+missing-1)/2]
	return api.Errorf(api.InsufficientBars, "%s is priced in %s, but %s has no rate to %s for %s; "+
		"give it bars for the whole test, or narrow data.start and data.end", m.Symbol, m.Instrument.Currency,
		j.Rates[m.Instrument.Currency].Symbol, j.currency, timeOf(at).Format("2006-01-02")).At("data")
}

// byTick gives the account's currency for one unit of the other at each tick: the pair's latest open or close by then.
// It is NaN if there is none, or none in the last week.
func (r Rate) byTick(instants []int64) []float64 {
	line := r.Calendar.Timeline(r.Bars.Time, r.Timeframe)
	opens, closes := spans(r.Calendar, r.Timeframe, keysOf(&line, 0, r.Bars.Len()))
	rates := slices.Repeat([]float64{math.NaN()}, 2*len(instants)+1)
	opened := 0 // bars
	for at := tick(1); int(at) < len(rates); at++ {
		now := instants[(at-1)/2]
		for opened < len(opens) && (opens[opened] < now || opens[opened] == now && isOpen(at)) {
			opened++
		}
		if opened == 0 || now-closes[opened-1] > api.Week {
			continue
		}
		price := r.Bars.Open[opened-1]
		if closes[opened-1] <= now {
			price = r.Bars.Close[opened-1]
		}
		if price > 0 && r.Inverse {
			rates[at] = 1 / price
		} else if price > 0 {
			rates[at] = price
		}
	}
	return rates
}
